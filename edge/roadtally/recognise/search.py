"""When a watched vehicle appears in a video."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from roadtally.recognise.growth import Growth
from roadtally.recognise.sightings import Sighting
from roadtally.recognise.vehicle import THRESHOLD, Vehicle

DISTINCT_PX = 40  # anything smaller can be followed, but not told from its like
LEAST_PROBES, PROBE_EVERY, PROBE_SCORE = 4, 10, 0.75 * THRESHOLD
# Many views and many frames give a wrong vehicle many chances, so several frames must beat every wrong pair in tuning.
LEAST_FRAMES, APPEARANCE_SCORE = 3, 7.5
STRONG_SCORE = 2 * APPEARANCE_SCORE  # below this lie other vehicles of the same model and colour
HIDDEN_S = 2.0
PICTURES = 6


@dataclass(frozen=True)
class Appearance:
    track: int
    from_s: float
    to_s: float
    frames: int
    score: float
    pictures: list[np.ndarray]

    @classmethod
    def of(cls, recognised: Sequence[Sighting], score: float) -> "Appearance":
        first, last = recognised[0], recognised[-1]
        pictures = [each.crop for each in spread(recognised, PICTURES)]
        return cls(last.track, first.time_s, last.time_s, len(recognised), score, pictures)

    @property
    def strength(self) -> str:
        return "strong" if self.score >= STRONG_SCORE else "weak"

    def eclipses(self, other: "Appearance") -> bool:
        """A vehicle is not in two places at once: the other is a look-alike, or a second track on a part of it."""
        return self.score > other.score and self.from_s <= (other.from_s + other.to_s) / 2 <= self.to_s

    def goes_on_as(self, later: "Appearance") -> bool:
        return later.track == self.track or 0 <= later.from_s - self.to_s < HIDDEN_S

    def joined(self, later: "Appearance") -> "Appearance":
        score = max(self.score, later.score)
        pictures = spread(self.pictures + later.pictures, PICTURES)
        return Appearance(later.track, self.from_s, later.to_s, self.frames + later.frames, score, pictures)


def search(vehicle: Vehicle, runs: Iterable[list[Sighting]]) -> list[Appearance]:
    """The stored views alone decide. What is then learned traces that one passage, and is dropped."""
    found = [
        Appearance.of(Growth(vehicle, run).finish(best[0]).recognised, best[1])
        for run in runs
        if (best := identify(vehicle, run))
    ]
    alone = [each for each in found if not any(other.eclipses(each) for other in found)]
    return list(_joined(sorted(alone, key=lambda each: each.from_s)))


def identify(vehicle: Vehicle, run: list[Sighting]) -> tuple[int, float] | None:
    """If the run is of this vehicle: its likest sighting, and the score that several of them reach."""
    # A scrap at the picture's edge could be of any vehicle of that colour.
    scrap_px = max((each.size_px for each in run if each.whole), default=0)
    distinct = [each for each in run if each.size_px >= DISTINCT_PX and (each.whole or each.size_px > scrap_px)]
    if len(distinct) < LEAST_FRAMES:
        return None
    probes = spread(distinct, max(LEAST_PROBES, len(distinct) // PROBE_EVERY))
    if all(vehicle.score(each.features) < PROBE_SCORE for each in probes):
        return None
    scores = np.array([vehicle.score(each.features) for each in distinct])
    if (score := float(np.sort(scores)[-LEAST_FRAMES])) < APPEARANCE_SCORE:
        return None
    return run.index(distinct[scores.argmax()]), score


def _joined(appearances: list[Appearance]) -> Iterator[Appearance]:
    """One passage is several runs if it is long, or if something hides the vehicle."""
    while appearances:
        whole = appearances.pop(0)
        while appearances and whole.goes_on_as(appearances[0]):
            whole = whole.joined(appearances.pop(0))
        yield whole


def spread(items: Sequence, count: int) -> list:
    return [items[index] for index in np.unique(np.linspace(0, len(items) - 1, count).round().astype(int))]
