"""Following road users from look to look. Times are seconds and distances are object sizes."""

import math
from collections import deque
from collections.abc import Iterator, Sequence

import numpy as np

from roadtally.counting.detections import Detections

STARTING_SCORE, CONVINCING_SCORE = 0.3, 0.45
LEAST_HITS, LEAST_SCORES, LEAST_TRAVEL = 3, 1.5, 0.3  # so a few sightings must be clear ones
LOST_NEW_S, LOST_MOVING_S, LOST_STANDING_S = 0.3, 1.0, 4.0
UNSEEN_TRAVEL = 3.0  # how far a slow road user may go while hidden
UNKNOWN_PACE = 6.0  # that a road user seen only once may have
GATE, STANDING_GATE = 0.55, 0.35
MOST_RESHAPING, STANDING_RESHAPING = 1.5, 0.7
STANDING_S, STANDING_PACE = 2.0, 0.5
LATELY_S = 0.3
PATH_POINTS = 48
MOST_TRACKS = 256


class Track:
    """Its `pace` is in its own lengths a second. It is `convincing` once it has been seen clearly, and has moved."""

    def __init__(self, number: int, time_s: float, place: Sequence[float], score: float, votes: np.ndarray) -> None:
        """`place` is the centre and the sides."""
        self.number, self.seen_s, self.votes = number, time_s, votes * score
        self.x, self.y, self.width, self.height = x, y, width, height = place
        self.vx = self.vy = self.pace = self.stood_s = 0.0
        self.score = self.scores = self.late_score = self._best_score = score
        self.hits, self.convincing, self.lost_s = 1, False, time_s + LOST_NEW_S
        self.path = deque([(time_s, x, y, width, height)], PATH_POINTS)
        self._origin = (x, y)

    @property
    def size(self) -> float:
        return math.sqrt(self.width * self.height)

    @property
    def box(self) -> tuple[float, float, float, float]:
        return self.x - self.width / 2, self.y - self.height / 2, self.x + self.width / 2, self.y + self.height / 2

    @property
    def travel(self) -> float:
        """From where it was first seen, in its own lengths."""
        return math.hypot((self.x - self._origin[0]) / self.width, (self.y - self._origin[1]) / self.height)

    def see(self, time_s: float, place: Sequence[float], score: float, votes: np.ndarray) -> None:
        (x, y, width, height), elapsed_s = place, time_s - self.seen_s
        gain = max(1 - math.exp(-elapsed_s / 0.2), 1 / self.hits)
        self.vx += gain * ((x - self.x) / elapsed_s - self.vx)
        self.vy += gain * ((y - self.y) / elapsed_s - self.vy)
        self.x, self.y, self.width, self.height, self.score = x, y, width, height, score
        self.hits += 1
        self.scores += score
        self.late_score += (score - self.late_score) * max(1 / self.hits, elapsed_s / (elapsed_s + LATELY_S))
        self.votes += votes
        self.path.append((time_s, x, y, width, height))
        self._keep_time(time_s)
        if not self.convincing:
            self._best_score = max(self._best_score, score)
            seen_clearly = self.hits >= LEAST_HITS and self._best_score >= CONVINCING_SCORE
            seen_clearly = seen_clearly and self.scores >= LEAST_SCORES
            self.convincing = seen_clearly and self.travel > LEAST_TRAVEL

    def stand(self, time_s: float) -> None:
        self.vx = self.vy = 0.0
        self._keep_time(time_s)

    def expect(self, time_s: float) -> tuple[float, ...]:
        """Its predicted centre and sides; how far a sighting may differ in place and shape; and a handicap."""
        elapsed_s = time_s - self.seen_s
        if self.stood_s > STANDING_S:  # it can only pull away gently, so what rushes past is something else
            gate, reshaping = STANDING_GATE, STANDING_RESHAPING
        else:
            drift = UNKNOWN_PACE if self.hits == 1 else 0.4 * self.pace + 0.5
            gate, reshaping = GATE + min(1.2, drift * elapsed_s), MOST_RESHAPING
        handicap = 0.15 * (self.hits == 1) + 0.4 * min(elapsed_s, 1)
        x, y = self.x + self.vx * elapsed_s, self.y + self.vy * elapsed_s
        return x, y, self.width, self.height, gate, reshaping, handicap

    def _keep_time(self, time_s: float) -> None:
        elapsed_s, self.seen_s = time_s - self.seen_s, time_s
        self.pace = math.hypot(self.vx / self.width, self.vy / self.height)
        if self.pace < STANDING_PACE:
            self.stood_s = min(self.stood_s + elapsed_s, STANDING_S + 1)
        elif self.stood_s:
            self.stood_s = max(0, self.stood_s - 2 * elapsed_s)
        hidden_s = min(LOST_STANDING_S, 0.3 * self.hits, max(LOST_MOVING_S, UNSEEN_TRAVEL / (self.pace + 0.01)))
        self.lost_s = time_s + (hidden_s if self.hits >= LEAST_HITS else LOST_NEW_S)


