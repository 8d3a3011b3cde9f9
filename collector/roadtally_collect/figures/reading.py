"""One node's summed hours, unpacked onto a grid."""

from collections import defaultdict

import numpy as np

from roadtally.errors import InputError
from roadtally_collect.figures.calendar import Grid
from roadtally_collect.figures.hours import QUARTER_MS, Label
from roadtally_collect.figures.summing import node_labels, sum_node
from roadtally_collect.store.database import Database
from roadtally_collect.store.records import HOUR_MS

MOST_CELLS = 50_000_000
SPEEDS = 10_001  # tenths of km/h, up to the most that an event may state
HOURS_AT_ONCE = 128


class Reading:
    def __init__(self, database: Database, node: str, grid: Grid, within: tuple[int, int], deadline_s: float) -> None:
        """Only what lies `within` is needed. Steps shorter than a quarter hour get counts, but no turns or speeds."""
        self.node, self._grid = node, grid
        self._speeds: dict[bytes, dict[Label, np.ndarray]] = {}
        first, last = max(grid.start_ms, within[0]) // HOUR_MS, (min(grid.end_ms, within[1]) - 1) // HOUR_MS
        self.unsummed = np.array(sum_node(database, node, (first - 1, last + 1), deadline_s), np.int64) * HOUR_MS
        query = "SELECT hour, cells, spans, speeds FROM hours WHERE node = ? AND hour BETWEEN ? AND ? ORDER BY hour"
        self._rows = database.rows(query, node, first, last)
        self.labels = node_labels(database, node)  # after the rows, so that none of theirs can be absent
        self.cells = self._quarters() if grid.step_ms == QUARTER_MS else self._from_events(database)
        spans, hours = _unpack(self._rows, 2, 3)
        self.spans = {
            self.labels[number]: spans[chosen, 1:] + hours[chosen, None] * HOUR_MS
            for number, chosen in _groups(spans[:, 0])
        }
        gaps = database.rows(
            "SELECT gone, from_ms, to_ms FROM gaps WHERE node = ? AND to_ms > ? AND from_ms < ?",
            *(node, grid.start_ms, grid.end_ms),
        )
        self.awaited, self.gone = (
            np.array([gap[1:] for gap in gaps if gap[0] == gone], np.int64).reshape(-1, 2) for gone in (0, 1)
        )

    def speeds(self, kept: np.ndarray) -> dict[Label, np.ndarray]:
        """For each timed label, how many had each speed in the quarters that are `kept`."""
        if (key := kept.tobytes()) not in self._speeds:  # each of a node's lines may ask in turn
            self._speeds[key] = self._gather_speeds(kept)
        return self._speeds[key]

    def _gather_speeds(self, kept: np.ndarray) -> dict[Label, np.ndarray]:
        timed = sorted(number for number, label in self.labels.items() if label[0] == "timed" and label in self.cells)
        if not timed:
            return {}
        ids, totals = np.array(timed), np.zeros((len(timed) + 1) * SPEEDS, np.int64)
        kept = np.r_[np.zeros(4, bool), kept, np.zeros(4, bool)]
        for start in range(0, len(self._rows), HOURS_AT_ONCE):
            rows = self._rows[start : start + HOURS_AT_ONCE]
            cells, hours = _unpack(rows, 1, 5)
            chosen = np.isin(cells[:, 0], ids)
            cells, quarters = cells[chosen], self._quarters_of(hours[chosen])
            bases = np.where(kept[quarters], np.searchsorted(ids, cells[:, :1]), len(timed)) * SPEEDS
            places = np.repeat(bases.ravel(), cells[:, 1:].ravel())
            places += np.frombuffer(b"".join(row[3] for row in rows), "<u2")
            totals += np.bincount(places, minlength=len(totals))
        return {self.labels[number]: row for number, row in zip(timed, totals.reshape(-1, SPEEDS), strict=False)}

    def _quarters_of(self, hours: np.ndarray) -> np.ndarray:
        """Counted from an hour before the grid, since a local day need not begin on the hour."""
        return (hours * 4 + 4 - self._grid.start_ms // QUARTER_MS)[:, None] + np.arange(4)

    def _quarters(self) -> dict[Label, np.ndarray]:
        cells, hours = _unpack(self._rows, 1, 5)
        present = np.bincount(cells[:, 0]) > 0
        ids = np.flatnonzero(present)
        if len(ids) * self._grid.size > MOST_CELLS:
            raise InputError(f"{self.node} has too many lines and classes for so long a period; choose a shorter one")
        first, skipped = divmod(self._grid.start_ms // QUARTER_MS, 4)
        table = np.zeros((len(ids), self._grid.size // 4 + 2, 4), np.int32)
        table[(np.cumsum(present) - 1)[cells[:, 0]], hours - first] = cells[:, 1:]
        return {
            self.labels[number]: row.ravel()[skipped : skipped + self._grid.size]
            for number, row in zip(ids.tolist(), table, strict=True)
        }

    def _from_events(self, database: Database) -> dict[Label, np.ndarray]:
        grid = self._grid
        cells: dict[Label, np.ndarray] = defaultdict(lambda: np.zeros(grid.size, np.int32))
        for step, line, direction, name, count, unsynced in database.rows(
            f"SELECT (time_ms - ?) / {grid.step_ms}, line, direction, class, count(*), sum(unsynced) FROM events"
            " WHERE node = ? AND time_ms >= ? AND time_ms < ? GROUP BY 1, 2, 3, 4",
            *(grid.start_ms, self.node, grid.start_ms, grid.end_ms),
        ):
            cells["count", line, direction, name][step] = count
            cells["unsynced", line][step] += unsynced
        return dict(cells)


def _unpack(rows: list, column: int, width: int) -> tuple[np.ndarray, np.ndarray]:
    """All the entries of one column, and the hour of each."""
    entries = np.frombuffer(b"".join(row[column] for row in rows), "<i4").reshape(-1, width)
    lengths = np.array([len(row[column]) // (4 * width) for row in rows], np.int64)
    return entries, np.repeat(np.array([row[0] for row in rows], np.int64), lengths)


def _groups(keys: np.ndarray) -> list[tuple[int, np.ndarray]]:
    order = np.argsort(keys, kind="stable")
    values, starts = np.unique(keys[order], return_index=True)
    return list(zip(values.tolist(), np.split(order, starts[1:]), strict=False))
