"""When a track has crossed a line."""

from collections.abc import Callable
from dataclasses import dataclass

from roadtally.counting.tracks import STANDING_PACE, Track
from roadtally.lines import Gate

CLEAR_OF_LINE = 0.25  # of its own depth: how far past the line a road user must go for the crossing to stand
LEAST_TRAVEL = 0.5
LEAST_MEAN_SCORE, LEAST_UPRIGHT_SCORE = 0.42, 0.31  # a far cyclist is faint; a faint vehicle is a pool of light
UPRIGHT, LATE_HANDICAP = 1.5, 0.06


@dataclass(frozen=True)
class Crossing:
    line: str
    direction: str
    offset_s: float
    position: float
    # The rest describes the track as it cleared the line.
    breadth: float  # as a share of the line
    depth_px: float
    speed_px_s: float
    level: bool
    upright: bool
    score: float

    @property
    def bulk(self) -> float:
        return self.breadth * self.depth_px


class Approach:
    """One track's standing with one line. It may tremble on the line for ever and still cross once."""

    def __init__(self, gate: Gate, time_s: float, x: float, y: float) -> None:
        self.gate, self.across = gate, gate.across(x, y)
        self._side, self._farthest = self.across >= 0, abs(self.across)
        self._last = (time_s, x, y)
        self._pending = (time_s, -1.0)  # when and where it last went over
        self._real, self._score = False, 0.0

    def advance(self, track: Track, is_scenery: Callable[[Track], bool]) -> Crossing | None:
        gate, before, (last_s, last_x, last_y) = self.gate, self.across, self._last
        across = self.across = gate.across(track.x, track.y)
        self._last = (track.seen_s, track.x, track.y)
        if (across >= 0) == self._side:
            self._farthest = max(self._farthest, abs(across))
            return None
        if (before >= 0) == self._side:
            share = before / (before - across)
            position = gate.along(last_x, last_y) * (1 - share) + gate.along(track.x, track.y) * share
            time_s = last_s + share * (track.seen_s - last_s)
            self._pending, self._real = (time_s, position), False
            # A track that lingered on a shadow may just have taken up a real road user, which its mean would hide.
            self._score = track.late_score - LATE_HANDICAP
        # A swaying railing crosses too, and so does a track that has slipped onto a parked car.
        self._real = self._real or not is_scenery(track)
        return self._settle(track, CLEAR_OF_LINE)

    def finish(self, track: Track) -> Crossing | None:
        """A track that is lost on the move just past the line, as at the picture's edge, has crossed it."""
        return self._settle(track, 0) if (self.across >= 0) != self._side and track.pace > STANDING_PACE else None

    def _settle(self, track: Track, clearance: float) -> Crossing | None:
        depth, past = self.gate.depth(track.width, track.height), abs(self.across)
        if not (self._real and track.convincing) or past < max(
            clearance * depth, LEAST_TRAVEL * depth - self._farthest
        ):
            return None
        self._side, self._farthest = not self._side, past
        (time_s, position), gate, score = self._pending, self.gate, max(track.scores / track.hits, self._score)
        upright = track.height > UPRIGHT * track.width
        if not 0 <= position <= 1 or score < (LEAST_UPRIGHT_SCORE if upright else LEAST_MEAN_SCORE):
            return None
        return Crossing(
            gate.line.name,
            gate.direction(self._side),
            time_s,
            position,
            breadth=gate.depth(track.height, track.width) / gate.length,
            depth_px=depth,
            speed_px_s=abs(track.vx * gate.normal[0] + track.vy * gate.normal[1]),
            level=gate.level,
            upright=upright,
            score=score,
        )
