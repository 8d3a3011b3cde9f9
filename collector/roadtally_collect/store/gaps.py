"""The numbers that each stream is missing, and the time in which they fell."""

from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from roadtally.ranges import Ranges, shared, union, without
from roadtally_collect.store.database import Database

# A record is numbered when it is final, which for a car that waits on the line is well after its time.
EARLIER_MS, LATER_MS = 120_000, 10_000
NEIGHBOUR = " UNION ALL ".join(
    f"SELECT node, time_ms, time_ms + {length} FROM {table} WHERE stream = ? AND seq IN (?, ?)"
    for table, length in (("events", 0), ("coverage", "length_ms"), ("corrections", 0))
)


@dataclass
class News:
    """What has been learned of one stream."""

    node: str | None = None  # the name in its records
    stored: Ranges = field(default_factory=list)
    answered: Ranges = field(default_factory=list)
    last: int = 0
    holder: tuple[str, str] | None = None  # the node that has announced it, and its hardware
    moved: bool = False  # whether its times were corrected


def revise_gaps(database: Database, news: dict[str, News], now_ms: int) -> None:
    keys = [(stream,) for stream in news]
    known = {row[0]: row[1:] for row in database.many("SELECT * FROM streams WHERE stream IN ...", keys)}
    gaps = defaultdict(list)
    query = "SELECT stream, first, last, gone, noticed_ms FROM gaps WHERE stream IN ... ORDER BY stream, first"
    for stream, *gap in database.many(query, keys):
        gaps[stream].append(tuple(gap))
    streams = []
    for stream, new in news.items():
        if stream not in known and not (new.node or new.holder):
            continue
        before, holder, hardware, ask_ms, tries = known.get(stream, (0, new.node, None, 0, 0))
        stored, answered = union(new.stored), union(new.answered)
        last = max(before, new.last, stored[-1][1] if stored else 0)
        if answered or new.holder:  # it is listening, so there is no call to wait
            ask_ms, tries = 0, 0
        holder, hardware = new.holder or (holder, hardware)
        streams.append((stream, last, holder, hardware, ask_ms, tries))
        if gaps[stream] or stored != union([(before + 1, last)]):
            revised = _revised([*gaps[stream], (before + 1, last, 0, now_ms)], stored, answered)
            _replace(database, stream, holder, gaps[stream], revised, None if new.moved else stored)
    updates = ", ".join(f"{name} = excluded.{name}" for name in ("last", "holder", "hardware", "ask_ms", "tries"))
    database.many(f"INSERT INTO streams VALUES ... ON CONFLICT (stream) DO UPDATE SET {updates}", streams)


def _revised(gaps: list[Any], stored: Ranges, answered: Ranges) -> list[Any]:
    """Each gap is its first and last number, whether it is gone, and when it was noticed."""
    missing = without(union(gaps), stored)
    gone = shared(missing, union([*answered, *(gap for gap in gaps if gap[2])]))
    firsts = [gap[0] for gap in gaps]
    return [
        (first, last, is_gone, gaps[bisect_right(firsts, first) - 1][3])
        for is_gone, ranges in enumerate((without(missing, gone), gone))
        for first, last in ranges
    ]


def _replace(
    database: Database, stream: str, holder: str, old: list[Any], new: list[Any], stored: Ranges | None
) -> None:
    """A gap that has neither changed nor gained a neighbour is left as it is. With `stored` None, none is."""
    firsts = {first for first, _ in stored or ()}
    kept = {gap for gap in set(old) & set(new) if stored is not None and gap[1] + 1 not in firsts}
    for gap in set(old) - kept:
        database.rows("DELETE FROM gaps WHERE stream = ? AND first = ?", stream, gap[0])
    rows = []
    for gap in set(new) - kept:
        span: tuple[Any, ...] = (holder, None, None)
        if near := database.rows(NEIGHBOUR, *(stream, gap[0] - 1, gap[1] + 1) * 3):
            span = (near[0][0], min(row[1] for row in near) - EARLIER_MS, max(row[2] for row in near) + LATER_MS)
        rows.append((stream, *gap, *span))
    database.many("INSERT INTO gaps VALUES ...", rows)
