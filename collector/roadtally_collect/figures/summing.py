"""Keeping `hours` up to date, in transactions so short that storing never waits long."""

import math
import time

import orjson

from roadtally_collect.figures.hours import Label, sum_hour
from roadtally_collect.store.database import Database
from roadtally_collect.store.settle import settle

TURN_S = 0.05
PAUSE_S = 0.02  # SQLite keeps no queue: a writer that waits gets in only if it tries during a pause
ALL_HOURS = (-(2**40), 2**40)


def sum_everything(database: Database) -> None:
    """After an import, so that the first page or report finds the work done."""
    settle(database)
    for (node,) in database.rows("SELECT DISTINCT node FROM touched"):
        sum_node(database, node)


def sum_node(
    database: Database, node: str, hours: tuple[int, int] = ALL_HOURS, deadline_s: float = math.inf
) -> list[int]:
    """Newest first, for one turn at least. Returns the hours left when `time.monotonic()` passed the deadline."""
    query = "SELECT hour FROM touched WHERE node = ? AND hour BETWEEN ? AND ? ORDER BY hour"
    due = [hour for (hour,) in database.rows(query, node, *hours)]
    while due:
        with database.transaction(alone=True):
            _take_turn(database, node, due)
        if not due or time.monotonic() > deadline_s:
            break
        time.sleep(PAUSE_S)
    return due


def node_labels(database: Database, node: str) -> dict[int, Label]:
    rows = database.rows("SELECT id, body FROM labels WHERE node = ?", node)
    return {number: tuple(orjson.loads(body)) for number, body in rows}


def _take_turn(database: Database, node: str, due: list[int]) -> None:
    """Takes hours from the end of `due`."""
    until_s, summed = time.monotonic() + TURN_S, {}
    while due:
        hour = due.pop()
        database.rows("DELETE FROM touched WHERE node = ? AND hour = ?", node, hour)
        summed[hour] = sum_hour(database, node, hour)
        if time.monotonic() > until_s:
            break
    for hour in {other for each in summed.values() for other in each.neighbours} - {*summed, *due[-1:]}:
        summed[hour] = sum_hour(database, node, hour)

    ids = {label: number for number, label in node_labels(database, node).items()}
    for label in {label for each in summed.values() for label in each.labels()} - ids.keys():
        body = orjson.dumps(label).decode()
        ids[label] = database.value("INSERT INTO labels (node, body) VALUES (?, ?) RETURNING id", node, body)
    for hour in summed:
        database.rows("DELETE FROM hours WHERE node = ? AND hour = ?", node, hour)
    rows = [(node, hour, *each.packed(ids)) for hour, each in sorted(summed.items()) if each.cells or each.spans]
    database.many("INSERT INTO hours VALUES ...", rows)
