"""Where the traffic goes in the whole picture, so that any line can be judged as soon as it is drawn."""

import itertools
from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np

from roadtally.cameras.frame import Frame
from roadtally.counting.detections import Detector
from roadtally.counting.proposal import ENOUGH_TRACKS, LEAST_TRAVEL, best_line
from roadtally.counting.tracks import Track
from roadtally.counting.watcher import Watcher
from roadtally.lines import Line

STEP = 0.25  # between the points of a path, in the road user's own size
MOST_POINTS = 200
VEHICLES = ("car", "van", "bus", "truck")
THUMBNAIL, MOVED_PX, STEADY_PX, LEAST_MATCH = (128, 96), 3, 1, 0.1
COMPARE_EVERY_S, MOVED_FOR = 0.7, 3  # a lorry can fill the picture for a moment


@dataclass(frozen=True)
class Journey:
    path: np.ndarray  # rows of centre and sides, in pixels
    is_vehicle: bool


class Survey:
    """It rests once it has seen enough, and starts again when the camera is moved."""

    def __init__(self, detector: Detector) -> None:
        self.journeys: tuple[Journey, ...] = ()
        self.size = (0, 0)
        self._detector = detector
        self._paths: dict[Track, deque[tuple[float, float, float, float]]] = {}

    def see(self, frame: Frame) -> None:
        picture, time_s = frame.picture, frame.offset_s
        if picture.shape[1::-1] != self.size or self._has_moved(frame):
            self._watcher = Watcher(self._detector, [], frame, itertools.count())
            self.journeys, self.size, self._paths = (), self._watcher.size, {}
            self._first_view = self._last_view = _thumbnail(picture)
            self._compared_s, self._mismatches = time_s, 0
        if len(self.journeys) >= ENOUGH_TRACKS or not self._watcher.is_due(time_s):
            return
        ended = self._watcher.tracker.end_lost(time_s - 1)  # after a break in the frames
        seen, lost = self._watcher.watch(picture, time_s)
        for track in seen:
            path = self._paths.setdefault(track, deque(maxlen=MOST_POINTS))
            if not path or np.hypot(track.x - path[-1][0], track.y - path[-1][1]) > STEP * track.size:
                path.append((track.x, track.y, track.width, track.height))
        for track in ended + lost:
            path = self._paths.pop(track)
            if track.convincing and track.travel > LEAST_TRAVEL and len(path) > 1:
                is_vehicle = self._detector.classes[track.votes.argmax()] in VEHICLES
                self.journeys += (Journey(np.array(path), is_vehicle),)

    def proposal(self, name: str) -> Line | None:
        """By the same measure as `count` uses for a file."""
        if not (journeys := self.journeys):
            return None
        ends = np.array([journey.path[[0, -1]] for journey in journeys]).transpose(1, 0, 2)
        first, last = np.dstack([ends[..., :2], np.sqrt(ends[..., 2] * ends[..., 3])])
        return best_line(first, last, self.size, name)

    def _has_moved(self, frame: Frame) -> bool:
        """Whether it has come to rest on another view. A shaking camera never does."""
        if frame.offset_s - self._compared_s >= COMPARE_EVERY_S:
            view = _thumbnail(frame.picture)
            settled = not _match(self._first_view, view, MOVED_PX) and _match(self._last_view, view, STEADY_PX)
            self._last_view, self._compared_s, self._mismatches = view, frame.offset_s, (self._mismatches + 1) * settled
        return self._mismatches >= MOVED_FOR


def _match(view: np.ndarray, other: np.ndarray, within_px: float) -> bool:
    shift, strength = cv2.phaseCorrelate(view, other)
    return bool(np.hypot(*shift) <= within_px and strength >= LEAST_MATCH)


def _thumbnail(picture: np.ndarray) -> np.ndarray:
    grey = cv2.cvtColor(cv2.resize(picture, THUMBNAIL, interpolation=cv2.INTER_AREA), cv2.COLOR_BGR2GRAY)
    return (grey - np.float32(grey.mean())) * cv2.createHanningWindow(THUMBNAIL, cv2.CV_32F)
