"""Counts in bins, each with its coverage and what is wrong with it."""

from functools import cache
from typing import Any

import numpy as np

from roadtally_collect.figures.calendar import Grid
from roadtally_collect.figures.tally import Tally
from roadtally_collect.figures.watch import ENOUGH, REASONS, Doubt

COVERAGE_LAG_MS = 90_000  # a running node sends its events at once, and their coverage within a minute


class Bins:
    def __init__(
        self, tally: Tally, edges: np.ndarray | None = None, line: str | None = None, live_ms: int | None = None
    ) -> None:
        """`edges` are steps of the tally's grid. `live_ms` is the present time, if a node is counting now."""
        watch, grid = tally.watch(line), tally.grid
        self._edges = np.arange(grid.size + 1) if edges is None else edges
        self.starts_ms, self.ends_ms = grid.edges_ms[self._edges[:-1]], grid.edges_ms[self._edges[1:]]
        self.covered_ms = self.sums(watch.covered_ms)
        self.coverage = self.covered_ms / (self.ends_ms - self.starts_ms)
        self.left_out = self.sums(tally.kept) == 0
        self.doubts = np.bitwise_or.reduceat(watch.doubts[: self._edges[-1]], self._edges[:-1])
        running = np.zeros(len(self.doubts), bool) if live_ms is None else self._running(live_ms)
        short = self.covered_ms < np.rint(ENOUGH * (self.ends_ms - self.starts_ms))
        self.doubts[short & running] |= Doubt.running.value
        self.doubts[short & ~running] |= Doubt.partial.value
        self.complete = self.doubts == 0

    def sums(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values[: self._edges[-1]], self._edges[:-1], dtype=np.int64)

    def shown(self, counts: np.ndarray) -> list[int | None]:
        """Nothing seen while nothing was watched is no count at all."""
        sums = self.sums(counts)
        return np.where((sums > 0) | (self.covered_ms > 0), sums, np.array(None)).tolist()

    def states(self, totals: list[int | None]) -> list[tuple[str, tuple[str, ...]]]:
        """Each bin's state, and the reasons for it."""
        return [
            _state(left_out, total is None, doubts)
            for left_out, total, doubts in zip(self.left_out.tolist(), totals, self.doubts.tolist(), strict=True)
        ]

    def listed(self, tally: Tally) -> list[dict[str, Any]]:
        totals = self.shown(tally.counts())
        classes = {name: self.shown(tally.counts(classes=[name])) for name in tally.classes}
        coverage = (np.floor(self.coverage * 1000 + 1e-9) / 1000).tolist()  # 89.96% must not read as 90%
        return [
            {
                "start_ms": int(self.starts_ms[index]),
                "end_ms": int(self.ends_ms[index]),
                "count": totals[index],
                "classes": {name: counts[index] for name, counts in classes.items()},
                "coverage": coverage[index],
                "state": state,
                "reasons": reasons,
            }
            for index, (state, reasons) in enumerate(self.states(totals))
        ]

    def _running(self, now_ms: int) -> np.ndarray:
        return (self.starts_ms <= now_ms) & (self.ends_ms > now_ms - COVERAGE_LAG_MS)


def edges_over(edges: np.ndarray, grid: Grid, from_ms: int, to_ms: int) -> np.ndarray:
    """Only the bins that this time touches, and one at least."""
    times = grid.edges_ms[edges]
    first = min(max(int(np.searchsorted(times, from_ms, side="right")) - 1, 0), len(edges) - 2)
    return edges[first : max(int(np.searchsorted(times, to_ms)), first + 1) + 1]


@cache
def _state(left_out: bool, empty: bool, doubts: int) -> tuple[str, tuple[str, ...]]:
    if left_out:
        return "left out", ()
    if empty and not doubts & (Doubt.running | Doubt.summing):
        return "blind", tuple(text for doubt, text in REASONS.items() if doubts & doubt & ~Doubt.partial)
    return "incomplete" if doubts else "complete", tuple(text for doubt, text in REASONS.items() if doubts & doubt)
