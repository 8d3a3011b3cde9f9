"""One node's hour, summed: the rows of `hours`, from which every figure is read.

A label is a kind, a line, and what the kind needs:

    count     direction, class          crossings
    timed     direction, class          those of them that have a speed
    linked    direction, class          those whose road user made another crossing
    turn      direction, class, and the last line and direction: road users, at their first crossing
    unsynced                            crossings dated by a clock that had not been set
    watch     lost, unsynced, place, model, learning, road: stretches of coverage
"""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from roadtally.ranges import union
from roadtally_collect.store.database import Database
from roadtally_collect.store.records import HOUR_MS

QUARTER_MS = HOUR_MS // 4
LONGEST_TURN_MS = 300_000
Label = tuple[Any, ...]


@dataclass
class Hour:
    cells: dict[Label, list[int]] = field(default_factory=lambda: defaultdict(lambda: [0] * 4))
    speeds: dict[Label, list[float]] = field(default_factory=lambda: defaultdict(list))
    spans: list[tuple[Label, int, int]] = field(default_factory=list)
    neighbours: set[int] = field(default_factory=set)  # hours that share a road user with it

    def labels(self) -> set[Label]:
        return {*self.cells, *(span[0] for span in self.spans)}

    def packed(self, ids: dict[Label, int]) -> tuple[bytes, bytes, bytes]:
        speeds = [speed for label in self.cells for speed in self.speeds.get(label, ())]
        return (
            np.array([(ids[label], *counts) for label, counts in self.cells.items()], "<i4").tobytes(),
            np.array([(ids[label], start, end) for label, start, end in self.spans], "<i4").tobytes(),
            np.rint(np.array(speeds) * 10).astype("<u2").tobytes(),
        )


def sum_hour(database: Database, node: str, hour: int) -> Hour:
    start_ms, summed = hour * HOUR_MS, Hour()
    events = database.rows(
        "SELECT time_ms - ?, line, direction, class, speed_kmh, unsynced, track FROM events"
        " WHERE node = ? AND time_ms >= ? AND time_ms < ? ORDER BY time_ms, stream, seq",
        *(start_ms, node, start_ms - LONGEST_TURN_MS, start_ms + HOUR_MS + LONGEST_TURN_MS),
    )
    for at_ms, line, direction, name, speed_kmh, unsynced, _ in events:
        if 0 <= (quarter := at_ms // QUARTER_MS) < 4:
            summed.cells["count", line, direction, name][quarter] += 1
            if speed_kmh is not None:
                summed.cells[label := ("timed", line, direction, name)][quarter] += 1
                summed.speeds[label].append(speed_kmh)
            if unsynced:
                summed.cells["unsynced", line][quarter] += 1
    _add_turns(summed, hour, events)
    summed.spans = _spans(database, node, start_ms)
    return summed


def _add_turns(summed: Hour, hour: int, events: list[Any]) -> None:
    """Each crossing is judged by those within LONGEST_TURN_MS of it, so that no hour's edge changes the result."""
    crossings, tracks = Counter(event[6] for event in events), defaultdict(list)
    for event in events:
        if crossings[event[6]] > 1:
            tracks[event[6]].append(event)
    for track in tracks.values():
        times = [event[0] for event in track]
        for index, (at_ms, line, direction, name, *_) in enumerate(track):
            first, last = bisect_left(times, at_ms - LONGEST_TURN_MS), bisect_right(times, at_ms + LONGEST_TURN_MS) - 1
            if first < last and 0 <= (quarter := at_ms // QUARTER_MS) < 4:
                summed.cells["linked", line, direction, name][quarter] += 1
                if index == first:
                    summed.cells["turn", line, direction, name, *track[last][1:3]][quarter] += 1
                if times[first] < 0:
                    summed.neighbours.add(hour - 1)
                if times[last] >= HOUR_MS:
                    summed.neighbours.add(hour + 1)


def _spans(database: Database, node: str, start_ms: int) -> list[tuple[Label, int, int]]:
    """Streams are kept apart, so that two which counted at once can be told."""
    stretches = defaultdict(list)
    for at_ms, length_ms, stream, *about in database.rows(
        "SELECT time_ms - ?, length_ms, stream, line, lost, unsynced, place, model, learning, road FROM coverage"
        " WHERE node = ? AND time_ms >= ? AND time_ms < ?",
        *(start_ms, node, start_ms - HOUR_MS, start_ms + HOUR_MS),
    ):
        stretches[stream, ("watch", *about)].append((max(at_ms, 0), min(at_ms + length_ms, HOUR_MS) - 1))
    return [(label, first, last + 1) for (_, label), each in stretches.items() for first, last in union(each)]
