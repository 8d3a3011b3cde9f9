"""All the figures of one site and period: what the API returns, and what the pages show."""

import math
from datetime import date, timedelta
from typing import Any

import numpy as np

from roadtally_collect.figures.averages import averages
from roadtally_collect.figures.bins import Bins, edges_over
from roadtally_collect.figures.calendar import Calendar, Grid, days_between, local, midnight_ms
from roadtally_collect.figures.changes import changes
from roadtally_collect.figures.comparison import comparison
from roadtally_collect.figures.extent import extent
from roadtally_collect.figures.fleet import is_counting
from roadtally_collect.figures.hours import QUARTER_MS
from roadtally_collect.figures.peaks import peak_hour
from roadtally_collect.figures.request import Request
from roadtally_collect.figures.speeds import speeds
from roadtally_collect.figures.tally import Tally
from roadtally_collect.figures.totals import coverage, volumes
from roadtally_collect.figures.turns import turns
from roadtally_collect.store.database import Database
from roadtally_collect.store.records import HOUR_MS
from roadtally_collect.store.sites import ALWAYS_MS, FOREVER_MS, Site

DAY_MS = 24 * HOUR_MS
FINE_STEPS_MS = {
    60_000: 2000,
    150_000: 5000,
    600_000: 15_000,
    5_400_000: 60_000,
    4 * HOUR_MS: 300_000,
}  # by the longest span
INTERVALS = {"15min": 30 * HOUR_MS, "hour": 8 * DAY_MS + HOUR_MS, "day": math.inf}