class Tracker:
    def __init__(self, numbers: Iterator[int]) -> None:
        self.tracks: list[Track] = []
        self._numbers = numbers

    def update(self, found: Detections, time_s: float) -> tuple[list[Track], list[Track]]:
        """Returns the tracks that were seen now, and those that have ended."""
        places = [
            ((left + right) / 2, (top + bottom) / 2, max(right - left, 1), max(bottom - top, 1))
            for left, top, right, bottom in found.boxes.tolist()
        ]
        scores, votes, seen = found.scores.tolist(), found.votes * found.scores[:, None], []
        owners = self._match(places, found, time_s) if self.tracks and places else {}
        for index, place in enumerate(places):
            if track := owners.get(index):
                track.see(time_s, place, scores[index], votes[index])
                seen.append(track)
            elif scores[index] >= STARTING_SCORE and len(self.tracks) < MOST_TRACKS:
                self.tracks.append(Track(next(self._numbers), time_s, place, scores[index], found.votes[index]))
                seen.append(self.tracks[-1])
        return seen, self.end_lost(time_s)

    def hold(self, last_look_s: float, time_s: float) -> list[Track]:
        """Nothing has moved since the last look: what was seen then still stands there. Returns those that ended."""
        for track in self.tracks:
            if track.seen_s >= last_look_s:
                track.stand(time_s)
        return self.end_lost(time_s)

    def end_lost(self, time_s: float) -> list[Track]:
        ended = [track for track in self.tracks if time_s > track.lost_s]
        for track in ended:
            self.tracks.remove(track)
        return ended

    def _match(
        self, places: list[tuple[float, float, float, float]], found: Detections, time_s: float
    ) -> dict[int, Track]:
        """Each detection's track, pairing the closest to its prediction first."""
        expected = [track.expect(time_s) for track in self.tracks]
        # Few pairs are anywhere near each other; arrays find those, and plain arithmetic is quicker for the rest.
        ahead, now = np.array(expected, np.float32), np.array(places, np.float32)
        reach = np.sqrt(ahead[:, 2:4].max(axis=1, keepdims=True) * now[:, 2:].max(axis=1)) * ahead[:, 4:5]
        near = np.nonzero(np.hypot(ahead[:, :1] - now[:, 0], ahead[:, 1:2] - now[:, 1]) < reach)
        alike = (np.sqrt([track.votes for track in self.tracks]) @ np.sqrt(found.votes).T)[near].tolist()
        pairs = []
        for row, column, likeness, score in zip(
            near[0].tolist(), near[1].tolist(), alike, found.scores[near[1]].tolist(), strict=True
        ):
            x, y, width, height, gate, most_reshaping, handicap = expected[row]
            seen_x, seen_y, seen_width, seen_height = places[column]
            across, down = math.sqrt(width * seen_width), math.sqrt(height * seen_height)
            distance = math.hypot(
                (seen_x - x) / (0.85 * across + 0.15 * down), (seen_y - y) / (0.85 * down + 0.15 * across)
            )
            reshaping = abs(math.log(seen_width / width)) + abs(math.log(seen_height / height))
            if distance < gate and reshaping < most_reshaping:
                likeness /= math.sqrt(self.tracks[row].scores)
                pairs.append((distance + 0.35 * reshaping - 0.3 * score - likeness + handicap, row, column))
        owners: dict[int, Track] = {}
        taken = set()
        for _, row, column in sorted(pairs):
            if row not in taken and column not in owners:
                taken.add(row)
                owners[column] = self.tracks[row]
        return owners
