import random
from collections import Counter
from contextlib import closing
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from roadtally.errors import InputError
from roadtally.messages import timestamp
from roadtally_collect.figures import summing
from roadtally_collect.figures.calendar import Grid
from roadtally_collect.figures.request import Request
from roadtally_collect.figures.survey import Survey
from roadtally_collect.figures.watch import time_in
from roadtally_collect.report.cautions import cautions
from roadtally_collect.store.database import open_database
from roadtally_collect.store.settle import now_ms
from roadtally_collect.store.sites import load_sites
from tests.figures.script import Node, announce, at, figures, store

EIGHT = at("2024-06-03T08:00")  # a Monday


@pytest.fixture
def file(tmp_path):
    return str(tmp_path / "counts.sqlite")


def quarters(location, first=32, count=4, **options):
    """From 08:00."""
    bins = figures(location, first="2024-06-03", last="2024-06-03", **options)["timeline"]["bins"][
        first : first + count
    ]
    return [(each["count"], each["state"], *each["reasons"]) for each in bins]


def test_the_textbook_peak_hour_has_a_factor_of_082(file):
    store(file, Node().quarters(EIGHT + 900, [10, 900, 1000, 1200, 850, 10]))
    peak = figures(file)["peak_hour"]
    assert (peak["count"], peak["factor"], peak["start_ms"]) == (3950, 0.82, (EIGHT + 1800) * 1000)


def test_an_empty_road_is_zero_a_blind_one_is_nothing_and_ninety_percent_is_the_limit(db):
    node = Node()
    node.watch(EIGHT)
    node.watch(EIGHT + 900, lost={"main": "fogged"})
    node.watch(EIGHT + 1800, 810)
    node.watch(EIGHT + 2700, 809.999)
    store(db, node)
    assert quarters(db) == [(0, "complete"), (None, "blind"), (0, "complete"), (0, "incomplete", "under 90% covered")]


def test_counts_without_coverage_are_shown_and_never_complete(file):
    node = Node()
    for index in range(8):
        node.event(EIGHT + 900 * index)
    store(file, node)
    found = figures(file)
    assert (found["volumes"]["count"], found["peak_hour"]) == (8, None)
    assert quarters(file, count=1) == [(1, "incomplete", "under 90% covered")]
    assert "8 crossings came with no record" in cautions(found)[0]


def test_a_missing_event_marks_its_bin_until_it_comes_and_a_lost_one_uncovers_it(db):
    node = Node().quarters(EIGHT, [5, 5, 5, 5])
    late, lost = node.records.pop(8), node.records.pop(13)
    store(db, node)
    assert [each[1] for each in quarters(db)] == ["complete", "incomplete", "incomplete", "complete"]
    assert quarters(db)[1] == (4, "incomplete", "events missing")
    node.records = [late]
    store(db, node, gone=[lost["id"]])
    assert quarters(db) == [(5, "complete"), (5, "complete"), (4, "incomplete", "under 90% covered"), (5, "complete")]


def test_an_unset_clock_is_said_and_its_correction_moves_the_counts(db):
    node = Node()
    for index in range(4):
        node.event(EIGHT - 86_400 + 900 * index, unsynced=True)
        node.watch(EIGHT - 86_400 + 900 * index, unsynced=True)
    store(db, node)
    assert figures(db)["peak_hour"] is None
    assert "times of their 4 crossings cannot be trusted" in cautions(figures(db))[0]
    shift = {"kind": "clock", "stream": node.stream, "last": 8, "shift_s": 86_400}
    node.records = [{"id": f"{node.stream}-9", "node": "elm", "time": timestamp(EIGHT + 3600), **shift}]
    store(db, node)
    found = figures(db, first="2024-06-02", last="2024-06-03")
    assert [day["count"] for day in found["days"]] == [None, 4]
    assert found["peak_hour"]["start_ms"] == EIGHT * 1000


def test_a_reboots_overlap_is_covered_once_but_two_counts_at_once_are_marked(file):
    first, second = Node().quarters(EIGHT, [1, 1]), Node()
    second.watch(EIGHT + 1770, 930)
    store(file, first, second, Node().quarters(EIGHT + 1800, [1]))
    assert quarters(file, count=3) == [(1, "complete"), (1, "complete"), (1, "incomplete", "counted twice")]
    assert figures(file)["coverage"]["covered_ms"] == 2_700_000


