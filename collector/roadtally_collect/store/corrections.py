"""Moving records to their true time, in whatever order they and their corrections came."""

from collections import defaultdict

from roadtally.ranges import Ranges, shared
from roadtally_collect.store.database import Database
from roadtally_collect.store.records import HOUR_MS


def apply_corrections(database: Database, corrected: set[str], stored: dict[str, Ranges]) -> set[tuple[str, int]]:
    """`corrected` streams have a new correction, and others have `stored` records. Returns the hours that changed."""
    corrections, hours = defaultdict(list), set()
    query = "SELECT target, last, by_ms, synced FROM corrections WHERE target IN ..."
    for stream, *correction in database.many(query, [(stream,) for stream in corrected | stored.keys()]):
        corrections[stream].append(correction)
    for stream, each in corrections.items():
        ends = sorted({last for last, _, _ in each})
        for before, end in zip([0, *ends], ends, strict=False):
            shift_ms = sum(by_ms for last, by_ms, _ in each if last >= end)
            in_doubt = int(not any(synced for last, _, synced in each if last >= end))
            numbers = [(before + 1, end)] if stream in corrected else shared(stored[stream], [(before + 1, end)])
            if numbers:
                hours |= _move(database, (stream, numbers[0][0], numbers[-1][1]), shift_ms, in_doubt)
    return hours


def _move(database: Database, numbers: tuple[str, int, int], shift_ms: int, in_doubt: int) -> set[tuple[str, int]]:
    hours = set()
    where = "WHERE stream = ? AND seq BETWEEN ? AND ? AND (shift_ms <> ? OR unsynced > ?)"
    values = (*numbers, shift_ms, in_doubt)
    for table in ("events", "coverage"):
        query = f"SELECT DISTINCT node, time_ms / {HOUR_MS}, (time_ms - shift_ms + ?) / {HOUR_MS} FROM {table} {where}"
        for node, *both in database.rows(query, shift_ms, *values):
            hours |= {(node, hour + step) for hour in both for step in (0, 1)}  # coverage can reach into the next
        change = "time_ms = time_ms - shift_ms + ?, shift_ms = ?, unsynced = unsynced * ?"
        database.rows(f"UPDATE {table} SET {change} {where}", shift_ms, shift_ms, in_doubt, *values)
    return hours
