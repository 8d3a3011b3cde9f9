"""A site's counts and coverage, gathered from the nodes that counted for it."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from roadtally.errors import InputError
from roadtally_collect.figures.calendar import Grid
from roadtally_collect.figures.reading import Reading
from roadtally_collect.figures.watch import ENOUGH, Doubt, Watch, time_in, total_time_in
from roadtally_collect.store.database import Database
from roadtally_collect.store.records import HOUR_MS
from roadtally_collect.store.sites import Site, Source

FACTORY_CLASSES = ("car", "van", "bus", "truck", "motorcycle", "bicycle", "person")
NOT_MOTOR = ("bicycle", "person")
NO_SPANS = np.zeros((0, 2), np.int64)
Way = tuple[str, str]  # a line and a direction


@dataclass(frozen=True)
class Only:
    """Which lines and classes to take; none named means all. The class `motor` is all but NOT_MOTOR."""

    lines: tuple[str, ...] = ()
    classes: tuple[str, ...] = ()

    def takes_line(self, line: str) -> bool:
        return not self.lines or line in self.lines

    def takes_class(self, name: str) -> bool:
        return not self.classes or name in self.classes or ("motor" in self.classes and name not in NOT_MOTOR)


class Setup(NamedTuple):
    node: str
    place: str
    model: str
    learning: str
    road: str | None


def in_order(classes: Any) -> list[str]:
    return sorted(set(classes), key=lambda name: ((*FACTORY_CLASSES, name).index(name), name))


class Tally:
    """Every array has one entry for each step of the grid. Steps that are not `kept` hold nothing."""

    def __init__(
        self,
        database: Database,
        site: Site,
        grid: Grid,
        only: Only,
        kept: np.ndarray | None = None,
        deadline_s: float = math.inf,
    ) -> None:
        self.grid, self.kept, self._only = grid, np.ones(grid.size, bool) if kept is None else kept, only
        self.cells: dict[str, dict[tuple[str, ...], Any]] = {kind: {} for kind in ("count", "linked", "turn")}
        self.speeds: dict[tuple[str, ...], Any] = {}
        self.watches: dict[str, Watch] = defaultdict(lambda: Watch.none(grid.size))
        self.setups: dict[str, list[tuple[Setup, np.ndarray]]] = defaultdict(list)  # with the spans that each held for
        self.lost_ms: Counter[tuple[str, str]] = Counter()  # by line and cause
        self.has_junction = False
        readings = {}
        for node in site.nodes:
            times = [time for each in site.sources if each.node == node for time in (each.from_ms, each.until_ms)]
            readings[node] = Reading(database, node, grid, (min(times), max(times)), deadline_s)
        self.names = _line_names(site, {node: _lines(reading) for node, reading in readings.items()})
        self._take_stock(site, readings)
        for source in site.sources:
            if (during := grid.within(source.from_ms, source.until_ms) & self.kept).any():
                self._add_counts(readings[source.node], source, during)
                self._add_watches(readings[source.node], source, during)
        for watch in self.watches.values():
            watch.doubt(watch.covered_ms > grid.step_ms * (2 - ENOUGH), Doubt.doubled)
            np.minimum(watch.covered_ms, grid.step_ms, out=watch.covered_ms)
        counted = [key for key, counts in self.cells["count"].items() if counts.any()]
        self.classes = in_order(key[2] for key in counted)
        self.lines = sorted(line for line, watch in self.watches.items() if watch.expected.any())
        ways: set[Any] = {key[:2] for key in counted} | {way for way in self._known_ways if way[0] in self.lines}
        self.ways: list[Way] = sorted(ways | {(line, "") for line in set(self.lines) - {way[0] for way in ways}})

    def counts(self, way: Way | None = None, classes: Any = None) -> np.ndarray:
        total = np.zeros(self.grid.size, np.int64)
        for key, counts in self.cells["count"].items():
            if way in (None, key[:2]) and (classes is None or key[2] in classes):
                total += counts
        return total

    def watch(self, line: str | None = None) -> Watch:
        return self.watches[line] if line else Watch.of_all([self.watches[each] for each in self.lines], self.grid.size)

    def _take_stock(self, site: Site, readings: dict[str, Reading]) -> None:
        """What the site has ever had: a direction with no traffic still has its row, and a misspelt name is refused."""
        known = [
            (self.names.get((source, label[1]), label[1]), *label[2:])
            for source in site.sources
            for label in readings[source.node].labels.values()
            if label[0] == "count" and source.holds(label[1])
        ]
        self._known_ways = {key[:2] for key in known}
        self.all_lines, self.all_classes = sorted(set(self.names.values())), in_order(key[2] for key in known)
        for what, asked, offered in (
            ("line", self._only.lines, self.all_lines),
            ("class", self._only.classes, [*in_order([*FACTORY_CLASSES, *self.all_classes]), "motor"]),
        ):
            if unknown := [name for name in asked if name not in offered]:
                raise InputError(f"{site.name} has no {what} {unknown[0][:64]!r}; choose from {', '.join(offered)}")

    def _lines_of(self, source: Source) -> Iterator[tuple[str, str]]:
        """Each line's name at the node, and at the site."""
        for (owner, line), name in self.names.items():
            if owner == source and self._only.takes_line(name):
                yield line, name

    def _at_site(self, node: str) -> dict[str, str]:
        return {line: name for (owner, line), name in self.names.items() if owner.node == node}

    def _add_counts(self, reading: Reading, source: Source, during: np.ndarray) -> None:
        names = dict(self._lines_of(source))
        at_site = self._at_site(source.node)
        for (kind, line, *rest), counts in reading.cells.items():
            if kind in self.cells and line in names and self._only.takes_class(rest[1]):
                if kind == "turn":
                    rest[2] = at_site.get(rest[2], rest[2])
                key = (names[line], *rest)
                self.cells[kind][key] = self.cells[kind].get(key, 0) + counts * during
        for (_, line, direction, name), speeds in reading.speeds(during).items():
            if line in names and self._only.takes_class(name):
                key = (names[line], direction, name)
                self.speeds[key] = self.speeds.get(key, 0) + speeds

    def _add_watches(self, reading: Reading, source: Source, during: np.ndarray) -> None:
        grid, expected = self.grid, _expected(reading, self.grid)
        gone_ms = time_in(reading.gone, grid)
        unsummed = time_in(np.c_[reading.unsummed, reading.unsummed + HOUR_MS], grid) > 0
        together = sum((expected[line] for line in self._at_site(source.node)), 0 * during)
        self.has_junction |= bool((together[during] > 1).mean() > 0.5)  # not just while a line was being renamed
        for line, name in self._lines_of(source):
            watch, own = self.watches[name], {key[2:]: spans for key, spans in reading.spans.items() if key[1] == line}
            seen = _joined([spans for (lost, *_), spans in own.items() if not lost])
            untimely = _joined([spans for (_, unsynced, *_), spans in own.items() if unsynced])
            watch.expected |= during & (expected[line] | bool(source.line))
            watch.covered_ms += during * (time_in(_joined([seen, reading.gone]), grid) - gone_ms)
            for why, where in (
                (Doubt.missing, time_in(reading.awaited, grid) > 0),
                (Doubt.unsynced, time_in(untimely, grid) + reading.cells.get(("unsynced", line), 0) > 0),
                (Doubt.doubled, total_time_in(seen, grid) - time_in(seen, grid) > grid.step_ms * (1 - ENOUGH)),
                (Doubt.summing, unsummed),
            ):
                watch.doubt(during & where, why)
            for (lost, _, *setup), spans in own.items():
                spans = np.clip(spans, max(source.from_ms, grid.start_ms), min(source.until_ms, grid.end_ms))
                spans = spans[spans[:, 0] < spans[:, 1]]
                if lost:
                    self.lost_ms[name, lost] += int(time_in(spans, grid)[during].sum())
                if len(spans):
                    self.setups[name].append((Setup(source.node, *setup), spans))


