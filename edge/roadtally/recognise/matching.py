"""Matching a sighting's features to known ones, and weighing the matches that move together."""

from dataclasses import dataclass

import cv2
import numpy as np

from roadtally.recognise.features import Features
from roadtally.recognise.trajectory import fit_trajectory

KD_TREES = {"algorithm": 1, "trees": 4}
BINS_SEARCHED = {"checks": 16}
MOST_SHIFT = 0.35  # in sides: a part of a vehicle stays in about the same part of its box
# The differences at which a match's worth falls to 1/e: of descriptors (squared), of hue, and of lightness.
DESCRIPTOR_SCALE, HUE_SCALE, LIGHTNESS_SCALE = 0.2, 10, 100


class Neighbours:
    """Approximate nearest neighbours, by best-bin-first search of k-d trees."""

    def __init__(self, descriptors: np.ndarray) -> None:
        cv2.setRNGSeed(1)  # the trees are random, and an answer must be repeatable
        self._descriptors = descriptors  # the trees point into them
        self._trees = cv2.flann_Index(descriptors, KD_TREES)

    def __call__(self, descriptors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each one's nearest, and the square of its distance."""
        nearest, squares = self._trees.knnSearch(descriptors, 1, params=BINS_SEARCHED)
        return nearest.ravel(), squares.ravel()


@dataclass(frozen=True)
class Pairs:
    """Features matched one to one, as indices."""

    known: np.ndarray
    seen: np.ndarray
    worths: np.ndarray  # 1 for a perfect match in the middle of the vehicle

    def __getitem__(self, chosen: np.ndarray) -> "Pairs":
        return Pairs(self.known[chosen], self.seen[chosen], self.worths[chosen])


@dataclass(frozen=True)
class Match:
    """The pairs that keep to one trajectory."""

    pairs: Pairs
    affine: np.ndarray  # from the known points to the seen

    @property
    def score(self) -> float:
        return float(self.pairs.worths.sum())


def pair_up(known: Features, neighbours: Neighbours, seen: Features) -> Pairs:
    nearest, squares = neighbours(seen.descriptors)
    closest_first = np.argsort(squares, kind="stable")
    ours, first = np.unique(nearest[closest_first], return_index=True)
    theirs = closest_first[first]
    lightness, *hue = (known.colours[ours] - seen.colours[theirs]).T
    cost = squares[theirs] / DESCRIPTOR_SCALE + np.hypot(*hue) / HUE_SCALE + np.abs(lightness) / LIGHTNESS_SCALE
    pairs = Pairs(ours, theirs, known.weights[ours] * np.exp(-cost))
    return pairs[np.abs(known.points[ours] - seen.points[theirs]).max(axis=1) < MOST_SHIFT]


def match(known: Features, neighbours: Neighbours, seen: Features) -> Match | None:
    pairs = pair_up(known, neighbours, seen)
    trajectory = fit_trajectory(known.points[pairs.known], seen.points[pairs.seen])
    return Match(pairs[trajectory[1]], trajectory[0]) if trajectory else None
