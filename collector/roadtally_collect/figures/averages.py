"""Daily averages, built by time of day, so that neither missing nights nor missing Sundays can inflate them."""

from typing import Any

import numpy as np

from roadtally_collect.figures.bins import Bins
from roadtally_collect.figures.calendar import SLOTS, Calendar
from roadtally_collect.figures.peaks import busiest_hour
from roadtally_collect.figures.tally import NOT_MOTOR, Tally
from roadtally_collect.figures.watch import ENOUGH

HOURS = {"24h": slice(0, SLOTS), "12h": slice(7 * 4, 19 * 4)}
KINDS = [f"{days}_{hours}" for hours in HOURS for days in ("weekday", "weekend", "seven_day")]


class Week:
    """The mean of each quarter of each day of the week, from complete quarters alone. NaN where there was none."""

    def __init__(self, calendar: Calendar, quarters: Bins, counts: np.ndarray) -> None:
        places, good = (calendar.weekday * SLOTS + calendar.slot)[quarters.complete], quarters.complete
        counted, watched = (np.bincount(places, values[good], 7 * SLOTS) for values in (counts, quarters.coverage))
        self.means = np.divide(counted, watched, out=np.full(7 * SLOTS, np.nan), where=watched > 0).reshape(7, SLOTS)
        self.weekday, self.weekend = _mean_of_known(self.means[:5]), _mean_of_known(self.means[5:])

    def averages(self) -> dict[str, float | None]:
        found = {}
        for name, hours in HOURS.items():
            weekday, weekend = self.weekday[hours].sum(), self.weekend[hours].sum()
            if np.isfinite(self.means[5:, hours]).mean(axis=1).min() < ENOUGH:  # a Saturday is no stand-in for a Sunday
                weekend = np.nan
            for days, value in (
                ("weekday", weekday),
                ("weekend", weekend),
                ("seven_day", (5 * weekday + 2 * weekend) / 7),
            ):
                found[f"{days}_{name}"] = known(value)
        return found


def averages(calendar: Calendar, tally: Tally) -> dict[str, Any]:
    quarters = Bins(tally)
    week = Week(calendar, quarters, tally.counts())
    motors = [name for name in tally.classes if name not in NOT_MOTOR]
    by_line = {line: Bins(tally, line=line) for line in tally.lines}
    complete = np.bincount(calendar.weekday[quarters.complete], minlength=7) / SLOTS
    return {
        "all": week.averages(),
        "motor": Week(calendar, quarters, tally.counts(classes=motors)).averages(),
        "classes": {name: Week(calendar, quarters, tally.counts(classes=[name])).averages() for name in tally.classes},
        "ways": [
            {"line": way[0], "direction": way[1], **Week(calendar, by_line[way[0]], tally.counts(way)).averages()}
            for way in tally.ways
        ],
        "weekdays_used": round(complete[:5].sum(), 1),
        "weekend_days_used": round(complete[5:].sum(), 1),
        "weekday_by_quarter": [known(value) for value in week.weekday],
        "weekend_by_quarter": [known(value) for value in week.weekend],
        "week_by_hour": [[known(value) for value in day] for day in week.means.reshape(7, 24, 4).sum(axis=2)],
        "weekday_am_peak": _average_peak(week.weekday, 0, SLOTS // 2),
        "weekday_pm_peak": _average_peak(week.weekday, SLOTS // 2, SLOTS),
    }


def known(value: float) -> float | None:
    return None if np.isnan(value) else round(float(value), 1)


def _mean_of_known(means: np.ndarray) -> np.ndarray:
    days = np.isfinite(means).sum(axis=0)
    return np.divide(np.nansum(means, axis=0), days, out=np.full(SLOTS, np.nan), where=days > 0)


def _average_peak(profile: np.ndarray, first: int, end: int) -> dict[str, Any] | None:
    """Of the hours that begin in those quarters, if the daytime among them is all known."""
    day = HOURS["12h"]
    if np.isnan(profile[max(first, day.start) : min(end, day.stop)]).any():
        return None
    part = profile[first : end + 3]
    if not (peak := busiest_hour(np.nan_to_num(part), np.isfinite(part))):
        return None
    slot = first + peak["quarter"]
    return {"start": f"{slot // 4:02}:{slot % 4 * 15:02}", "count": known(peak["count"])}
