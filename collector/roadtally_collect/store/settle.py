"""The bookkeeping that follows storing: clock corrections, gaps, and the hours to sum again.

It is kept apart so that several collectors can store at once. They take turns at this.
"""

import time
from collections import defaultdict

import orjson

from roadtally.ranges import Ranges, union
from roadtally_collect.store.corrections import apply_corrections
from roadtally_collect.store.database import Database
from roadtally_collect.store.gaps import News, revise_gaps

MOST_ARRIVALS = 500


def now_ms() -> int:
    return round(time.time() * 1000)


def settle(database: Database) -> None:
    """Take account of everything stored so far. Call it before reading figures."""
    newest = database.value("SELECT max(id) FROM arrivals")
    while newest is not None:
        with database.transaction(alone=True):
            oldest = f"SELECT id FROM arrivals WHERE id <= ? ORDER BY id LIMIT {MOST_ARRIVALS}"
            arrivals = database.rows(f"DELETE FROM arrivals WHERE id IN ({oldest}) RETURNING id, body", newest)
            _settle(database, [orjson.loads(body) for _, body in sorted(arrivals)])
        if len(arrivals) < MOST_ARRIVALS:
            return


def _settle(database: Database, arrivals: list[dict]) -> None:
    news: dict[str, News] = defaultdict(News)
    hours: set[tuple[str, int]] = set()
    corrected: set[str] = set()
    for arrival in arrivals:
        hours.update(map(tuple, arrival["hours"]))
        corrected.update(arrival["corrected"])
        for stream, node, numbers in arrival["stored"]:
            news[stream].node = node
            news[stream].stored += numbers
        for stream, last, holder, hardware in arrival["held"]:
            news[stream].last, news[stream].holder = max(last, news[stream].last), (holder, hardware)
        for stream, first, last in arrival["answered"]:
            news[stream].answered.append((first, last))
    stored: dict[str, Ranges] = {stream: union(each.stored) for stream, each in news.items()}
    hours |= apply_corrections(database, corrected, stored)
    for stream in corrected:
        news[stream].moved = True
    revise_gaps(database, news, now_ms())
    database.many("INSERT INTO touched VALUES ... ON CONFLICT DO NOTHING", sorted(hours))
    database.many("INSERT INTO nodes (node) VALUES ... ON CONFLICT DO NOTHING", sorted({hour[:1] for hour in hours}))
    database.rows("UPDATE counters SET value = value + ? WHERE name = 'events'", sum(a["events"] for a in arrivals))
