"""Bins as CSV: a row for each bin and direction, and a column for each class."""

import csv
from itertools import chain
from typing import Any, TextIO

from roadtally.outputs.text import as_cell
from roadtally_collect.figures.calendar import local
from roadtally_collect.figures.survey import Survey

HEADINGS = ("site", "date", "start", "zone", "minutes", "line", "direction", "status", "coverage_percent", "total")


class Sheet:
    def __init__(self, file: TextIO, classes: list[str], semicolons: bool = False) -> None:
        """The byte-order mark makes Excel read UTF-8. All numbers are whole, so no locale can misread them."""
        file.write("\ufeff")
        self._writer, self._classes = csv.writer(file, delimiter=";" if semicolons else ","), classes
        self._writer.writerow([*HEADINGS, *map(as_cell, classes)])

    def add(self, survey: Survey, interval: str) -> None:
        tally, bins, site = survey.tally, survey.bins(interval), as_cell(survey.site.name)
        times = []
        for start_ms, end_ms in zip(bins.starts_ms.tolist(), bins.ends_ms.tolist(), strict=True):
            text = local(start_ms, survey.site.zone).isoformat()
            times.append((site, text[:10], text[11:16], f"UTC{text[19:]}", (end_ms - start_ms) // 60_000))
        ways: list[Any] = []
        for way in tally.ways:
            bins, names = survey.bins(interval, way[0]), tuple(map(as_cell, way))
            totals = bins.shown(tally.counts(way))
            states = [f"{state}: {' and '.join(why)}" if why else state for state, why in bins.states(totals)]
            percents = (bins.covered_ms * 100 // (bins.ends_ms - bins.starts_ms)).tolist()
            counts = (bins.shown(tally.counts(way, [name])) for name in self._classes)
            rows = zip(times, zip(states, percents, totals, *counts, strict=True), strict=True)
            ways.append([time + names + rest for time, rest in rows])
        self._writer.writerows(chain.from_iterable(zip(*ways, strict=True)))
