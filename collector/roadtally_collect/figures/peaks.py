"""The peak hour and its factor."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from roadtally_collect.figures.bins import Bins
from roadtally_collect.figures.tally import Tally, Way


def peak_hour(tally: Tally, way: Way | None = None) -> dict[str, Any] | None:
    if peak := busiest_hour(tally.counts(way), Bins(tally, line=way[0] if way else None).complete):
        peak["start_ms"] = tally.grid.start_ms + peak.pop("quarter") * tally.grid.step_ms
    return peak


def busiest_hour(counts: np.ndarray, complete: np.ndarray) -> dict[str, Any] | None:
    """Of any four complete quarters in a row; the earliest, if several are equal."""
    if len(counts) < 4:
        return None
    totals = sliding_window_view(counts, 4).sum(axis=1) * sliding_window_view(complete, 4).all(axis=1)
    if not totals[quarter := int(totals.argmax())]:
        return None
    quarters = counts[quarter : quarter + 4].tolist()
    factor = (50 * sum(quarters) + max(quarters)) // (2 * max(quarters)) / 100  # halves round up, as they do by hand
    return {"quarter": quarter, "count": sum(quarters), "quarters": quarters, "factor": factor}
