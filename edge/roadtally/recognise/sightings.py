"""From frames to each road user's pictures. They are held in memory while it passes, and no longer."""

import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from roadtally.boxes import areas, overlaps
from roadtally.cameras.frame import Frame
from roadtally.counting.attention import Attention
from roadtally.counting.background import Background, Look
from roadtally.counting.detections import Detector
from roadtally.counting.giants import with_giants
from roadtally.counting.tracks import Track, Tracker
from roadtally.features.crops import MARGIN
from roadtally.recognise.features import SIDE_PX, Features, describe, to_one_size

LOOK_EVERY_S = 0.1
SMALLEST_PX, MOST_ELONGATION = 20, 6
EDGE = 0.04  # in its own sizes
STANDING_OVERLAP, STANDING_EVERY_S = 0.92, 1.0
LONGEST_RUN_S = 24.0


@dataclass(eq=False)
class Sighting:
    track: int
    time_s: float
    box: np.ndarray
    region: np.ndarray  # the box and its margin, which the crop shows
    crop: np.ndarray
    whole: bool  # whether it is clear of the picture's edges
    key: bool  # whether it is of the frame that was asked for

    @classmethod
    def of(cls, track: Track, picture: np.ndarray, key: bool) -> "Sighting":
        box, limits = np.array(track.box), np.array(picture.shape[1::-1] * 2)
        margins = MARGIN * np.array([-track.width, -track.height, track.width, track.height])
        left, top, right, bottom = region = np.clip(box + margins, 0, limits).round().astype(int)
        crop = picture[top:bottom, left:right]
        crop = to_one_size(crop) if crop.size > 3 * SIDE_PX**2 else crop.copy()
        whole = bool(np.abs(box - limits * (0, 0, 1, 1)).min() > EDGE * track.size)
        return cls(track.number, track.seen_s, box, region, crop, whole, key)

    @property
    def size_px(self) -> float:
        return math.sqrt(areas(self.box))

    @cached_property
    def features(self) -> Features:
        return describe(self.crop)

    def in_picture(self, points: np.ndarray) -> np.ndarray:
        return points * math.sqrt(areas(self.region)) + (self.region[:2] + self.region[2:]) / 2


def follow(frames: Iterable[Frame], detector: Detector, key_s: float = math.inf) -> Iterator[list[Sighting]]:
    """Each track's sightings as it ends; a long one comes in several runs. The frame at `key_s` is always seen."""
    tracker, runs = Tracker(itertools.count(1)), dict[int, list[Sighting]]()
    shape, due_s, looked_s = (), 0.0, 0.0
    for frame in frames:
        time_s, key = frame.offset_s, frame.offset_s >= key_s
        if time_s < due_s and not key:
            continue
        picture, due_s = frame.picture, max(due_s + LOOK_EVERY_S, time_s + LOOK_EVERY_S / 2)
        if picture.shape != shape:
            shape, attention = picture.shape, Attention([], picture.shape[1::-1], detector.classes, 1)
            field, background = attention.field, Background(attention.field, picture, time_s)
        look = background.look(picture, time_s)
        if key:
            look, key_s = look or Look(time_s, field.cut(picture), np.zeros(field.size[::-1], np.uint8)), math.inf
        if look:
            found = detector(look)
            found.boxes = field.to_picture(found.boxes)
            seen, ended = tracker.update(with_giants(found, field, attention.far_field, detector, picture), time_s)
        else:
            seen, ended = [], tracker.hold(looked_s, time_s)
        looked_s = time_s
        for track in filter(_has_detail, seen):
            run = runs.setdefault(track.number, [])
            if key or not run or not _repeats(run[-1], track):
                run.append(Sighting.of(track, picture, key))
            if time_s - run[0].time_s > LONGEST_RUN_S:
                ended.append(track)
        yield from (runs.pop(track.number) for track in ended if track.number in runs)
    yield from runs.values()


def _has_detail(track: Track) -> bool:
    return track.size >= SMALLEST_PX and 1 / MOST_ELONGATION < track.width / track.height < MOST_ELONGATION


def _repeats(last: Sighting, track: Track) -> bool:
    stands = overlaps(last.box[None], np.array([track.box])).item() > STANDING_OVERLAP
    return stands and track.seen_s - last.time_s < STANDING_EVERY_S
