import json
import random
from contextlib import closing

import pytest

from roadtally.errors import InputError
from roadtally.messages import timestamp
from roadtally_collect.ingest.asking import due_asks
from roadtally_collect.ingest.inbox import MOST_SET_ASIDE, Delivery, Inbox
from roadtally_collect.store.database import open_database
from roadtally_collect.store.records import stored_events
from roadtally_collect.store.settle import now_ms, settle
from tests.fleet import MORNING_S, STREAM, event, status

LATER = "f" * 16


class Collector:
    def __init__(self, database):
        self.database, self.rows, self.inbox = database, database.rows, Inbox()

    def hear(self, kind, *messages, node="elm", retained=False):
        payloads = (each if isinstance(each, bytes) else json.dumps(each).encode() for each in messages)
        self.inbox.store(self.database, [Delivery(f"roadtally/{node}/{kind}", each, retained) for each in payloads])
        settle(self.database)

    def gaps(self):
        return self.rows("SELECT first, last, gone FROM gaps ORDER BY first")

    def asks(self, later_s):
        return [(node, ask["ranges"]) for node, ask in due_asks(self.database, now_ms() + 1000 * later_s)]

    def refused(self):
        return [reason for (reason,) in self.rows("SELECT reason FROM set_aside ORDER BY id")]


@pytest.fixture
def collector(db):
    with closing(open_database(db, create=True)) as database:
        yield Collector(database)


def replay(ranges, *records, hardware="board-a"):
    return {"hardware": hardware, "stream": STREAM, "ranges": ranges, "records": list(records)}


def correction(seq, last, shift_s, by=STREAM, **more):
    head = {"id": f"{by}-{seq}", "kind": "clock", "node": "elm", "time": timestamp(MORNING_S)}
    return head | {"stream": STREAM, "last": last, "shift_s": shift_s, **more}


def test_an_event_is_stored_once_and_comes_back_whole(collector):
    events = [
        event(1, speed_kmh=31.5, make_model="Ünï '; --", make_model_confidence=0.5),
        event(2, id="not-numbered", line="?%s$1", future_field={"a": [1]}),
        event(3, id=f"{STREAM}-01", unsynced=True, line="\\u0000"),
    ]
    collector.hear("event", *events, events[0])
    collector.hear("event", *events, events[0] | {"class": "van"})
    assert list(stored_events(collector.database)) == events
    assert collector.rows("SELECT value FROM counters ORDER BY name") == [(3,), (0,)]
    assert collector.gaps() == []


def test_gaps_are_exactly_the_missing_numbers_in_any_order_of_arrival(collector):
    rng, arrived = random.Random(0), set()
    for _ in range(25):
        arrived.update(some := rng.sample(range(1, 120), 6))
        collector.hear("event", *map(event, some))
        missing = [seq for first, last, _ in collector.gaps() for seq in range(first, last + 1)]
        assert missing == sorted(set(range(1, max(arrived))) - arrived)
        for first, last, from_ms, to_ms in collector.rows("SELECT first, last, from_ms, to_ms FROM gaps"):
            assert from_ms < 1000 * (MORNING_S + first) <= 1000 * (MORNING_S + last) < to_ms


def test_a_gap_is_asked_for_after_a_grace_and_then_ever_less_often(collector):
    collector.hear("event", event(1), event(4))
    assert collector.asks(10) == []  # nobody is there to ask
    collector.hear("status", status(6))
    assert due_asks(collector.database, collector.rows("SELECT min(noticed_ms) FROM gaps")[0][0]) == []
    asked_s = [second for second in range(10, 140) if collector.asks(second) == [("elm", [(2, 3), (5, 6)])]]
    assert len(asked_s) == 7
    assert asked_s[-1] - asked_s[-2] > 60


def test_what_an_answer_lacks_or_has_wrong_is_gone_until_it_turns_up(collector):
    collector.hear("status", status(9))
    collector.hear("replay", replay([[1, 5]], event(1), event(2, position=7), event(4), "junk"))
    assert collector.gaps() == [(2, 3, 1), (5, 5, 1), (6, 9, 0)]
    assert collector.asks(10) == [("elm", [(6, 9)])]
    assert len(collector.refused()) == 2
    collector.hear("event", event(2))
    assert collector.gaps()[0] == (3, 3, 1)


