"""From one region of one frame to a vehicle's views."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from roadtally.boxes import areas, overlaps, shared_areas
from roadtally.cameras.frame import Frame
from roadtally.counting.detections import Detector
from roadtally.errors import InputError
from roadtally.recognise.features import Features
from roadtally.recognise.growth import Growth, has_moved, inside, shifts
from roadtally.recognise.matching import Neighbours, pair_up
from roadtally.recognise.search import DISTINCT_PX
from roadtally.recognise.sightings import Sighting, follow
from roadtally.recognise.trajectory import STRAY
from roadtally.recognise.vehicle import Vehicle, View

AROUND_S = 10.0
LEAST_COVER = 0.6  # of the region by the vehicle's box, or of the box by the region
LEAST_SEED_FEATURES = 20
SCENERY_WITNESSES = 4


@dataclass(frozen=True)
class Enrolment:
    run: list[Sighting]  # of the vehicle's track
    start: int  # the sighting in the frame that was named
    seed: View

    @classmethod
    def at(cls, frames: Iterable[Frame], detector: Detector, at_s: float, region: np.ndarray) -> "Enrolment":
        """`region` is in pixels, and is the vehicle or a part of it."""
        onward = itertools.dropwhile(lambda frame: frame.offset_s < at_s - AROUND_S, frames)
        runs = follow(itertools.takewhile(lambda frame: frame.offset_s <= at_s + AROUND_S, onward), detector, at_s)
        named = [(run, each) for run in runs for each in run if each.key and _covers(each.box, region)]
        if not named:
            raise InputError(
                f"no vehicle is seen in that box at {at_s:g} s; check --at and --box, "
                "and choose a moment when it is near and whole"
            )
        run, sighting = max(named, key=lambda pair: overlaps(pair[1].box[None], region[None]).item())
        if sighting.size_px < DISTINCT_PX:
            raise InputError(
                f"the vehicle is {sighting.size_px:.0f} pixels across, and under {DISTINCT_PX} all look alike; "
                "choose a moment when it is nearer"
            )
        points = sighting.in_picture(sighting.features.points)
        seed = sighting.features[inside(points, region) & inside(points, sighting.box)]
        if len(seed) < LEAST_SEED_FEATURES or len(seed := _without_scenery(seed, sighting, run)) < LEAST_SEED_FEATURES:
            raise InputError("that box has too little detail to know a vehicle by; take in more of it, or its front")
        return cls(run, run.index(sighting), View(seed))

    def growth(self) -> Growth:
        return Growth(Vehicle((self.seed,)), self.run)

    def purified(self, growth: Growth) -> Vehicle:
        """The grown vehicle, less whatever lay in the region and did not go along with it, such as another vehicle."""
        first, *others = growth.vehicle.views
        origin, went = self.run[self.start], np.arange(len(first.features)) >= len(self.seed.features)
        for sighting in growth.recognised:
            if has_moved(origin, sighting) and (found := self.seed.match(sighting.features)):
                went[found.pairs.known] = True
        if went.sum() < LEAST_SEED_FEATURES:
            return growth.vehicle  # it stood still throughout
        return Vehicle((replace(first, features=first.features[went]), *others))


def _without_scenery(seed: Features, origin: Sighting, run: list[Sighting]) -> Features:
    """What stays behind when the vehicle moves on: a kerb or a caption would match whatever passes it next."""
    neighbours, stayed = Neighbours(seed.descriptors), np.zeros(len(seed), bool)
    others = sorted(
        (each for each in run if has_moved(origin, each)), key=lambda each: abs(each.time_s - origin.time_s)
    )
    for other in others[:SCENERY_WITNESSES]:
        pairs = pair_up(seed, neighbours, other.features)
        went = shifts(origin, seed.points[pairs.known], other, other.features.points[pairs.seen])
        stayed[pairs.known[went < STRAY / 2]] = True
    return seed[~stayed]


def _covers(box: np.ndarray, region: np.ndarray) -> bool:
    return bool(shared_areas(box[None], region[None]).item() > LEAST_COVER * min(areas(box), areas(region)))
