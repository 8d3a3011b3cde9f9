"""Keeping `hours` up to date, in transactions so short that storing never waits long."""

import math
import time

import orjson

from roadtally_collect.figures.hours import Label, sum_hour
from roadtally_collect.store.database import Database
from roadtally_collect.store.settle import settle

TURN_S, MOST_HOURS = 0.05, 256
ALL_HOURS = (-(2**40), 2**40)


def sum_everything(database: Database) -> None:
    """After an import, so that the first page or report finds the work done."""
    settle(database)
    for (node,) in database.rows("SELECT DISTINCT node FROM touched"):
        sum_node(database, node)


def sum_node(database: Database, node: str, hours: tuple[int, int] = ALL_HOURS, deadline_s: float = math.inf) -> None:
    """Newest first, until `time.monotonic()` passes the deadline. It takes one turn even then."""
    query = "SELECT hour FROM touched WHERE node = ? AND hour BETWEEN ? AND ? ORDER BY hour DESC"
    first, last = hours
    while last >= first and (
        due := [hour for (hour,) in database.rows(f"{query} LIMIT {MOST_HOURS}", node, first, last)]
    ):
        with database.transaction(alone=True):
            last = _take_turn(database, node, due) - 1
        if time.monotonic() > deadline_s:
            return


def node_labels(database: Database, node: str) -> dict[int, Label]:
    rows = database.rows("SELECT id, body FROM labels WHERE node = ?", node)
    return {number: tuple(orjson.loads(body)) for number, body in rows}


def _take_turn(database: Database, node: str, due: list[int]) -> int:
    """Returns the last hour that it came to."""
    until_s, summed = time.monotonic() + TURN_S, {}
    for reached in due:
        database.rows("DELETE FROM touched WHERE node = ? AND hour = ?", node, reached)
        summed[reached] = sum_hour(database, node, reached)
        if time.monotonic() > until_s:
            break
    for hour in {other for each in summed.values() for other in each.neighbours} - {*summed, *due}:
        summed[hour] = sum_hour(database, node, hour)

    ids = {label: number for number, label in node_labels(database, node).items()}
    for label in {label for each in summed.values() for label in each.labels()} - ids.keys():
        body = orjson.dumps(label).decode()
        ids[label] = database.value("INSERT INTO labels (node, body) VALUES (?, ?) RETURNING id", node, body)
    for hour in summed:
        database.rows("DELETE FROM hours WHERE node = ? AND hour = ?", node, hour)
    rows = [(node, hour, *each.packed(ids)) for hour, each in sorted(summed.items()) if each.cells or each.spans]
    database.many("INSERT INTO hours VALUES ...", rows)
    return reached
