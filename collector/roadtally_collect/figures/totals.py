"""A whole period's counts, and how well it was watched."""

from typing import Any

import numpy as np

from roadtally_collect.figures.bins import COVERAGE_LAG_MS, Bins
from roadtally_collect.figures.tally import NOT_MOTOR, Tally
from roadtally_collect.figures.watch import Doubt


def volumes(tally: Tally) -> dict[str, Any]:
    """All that was stored, complete or not. None where nothing was watched and nothing counted."""

    def row(way: tuple[str, str] | None) -> dict[str, Any]:
        whole = Bins(tally, np.array([0, tally.grid.size]), way and way[0])
        motors = [name for name in tally.classes if name not in NOT_MOTOR]
        return {
            "count": whole.shown(tally.counts(way))[0],
            "motor": whole.shown(tally.counts(way, motors))[0],
            "classes": {name: whole.shown(tally.counts(way, [name]))[0] for name in tally.classes},
            "covered_ms": int(whole.covered_ms[0]),
        }

    return {**row(None), "ways": [{"line": way[0], "direction": way[1], **row(way)} for way in tally.ways]}


def coverage(tally: Tally, from_ms: int, to_ms: int, live_ms: int | None) -> dict[str, Any]:
    watch, counts, edges_ms = tally.watch(), tally.counts(), tally.grid.edges_ms
    told_ms = max((int(spans.max()) for held in tally.setups.values() for _, spans in held), default=from_ms)
    due = np.ones(tally.grid.size, bool)
    if live_ms and live_ms - COVERAGE_LAG_MS < told_ms < to_ms:  # the rest has not been sent yet
        to_ms, due = told_ms, edges_ms[1:] <= told_ms
    covered_ms, span_ms = int(watch.covered_ms.sum()), int(np.diff(np.clip(edges_ms, from_ms, to_ms))[tally.kept].sum())
    unwatched = (each[due & (tally.watches[key[0]].covered_ms == 0)] for key, each in tally.cells["count"].items())
    return {
        "covered_ms": covered_ms,
        "span_ms": span_ms,
        "share": min(covered_ms / span_ms, 1.0) if span_ms else None,
        "counted_unwatched": sum(int(each.sum()) for each in unwatched),
        "doubts": {
            doubt.name: {"quarters": int(where.sum()), "count": int(counts[where].sum())}
            for doubt in Doubt
            if (where := (watch.doubts & doubt.value) > 0).any()
        },
        "lost": [{"line": line, "why": why, "ms": ms} for (line, why), ms in sorted(tally.lost_ms.items()) if ms],
    }