def test_a_site_that_is_blind_every_night_has_only_a_daytime_average(file):
    node = Node()
    for day in range(7):
        node.quarters(EIGHT - 3600 + day * 86_400, [2 if day < 5 else 1] * 48)
    store(file, node)
    assert figures(file)["averages"]["all"] == {
        **dict.fromkeys(["weekday_24h", "weekend_24h", "seven_day_24h"]),
        **{"weekday_12h": 96, "weekend_12h": 48, "seven_day_12h": 82.3},
    }
    assert figures(file, last="2024-06-08")["averages"]["all"]["seven_day_12h"] is None  # no Sunday


def test_averages_allow_for_the_little_that_a_complete_bin_missed(file):
    node = Node()
    for index in range(48):
        node.event(EIGHT - 3600 + 900 * index)
        node.watch(EIGHT - 3600 + 900 * index, 864)
    store(file, node)
    found = figures(file)
    assert (found["volumes"]["count"], found["averages"]["all"]["weekday_12h"]) == (48, 50)


@pytest.mark.parametrize(("after", "larger"), [((3, 4, 5), False), ((20, 21, 22), True)])
def test_a_change_is_set_against_day_to_day_variation(file, after, larger):
    node = Node()
    for day, count in zip((0, 1, 2, 7, 8, 9), (1, 2, 3, *after), strict=True):
        node.quarters(EIGHT - 8 * 3600 + day * 86_400, [count] + [0] * 95)
    store(file, node)
    compared = figures(file, before="2024-06-03..2024-06-09", after="2024-06-10..2024-06-16")["comparison"]
    assert compared["weekday_margin"] == round(4.30 * (1 / 3 + 1 / 3) ** 0.5, 1)
    assert (compared["all"]["weekday_24h"]["change"] > compared["weekday_margin"]) == larger
    assert compared["differences"] == []


def test_a_total_is_as_covered_as_its_worst_line(file):
    node = Node(lines=("road", "path"))
    node.event(EIGHT)
    node.watch(EIGHT, lost={"path": "blocked"})
    store(file, node)
    assert quarters(file, count=1) == [(1, "incomplete", "under 90% covered")]
    assert quarters(file, count=1, lines=["road"]) == [(1, "complete")]
    assert quarters(file, count=1, lines=["path"]) == [(None, "blind")]
    assert [(way["line"], way["count"]) for way in figures(file)["volumes"]["ways"]] == [("path", None), ("road", 1)]
    with pytest.raises(InputError, match="no line 'rode'; choose from path, road"):
        figures(file, lines=["rode"])


def test_changes_of_line_learning_and_calibration_are_marked(file):
    node = Node().quarters(EIGHT, [1])
    node.place = "0,0.6,1,0.6"
    node.quarters(EIGHT + 900, [1]).setup["learning"] = "learning ab12"
    node.quarters(EIGHT + 1800, [1]).setup["road"] = "r2"
    node.quarters(EIGHT + 2700, [1]).lines = ("gate",)
    store(file, node.quarters(EIGHT + 3600, [1]))
    assert [(each["time_ms"] / 1000 - EIGHT, each["kind"], each["new"]) for each in figures(file)["changes"]] == [
        (900, "line", "0,0.6,1,0.6"),
        (1800, "learning", "learning ab12"),
        (2700, "calibration", "r2"),
        (3600, "line", "gate"),
        (3600, "line", None),
    ]
    assert quarters(file, count=5) == [(1, "complete")] * 5  # a line that is gone is not waited for


def test_a_renamed_line_makes_no_junction(file):
    old, new = Node().quarters(EIGHT, [1]), Node(lines=("gate",))
    old.watch(EIGHT + 900, 400)
    new.watch(EIGHT + 1300, 500)
    store(file, old, new.quarters(EIGHT + 1800, [1]))
    assert figures(file)["turns"] is None


