"""All that is kept about one road user while it is in view."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from roadtally.counting.crossings import Approach, Crossing
from roadtally.counting.field import Field
from roadtally.counting.tracks import Track
from roadtally.features.crops import cut_crop
from roadtally.lines import Gate
from roadtally.makes.view import View

BEST_CROPS = 2
WAIT_FOR_CROPS_S = 0.6
CUT_OFF_MERIT = 0.4
NEAR_A_LINE = 1.5  # in its own sizes: only from here on are its pictures kept
LEAVING_PACE, RUSHING_PACE = 0.5, 1.5


@dataclass(frozen=True)
class Verdict:
    name: str
    confidence: float
    model: str


class RoadUser:
    def __init__(self, track: Track, gates: Sequence[Gate], field: Field, key_frame: bool) -> None:
        self.track, self.came_in = track, not field.encloses(track.box)
        self.approaches = [Approach(gate, track.seen_s, track.x, track.y) for gate in gates]
        self.crops: list[tuple[float, np.ndarray]] = []  # with their merit, the best first
        self.box_at_line: tuple[float, float, float, float] | None = None
        self.has_crossed = False
        self.crossings: list[Crossing] = []  # those that are not yet final
        self.verdict: Verdict | None = None
        self.views: list[View] = []  # only where makes are named, and until it is judged
        self.make_model: tuple[str, float] | None = None
        self._key_frame, self._ripe_s, self._nearest_px = key_frame, 0.0, math.inf

    def follow(self, picture: np.ndarray, field: Field, is_scenery: Callable[[Track], bool]) -> list[Gate]:
        """Take in the track's newest sighting. Returns the lines that it has now cleared."""
        track, cleared, distance_px = self.track, [], math.inf
        if track.hits == 2 and self.came_in and track.pace > RUSHING_PACE:
            self._look_back()
        for approach in self.approaches:
            if crossing := approach.advance(track, is_scenery):
                self._ripe_s = self._ripe_s if self.crossings else track.seen_s + WAIT_FOR_CROPS_S
                self.has_crossed = True
                self.crossings.append(crossing)
                cleared.append(approach.gate)
            distance_px = min(distance_px, abs(approach.across))
        if self.verdict is None and (not self.crops or self.crossings or distance_px < NEAR_A_LINE * track.size):
            self._keep_best_views(picture, field, distance_px)
        return cleared

    def is_leaving(self, field: Field) -> bool:
        """Clear of every line and on its way out. Followed further, it could be swapped for one coming in."""
        track = self.track
        left, top, right, bottom = box = track.box
        if track.pace < LEAVING_PACE or field.encloses(box):
            return False
        if abs(track.vx) / track.width > abs(track.vy) / track.height:
            front = (right if track.vx > 0 else left, track.y)
        else:
            front = (track.x, bottom if track.vy > 0 else top)
        return not field.encloses(front * 2) and all(
            abs(each.across) > 0.5 * each.gate.depth(track.width, track.height) for each in self.approaches
        )

    def leave(self) -> None:
        self.crossings += filter(None, (approach.finish(self.track) for approach in self.approaches))
        self._ripe_s = 0.0

    def take_crossings(self, time_s: float) -> list[Crossing]:
        """The crossings that are final by now, each given once."""
        if time_s < self._ripe_s:
            return []
        final, self.crossings = self.crossings, []
        return final

    def _look_back(self) -> None:
        """It rushed in over the edge, and may have been past a line when first seen: start it a look earlier."""
        (first_s, x, y, _, _), (second_s, next_x, next_y, _, _) = self.track.path
        earlier = (max(0, 2 * first_s - second_s), 2 * x - next_x, 2 * y - next_y)
        self.approaches = [Approach(each.gate, *earlier) for each in self.approaches]

    def _keep_best_views(self, picture: np.ndarray, field: Field, distance_px: float) -> None:
        track, (height, width, _) = self.track, picture.shape
        whole = field.encloses(box := track.box)
        if whole and distance_px < self._nearest_px:
            self._nearest_px = distance_px
            self.box_at_line = (track.x / width, track.y / height, track.width / width, track.height / height)
        merit, most = track.size * track.score * (1 if whole else CUT_OFF_MERIT), BEST_CROPS
        if self._key_frame:
            merit, most = 1 / (distance_px + 0.5), 1
        if len(self.crops) < most or merit > 1.1 * self.crops[-1][0]:
            self.crops.insert(sum(kept > merit for kept, _ in self.crops), (merit, cut_crop(picture, box)))
            del self.crops[most:]
