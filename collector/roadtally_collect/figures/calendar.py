"""Local days, which may last 23 or 25 hours, and the dates and zones that people type."""

import re
import zoneinfo
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import numpy as np

from roadtally.errors import InputError
from roadtally_collect.figures.hours import QUARTER_MS

MOST_DAYS = 1100
SLOTS = 96
FIRST_DAY, LAST_DAY = date(1970, 1, 1), date(2999, 12, 31)


@dataclass(frozen=True)
class Grid:
    """Equal steps of time."""

    start_ms: int
    step_ms: int
    size: int

    @classmethod
    def over(cls, from_ms: int, to_ms: int, step_ms: int) -> "Grid":
        first = from_ms // step_ms
        return cls(first * step_ms, step_ms, max(-(-to_ms // step_ms) - first, 1))

    @property
    def end_ms(self) -> int:
        return self.start_ms + self.size * self.step_ms

    @property
    def edges_ms(self) -> np.ndarray:
        return self.start_ms + np.arange(self.size + 1) * self.step_ms

    def within(self, from_ms: int, to_ms: int) -> np.ndarray:
        """Which steps that time touches."""
        starts = self.edges_ms[:-1]
        return (starts < to_ms) & (starts + self.step_ms > from_ms)


class Calendar:
    """Whole local days as quarter hours, each with its day and its place on the clock."""

    def __init__(self, zone: ZoneInfo, first: date, last: date, leave_out: Iterable[date] = ()) -> None:
        self.zone, self.days = zone, days_between(first, last)
        midnights = [midnight_ms(day, zone) for day in (*self.days, last + timedelta(1))]
        self.grid = Grid.over(midnights[0], midnights[-1], QUARTER_MS)
        self.day_edges = (np.array(midnights) - self.grid.start_ms) // QUARTER_MS
        lengths = np.diff(self.day_edges)
        self.day = np.repeat(np.arange(len(self.days)), lengths)
        self.slot = np.arange(self.grid.size) - self.day_edges[self.day]
        for quarter in np.flatnonzero((lengths != SLOTS)[self.day]).tolist():
            clock = local(self.grid.start_ms + quarter * QUARTER_MS, zone)
            self.slot[quarter] = clock.hour * 4 + clock.minute // 15
        self.weekday = (self.day + first.weekday()) % 7
        self.left_out = sorted(set(leave_out) & set(self.days))
        self.kept = ~np.isin(self.day, [(day - first).days for day in self.left_out])

    def edges(self, interval: str) -> np.ndarray:
        """Of the bins, in quarters."""
        if interval == "day":
            return np.unique(self.day_edges)
        starts = np.flatnonzero(self.slot % 4 == 0) if interval == "hour" else np.arange(self.grid.size)
        return np.union1d(starts, self.day_edges)


def local(time_ms: int, zone: ZoneInfo) -> datetime:
    return datetime.fromtimestamp(time_ms / 1000, zone)


def midnight_ms(day: date, zone: ZoneInfo) -> int:
    return round(datetime.combine(day, time(), zone).timestamp() * 1000) // QUARTER_MS * QUARTER_MS


def days_between(first: date, last: date) -> list[date]:
    if last < first:
        raise InputError(f"the period from {first} to {last} runs backwards; give the earlier date first")
    if (count := (last - first).days + 1) > MOST_DAYS:
        raise InputError(f"the period from {first} to {last} is longer than {MOST_DAYS:,} days; choose a shorter one")
    return [first + timedelta(days) for days in range(count)]


def parse_date(text: str) -> date:
    try:
        if FIRST_DAY <= (day := datetime.strptime(text.strip(), "%Y-%m-%d").date()) <= LAST_DAY:
            return day
    except ValueError:
        pass
    raise InputError(f"{text[:40]!r} is not a date; write the year first, as in 2027-03-01")


def parse_period(text: str) -> tuple[date, date]:
    """One date, or two joined by dots."""
    first, _, last = text.partition("..")
    days = days_between(parse_date(first), parse_date(last if ".." in text else first))
    return days[0], days[-1]


def parse_days(texts: Iterable[str]) -> frozenset[date]:
    periods = re.sub(r" ?\.\. ?", "..", " ".join(re.split(r"[,;\s]+", " ".join(texts)))).split()
    if len(periods) > MOST_DAYS:
        raise InputError(f"at most {MOST_DAYS:,} dates can be left out; join runs of them as FIRST..LAST")
    return frozenset(day for period in periods for day in days_between(*parse_period(period)))


def parse_zone(text: str) -> ZoneInfo:
    names = {name.lower(): name for name in zoneinfo.available_timezones() - {"localtime"}}
    if not (name := names.get(text.strip().lower().replace(" ", "_"))):
        raise InputError(f"{text[:40]!r} is not a time zone; write it as Europe/London or America/New_York")
    return ZoneInfo(name)


def parse_quarter(text: str, zone: ZoneInfo) -> int:
    """A date or a time, in `zone` unless it has an offset."""
    try:
        moment = datetime.fromisoformat(text.strip())
        if not FIRST_DAY <= moment.date() <= LAST_DAY:
            raise ValueError
    except ValueError:
        raise InputError(f"{text[:40]!r} is not a time; write it as 2027-03-01 or 2027-03-01T14:15") from None
    if not moment.tzinfo:
        moment = moment.replace(tzinfo=zone)
        if moment.utcoffset() != moment.replace(fold=1).utcoffset():
            raise InputError(f"the clocks change at {text} in {zone}; add the offset, as in 2027-10-31T01:30+01:00")
    if (time_ms := round(moment.timestamp() * 1000)) % QUARTER_MS:
        raise InputError(f"counts are kept by the quarter hour; round {text} to :00, :15, :30 or :45")
    return time_ms
