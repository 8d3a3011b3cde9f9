import itertools
import signal
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path

import cv2
import numpy as np
import pytest

from roadtally.cameras import live, stream
from roadtally.cameras.file import VideoFile
from roadtally.cameras.source import open_feed
from tests.cameras.rtsp import NetworkCamera
from tests.support import LINE_TOML, SHORT_STREET, call, ffmpeg, installed, read_events, wait_for

moment = datetime.fromisoformat


@pytest.fixture(scope="module")
def looped(clip, tmp_path_factory):
    """FFmpeg's options to play SHORT_STREET for ever, with a sensor's noise."""
    path = tmp_path_factory.mktemp("looped") / "noisy.mp4"
    ffmpeg("-i", clip, "-vf", "noise=alls=6:allf=t", "-preset", "ultrafast", "-g", 15, path)
    return "-stream_loop", "-1", "-i", path, "-c", "copy"


@pytest.fixture
def camera(tmp_path):
    with closing(NetworkCamera(tmp_path)) as camera:
        yield camera


def test_a_stream_keeps_its_own_spacing_and_comes_back_after_a_power_cut(camera, looped, caplog):
    with closing(iter(open_feed(camera.start(*looped).url))) as frames:
        started_s = time.monotonic()
        offsets = [wait_for(lambda: next(frames), 60).offset_s for _ in range(30)]
        assert offsets[-1] <= time.monotonic() - started_s
        assert np.diff(offsets).min() > 0
        assert np.median(np.diff(offsets)) == pytest.approx(1 / 15, abs=0.01)
        camera.close()
        wait_for(lambda: not next(frames) and "its frames stopped" in caplog.text)
        camera.start(*looped)
        assert wait_for(lambda: next(frames), 60).offset_s > offsets[-1]


@pytest.mark.parametrize(("noise", "frozen"), [(0, True), (3, False)])
def test_an_encoder_that_repeats_one_picture_is_told_from_a_still_street(tmp_path, noise, frozen):
    cv2.imwrite(str(tmp_path / "still.png"), cv2.resize(SHORT_STREET.picture(0), (320, 180)))
    coding = ("-vf", f"noise=alls={noise}:allf=t,format=yuv420p", "-preset", "veryfast", "-crf", 30, "-g", 30, "-bf", 0)
    ffmpeg("-loop", 1, "-r", 15, "-i", tmp_path / "still.png", "-t", 30, *coding, video := tmp_path / "still.mp4")

    def shots():
        started_s = time.monotonic()
        for frame in VideoFile(video):
            time.sleep(0.002)
            yield live.Shot(started_s + frame.offset_s, frame.fetch)
        raise OSError("the clip is over")

    feed = live.Camera(lambda: stream.without_flicker(shots()))
    frames = list(filter(None, itertools.takewhile(lambda _: not feed.complaint, feed)))
    assert (frames[-1].offset_s < 15) == frozen
    assert frozen or sum(frame.still_s for frame in frames) > 3


@contextmanager
def running(url, folder):
    """Yields functions that give the number of events and the log so far."""
    config, out, log = folder / "node.toml", folder / "out", folder / "log"
    config.write_text(f'state_dir = "state"\n[camera]\nsource = "{url}"\n{LINE_TOML}')
    with out.open("w") as stdout, log.open("w") as stderr:
        node = subprocess.Popen([installed("roadtally"), "run", "--config", config], stdout=stdout, stderr=stderr)
    try:
        yield lambda: out.read_text().count("\n"), log.read_text
        node.terminate()
        assert node.wait(30) == 0, log.read_text()
    finally:
        node.kill()
        node.wait()


def test_a_frozen_camera_is_counting_again_within_a_minute_and_the_journal_shows_the_gap(camera, looped, tmp_path):
    with running(camera.start(*looped).url, tmp_path) as (counted, log):
        wait_for(lambda: counted() >= 4, 90)
        camera.server.send_signal(signal.SIGSTOP)
        frozen = datetime.now(UTC)
        wait_for(lambda: "its frames stopped" in log() and "cannot be seen: off" in log(), 60)
        camera.server.send_signal(signal.SIGCONT)
        thawed, before = datetime.now(UTC), counted()
        wait_for(lambda: counted() > before + 1, 60)
    call("roadtally", "export", "--config", tmp_path / "node.toml", tmp_path / "journal.jsonl")
    records = read_events(tmp_path / "journal.jsonl")
    stretches = [record for record in records if record.get("kind") == "coverage"]
    middle = frozen + (thawed - frozen) / 2
    (gap,) = [each for each in stretches if moment(each["from"]) <= middle < moment(each["to"])]
    assert gap["lines"][0]["lost"] == "off"
    times = [moment(record["time"]) for record in records if "class" in record]
    assert min(times) < frozen < thawed < max(times)
    assert "s3cret" not in log() + str(records)
    call("roadtally-collect", "report", tmp_path / "journal.jsonl", "--out", tmp_path / "report.html")
    assert "Could not be seen: off for" in (tmp_path / "report.html").read_text()


def test_a_wrong_password_is_reported_without_being_shown(camera, looped, tmp_path):
    with running(camera.start(*looped).url.replace("s3cret", "wr0ng"), tmp_path) as (_, log):
        wait_for(lambda: "login in its URL" in log(), 60)
    assert "wr0ng" not in log()


def test_the_process_ends_cleanly_while_a_silent_camera_is_being_opened():
    script = """
import socket, onnxruntime
from roadtally.cameras import live, stream
from roadtally.cameras.source import open_feed
stream.OPEN_MS, live.CLOSE_S, silent = 600, 0, socket.create_server(("127.0.0.1", 0))
next(iter(open_feed(f"rtsp://127.0.0.1:{silent.getsockname()[1]}/live")))
"""
    subprocess.run([sys.executable, "-c", script], timeout=60, check=True)


class Webcam:
    """Stands in for OpenCV's capture of a device, until its file goes. Every third JPEG is broken."""

    numbers = itertools.count()

    def __init__(self, path, backend):
        self.path = Path(path)

    def isOpened(self):  # noqa: N802
        return True

    def grab(self):
        time.sleep(0.005)
        return self.path.exists()

    def get(self, key):
        return 0.0  # some drivers give no timestamps

    def retrieve(self):
        number = next(self.numbers)
        return (True, np.full((48, 64, 3), number % 256, np.uint8)) if number % 3 else (False, None)

    def release(self):
        pass


def test_a_usb_camera_is_followed_when_it_comes_back_under_another_number(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(stream.cv2, "VideoCapture", Webcam)
    monkeypatch.setattr(live, "RETRY_S", 0.01)
    (sockets := tmp_path / "by-path").mkdir()
    first, second, socket = tmp_path / "video0", tmp_path / "video2", sockets / "usb-0:1.2:1.0-video-index0"
    first.touch()
    socket.symlink_to(first)
    with closing(iter(live.Camera(stream.Usb(first, sockets).shots))) as frames:
        assert [wait_for(lambda: next(frames)).picture.shape for _ in range(6)] == [(48, 64, 3)] * 6
        assert not caplog.text
        socket.unlink()
        first.unlink()
        wait_for(lambda: not next(frames) and "plug it in" in caplog.text)
        second.touch()
        socket.symlink_to(second)
        wait_for(lambda: next(frames))


def test_a_device_that_is_no_camera_is_reported(tmp_path):
    (device := tmp_path / "video0").touch()
    with pytest.raises(OSError, match="check that it is a camera"):
        next(stream.Usb(device).shots())
