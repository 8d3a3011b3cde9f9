"""Numbers and times as a reader wants them."""

import math
from datetime import date, timedelta
from zoneinfo import ZoneInfo

from roadtally_collect.figures.calendar import local

NOTHING = "–"


def number(value: float | None, decimals: int = 0) -> str:
    return NOTHING if value is None else f"{value:,.{decimals}f}"


def average(value: float | None) -> str:
    """Three buses a week must not read as none."""
    return number(value, decimals=int(bool(value and value < 10)))


def signed(value: float | None, form: str = ",.0f") -> str:
    if value is None:
        return NOTHING
    text = format(abs(value), form)
    return text if not text.strip("0.%") else f"{'+' if value > 0 else '−'}{text}"


def covered(share: float | None) -> str:
    """Rounded down, so that 100% means all of it."""
    if share is None:
        return NOTHING
    return "under 0.1%" if 0 < share < 0.001 else f"{math.floor(share * 1000 + 1e-9) / 10:g}%"


def percent(share: float) -> str:
    return f"{share:.1%}"


def lasting(length_ms: int) -> str:
    seconds = round(max(length_ms, 0) / 1000)
    days, hours, minutes = seconds // 86_400, seconds // 3600 % 24, seconds // 60 % 60
    parts = [(days, "day" if days == 1 else "days"), (hours, "h"), (minutes, "min"), (seconds % 60, "s")]
    first = next((index for index, (count, _) in enumerate(parts) if count), 3)
    return " ".join(f"{count:,} {unit}" for count, unit in parts[first : first + 2] if count) or "0 s"


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"


def day(when: date | str, year: bool = True) -> str:
    when = date.fromisoformat(when) if isinstance(when, str) else when
    return f"{when:%a} {when.day} {when:%b}" + (f" {when.year}" if year else "")


def days(dates: list[str]) -> str:
    """Runs of dates are joined."""
    runs: list[list[date]] = []
    for each in map(date.fromisoformat, dates):
        if runs and runs[-1][1] + timedelta(1) == each:
            runs[-1][1] = each
        else:
            runs.append([each, each])
    return ", ".join(day(last) if first == last else f"{day(first, False)} to {day(last)}" for first, last in runs)


class Clock:
    """A site's local times."""

    def __init__(self, zone: ZoneInfo) -> None:
        self.zone = zone

    def time(self, time_ms: int, seconds: bool = False) -> str:
        """An hour that comes twice is told apart by its zone."""
        moment = local(time_ms, self.zone)
        twice = moment.utcoffset() != moment.replace(fold=1 - moment.fold).utcoffset()
        return f"{moment:%H:%M}" + (f":{moment:%S}" if seconds else "") + (f" {moment:%Z}" if twice else "")

    def day(self, time_ms: int, year: bool = True) -> str:
        return day(local(time_ms, self.zone), year)

    def moment(self, time_ms: int) -> str:
        return f"{self.day(time_ms)}, {self.time(time_ms)}"

    def period(self, from_ms: int, to_ms: int) -> str:
        first, last, brief = self.day(from_ms), self.day(to_ms - 1), to_ms - from_ms < 900_000
        if self.time(from_ms, True) == self.time(to_ms, True) == "00:00:00" and not brief:
            return first if first == last else f"{first} to {last}"
        start, end = self.time(from_ms, brief), self.time(to_ms, brief)
        end = "24:00" if end == "00:00" and self.day(to_ms) != last else end
        return f"{first}, {start} to {end}" if first == last else f"{first}, {start} to {self.moment(to_ms)}"
