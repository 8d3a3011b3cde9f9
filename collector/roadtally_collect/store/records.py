"""Records as rows: each is stored once, and can be read back."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from itertools import groupby
from operator import itemgetter
from typing import Any

import orjson

from roadtally.messages import Message, kind_of, timestamp
from roadtally_collect.store.database import Database

HOUR_MS = 3_600_000
PAGE = 10_000
NUMBERED = re.compile(r"([0-9a-f]{16})-([1-9][0-9]{0,9})").fullmatch
PLAIN_FIELDS = ("offset_s", "line", "direction", "position", "track", "class", "confidence", "model")
plain_fields = itemgetter(*PLAIN_FIELDS)
COLUMN_FIELDS = frozenset(("id", "node", "time", *PLAIN_FIELDS, "speed_kmh", "unsynced"))
COLUMNS = {
    "events": f"stream, seq, node, time_ms, {', '.join(PLAIN_FIELDS)}, speed_kmh, unsynced, extra",
    "coverage": "stream, seq, node, time_ms, length_ms, line, lost, place, model, learning, road, video, unsynced",
    "corrections": "stream, seq, node, time_ms, target, last, by_ms, synced",
}


def split_id(record_id: str) -> tuple[str, int]:
    return (match[1], int(match[2])) if (match := NUMBERED(record_id)) else (record_id, 0)


def unix_ms(time: str) -> int:
    if not "1970" < time < "2200":
        raise ValueError("its year must be from 1970 to 2199")
    return round(datetime.fromisoformat(time).timestamp() * 1000)


class Batch:
    """Valid records, and what nodes have said of their streams, to be stored in one transaction."""

    def __init__(self) -> None:
        self.rows: dict[str, list[tuple[Any, ...]]] = {table: [] for table in COLUMNS}
        self.held: list[tuple[str, int, str, str]] = []  # a stream, its last number, and the node and its hardware
        self.answered: list[tuple[str, int, int]] = []  # whatever of these is still not stored is gone

    def add(self, record: Message) -> None:
        """Raises ValueError if one of its times does not exist."""
        key, kind, unsynced = (*split_id(record["id"]), record["node"]), kind_of(record), int("unsynced" in record)
        if kind == "event":
            further = () if COLUMN_FIELDS.issuperset(record) else record.keys() - COLUMN_FIELDS
            extra = orjson.dumps({name: record[name] for name in sorted(further)}).decode() if further else None
            plain = plain_fields(record)
            self.rows["events"].append(
                (*key, unix_ms(record["time"]), *plain, record.get("speed_kmh"), unsynced, extra)
            )
        elif kind == "coverage":
            length_ms = unix_ms(record["to"]) - (time_ms := unix_ms(record["from"]))
            if not 0 <= length_ms <= HOUR_MS:
                raise ValueError("a stretch of coverage must run forwards, for at most an hour")
            setup = (record["model"], record["learning"], record.get("road"), record.get("video"), unsynced)
            self.rows["coverage"] += [
                (*key, time_ms, length_ms, line["name"], line.get("lost"), line["place"], *setup)
                for line in record["lines"]
            ]
        else:
            change = (record["stream"], int(record["last"]), round(record["shift_s"] * 1000), 1 - unsynced)
            self.rows["corrections"].append((*key, unix_ms(record["time"]), *change))

    def store(self, database: Database) -> int:
        """Inside a transaction. Returns how many of the events were new."""
        numbers: dict[tuple[str, str], list[tuple[int, int]]] = defaultdict(list)
        hours, new = set(), 0
        for table, rows in self.rows.items():
            rows.sort(key=itemgetter(0, 1))  # collectors that write in one order cannot deadlock
            before = database.changed
            database.many(f"INSERT INTO {table} ({COLUMNS[table]}) VALUES ... ON CONFLICT DO NOTHING", rows)
            new += (database.changed - before) * (table == "events")
            hours |= {(row[2], row[3] // HOUR_MS) for row in rows}
            for key, same in groupby(rows, itemgetter(0, 2)):
                seqs = {row[1] for row in same}
                first, last = min(seqs), max(seqs)
                numbers[key] += [(first, last)] if len(seqs) > last - first else zip(seqs, seqs, strict=True)
        hours |= {(row[2], (row[3] + row[4]) // HOUR_MS) for row in self.rows["coverage"]}
        if numbers or self.held or self.answered:
            arrival = {
                "stored": [(*key, each) for key, each in numbers.items() if each[0] != (0, 0)],
                "hours": list(hours),
                "corrected": [row[4] for row in self.rows["corrections"]],
                "held": self.held,
                "answered": self.answered,
                "events": new,
            }
            database.rows("INSERT INTO arrivals (body) VALUES (?)", orjson.dumps(arrival).decode())
        return new


def stored_events(database: Database) -> Iterator[Message]:
    """Node by node, in order of time, with clock corrections applied."""
    for stream, seq, node, time_ms, *plain, speed_kmh, unsynced, extra in _by_time(database, "events", ()):
        yield {
            "id": _id(stream, seq),
            "node": node,
            "time": timestamp(time_ms / 1000),
            **dict(zip(PLAIN_FIELDS, plain, strict=True)),
            **_present(speed_kmh=speed_kmh, unsynced=bool(unsynced) or None),
            **(orjson.loads(extra) if extra else {}),
        }


def stored_coverage(database: Database) -> Iterator[Message]:
    """The coverage likewise. Corrections follow with no shift left in them, so that their numbers leave no gaps."""
    for _, same in groupby(_by_time(database, "coverage", ("line",)), key=lambda row: row[:2]):
        rows = list(same)
        stream, seq, node, time_ms, length_ms, _, _, _, model, learning, road, video, unsynced = rows[0]
        yield {
            "id": _id(stream, seq),
            "kind": "coverage",
            "node": node,
            "from": timestamp(time_ms / 1000),
            "to": timestamp((time_ms + length_ms) / 1000),
            "lines": [_present(name=row[5], place=row[7], lost=row[6]) for row in rows],
            **_present(model=model, learning=learning, road=road, video=video, unsynced=bool(unsynced) or None),
        }
    for stream, seq, node, time_ms, target, last, _, synced in _by_time(database, "corrections", ()):
        record = {"id": _id(stream, seq), "kind": "clock", "node": node, "time": timestamp(time_ms / 1000)}
        yield record | _present(stream=target, last=last, shift_s=0, unsynced=None if synced else True)


def _by_time(database: Database, table: str, rest_of_key: tuple[str, ...]) -> Iterator[Any]:
    """A page at a time, so that memory stays flat."""
    names, order = COLUMNS[table].split(", "), ("node", "time_ms", "stream", "seq", *rest_of_key)
    select, key = f"SELECT {COLUMNS[table]} FROM {table}", ", ".join(order)
    rows = database.rows(f"{select} ORDER BY {key} LIMIT {PAGE}")
    while rows:
        yield from rows
        after = [rows[-1][names.index(name)] for name in order]
        later = f"(node, time_ms) >= (?, ?) AND ({key}) > ({', '.join('?' * len(order))})"
        rows = database.rows(f"{select} WHERE {later} ORDER BY {key} LIMIT {PAGE}", *after[:2], *after)


def _id(stream: str, seq: int) -> str:
    return f"{stream}-{seq}" if seq else stream


def _present(**fields: Any) -> Message:
    return {name: value for name, value in fields.items() if value is not None}
