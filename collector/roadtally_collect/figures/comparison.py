"""Two periods side by side."""

import math
from typing import Any

import numpy as np

from roadtally_collect.figures.averages import KINDS, averages
from roadtally_collect.figures.bins import Bins
from roadtally_collect.figures.calendar import SLOTS, Calendar
from roadtally_collect.figures.changes import differences
from roadtally_collect.figures.speeds import speeds
from roadtally_collect.figures.tally import Tally, in_order

# Student's t for 95%, by degrees of freedom. Between two entries, the wider holds.
STUDENT = {
    2: 4.30,
    3: 3.18,
    4: 2.78,
    5: 2.57,
    6: 2.45,
    7: 2.36,
    8: 2.31,
    9: 2.26,
    12: 2.18,
    19: 2.09,
    29: 2.05,
    60: 2.0,
}
Period = tuple[Calendar, Tally]


def comparison(before: Period, after: Period) -> dict[str, Any]:
    periods = (before, after)
    means, fast = [averages(*each) for each in periods], [speeds(tally) for _, tally in periods]
    if fast[0] and fast[1] and fast[0]["of"] != fast[1]["of"]:  # cyclists' speeds are no match for cars'
        fast = [None, None]
    totals = [_whole_weekdays(*each) for each in periods]
    classes = in_order(name for each in means for name in each["classes"])
    ways = [{(way["line"], way["direction"]): way for way in each["ways"]} for each in means]

    def pairs(both: list[dict[str, Any]]) -> dict[str, Any]:
        return {kind: _change(*(each.get(kind) for each in both)) for kind in KINDS}

    def of_class(each: dict[str, Any], name: str) -> dict[str, Any]:
        """A class that never came has an average of 0 wherever there is an average at all."""
        return each["classes"].get(name) or {kind: value and 0.0 for kind, value in each["all"].items()}

    return {
        "periods": [
            {
                "from": calendar.days[0].isoformat(),
                "to": calendar.days[-1].isoformat(),
                "left_out": [day.isoformat() for day in calendar.left_out],
                "coverage": float(tally.watch().covered_ms.sum() / max(tally.kept.sum() * tally.grid.step_ms, 1)),
                "weekdays_used": mean["weekdays_used"],
                "weekend_days_used": mean["weekend_days_used"],
                "whole_weekdays": len(days),
                "speeds": speed and speed["all"],
            }
            for (calendar, tally), mean, days, speed in zip(periods, means, totals, fast, strict=True)
        ],
        "all": pairs([each["all"] for each in means]),
        "classes": {name: pairs([of_class(each, name) for each in means]) for name in classes},
        "ways": [
            {"line": way[0], "direction": way[1], **pairs([each.get(way, {}) for each in ways])}
            for way in sorted({*ways[0], *ways[1]})
        ],
        "v85_kmh": _change(*(each and each["all"]["v85_kmh"] for each in fast)),
        "weekday_margin": _margin(*totals),
        "differences": differences(before[1], after[1]),
    }


def _change(before: Any, after: Any) -> dict[str, Any]:
    if before is None or after is None:
        return {"before": before, "after": after, "change": None, "share": None}
    share = round(after / before - 1, 4) if before else None
    return {"before": before, "after": after, "change": round(after - before, 1), "share": share}


def _whole_weekdays(calendar: Calendar, tally: Tally) -> np.ndarray:
    """The total of each weekday on which every quarter was complete."""
    quarters = Bins(tally)
    good = quarters.complete & (calendar.weekday < 5)
    totals = np.bincount(calendar.day[good], tally.counts()[good] / quarters.coverage[good], len(calendar.days))
    whole = (np.bincount(calendar.day[good], minlength=len(totals)) == SLOTS) & (np.diff(calendar.day_edges) == SLOTS)
    return totals[whole]


def _margin(*samples: np.ndarray) -> float | None:
    """How far day-to-day variation alone could move the difference of two means, 19 times in 20."""
    if (freedom := min(map(len, samples)) - 1) < min(STUDENT):
        return None
    student = min(value for degrees, value in STUDENT.items() if degrees <= freedom)
    return round(student * math.sqrt(sum(each.var(ddof=1) / len(each) for each in samples)), 1)
