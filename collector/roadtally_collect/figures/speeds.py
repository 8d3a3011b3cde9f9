"""Speeds, with the size of the sample behind each."""

from typing import Any

import numpy as np

from roadtally_collect.figures.reading import SPEEDS
from roadtally_collect.figures.tally import NOT_MOTOR, Tally, Way

SMALL_SAMPLE = 50
BAND_KMH, FASTEST_BAND_KMH = 5, 160


def speeds(tally: Tally) -> dict[str, Any] | None:
    """Of motor vehicles, if there were any: walkers would pull their V85 down."""
    classes = [name for name in tally.classes if _histogram(tally, None, [name]).any()]
    if not classes:
        return None
    main = [name for name in tally.classes if name not in NOT_MOTOR] if set(classes) - set(NOT_MOTOR) else tally.classes
    bands = np.add.reduceat(_histogram(tally, None, main), np.arange(0, FASTEST_BAND_KMH + 1, BAND_KMH) * 10)
    ways = [{"line": way[0], "direction": way[1], **_summary(tally, way, main)} for way in tally.ways]
    return {
        "of": "motor vehicles" if main[0] not in NOT_MOTOR else " and ".join(main),
        "all": _summary(tally, None, main),
        "ways": [way for way in ways if way["sample"]],
        "classes": {name: _summary(tally, None, [name]) for name in classes},
        "band_kmh": BAND_KMH,
        "bands": np.trim_zeros(bands, "b").tolist(),
    }


def _histogram(tally: Tally, way: Way | None, classes: list[str]) -> np.ndarray:
    chosen = (each for key, each in tally.speeds.items() if way in (None, key[:2]) and key[2] in classes)
    return sum(chosen, np.zeros(SPEEDS, np.int64))


def _summary(tally: Tally, way: Way | None, classes: list[str]) -> dict[str, Any]:
    histogram = _histogram(tally, way, classes)
    if not (sample := int(histogram.sum())):
        return {"sample": 0}
    ranks = [-(-sample * percent // 100) for percent in (50, 85)]  # nearest rank: a speed that someone really had
    median, v85 = (np.searchsorted(np.cumsum(histogram), ranks) / 10).tolist()
    return {
        "sample": sample,
        "counted": int(tally.counts(way, classes).sum()),
        "small_sample": sample < SMALL_SAMPLE,
        "mean_kmh": round(float(histogram @ np.arange(SPEEDS)) / sample / 10, 1),
        "median_kmh": median,
        "v85_kmh": v85,
    }
