"""Moving records to their true time, in whatever order they and their corrections came."""

from collections import defaultdict

from roadtally.ranges import Ranges, shared
from roadtally_collect.store.database import Database
from roadtally_collect.store.records import HOUR_MS

MOVE, NUMBERS = "time_ms = time_ms - shift_ms + ?, shift_ms = ?", "stream = ? AND seq BETWEEN ? AND ?"


def apply_corrections(database: Database, corrected: set[str], stored: dict[str, Ranges]) -> set[tuple[str, int]]:
    """`corrected` streams have a new correction, and others have `stored` records. Returns the hours that changed."""
    corrections, hours = defaultdict(list), set()
    query = "SELECT target, last, by_ms, synced, stream FROM corrections WHERE target IN ..."
    for stream, *correction in database.many(query, [(stream,) for stream in corrected | stored.keys()]):
        corrections[stream].append(correction)
    for stream, issued in corrections.items():
        each = [correction[:3] for correction in issued if correction[3] == stream]
        # A later run corrects one that ended in doubt. From a restored journal, it may do so a second time.
        if (later := [other[:3] for other in issued if other[3] != stream]) and not any(own[2] for own in each):
            each.append(max(later))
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
    where = f"WHERE {NUMBERS} AND (shift_ms <> ? OR unsynced > ?)"
    values = (*numbers, shift_ms, in_doubt)
    for table in ("events", "coverage"):
        query = f"SELECT DISTINCT node, time_ms / {HOUR_MS}, (time_ms - shift_ms + ?) / {HOUR_MS} FROM {table} {where}"
        for node, *both in database.rows(query, shift_ms, *values):
            hours |= {(node, hour + step) for hour in both for step in (0, 1)}  # coverage can reach into the next
        change = f"{MOVE}, unsynced = unsynced * ?"
        database.rows(f"UPDATE {table} SET {change} {where}", shift_ms, shift_ms, in_doubt, *values)
    database.rows(f"UPDATE corrections SET {MOVE} WHERE {NUMBERS}", shift_ms, shift_ms, *numbers)
    return hours