class Survey:
    def __init__(
        self, database: Database, site: Site, request: Request, now_ms: int, deadline_s: float = math.inf
    ) -> None:
        """Hours that are not summed when `time.monotonic()` passes the deadline are marked as such."""
        self._database, self._request, self._deadline_s = database, request, deadline_s
        self.site, self._now_ms = site, now_ms
        self.live_ms = now_ms if is_counting(database, site.nodes_at(now_ms), now_ms) else None
        self._held = extent(database, site)
        self.from_ms, self.to_ms = self._span()
        first, last = (local(time_ms, site.zone).date() for time_ms in (self.from_ms, self.to_ms - 1))
        self.calendar, self.tally = self._period(first, last)

    def bins(self, interval: str, line: str | None = None) -> Bins:
        edges = edges_over(self.calendar.edges(interval), self.tally.grid, self.from_ms, self.to_ms)
        return Bins(self.tally, edges, line, self.live_ms)

    def figures(self) -> dict[str, Any]:
        calendar, tally, request = self.calendar, self.tally, self._request
        periods = [self._period(*each) for each in (request.before, request.after) if each]
        return {
            "site": describe(self.site),
            "from_ms": self.from_ms,
            "to_ms": self.to_ms,
            "held_ms": self._held,
            "left_out": [day.isoformat() for day in calendar.left_out],
            "only": {"lines": request.only.lines, "classes": request.only.classes},
            "offered": {"lines": tally.all_lines, "classes": tally.all_classes},
            "lines": tally.lines,
            "coverage": coverage(tally, self.from_ms, self.to_ms, self.live_ms),
            "volumes": volumes(tally),
            "timeline": self._timeline(),
            "days": self.bins("day").listed(tally),
            "quarters": self.bins("15min").listed(tally) if self.to_ms - self.from_ms <= 6 * HOUR_MS else None,
            "hours": self._last_week(),
            "peak_hour": peak_hour(tally),
            "peak_hours": [
                {"line": way[0], "direction": way[1], **peak} for way in tally.ways if (peak := peak_hour(tally, way))
            ],
            "averages": averages(calendar, tally),
            "turns": turns(tally),
            "speeds": speeds(tally),
            "changes": changes(tally),
            "comparison": comparison(*periods) if periods else None,
        }

    def live(self) -> dict[str, Any]:
        """The counts of the last hour and of today, whatever the period."""
        hour = self._tally(Grid.over(self._now_ms - HOUR_MS, self._now_ms + 1, 1000))
        spans = {"hour": (hour, 0), "quarter": (hour, hour.grid.size - QUARTER_MS // 1000)}
        today = local(self._now_ms, self.site.zone).date()
        spans["today"] = (self._tally(Calendar(self.site.zone, today, today).grid), 0)
        found = {}
        for name, (tally, first) in spans.items():
            bins = Bins(tally, np.array([first, tally.grid.size]))
            found[name] = {"count": bins.shown(tally.counts())[0], "covered_ms": int(bins.covered_ms[0])}
        return {"counting": self.live_ms is not None, **found, "latest": self._latest()}

    def _span(self) -> tuple[int, int]:
        """An end that was not asked for is where the records end, or the present for a site that is counting."""
        request, zone = self._request, self.site.zone
        first = request.first or (request.before and request.before[0])
        last = request.last or (request.after and request.after[1])
        if first and last:
            days_between(first, last)  # refuses a period that is backwards or too long
        start = midnight_ms(first, zone) if first else None
        newest = max(self._now_ms, self._held[1] if self._held else 0)
        if last:
            end = min(midnight_ms(last + timedelta(1), zone), newest)
        else:
            # One record from a clock far ahead must not drag the period away from the rest.
            recent = extent(self._database, self.site, to_ms=self._now_ms + DAY_MS) or self._held
            end = max(recent[1] if recent else self._now_ms, self.live_ms or 0)
        if start is None:
            start = midnight_ms(local(end - 1, zone).date() - timedelta(request.days - 1), zone)
            if inside := extent(self._database, self.site, start, end):
                start = max(start, self._held[0]) if last and self._held else inside[0]
            elif not last:
                start = end - 1
        return start, end if end > start else midnight_ms(local(start, zone).date() + timedelta(1), zone)

    def _period(self, first: date, last: date) -> tuple[Calendar, Tally]:
        calendar = Calendar(self.site.zone, first, last, self._request.leave_out)
        return calendar, self._tally(calendar.grid, calendar.kept)

    def _tally(self, grid: Grid, kept: np.ndarray | None = None) -> Tally:
        return Tally(self._database, self.site, grid, self._request.only, kept, self._deadline_s)

    def _timeline(self) -> dict[str, Any]:
        span_ms = self.to_ms - self.from_ms
        if step_ms := next((step for longest, step in FINE_STEPS_MS.items() if span_ms <= longest), None):
            grid = Grid.over(self.from_ms, self.to_ms, step_ms)
            tally = self._tally(grid, self.tally.kept[(grid.edges_ms[:-1] - self.tally.grid.start_ms) // QUARTER_MS])
            return {"step_s": step_ms // 1000, "bins": Bins(tally, live_ms=self.live_ms).listed(tally)}
        interval = next(name for name, longest in INTERVALS.items() if span_ms <= longest)
        step_s = {"15min": 900, "hour": 3600, "day": 86_400}[interval]
        return {"step_s": step_s, "bins": self.bins(interval).listed(self.tally)}

    def _last_week(self) -> list[dict[str, Any]]:
        start = max(self.from_ms, midnight_ms(self.calendar.days[-7:][0], self.site.zone))
        edges = edges_over(self.calendar.edges("hour"), self.tally.grid, start, self.to_ms)
        return Bins(self.tally, edges, live_ms=self.live_ms).listed(self.tally)

    def _latest(self, most: int = 5) -> list[dict[str, Any]]:
        names, only, found = ("time_ms", "line", "direction", "class", "speed_kmh"), self._request.only, []
        for source in self.site.sources:
            for row in self._database.rows(
                f"SELECT {', '.join(names)} FROM events WHERE node = ? AND time_ms >= ? AND time_ms < ?"
                " ORDER BY time_ms DESC LIMIT 200",
                *(source.node, source.from_ms, min(source.until_ms, self._now_ms + 60_000)),
            ):
                if (
                    (line := self.tally.names.get((source, row[1])))
                    and only.takes_line(line)
                    and only.takes_class(row[3])
                ):
                    found.append({**dict(zip(names, row, strict=True)), "line": line})
        return sorted(found, key=lambda event: -event["time_ms"])[:most]


def describe(site: Site) -> dict[str, Any]:
    sources = [
        {
            "node": source.node,
            "line": source.line,
            "from_ms": None if source.from_ms == ALWAYS_MS else source.from_ms,
            "until_ms": None if source.until_ms == FOREVER_MS else source.until_ms,
        }
        for source in site.sources
    ]
    place = {"latitude": site.latitude, "longitude": site.longitude}
    return {"name": site.name, "zone": site.zone.key, **place, "sources": sources}
