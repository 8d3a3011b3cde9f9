import json
import sqlite3
from contextlib import closing

import pytest

from roadtally.delivery import ledger
from roadtally.delivery.journal import Journal, Stream
from roadtally.delivery.ledger import read_journal
from roadtally.errors import InputError
from tests.fleet import STREAM, SmallDisk, event

LATER = "f" * 16


def filled(folder, count, stream=STREAM, most_bytes=1e9):
    journal = Journal(folder, most_bytes, Stream(stream, "elm"))
    add(journal, count)
    return journal


def add(journal, count):
    for _ in range(count):
        journal.add(event(journal.current.last + 1, journal.current.name))
        if journal.current.last % 200 == 0:
            journal.commit()
    journal.commit()


def seqs(folder, stream=STREAM):
    ids = (json.loads(text)["id"].split("-") for text in read_journal(folder))
    return [int(seq) for name, seq in ids if name == stream]


def test_records_totals_and_what_is_unsent_survive_a_crash(tmp_path):
    journal = filled(tmp_path / "state", 10)
    journal.mark_sent(journal.current, [(1, 4), (8, 9)])
    add(journal, 1)
    (tmp_path / "copy").mkdir()
    for path in (tmp_path / "state").iterdir():
        (tmp_path / "copy" / path.name).write_bytes(path.read_bytes())
    for run in ("a", "b"):  # the second follows a clean stop
        with closing(filled(tmp_path / "copy", 0, run * 16)) as reopened:
            assert reopened.streams[STREAM].unsent == [(5, 7), (10, 11)]
            assert reopened.totals == {("main", "up", "car"): 11}
            assert [json.loads(text) for _, text in reopened.read(reopened.streams[STREAM], [(2, 2)])] == [event(2)]


def test_a_full_journal_drops_its_oldest_says_so_and_keeps_its_size(tmp_path, caplog):
    filled(tmp_path, 1000).close()
    with closing(filled(tmp_path, 8000, LATER, most_bytes=300_000)) as journal:
        assert list(journal.streams) == [LATER]
        assert journal.dropped == 1000 + journal.current.first - 1
        assert journal.backlog == 9000 - journal.dropped > 2000
        assert journal.totals.total() == 9000
    assert seqs(tmp_path, LATER) == list(range(journal.current.first, 8001))
    assert (tmp_path / ledger.FILE).stat().st_size < 350_000
    assert caplog.text.count("drops its oldest") == 1


def test_a_full_card_loses_nothing_that_is_still_in_memory_when_there_is_room_again(tmp_path, caplog):
    with closing(SmallDisk(tmp_path / "card", 16)) as disk:
        with closing(filled(disk.folder, 100)) as journal:
            disk.fill()
            add(journal, 500)
            assert journal.unwritten == 0  # in the space that it had kept in reserve
            disk.fill()
            add(journal, 500)
            assert journal.unwritten > 0
            assert len(journal.read(journal.current, [(1, 5000)])) == 1100
            disk.clear()
        assert seqs(disk.folder) == list(range(1, 1101))
    assert "disk is full" in caplog.text


def test_a_node_starts_on_a_card_with_no_room_at_all(tmp_path):
    with closing(SmallDisk(tmp_path / "card", 2)) as disk:
        filled(disk.folder, 100).close()
        disk.fill()
        with closing(filled(disk.folder, 5, LATER)) as journal:
            assert (journal.is_open, journal.unwritten) == (False, 5)
            disk.clear()
        assert (len(seqs(disk.folder)), len(seqs(disk.folder, LATER)), journal.totals.total()) == (100, 5, 105)


def test_damage_costs_only_the_records_that_it_touches(tmp_path):
    filled(tmp_path, 1000).close()
    with (tmp_path / ledger.FILE).open("r+b") as file:
        file.seek(30 * 1024)
        file.write(b"\xff" * 1024)
        file.seek(51 * 1024 - 20)
        file.write(b"x")
    records = list(map(json.loads, read_journal(tmp_path)))
    assert 960 < len(records) < 999
    assert all(record == event(int(record["offset_s"])) for record in records)


def test_a_journal_that_is_no_database_is_set_aside(tmp_path):
    (tmp_path / ledger.FILE).write_bytes(b"what a dying card may leave" * 100)
    filled(tmp_path, 3).close()
    assert seqs(tmp_path) == [1, 2, 3]
    assert (tmp_path / ledger.DAMAGED_FILE).read_bytes().startswith(b"what a dying")


def test_a_newer_journal_is_refused_and_left_alone(tmp_path):
    with closing(sqlite3.connect(tmp_path / ledger.FILE)) as file:
        file.execute(f"PRAGMA user_version = {ledger.FORMAT + 1}")
    with pytest.raises(InputError, match="newer roadtally"):
        filled(tmp_path, 1)
    assert not (tmp_path / ledger.DAMAGED_FILE).exists()
