"""Loading a journal's export, or the events of `roadtally count`, however often."""

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from roadtally.errors import InputError
from roadtally.messages import coverage_path, timestamp
from roadtally_collect.ingest.validation import MOST_BYTES, check_size, checked_record, parse
from roadtally_collect.store.database import Database
from roadtally_collect.store.records import HOUR_MS, Batch
from roadtally_collect.store.settle import settle

RECORDS_AT_ONCE = 8192
MOST_NAMED, MOST_PIECES = 3, 100


class Loaded(NamedTuple):
    events: int
    new: int
    has_coverage: bool


def load_file(database: Database, path: Path, replace: bool = False) -> Loaded:
    """With the coverage that lies beside it. Raises InputError for unusable lines, once the rest is stored."""
    beside = coverage_path(path.resolve())
    faults: list[str] = []
    events = new = 0
    has_coverage = False
    # Coverage comes first, as it shows whether this video is there already; but it is stored last, so that
    # a load that is cut short leaves no stretch looking whole.
    for batch in _batches(beside, []) if beside.is_file() else ():
        _make_way(database, path, batch, replace)
    for each in (path, *filter(Path.is_file, [beside])):
        for batch in _batches(each, faults):
            with database.transaction():
                new += batch.store(database)
            settle(database)
            events, has_coverage = events + len(batch.rows["events"]), has_coverage or bool(batch.rows["coverage"])
    if faults:
        more = f"; and {len(faults) - MOST_NAMED} more" if len(faults) > MOST_NAMED else ""
        raise InputError(f"{'; '.join(faults[:MOST_NAMED])}{more}; the other {events} events are sound")
    return Loaded(events, new, has_coverage)


def _batches(path: Path, faults: list[str]) -> Iterator[Batch]:
    lines, sound, earlier = _lines(path), 0, len(faults)
    while some := list(itertools.islice(lines, RECORDS_AT_ONCE)):
        batch = Batch()
        for number, line in some:
            try:
                check_size(line, "coverage")
                batch.add(checked_record(parse(line)))
                sound += 1
            except ValueError as error:
                faults.append(f"{path}, line {number}: {error}" if len(faults) < MOST_NAMED else "")
        if not sound:
            raise InputError(
                f"{faults[earlier] or path}, and no record follows; name a file from 'roadtally count --events' or "
                "'roadtally export', with one JSON object on each line"
            )
        yield batch


def _lines(path: Path) -> Iterator[tuple[int, bytes]]:
    """Those that are not blank. A line over the limit is cut short, so that it costs no memory."""
    longest = MOST_BYTES["coverage"] + 1
    with path.open(encoding="utf-8-sig", errors="surrogateescape") as file:
        for number in itertools.count(1):
            line = rest = file.readline(longest)
            if not line:
                return
            for _ in range(MOST_PIECES):
                if len(rest) < longest or rest.endswith("\n"):
                    break
                rest = file.readline(longest)
            else:
                raise InputError(f"{path}, line {number}: it is far over the limit of {longest - 1} bytes")
            if line.strip():
                yield number, line.encode(errors="surrogateescape")


def _make_way(database: Database, path: Path, batch: Batch, replace: bool) -> None:
    """A video that is counted again gets new ids, which alone would double it."""
    for stream, _, node, time_ms, length_ms, line, *_, video, _ in batch.rows["coverage"]:
        if not video:
            continue
        earlier = database.value(
            "SELECT stream FROM coverage WHERE node = ? AND time_ms > ? AND time_ms < ? AND time_ms + length_ms > ?"
            " AND line = ? AND video = ? AND stream <> ?",
            *(node, time_ms - HOUR_MS, time_ms + length_ms, time_ms, line, video, stream),
        )
        if earlier and not replace:
            raise InputError(
                f"{path}: this video is already counted on {line!r} at {timestamp(time_ms / 1000)}, and would be "
                "doubled; import it with --replace to drop the earlier count"
            )
        if earlier:
            _drop(database, earlier)


def _drop(database: Database, stream: str) -> None:
    with database.transaction(alone=True):
        for table, reach in (("events", "0"), ("coverage", "0"), ("coverage", "length_ms")):
            hours = f"SELECT DISTINCT node, (time_ms + {reach}) / {HOUR_MS} FROM {table} WHERE stream = ?"
            database.rows(f"INSERT INTO touched {hours} ON CONFLICT DO NOTHING", stream)
        count = "SELECT count(*) FROM events WHERE stream = ?"
        database.rows(f"UPDATE counters SET value = value - ({count}) WHERE name = 'events'", stream)
        for table in ("events", "coverage", "gaps", "streams"):
            database.rows(f"DELETE FROM {table} WHERE stream = ?", stream)
