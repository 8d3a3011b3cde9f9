"""A line across the traffic, for a user who has not drawn one."""

import itertools
from collections.abc import Iterable

import numpy as np

from roadtally.cameras.frame import Frame
from roadtally.counting.detections import Detector
from roadtally.counting.tracks import Track
from roadtally.counting.watcher import Watcher
from roadtally.lines import Line

ENOUGH_TRACKS = 30
LEAST_TRAVEL = 1.0  # in the road user's own size
PLACES = np.linspace(0.2, 0.8, 25)


def propose_line(detector: Detector, frames: Iterable[Frame], name: str) -> Line | None:
    """The level or upright line that most road users cross, where they are large. None if nothing travels."""
    watcher, journeys = None, []
    starts: dict[Track, tuple[float, float, float]] = {}

    def close(tracks: list[Track]) -> None:
        for track in tracks:
            start = starts.pop(track)
            if np.hypot(track.x - start[0], track.y - start[1]) > LEAST_TRAVEL * track.size and track.hits > 3:
                journeys.append((start, (track.x, track.y, track.size)))

    for frame in frames:
        watcher = watcher or Watcher(detector, [], frame, itertools.count())
        if watcher.is_due(frame.offset_s):
            seen, ended = watcher.watch(frame.picture, frame.offset_s)
            for track in seen:
                starts.setdefault(track, (track.x, track.y, track.size))
            close(ended)
        if len(journeys) >= ENOUGH_TRACKS:
            break
    close(list(starts))
    if not (watcher and journeys):
        return None
    first, last = np.array(journeys).transpose(1, 0, 2)
    return best_line(first, last, watcher.size, name)


def best_line(first: np.ndarray, last: np.ndarray, picture_size: tuple[int, int], name: str) -> Line:
    """`first` and `last` hold each road user's centre and size, at the two ends of its journey."""
    merits = np.array([[_merit(first, last, axis, place, picture_size[axis]) for place in PLACES] for axis in (0, 1)])
    axis, index = np.unravel_index(merits.argmax(), merits.shape)
    place = round(float(PLACES[index]), 3)
    return Line(name, (0, place), (1, place)) if axis else Line(name, (place, 0), (place, 1))


def _merit(first: np.ndarray, last: np.ndarray, axis: int, place: float, extent_px: int) -> float:
    """Each road user counts for more the more squarely it crosses, and the more room it has on both sides."""
    before, after = first[:, axis] - place * extent_px, last[:, axis] - place * extent_px
    travel = last - first
    size = first[:, 2] + travel[:, 2] * abs(before) / (abs(before) + abs(after) + 1e-9)
    room = np.minimum(np.minimum(abs(before), abs(after)) / size, 1)
    squareness = abs(travel[:, axis]) / np.hypot(travel[:, 0], travel[:, 1])
    return float(np.sum((before * after < 0) * room * np.sqrt(squareness * size))) * (1 - 0.4 * abs(place - 0.5))
