"""How well a line was watched in each step of time, and what may be said of its counts there."""

from dataclasses import dataclass
from enum import IntFlag

import numpy as np

from roadtally_collect.figures.calendar import Grid

ENOUGH = 0.9


class Doubt(IntFlag):
    """Why a bin is not complete."""

    partial = 1
    missing = 2
    unsynced = 4
    doubled = 8
    summing = 16
    running = 32


REASONS = {
    Doubt.partial: "under 90% covered",
    Doubt.missing: "events missing",
    Doubt.unsynced: "clock not set",
    Doubt.doubled: "counted twice",
    Doubt.summing: "not summed yet",
    Doubt.running: "still being counted",
}


@dataclass
class Watch:
    expected: np.ndarray  # whether the line belonged to the site
    covered_ms: np.ndarray
    doubts: np.ndarray

    @classmethod
    def none(cls, size: int) -> "Watch":
        return cls(np.zeros(size, bool), np.zeros(size, np.int64), np.zeros(size, np.uint8))

    @classmethod
    def of_all(cls, watches: list["Watch"], size: int) -> "Watch":
        """A total is only as well covered as its worst line."""
        if not watches:
            return cls.none(size)
        expected = np.any([each.expected for each in watches], axis=0)
        least = np.min([np.where(each.expected, each.covered_ms, 2**40) for each in watches], axis=0)
        return cls(expected, least * expected, np.bitwise_or.reduce([each.doubts for each in watches]))

    def doubt(self, where: np.ndarray, why: Doubt) -> None:
        self.doubts[where] |= why.value


def time_in(spans: np.ndarray, grid: Grid) -> np.ndarray:
    """How much of each step lies in at least one of the spans, which are rows of a start and an end."""
    if not len(spans):
        return np.zeros(grid.size, np.int64)
    starts, ends = spans[np.argsort(spans[:, 0], kind="stable")].T
    ends = np.maximum.accumulate(ends)
    starts = np.maximum(starts, np.r_[starts[0], ends[:-1]])
    return total_time_in(np.c_[starts, ends], grid)


def total_time_in(spans: np.ndarray, grid: Grid) -> np.ndarray:
    """The same, with overlaps counted as often as they occur."""
    edges, so_far = grid.edges_ms - grid.start_ms, np.zeros(grid.size + 1, np.int64)
    for column, sign in ((0, 1), (1, -1)):
        times = np.sort(spans[:, column] - grid.start_ms, kind="stable")
        passed = np.searchsorted(times, edges)
        so_far += sign * (passed * edges - np.r_[0, np.cumsum(times)][passed])
    return np.diff(so_far)
