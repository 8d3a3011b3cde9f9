import importlib
import os
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from roadtally.cameras import live, picamera
from roadtally.cameras.source import open_feed
from tests.support import wait_for

FAKES = Path(__file__).with_name("fake")


@pytest.fixture
def board(monkeypatch):
    monkeypatch.syspath_prepend(FAKES)
    monkeypatch.setattr(live, "RETRY_S", 0.01)
    monkeypatch.setattr(picamera, "TIMEOUT_S", 0.05)
    yield (board := importlib.import_module("picamera2").BOARD)
    wait_for(lambda: board.owner is None)
    del sys.modules["picamera2"], sys.modules["libcamera"]
    assert (board.misuses, board.leaked_pipes) == ([], 0)


def next_frame(frames):
    return wait_for(lambda: next(frames))


def red_scene(size, time_s):
    return np.full((size[1], size[0], 3), (0, round(time_s * 30) % 50 * 2, 200), np.uint8)


@pytest.mark.parametrize(("sensor", "rows"), [("imx219", 480), ("imx708", 360), ("imx296", 480)])
def test_each_sensor_gives_its_whole_view_unpadded_with_a_short_exposure(board, sensor, rows):
    board.sensor, board.scene = sensor, red_scene
    with closing(iter(open_feed("picamera"))) as frames:
        frame, camera = next_frame(frames), board.owner
    controls = camera.config["controls"]
    assert frame.picture.shape == (rows, 640, 3)
    assert frame.picture[-1, -1, ::2].tolist() == pytest.approx((0, 200), abs=3)
    assert frame.detail is frame.picture
    assert camera.whole_view
    assert camera.config["colour_space"].name == "Smpte170m"
    assert controls["FrameDurationLimits"][1] <= 33_333
    assert controls["AeExposureMode"].name == "Short"
    assert controls.get("LensPosition") == (0 if sensor == "imx708" else None)


def test_frames_keep_the_sensors_clock_at_fifteen_a_second(board):
    with closing(iter(open_feed("picamera"))) as frames:
        ticks = np.diff([next_frame(frames).offset_s for _ in range(8)]) / 0.033333
    assert ticks == pytest.approx(ticks.round(), abs=1e-3)
    assert ticks.round().min() >= 2


def test_the_large_picture_is_of_the_same_moment_and_is_copied_only_when_asked_for(board):
    with closing(iter(open_feed("picamera", detail=True))) as frames:
        frame, taken = next_frame(frames), len(board.copies)
        wait_for(lambda: len(board.copies) > taken + 6)  # a slow node
        assert "main" not in board.copies
        assert frame.detail.shape == (960, 1280, 3)
        assert frame.detail[0, 0].tolist() == frame.picture[0, 0].tolist()


def test_frames_that_are_kept_do_not_starve_the_sensor(board):
    with closing(iter(open_feed("picamera", detail=True))) as frames:
        kept = [next_frame(frames) for _ in range(10)]
        assert kept[0].detail is kept[0].picture


def test_an_unplugged_camera_is_reported_closed_and_opened_again(board, caplog):
    with closing(iter(open_feed("picamera", detail=True))) as frames:
        before, camera = next_frame(frames), board.owner
        board.unplugged = True
        wait_for(lambda: not next(frames) and "frames stopped" in caplog.text)
        board.unplugged = False
        assert next_frame(frames).offset_s > before.offset_s
        assert board.owner is not camera


def test_a_missing_camera_is_reported_and_waited_for(board, caplog):
    board.sensor = None
    with closing(iter(open_feed("picamera"))) as frames:
        wait_for(lambda: not next(frames) and "ribbon cable" in caplog.text)
        board.sensor = "imx219"
        next_frame(frames)


def test_the_process_exits_though_the_camera_hangs_on_closing():
    script = "import picamera2\nfrom roadtally.cameras.source import open_feed\npicamera2.BOARD.hangs = True\n"
    script += "from roadtally.cameras import live\nlive.CLOSE_S = live.LONGEST_CALL_S = 0.2\n"
    script += "next(filter(None, open_feed('picamera')))"
    subprocess.run([sys.executable, "-c", script], env={**os.environ, "PYTHONPATH": str(FAKES)}, timeout=60, check=True)
