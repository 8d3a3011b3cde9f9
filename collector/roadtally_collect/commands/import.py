"""`roadtally-collect import`."""

import sys
from argparse import Namespace
from contextlib import closing

from roadtally.messages import coverage_path
from roadtally_collect.figures.summing import sum_everything
from roadtally_collect.ingest.files import load_file
from roadtally_collect.store.database import open_database


def run(arguments: Namespace) -> None:
    for path in arguments.files:
        path.open("rb").close()  # before a database is made, or half of them loaded
    with closing(open_database(arguments.db, create=True)) as database:
        for path in arguments.files:
            loaded = load_file(database, path, arguments.replace)
            print(f"{path}: {loaded.events} events, of which {loaded.new} are new")
            if not loaded.has_coverage:
                beside = coverage_path(path).name
                print(f"{path} came without {beside}, so its counts will be marked as not covered", file=sys.stderr)
        sum_everything(database)
