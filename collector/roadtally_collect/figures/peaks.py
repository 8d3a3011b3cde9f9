"""The peak hour and its factor."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def busiest_hour(counts: np.ndarray, complete: np.ndarray) -> dict[str, Any] | None:
    """Of any four complete quarters in a row; the earliest, if several are equal."""
    if len(counts) < 4:
        return None
    totals = sliding_window_view(counts, 4).sum(axis=1) * sliding_window_view(complete, 4).all(axis=1)
    if not totals[quarter := int(totals.argmax())]:
        return None
    quarters = counts[quarter : quarter + 4].tolist()
    factor = round(sum(quarters) / (4 * max(quarters)), 2)
    return {"quarter": quarter, "count": sum(quarters), "quarters": quarters, "factor": factor}
