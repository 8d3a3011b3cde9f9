import itertools
import threading
import time
from contextlib import closing

import numpy as np
import pytest

from roadtally.cameras import live
from roadtally.cameras.file import VideoFile
from roadtally.device.status import Meter
from tests.support import wait_for

PICTURE = np.zeros((48, 64, 3), np.uint8)


def test_a_slow_node_drops_frames_of_a_file_and_its_status_says_so(clip):
    feed, meter, started = live.Playback(VideoFile(clip)), Meter(0), time.monotonic()
    offsets = []
    for frame in filter(None, feed):
        offsets.append(frame.offset_s)
        meter.frame(frame.offset_s)
        time.sleep(2 if len(offsets) < 3 else 0)
    reading = meter.read(time.monotonic() - started, feed.dropped)
    assert len(offsets) + feed.dropped == 96
    assert offsets[2] >= 3
    assert reading["behind"]
    assert reading["coverage"] < 0.6


def moving():
    """Each picture differs from the last by one pixel."""
    for number in itertools.count(1):
        time.sleep(0.005)
        picture = PICTURE.copy()
        picture[5, 5] = number % 256
        yield live.Shot(time.monotonic(), picture.view)


def test_a_slow_node_gets_a_cameras_newest_frame():
    camera, offsets = live.Camera(moving), []
    for frame in itertools.islice(filter(None, camera), 3):
        offsets.append(frame.offset_s)
        time.sleep(0.5)
    assert camera.dropped > 10
    assert offsets[2] - offsets[0] > 0.5


def test_a_camera_that_fails_is_opened_again(monkeypatch, caplog):
    monkeypatch.setattr(live, "RETRY_S", 0.05)
    openings = itertools.count()

    def pictures():
        if next(openings) < 3:
            raise OSError("it cannot be opened")
        yield time.monotonic(), lambda: PICTURE

    assert next(filter(None, live.Camera(pictures))).picture is PICTURE
    assert caplog.text.count("cannot be opened") == 1


def test_a_repeated_picture_is_not_passed_on_and_its_camera_is_opened_again(monkeypatch, caplog):
    monkeypatch.setattr(live, "RETRY_S", 0.01)
    monkeypatch.setattr(live, "FROZEN_S", 0.1)
    openings = []

    def frozen():
        while True:
            time.sleep(0.005)
            yield live.Shot(time.monotonic(), (PICTURE + 9).copy)

    def shots():
        openings.append(True)
        return frozen() if len(openings) < 4 else moving()

    with closing(iter(live.Camera(shots))) as frames:
        corners = [wait_for(lambda: next(frames)).picture[0, 0, 0] for _ in range(3)]
    assert corners[1:] == [0, 0]
    assert caplog.text.count("repeats one picture") == 1


@pytest.mark.parametrize("hangs", [1, live.MOST_READERS])
def test_a_call_that_never_returns_is_left_behind_by_a_bounded_number_of_threads(monkeypatch, caplog, hangs):
    monkeypatch.setattr(live, "STUCK_S", 0.05)
    monkeypatch.setattr(live, "IDLE_S", 0.02)
    freed, openings = threading.Event(), []

    def shots():
        openings.append(True)
        if len(openings) <= hangs:
            freed.wait()
        yield from moving()

    with closing(iter(live.Camera(shots))) as frames:
        if hangs == live.MOST_READERS:
            wait_for(lambda: not next(frames) and len(openings) == hangs)
            assert not any(itertools.islice(frames, 20))
            assert len(openings) == hangs
            freed.set()
        wait_for(lambda: next(frames))
    freed.set()
    assert "does not return" in caplog.text
