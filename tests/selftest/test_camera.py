import itertools
import time
from contextlib import closing
from functools import partial

import cv2
import numpy as np
import pytest

from benchmarks.rendered import UPRIGHT
from roadtally.cameras.frame import Frame
from roadtally.cameras.live import Camera
from roadtally.config import Config
from roadtally.device.peek import Peephole
from roadtally.outputs.video import write_video
from roadtally.selftest import camera
from roadtally_collect.broker import free_port
from tests.selftest.rig import assert_fails, by_name, failures, node_seeing
from tests.support import SHORT_STREET

STREET = SHORT_STREET.picture(0)


def check(folder, source="picamera"):
    return by_name(camera.check(Config(state_dir=folder, source=source, lines=[UPRIGHT])))


def test_beside_a_node_the_pictures_come_from_the_node(tmp_path):
    with node_seeing(tmp_path, lambda _: STREET):
        found = check(tmp_path)
    assert [each["status"] for each in found.values()] == ["pass"] * 6
    assert found["rate"]["measured"] == "15.0 frames a second"


def test_with_no_node_it_opens_the_camera_and_lets_it_go(tmp_path, monkeypatch):
    closed = []

    def pictures():
        try:
            started_s = time.monotonic()
            for step in itertools.count():
                time.sleep(0.002)
                yield started_s + step / 12, partial(cv2.add, STREET, (step % 5,) * 3)
        finally:
            closed.append(True)

    monkeypatch.setattr(camera, "open_feed", lambda source: Camera(pictures))
    found = check(tmp_path)
    assert (failures(found), found["rate"]["measured"], closed) == ([], "12.0 frames a second", [True])
    assert "systemctl restart" in found["service"]["advice"]


@pytest.mark.parametrize(
    ("spoilt", "name", "advice"),
    [
        (STREET // 30, "exposure", "lens cap"),
        (cv2.convertScaleAbs(STREET, alpha=4, beta=60), "exposure", "away from the sun"),
        (cv2.GaussianBlur(STREET, None, 10), "focus", "turn the lens"),
        (np.full_like(STREET, 110), "obstruction", "covers the lens"),
    ],
    ids=["dark", "glare", "blurred", "covered"],
)
def test_a_spoilt_picture_fails_the_check_that_names_its_cause(tmp_path, spoilt, name, advice):
    write_video(tmp_path / "clip.mp4", (Frame.of(spoilt, step / 10) for step in range(35)), 10)
    assert_fails(check(tmp_path, tmp_path / "clip.mp4"), name, advice, "at line1")


def test_a_lorry_that_fills_the_picture_for_a_moment_is_no_obstruction(tmp_path):
    frames = (Frame.of(np.full_like(STREET, 110) if 15 < step < 25 else STREET, step / 10) for step in range(35))
    write_video(tmp_path / "clip.mp4", frames, 10)
    assert failures(check(tmp_path, tmp_path / "clip.mp4")) == []


def test_a_short_video_is_judged_by_what_it_has_and_a_missing_one_fails(tmp_path):
    assert_fails(check(tmp_path, tmp_path / "clip.mp4"), "frames", "correct camera.source", "no such file")
    write_video(tmp_path / "clip.mp4", (Frame.of(STREET, step / 10) for step in range(5)), 10)
    found = check(tmp_path, tmp_path / "clip.mp4")
    assert (failures(found), found["rate"]["measured"]) == ([], "10.0 frames a second")


def test_frames_that_stop_fail(tmp_path, monkeypatch):
    monkeypatch.setattr(camera, "PATIENCE_S", 1)
    monkeypatch.setattr(camera, "open_feed", lambda source: Camera(lambda: (each for each in [(1e9, STREET.copy)])))
    assert_fails(check(tmp_path), "frames", "ribbon", "stopped after 1")


@pytest.mark.parametrize(("fps", "status"), [(7, "warn"), (2, "fail")])
def test_too_few_frames_a_second(tmp_path, fps, status):
    with node_seeing(tmp_path, lambda _: STREET, fps):
        rate = check(tmp_path)["rate"]
    assert (rate["status"], rate["measured"]) == (status, f"{fps}.0 frames a second")
    assert "15 frames a second" in rate["advice"]


def test_a_camera_that_gives_the_node_nothing_fails(tmp_path, monkeypatch):
    monkeypatch.setattr(camera, "PATIENCE_S", 2)
    with node_seeing(tmp_path, lambda _: STREET, frames=0):
        assert_fails(check(tmp_path), "frames", "ribbon", "none in")


@pytest.mark.parametrize(
    ("source", "advice"),
    [("/dev/video-absent", "plug the camera in"), ("rtsp://admin:s3cret@127.0.0.1:{}/live", "power and network")],
)
def test_a_camera_that_is_not_there_fails(tmp_path, monkeypatch, source, advice):
    monkeypatch.setattr(camera, "PATIENCE_S", 0.3)
    assert_fails(found := check(tmp_path, source.format(free_port())), "frames", advice)
    assert "s3cret" not in str(found)


def test_a_node_whose_loop_has_stopped_fails(tmp_path, monkeypatch):
    monkeypatch.setattr(camera, "PATIENCE_S", 0.7)
    with closing(Peephole(tmp_path)):
        assert_fails(check(tmp_path), "service", "systemctl restart", "stuck")
