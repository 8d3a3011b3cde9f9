"""USB cameras and RTSP streams. No message names the source, which may hold a password."""

import math
import os
import time
import zlib
from collections import deque
from collections.abc import Generator
from contextlib import closing
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from roadtally.cameras.live import Shot

OPEN_MS, READ_MS = 9000, 3000
MOST_DRIFT_S, RUSH = 2.0, 3
REMEMBERED, FLICKER_LEVEL = 300, 48


def rtsp_shots(url: str) -> Generator[Shot, None, None]:
    timeouts = [cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, OPEN_MS, cv2.CAP_PROP_READ_TIMEOUT_MSEC, READ_MS]
    capture = cv2.VideoCapture(url, cv2.CAP_FFMPEG, [*timeouts, cv2.CAP_PROP_N_THREADS, 1])
    return without_flicker(_shots(capture, "check its power, and the address, path and login in its URL"))


def without_flicker(shots: Generator[Shot, None, None]) -> Generator[Shot, None, None]:
    """A frozen picture that is still being encoded goes through the same few faint changes after each key frame."""
    digests: deque[int] = deque(maxlen=REMEMBERED)
    last: np.ndarray | None = None
    with closing(shots):
        for shot in shots:
            digest = zlib.crc32((picture := shot.fetch())[::16].tobytes())
            if digest not in digests or last is None or last.shape != picture.shape:
                digests.append(digest)
                last = picture
            elif cv2.norm(picture, last, cv2.NORM_INF) > FLICKER_LEVEL:
                last = picture
            yield Shot(shot.monotonic_s, partial(np.asarray, last))


class Usb:
    """A camera that drops off the bus often comes back under another number, so it is followed by its socket."""

    def __init__(self, device: Path, sockets: Path = Path("/dev/v4l/by-path")) -> None:
        self._device, self._sockets = device, sockets
        self._socket: Path | None = None

    def shots(self) -> Generator[Shot, None, None]:
        same = (link for link in sorted(self._sockets.glob("*")) if link.resolve() == self._device.resolve())
        self._socket = self._socket or next(same, None)
        device = self._socket if self._socket and self._socket.exists() else self._device
        if not device.exists():
            raise OSError(f"there is no {device}; plug it in")
        if not os.access(device, os.R_OK | os.W_OK):
            raise OSError(f"this user may not open {device}; add it to the group video")
        capture = cv2.VideoCapture(str(device.resolve()), cv2.CAP_V4L2)
        return _shots(capture, "check that it is a camera, and stop any other program that uses it")


def _shots(capture: cv2.VideoCapture, advice: str) -> Generator[Shot, None, None]:
    try:
        if not capture.isOpened():
            raise OSError(f"it cannot be opened; {advice}")
        origin_s, time_s = -math.inf, 0.0
        while capture.grab():
            # Frames arrive in bursts, so their spacing comes from the stream's own clock while that keeps just
            # behind ours.
            stamp_s, now_s = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000, time.monotonic()
            due_s = origin_s + stamp_s
            # What piled up while the stream was opened comes all at once, and would show traffic at a rush.
            stale = due_s == -math.inf or (due_s > now_s and due_s - time_s > RUSH * (now_s - time_s))
            if not max(time_s, now_s - MOST_DRIFT_S) < due_s <= now_s:
                origin_s = now_s - stamp_s
            time_s = origin_s + stamp_s
            if stale:
                continue
            whole, picture = capture.retrieve()
            if whole:  # a USB camera sends a broken JPEG now and then
                yield Shot(time_s, partial(np.asarray, picture))
        raise OSError("its frames stopped")
    finally:
        capture.release()
