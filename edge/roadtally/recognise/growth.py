"""Learning a vehicle while recognising it: the paper's Algorithms 2, 3 and 4."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from roadtally.recognise.features import Features
from roadtally.recognise.matching import Neighbours, pair_up
from roadtally.recognise.sightings import Sighting
from roadtally.recognise.trajectory import STRAY, diameter, fit_trajectory, gaps, moved, residual, turning_residual
from roadtally.recognise.vehicle import MOST_VIEW_FEATURES, THRESHOLD, Recognition, Vehicle, View

# The paper's constants: the first two in diameters of what is known, and the last in residuals.
NEW_VIEW_RESIDUAL, NEARBY, AGREEMENT = 0.05, 0.25, 0.85
FADED_SCORE = 2 * THRESHOLD
LEAST_MOVE = 2 * STRAY  # in its own sizes; with less, the road would seem to keep to the trajectory too
MOST_NEW_VIEWS = 31
PARTNERS = 3
REACH = 5  # sightings, from one that is recognised
SAME_LIKENESS = 0.9


@dataclass
class Placed:
    """A recognised sighting, and where its features go."""

    view: int
    to_view: np.ndarray
    known: np.ndarray  # whether each of its features is known to be the vehicle's
    founder: bool = False  # whether the view began with it


class Growth:
    """One track's sightings, scanned against a vehicle that learns from each one that it recognises."""

    def __init__(self, vehicle: Vehicle, run: Sequence[Sighting]) -> None:
        self.vehicle, self._run = vehicle, run
        self._most_views = len(vehicle.views) + MOST_NEW_VIEWS
        self._placed: dict[int, Placed] = {}

    @property
    def recognised(self) -> list[Sighting]:
        return [self._run[index] for index in sorted(self._placed)]

    def scans(self, start: int) -> Iterator[None]:
        """Algorithm 4, pausing after each scan. It spreads along the track from `start` until nothing new matches."""
        waiting = [start]
        while window := self._scan(waiting) or self._found_views_at_ends():
            for index in window:
                for partner in self._partners(index):
                    self._take_in(index, partner)
                    self._take_in(partner, index)
            yield
            near = {index + step for index in self._placed for step in range(-REACH, REACH + 1)}
            waiting = sorted(near.intersection(range(len(self._run))) - self._placed.keys())

    def finish(self, start: int) -> "Growth":
        for _ in self.scans(start):
            pass
        return self

    def _scan(self, waiting: list[int]) -> list[int]:
        found = {index: each for index in waiting if (each := self.vehicle.recognise(self._run[index].features))}
        fresh: list[int] = []
        for index in sorted(found, key=lambda index: found[index].match.score):
            # Neighbouring frames would each found the same new view; the least like the old ones serves them all.
            seen = self._run[index].features
            rivals = [Recognition(view, match) for view in fresh if (match := self.vehicle.views[view].match(seen))]
            count = len(self.vehicle.views)
            self._place(index, max([found[index], *rivals], key=lambda each: each.match.score))
            fresh += range(count, len(self.vehicle.views))
        return list(found)

    def _place(self, index: int, found: Recognition) -> None:
        """Algorithm 2: the matched features found a view of their own, or join the one that they match."""
        seen, pairs, views = self._run[index].features, found.match.pairs, self.vehicle.views
        before, after = views[found.view].features.points[pairs.known], seen.points[pairs.seen]
        turned = turning_residual(before, after) > NEW_VIEW_RESIDUAL * diameter(after)
        known = np.isin(np.arange(len(seen)), pairs.seen)
        to_view = cv2.invertAffineTransform(found.match.affine)
        placed = self._placed[index] = Placed(found.view, to_view, known, founder=self._run[index].key)
        if not ((turned or found.match.score < FADED_SCORE) and self._found_view(index)):
            self._add(placed, seen[known])

    def _found_view(self, index: int) -> bool:
        placed, views = self._placed[index], self.vehicle.views
        if placed.founder or len(views) >= self._most_views:
            return False
        self.vehicle = Vehicle((*views, View(self._run[index].features[placed.known], placed.view)))
        self._placed[index] = Placed(len(views), np.eye(2, 3), placed.known, founder=True)
        return True

    def _found_views_at_ends(self) -> list[int]:
        """Before giving up: the last sighting that was recognised is likest to the first that was not."""
        missed = set(range(len(self._run))) - self._placed.keys()
        ends = [index for index in sorted(self._placed) if missed & {index - 1, index + 1}]
        return [index for index in ends if self._found_view(index)]

    def _partners(self, index: int) -> list[int]:
        """The recognised sightings nearest in time, of those in which the vehicle is perceptibly elsewhere."""
        others = sorted(self._placed, key=lambda other: abs(other - index))
        return [other for other in others if has_moved(self._run[index], self._run[other])][:PARTNERS]

    def _take_in(self, index: int, partner: int) -> None:
        """Algorithm 3: features near the known ones that move as those do are the vehicle's too."""
        placed, here, there = self._placed[index], self._run[index], self._run[partner]
        pairs = pair_up(here.features, Neighbours(here.features.descriptors), there.features)
        before, after = here.features.points[pairs.known], there.features.points[pairs.seen]
        known = placed.known[pairs.known]
        if not (trajectory := fit_trajectory(before[known], after[known])):
            return
        affine, follows = trajectory
        errors = np.linalg.norm(moved(before, affine) - after, axis=1)
        anchors = here.features.points[placed.known]
        taken = pairs.known[
            (gaps(before, anchors).min(axis=1) < NEARBY * diameter(anchors))
            & (errors < AGREEMENT * residual(errors[known][follows], 6))
            & (shifts(here, before, there, after) > STRAY)
            & inside(here.in_picture(before), here.box)
            & ~known
        ]
        placed.known[taken] = True
        self._add(placed, here.features[taken])

    def _add(self, placed: Placed, features: Features) -> None:
        views = list(self.vehicle.views)
        held, features = views[placed.view].features, features.at(moved(features.points, placed.to_view))
        alike = features.descriptors @ held.descriptors.T > SAME_LIKENESS
        new = features[~(alike & (gaps(features.points, held.points) < STRAY)).any(axis=1)]
        if len(new) and len(held) < MOST_VIEW_FEATURES:
            views[placed.view] = replace(views[placed.view], features=(held + new)[:MOST_VIEW_FEATURES])
            self.vehicle = Vehicle(tuple(views))


def shifts(first: Sighting, before: np.ndarray, second: Sighting, after: np.ndarray) -> np.ndarray:
    """How far each point went in the picture, in the vehicle's sizes."""
    return np.linalg.norm(second.in_picture(after) - first.in_picture(before), axis=1) / first.size_px


def has_moved(first: Sighting, second: Sighting) -> bool:
    return bool(np.abs(first.box - second.box).max() > LEAST_MOVE * first.size_px)


def inside(points: np.ndarray, box: np.ndarray) -> np.ndarray:
    return np.all((box[:2] <= points) & (points <= box[2:]), axis=1)
