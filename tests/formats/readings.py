"""What the code of today makes of each stored format."""

import csv
import hashlib
import json
from contextlib import closing

from benchmarks.rendered import UPRIGHT
from roadtally.bundle import Bundle
from roadtally.cameras.view import ViewFile
from roadtally.delivery.journal import Journal, Stream
from roadtally.delivery.ledger import read_journal
from roadtally.known_answers import check_known_answers
from roadtally.learning.state import State
from roadtally.model import Model
from roadtally.recognise.watchlist import Watchlist
from tests.support import call, read_events


def digest(records):
    return hashlib.sha256(json.dumps(records, sort_keys=True).encode()).hexdigest()


def read_state(folder):
    with closing(Journal(folder, 1e9, Stream("f" * 16, "elm"))) as journal:
        counted, backlog = journal.totals.total(), journal.backlog
    records, learned = list(map(json.loads, read_journal(folder))), State.read(folder / "learning/state.npz")
    return {
        "journal": {"records": digest(records), "counted": counted, "backlog": backlog},
        "learned": {
            "version": learned.version,
            "decided": learned.decided,
            "views": [
                [len(view.cars), {name: list(each.shape) for name, each in view.overlay.items()}]
                for view in learned.views
            ],
        },
        "looks": ViewFile(folder, [UPRIGHT]).read()[0].looks,
        "watched views": len(Watchlist(folder).load("truck").views),
    }


def read_bundle(folder):
    check_known_answers(Bundle(folder))
    return {"classes": Model.load(folder).classes}


def read_database(db, work):
    call("roadtally-collect", "export", "--db", db, "--events", work / "events.jsonl")
    call("roadtally-collect", "report", "--db", db, "--csv", work / "counts.csv", "--bin", "day")
    rows = csv.DictReader((work / "counts.csv").read_text("utf-8-sig").splitlines())
    return {
        "events": digest(read_events(work / "events.jsonl")),
        "coverage": digest(read_events(work / "events.jsonl.coverage")),
        "days": [[row[key] for key in ("site", "date", "direction", "total")] for row in rows],
    }
