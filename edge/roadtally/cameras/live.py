"""Frames as they happen. A node that cannot keep up gets the newest, and the rest are counted as dropped."""

import atexit
import logging
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple, Protocol

import numpy as np

from roadtally.cameras.file import VideoFile
from roadtally.cameras.frame import Frame

MOST_LAG_S = 1.0
RETRY_S, MOST_RETRY_STEPS = 2.0, 5
FROZEN_S, STUCK_S, CLOSE_S, LONGEST_CALL_S = 10.0, 20.0, 2.0, 12.0
MOST_STEP_S, MOST_STILL_S = 0.75, 5.0
MOST_READERS = 4
IDLE_S = 0.25
log = logging.getLogger(__name__)


class Feed(Protocol):
    dropped: int
    failures: int

    def __iter__(self) -> Iterator[Frame | None]:
        """None, a few times a second, while there is no frame."""


class Playback:
    """A file at its own speed."""

    def __init__(self, video: VideoFile) -> None:
        self.video, self.dropped, self.failures = video, 0, 0

    def __iter__(self) -> Iterator[Frame | None]:
        started_s = time.monotonic()
        for frame in self.video:
            while (lag_s := time.monotonic() - started_s - frame.offset_s) < 0:
                time.sleep(min(-lag_s, IDLE_S))
                if -lag_s > IDLE_S:
                    yield None
            if lag_s > MOST_LAG_S:
                self.dropped += 1
                yield None
            else:
                yield frame


class Shot(NamedTuple):
    """`fetch` is called before the next shot is asked for; `fetch_detail` later, if at all, and by another thread."""

    monotonic_s: float
    fetch: Callable[[], np.ndarray]
    fetch_detail: Callable[[], np.ndarray] | None = None


class Camera:
    """Reads in a thread of its own, and opens the camera again whenever it fails. `shots` opens it."""

    def __init__(self, shots: Callable[[], Generator[Shot, None, None]]) -> None:
        self.dropped = self._passed_over = 0  # before the frame last given, and since
        self.complaint = ""  # why there are no frames
        self.failures = 0  # attempts that have ended, in all
        self._shots = shots
        self._newest: Frame | None = None
        self._last: Frame | None = None
        self._repeated_s = 0.0  # until when the last picture was repeated without a break
        self._arrived = threading.Condition()
        self._readers: list[threading.Thread] = []

    def __iter__(self) -> Iterator[Frame | None]:
        self._started_s = time.monotonic()
        dismissed, flowing = self._start_reader(), False
        try:
            while True:
                with self._arrived:
                    self._arrived.wait_for(lambda: self._newest, IDLE_S)
                    frame, self._newest = self._newest, None
                    # The burst that ends a camera's silence is not the node's fault.
                    self.dropped += self._passed_over if flowing else 0
                    self._passed_over, flowing = 0, bool(frame)
                if not frame and time.monotonic() - self._stirred_s > STUCK_S:
                    self._complain("a call to it does not return")
                    self._readers = [reader for reader in self._readers if reader.is_alive()]
                    if len(self._readers) < MOST_READERS:  # a thread cannot be killed, only left behind
                        dismissed.set()
                        dismissed = self._start_reader()
                yield frame
        finally:
            dismissed.set()
            self._readers[-1].join(CLOSE_S)
            if self._readers[-1].is_alive():
                atexit.register(self._outwait)

    def _outwait(self) -> None:
        """A thread that comes back from OpenCV while Python is ending aborts the process."""
        self._readers[-1].join(max(0, self._stirred_s + LONGEST_CALL_S - time.monotonic()))

    def _start_reader(self) -> threading.Event:
        dismissed, self._stirred_s = threading.Event(), time.monotonic()
        self._readers.append(threading.Thread(target=self._read, args=(dismissed,), daemon=True))
        self._readers[-1].start()
        return dismissed

    def _read(self, dismissed: threading.Event) -> None:
        failures = 0
        while not dismissed.is_set():
            self._stirred_s = fresh_s = time.monotonic()
            try:
                with closing(self._shots()) as shots:
                    for shot in shots:
                        if dismissed.is_set():
                            return
                        self._stirred_s = time.monotonic()
                        if self._offer(Shot(*shot)):
                            fresh_s, failures = self._stirred_s, 0
                        elif self._stirred_s - fresh_s > FROZEN_S:
                            raise OSError("it repeats one picture")
            except Exception as error:  # libcamera and OpenCV each have their own
                if not dismissed.is_set():
                    self._complain(str(error) or type(error).__name__)
            failures, self.failures, self._stirred_s = failures + 1, self.failures + 1, time.monotonic()
            dismissed.wait(min(failures, MOST_RETRY_STEPS) * RETRY_S)

    def _offer(self, shot: Shot) -> bool:
        """Whether it was new."""
        frame, last = Frame.of(shot.fetch(), max(0, shot.monotonic_s - self._started_s)), self._last
        if last and frame.offset_s <= last.offset_s:
            return False
        if last and _same(frame.picture, last.picture):
            if frame.offset_s - max(last.offset_s, self._repeated_s) < MOST_STEP_S:
                self._repeated_s = frame.offset_s
            return False
        # Video compression turns a still street into one picture until its next key frame. A freeze lasts longer.
        if last and 0 < self._repeated_s - last.offset_s < MOST_STILL_S and not self.complaint:
            frame.still_s = self._repeated_s - last.offset_s
        if self.complaint:
            log.info("the camera gives pictures again, after %.0f s", frame.offset_s - (last.offset_s if last else 0))
        self._last, self.complaint = frame, ""
        with self._arrived:
            if self._newest:
                self._passed_over += 1
                frame.still_s += self._newest.still_s
            self._newest = replace(frame, fetch_detail=shot.fetch_detail)
            self._arrived.notify()
        return True

    def _complain(self, complaint: str) -> None:
        if complaint != self.complaint:
            log.warning("the camera failed (%s); trying again", complaint)
        self.complaint = complaint


def _same(picture: np.ndarray, other: np.ndarray) -> bool:
    """A sensor's noise tells nearly every two pictures apart within a few rows."""
    return np.array_equal(picture[::32], other[::32]) and np.array_equal(picture, other)
