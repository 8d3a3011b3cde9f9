"""A site's figures, as charts."""

from collections import defaultdict
from typing import Any

from markupsafe import Markup

from roadtally_collect.figures.calendar import local
from roadtally_collect.figures.speeds import FASTEST_BAND_KMH
from roadtally_collect.figures.tally import FACTORY_CLASSES
from roadtally_collect.report import words
from roadtally_collect.report.bars import Bar, bar_chart
from roadtally_collect.report.words import Clock

COLOURS, MOST_STACKED, MOST_TICKS, SHADES = 10, 200, 9, 6
TICK_STEPS_S = (2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200, 86_400)
WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")


def colours(classes: list[str]) -> dict[str, str]:
    """A factory class has the same one on every page."""
    fixed = {name: FACTORY_CLASSES.index(name) for name in classes if name in FACTORY_CLASSES}
    free = [index for index in range(COLOURS) if index not in fixed.values()]
    others = [name for name in classes if name not in fixed]
    return {name: f"c{fixed[name] if name in fixed else free[others.index(name) % len(free)]}" for name in classes}


def look(each: dict[str, Any]) -> str:
    """The CSS class of a bin."""
    return "running" if list(each["reasons"]) == ["still being counted"] else each["state"].replace(" ", "-")


def about(each: dict[str, Any], clock: Clock) -> str:
    count = "no count" if each["count"] is None else words.number(each["count"])
    flaws = ", ".join(each["reasons"]) or each["state"]
    when = clock.period(each["start_ms"], each["end_ms"])
    return f"{when}: {count} ({flaws}; coverage {words.covered(each['coverage'])})"


def timeline(figures: dict[str, Any], clock: Clock) -> dict[str, Any]:
    bins = figures["timeline"]["bins"]
    start_ms, end_ms = bins[0]["start_ms"], bins[-1]["end_ms"]
    stacked = len(bins) <= MOST_STACKED and len(figures["volumes"]["classes"]) <= COLOURS
    legend = colours(list(figures["volumes"]["classes"])) if stacked else {"all classes": "c0"}
    layers: dict[str, list[Bar]] = {name: [] for name in ("blind", "left-out", "running", "doubted")}
    layers |= {colour: [] for colour in reversed(legend.values())}  # each is drawn from the axis, tallest first
    layers |= {name: [] for name in ("incomplete", "mark", "tip")}
    for each in bins:
        start, end, kind, height = each["start_ms"] - start_ms, each["end_ms"] - start_ms, look(each), 0
        gap = (end - start) * (0.08 if len(bins) <= 100 else 0)
        for name, colour in legend.items():
            if count := each["classes"].get(name) if stacked else each["count"]:
                layers[colour].append(Bar(start + gap, end - gap, height := height + count))
        if kind != "complete":
            _extend(layers["doubted" if kind == "incomplete" else kind], start, end)
        if kind == "incomplete" and height:
            layers[kind].append(Bar(start + gap, end - gap, height))
        layers["tip"].append(Bar(start, end, tip=about(each, clock)))
    for at_ms in sorted({change["time_ms"] for change in figures["changes"] if start_ms <= change["time_ms"] < end_ms}):
        layers["mark"].append(Bar(at_ms - start_ms, at_ms - start_ms + (end_ms - start_ms) / 5000))
    ticks = [(time_ms - start_ms, label) for time_ms, label in _ticks(bins, clock)]
    return {
        "svg": bar_chart("Counts over time", list(layers.items()), ticks, whole=True),
        "legend": legend if figures["volumes"]["classes"] else {},
        "shown": {name for name, bars in layers.items() if bars},
    }


def profile(title: str, averages: dict[str, Any], kind: str) -> Markup:
    by_quarter = averages[f"{kind}_by_quarter"]
    most = max(value or 0 for value in (*averages["weekday_by_quarter"], *averages["weekend_by_quarter"]))
    known = [(slot, value) for slot, value in enumerate(by_quarter) if value is not None]
    blind: list[Bar] = []
    for slot, value in enumerate(by_quarter):
        if value is None:
            _extend(blind, slot, slot + 1)
    bars = [Bar(slot, slot + 1, value, f"{slot // 4:02}:{slot % 4 * 15:02}: {value:,}") for slot, value in known]
    ticks = [(hour * 4, f"{hour:02}:00") for hour in range(0, 25, 3)]
    return bar_chart(title, [("blind", blind), ("c0", bars)], ticks, whole=False, most=most)