def _joined(spans: list[np.ndarray]) -> np.ndarray:
    return np.concatenate([NO_SPANS, *spans])


def _lines(reading: Reading) -> list[str]:
    """A node that has sent nothing is still expected to, so it stands for its own lines."""
    return sorted({label[1] for label in (*reading.labels.values(), *reading.cells)}) or [reading.node]


def _expected(reading: Reading, grid: Grid) -> dict[str, np.ndarray]:
    """When the node had each line. While it is silent, it is taken to have those that it had last."""
    present = {line: np.zeros(grid.size, bool) for line in _lines(reading)}
    for label, counts in reading.cells.items():
        if label[0] == "count":
            present[label[1]] |= counts > 0
    for line in present:
        present[line] |= time_in(_joined([spans for key, spans in reading.spans.items() if key[1] == line]), grid) > 0
    heard = np.flatnonzero(np.any(list(present.values()), axis=0))
    if not len(heard):
        return defaultdict(lambda: np.ones(grid.size, bool), {line: ~each for line, each in present.items()})
    latest = heard[np.maximum(np.searchsorted(heard, np.arange(grid.size), side="right") - 1, 0)]
    return defaultdict(lambda: np.zeros(grid.size, bool), {line: each[latest] for line, each in present.items()})


def _line_names(site: Site, lines: dict[str, list[str]]) -> dict[tuple[Source, str], str]:
    """One name on two nodes is one line if they took turns, and two lines if they counted side by side."""
    held = [
        (source, line)
        for source in site.sources
        for line in ([source.line] if source.line else filter(source.holds, lines[source.node]))
    ]

    def clashes(source: Source, line: str) -> bool:
        return any(
            other.node != source.node and max(other.from_ms, source.from_ms) < min(other.until_ms, source.until_ms)
            for other, name in held
            if (other.alias or name) == line
        )

    return {
        (source, line): source.alias or (f"{line} ({source.node})" if clashes(source, line) else line)
        for source, line in held
    }