def test_the_unpublished_tail_of_an_old_stream_is_asked_of_whoever_holds_it_now(collector):
    collector.hear("status", status(0))
    collector.hear("event", event(4))
    collector.hear(
        "holdings", {"hardware": "board-b", "streams": [{"stream": STREAM, "first": 3, "last": 5000}]}, node="oak"
    )
    collector.hear("available", b"online", node="oak")
    assert collector.gaps() == [(1, 2, 1), (3, 3, 0), (5, 5000, 0)]
    assert collector.asks(10) == [("oak", [(4001, 5000)])]
    collector.hear("replay", replay([[5, 5]], event(5), hardware="board-b"), node="oak")
    assert collector.rows("SELECT node, seq FROM events ORDER BY seq") == [("elm", 4), ("elm", 5)]


def test_a_node_cannot_count_in_anothers_name(collector):
    collector.hear("status", status(0, LATER))
    collector.hear("event", event(1), node="oak")
    collector.hear("replay", replay([[1, 1]], event(1), hardware="board-b"), node="oak")
    assert collector.rows("SELECT * FROM events") == []
    assert all("another node" in reason for reason in collector.refused())


@pytest.mark.parametrize("seed", range(4))
def test_times_are_corrected_whichever_comes_first(collector, seed):
    messages = [
        ("event", event(1, time=timestamp(MORNING_S + 1 - 86_460), unsynced=True)),
        ("clock", correction(2, 1, 60, unsynced=True)),
        ("event", event(3, time=timestamp(MORNING_S + 3 - 86_400), unsynced=True)),
        ("clock", correction(1, 3, 86_400, by=LATER)),
        ("clock", correction(1, 3, 86_400, by="e" * 16)),  # from a journal that was restored
    ]
    for kind, message in random.Random(seed).choices(messages, k=4) + messages:
        collector.hear(kind, message)
    assert list(stored_events(collector.database)) == [event(1), event(3)]
    assert (int(MORNING_S // 3600),) in collector.rows("SELECT hour FROM touched")


def test_two_boards_under_one_name_raise_an_alarm_and_a_swap_does_not(collector):
    first, second = status(0), status(0, LATER, hardware="board-b")
    collector.hear("status", first, first, second, second)
    collector.hear("status", first, retained=True)
    assert collector.rows("SELECT twin_ms FROM nodes") == [(None,)]
    collector.hear("status", first)
    assert collector.rows("SELECT twin_ms FROM nodes")[0][0]


def test_a_bad_message_is_set_aside_with_its_reason_and_stops_nothing(collector):
    text = json.dumps(event(1))
    bad = {
        b"\xff\xfe": "not JSON",
        b"[" * 4000: "not JSON",
        b"[]": "must be object",
        b" " * 5000 + text.encode(): "over the limit",
        text.replace("0.5", "NaN").encode(): "not JSON",
        text.replace("1.0", "1e999").encode(): "not JSON",
        text.replace("main", "a\\u0000").encode(): "null character",
        text.replace("main", "\\ud800").encode(): "not JSON",
        text.replace("2027-03", "2027-13").encode(): "month",
        text.replace("Z", "+00:00").encode(): "must be in UTC",
        text.replace('"class"', '"klass"').encode(): "class",
        text.replace('"m"', "7").encode(): "model must be string",
        json.dumps(event(1, kind="coverage")).encode(): "no kind",
        (text[:-1] + ', "deep": ' + "[" * 300 + "]" * 300 + "}").encode(): "ecursion",
    }
    collector.hear("event", *bad, event(2))
    collector.hear("photo", b"x")
    collector.hear("available", b"maybe")
    for reason, word in zip(collector.refused(), [*bad.values(), "not known", "online"], strict=True):
        assert word in reason
    assert list(stored_events(collector.database)) == [event(2)]
    collector.hear("event", *[b"junk"] * 3000)
    assert len(collector.refused()) == MOST_SET_ASIDE
    assert collector.rows("SELECT value FROM counters WHERE name = 'set_aside'") == [(3016,)]


def test_a_database_from_a_newer_release_is_refused(collector, db):
    collector.rows("INSERT INTO roadtally_format VALUES (99)")
    with pytest.raises(InputError, match="newer roadtally"):
        open_database(db)