def speed_bands(speeds: dict[str, Any]) -> Markup:
    width, v85 = speeds["band_kmh"], speeds["all"]["v85_kmh"]
    bars = []
    for index, count in enumerate(speeds["bands"]):
        low = index * width
        band = f"{low} or more" if low == FASTEST_BAND_KMH else f"{low} to under {low + width}"
        bars.append(Bar(low + 0.2, low + width - 0.2, count, f"{band} km/h: {count:,}"))
    top = len(bars) * width
    mark = [Bar(v85, v85 + top / 5000)] if v85 < top else []
    ticks = [(speed, str(speed)) for speed in range(0, top + 1, 10 if top <= 100 else 20)]
    return bar_chart("Speeds in km/h", [("c0", bars), ("mark", mark)], ticks, whole=True)


def heat_of_days(hours: list[dict[str, Any]], clock: Clock) -> list[tuple[str, list[dict[str, Any]]]]:
    """A row for each day. An hour that comes twice shows as its first run, and names both."""
    most = max((each["count"] or 0 for each in hours), default=0)
    rows: dict[str, list[dict[str, Any]]] = defaultdict(lambda: [{} for _ in range(24)])
    for each in hours:
        cell = rows[clock.day(each["start_ms"], year=False)][local(each["start_ms"], clock.zone).hour]
        if cell:
            cell["tip"] += f"\n{about(each, clock)}"
        else:
            cell |= {"count": each["count"], "look": f"{_shade(each['count'], most)} {look(each)}"}
            cell["tip"] = about(each, clock)
    return list(rows.items())


def heat_of_average(week: list[list[float | None]]) -> list[tuple[str, list[dict[str, Any]]]]:
    most = max(value or 0 for day in week for value in day)
    return [
        (
            name,
            [
                {
                    "count": value,
                    "look": "blind" if value is None else _shade(value, most),
                    "tip": f"{name} {hour:02}:00: {'never complete' if value is None else words.average(value)}",
                }
                for hour, value in enumerate(day)
            ],
        )
        for name, day in zip(WEEKDAYS, week, strict=True)
    ]


def _shade(count: float | None, most: float) -> str:
    return "" if count is None else f"h{min(int(count / most * SHADES), SHADES - 1) if count else 0}"


def _extend(bands: list[Bar], start: float, end: float) -> None:
    bands.append(Bar(bands.pop().start if bands and bands[-1].end == start else start, end))


def _ticks(bins: list[dict[str, Any]], clock: Clock) -> list[tuple[int, str]]:
    starts = [(each["start_ms"], local(each["start_ms"], clock.zone)) for each in bins]
    span_s, bin_s = (bins[-1]["end_ms"] - bins[0]["start_ms"]) / 1000, (bins[0]["end_ms"] - bins[0]["start_ms"]) // 1000
    if span_s > 100 * 86_400:
        ticks = [
            (time_ms, f"{at:%b} {at:%Y}" if at.month == 1 else f"{at:%b}") for time_ms, at in starts if at.day == 1
        ]
    elif bin_s > 3600:
        ticks = [(time_ms + 43_200_000, f"{at.day} {at:%b}") for time_ms, at in starts]
    else:
        step_s = next((step for step in TICK_STEPS_S if step % bin_s == 0 and span_s / step < MOST_TICKS), 86_400)
        ticks = [
            (time_ms, f"{at:%H:%M:%S}" if step_s < 60 else f"{at:%H:%M}" if second else f"{at:%a} {at.day}")
            for time_ms, at in starts
            if (second := at.hour * 3600 + at.minute * 60 + at.second) % step_s == 0
        ]
    return ticks[:: -(-len(ticks) // MOST_TICKS) or 1]
