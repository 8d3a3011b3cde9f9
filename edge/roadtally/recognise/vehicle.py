"""A watched vehicle as linked views, and recognising it in one frame (the paper's Algorithm 1)."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from roadtally.recognise.features import Features
from roadtally.recognise.matching import Match, Neighbours, match
from roadtally.recognise.trajectory import LEAST_POINTS

MOST_VIEWS, MOST_VIEW_FEATURES = 128, 300
MOST_VIEWS_TRIED = 4
LEAST_SHARE = 0.15  # of the features in the circle round the matches
THRESHOLD = 6.0  # which one in 2,000 of the wrong pairs reached, in tuning


@dataclass(frozen=True)
class View:
    features: Features
    parent: int | None = None  # the view that it grew from, and is linked to

    @cached_property
    def neighbours(self) -> Neighbours:
        return Neighbours(self.features.descriptors)

    def match(self, seen: Features) -> Match | None:
        if not (found := match(self.features, self.neighbours, seen)):
            return None
        matched = self.features.points[found.pairs.known]
        centre, radius = cv2.minEnclosingCircle(matched)
        encircled = np.linalg.norm(self.features.points - centre, axis=1) <= radius
        return found if len(matched) >= LEAST_SHARE * encircled.sum() else None


@dataclass(frozen=True)
class Recognition:
    view: int
    match: Match


@dataclass(frozen=True)
class Vehicle:
    views: tuple[View, ...]

    @property
    def feature_count(self) -> int:
        return sum(len(view.features) for view in self.views)

    def __add__(self, other: "Vehicle") -> "Vehicle":
        count = len(self.views)
        added = (view if view.parent is None else replace(view, parent=view.parent + count) for view in other.views)
        return Vehicle((*self.views, *added))

    def linked(self, number: int) -> list[int]:
        parent = self.views[number].parent
        return [other for other, view in enumerate(self.views) if other == parent or view.parent == number]

    def compare(self, seen: Features) -> Recognition | None:
        """The best match in the two views that hold most of the nearest neighbours, and those linked to the first."""
        if len(seen) < LEAST_POINTS:
            return None
        tried = [0]
        if len(self.views) > 1:
            votes = np.bincount(self._owners[self._neighbours(seen.descriptors)[0]], minlength=len(self.views))
            first, second = np.argsort(-votes, kind="stable")[:2].tolist()
            tried = list(dict.fromkeys([first, second, *self.linked(first)]))[:MOST_VIEWS_TRIED]
        matches = [Recognition(number, found) for number in tried if (found := self.views[number].match(seen))]
        return max(matches, key=lambda each: each.match.score, default=None)

    def score(self, seen: Features) -> float:
        return best.match.score if (best := self.compare(seen)) else 0.0

    def recognise(self, seen: Features) -> Recognition | None:
        best = self.compare(seen)
        return best if best and best.match.score >= THRESHOLD else None

    @cached_property
    def _neighbours(self) -> Neighbours:
        return Neighbours(np.concatenate([view.features.descriptors for view in self.views]))

    @cached_property
    def _owners(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.views)), [len(view.features) for view in self.views])