def test_turns_are_matched_across_an_hour_in_whatever_order_they_come(db):
    node = Node(lines=("west", "mid", "east"))
    for time_s, line, track in [
        (1, "west", "a"),
        (2, "mid", "a"),
        (3, "east", "a"),
        (9, "east", "b"),
        (3599, "west", "c"),
    ]:
        node.event(EIGHT + time_s, line=line, track=track)
    node.watch(EIGHT, 3600)
    store(db, node)
    assert figures(db)["turns"]["unmatched"] == 2
    node.event(EIGHT + 3601, line="east", track="c")
    store(db, node)
    turns = figures(db)["turns"]
    assert [(each["from_line"], each["to_line"], each["count"]) for each in turns["movements"]] == [("west", "east", 2)]
    assert (turns["unmatched"], turns["unmatched_share"]) == (1, 0.3333)


@pytest.mark.parametrize(
    ("zone", "first", "hours"),
    [
        ("Asia/Kathmandu", "2024-03-30", 24),
        ("Europe/Berlin", "2024-03-30", 23),
        ("America/Santiago", "2024-09-07", 23),  # it has no midnight
        ("America/Havana", "2024-11-02", 25),  # it has two
        ("Australia/Lord_Howe", "2024-04-06", 24.5),
    ],
)
def test_random_events_fall_in_their_local_day_with_their_speeds(file, zone, first, hours):
    rng, node, zone = random.Random(1), Node(), ZoneInfo(zone)
    start_s = at(first, zone)
    times = [start_s + rng.randrange(int((48 + hours) * 3600)) for _ in range(600)] + [
        start_s + 86_400,
        start_s + 86_399,
    ]
    speeds = [rng.randrange(100, 900) / 10 for _ in times]
    for time_s, speed in zip(times, speeds, strict=True):
        node.event(time_s, rng.choice(["car", "van"]), rng.choice(["north", "south"]), speed_kmh=speed)
    store(file, node, zone=zone)
    days = [int(time_s >= start_s + 86_400) + (time_s >= start_s + (24 + hours) * 3600) for time_s in times]
    found = figures(file)
    assert [day["count"] for day in found["days"]] == [Counter(days)[day] for day in range(3)]
    assert sum(each["count"] or 0 for each in found["hours"]) == len(times)
    kept = [speed for speed, day in zip(speeds, days, strict=True) if day]
    summary = figures(file, leave_out=[first])["speeds"]["all"]
    assert (summary["sample"], summary["v85_kmh"]) == (len(kept), np.percentile(kept, 85, method="inverted_cdf"))


def test_the_union_of_random_spans_is_exact():
    rng = np.random.default_rng(0)
    for _ in range(200):
        spans = np.sort(rng.integers(0, 140, (rng.integers(0, 8), 2)))
        inside = [any(start <= time < end for start, end in spans) for time in range(20, 120)]
        assert time_in(spans, Grid(20, 10, 10)).tolist() == np.reshape(inside, (10, 10)).sum(axis=1).tolist()


def test_records_from_a_wild_clock_do_not_take_over_the_period(file):
    node = Node().quarters(EIGHT, [3])
    node.event(60)
    node.event(at("2099-01-01"))
    store(file, node)
    found = figures(file)
    assert (found["from_ms"], found["to_ms"], found["volumes"]["count"]) == (EIGHT * 1000, (EIGHT + 900) * 1000, 3)
    assert figures(file, first="1970-01-01", last="1970-01-01")["volumes"]["count"] == 1


def test_hours_that_a_page_had_no_time_to_sum_are_marked(file, monkeypatch):
    monkeypatch.setattr(summing, "TURN_S", 0)
    store(file, Node().quarters(EIGHT, [1] * 11))
    with closing(open_database(file)) as database:
        found = Survey(database, load_sites(database)["elm"], Request(), now_ms(), deadline_s=0).figures()
    assert [each["count"] for each in found["hours"]] == [None, None, 3]
    assert ["not summed yet" in each["reasons"] for each in found["hours"]] == [True, True, False]
    assert any("yet to be summed" in text for text in cautions(found))
    assert figures(file)["volumes"]["count"] == 11


def test_a_running_nodes_newest_counts_are_not_blamed_for_coverage_that_is_not_due(file):
    node = Node()
    node.event(now_ms() / 1000 - 2)
    store(file, node)
    announce(file, {"elm": {}})
    found = figures(file)
    assert (found["volumes"]["count"], found["coverage"]["share"], cautions(found)) == (1, None, [])
    assert {each["reasons"] for each in found["timeline"]["bins"]} == {("still being counted",)}
    announce(file, {"elm": {}}, "offline")
    assert cautions(figures(file))
