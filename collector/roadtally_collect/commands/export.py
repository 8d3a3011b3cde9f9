"""`roadtally-collect export`."""

from argparse import Namespace
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

import orjson

from roadtally.commands.parser import check_writable
from roadtally.messages import Message, coverage_path
from roadtally_collect.store.database import open_database
from roadtally_collect.store.records import stored_coverage, stored_events
from roadtally_collect.store.settle import settle


def run(arguments: Namespace) -> None:
    check_writable(arguments.events, inputs=[Path(arguments.db.removeprefix("sqlite:///"))])
    with closing(open_database(arguments.db)) as database:
        settle(database)
        count = _write(arguments.events, stored_events(database))
        if arguments.events.is_file():
            _write(coverage_path(arguments.events.resolve()), stored_coverage(database))
            print(f"{arguments.events}: {count} events")


def _write(path: Path, records: Iterable[Message]) -> int:
    with path.open("wb") as file:
        return sum(file.write(orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE)) > 0 for record in records)
