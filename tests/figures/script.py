"""Records written by hand, and a fortnight of them whose true figures can be worked out on paper."""

import io
import itertools
import sys
from contextlib import closing, redirect_stderr, redirect_stdout
from datetime import datetime
from unittest.mock import patch
from zoneinfo import ZoneInfo

import orjson

from roadtally.messages import new_stream, timestamp
from roadtally_collect.commands import main
from roadtally_collect.figures.request import parse_request
from roadtally_collect.figures.summing import sum_everything
from roadtally_collect.figures.survey import Survey
from roadtally_collect.store import sites
from roadtally_collect.store.database import open_database
from roadtally_collect.store.records import Batch
from roadtally_collect.store.settle import now_ms, settle

LONDON = ZoneInfo("Europe/London")


def at(text, zone=LONDON):
    """Unix seconds."""
    moment = datetime.fromisoformat(text)
    return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).timestamp()


class Node:
    """One run of a node. Its records are numbered in the order in which they are made."""

    def __init__(self, name="elm", lines=("main",)):
        self.name, self.lines, self.stream, self.records = name, lines, new_stream(), []
        self.setup, self.place, self._numbers = {"model": "m1", "learning": "off"}, "0,0.5,1,0.5", itertools.count(1)

    def event(self, time_s, kind="car", direction="north", line=None, **more):
        number = self._id()
        crossing = {"offset_s": 0, "line": line or self.lines[0], "direction": direction, "position": 0.5}
        verdict = {"track": number, "class": kind, "confidence": 0.9, "model": "m1"}
        self.records.append({"id": number, "node": self.name, "time": timestamp(time_s), **crossing, **verdict, **more})

    def watch(self, from_s, seconds=900, lost=None, **more):
        """`lost` says why, for each line that cannot be seen."""
        lines = [{"name": name, "place": self.place} for name in self.lines]
        lines = [line | {"lost": lost[line["name"]]} if line["name"] in (lost or {}) else line for line in lines]
        times = {"from": timestamp(from_s), "to": timestamp(from_s + seconds)}
        self.records.append(
            {"id": self._id(), "kind": "coverage", "node": self.name, **times, "lines": lines, **self.setup, **more}
        )

    def quarters(self, from_s, counts, **more):
        for index, count in enumerate(counts):
            for each in range(count):
                self.event(from_s + 900 * (index + (each + 0.5) / count), **more)
            self.watch(from_s + 900 * index)
        return self

    def _id(self):
        return f"{self.stream}-{next(self._numbers)}"


def store(location, *nodes, zone=LONDON, gone=()):
    """Hands over what the nodes have made since the last call. `gone` are ids that will never come."""
    batch = Batch()
    for node in nodes:
        for record in node.records:
            batch.add(record)
        node.records = []
    batch.answered = [(each[:16], int(each[17:]), int(each[17:])) for each in gone]
    with closing(open_database(location, create=True)) as database:
        with database.transaction():
            batch.store(database)
        settle(database)
        for node in nodes:
            database.rows("INSERT INTO sites (name, zone) VALUES (?, ?) ON CONFLICT DO NOTHING", node.name, zone.key)


def announce(location, statuses, available="online", age_s=0):
    """`statuses` holds, by node, what differs from a healthy one."""
    healthy = {"interval_s": 60, "coverage": 1, "fps": 15, "dropped_frames": 0, "behind": False, "backlog": 0}
    rows = [
        (node, available, orjson.dumps(healthy | {"temperature_c": 52} | status).decode(), now_ms() - age_s * 1000)
        for node, status in statuses.items()
    ]
    with closing(open_database(location, create=True)) as database:
        database.many("DELETE FROM nodes WHERE node IN ...", [row[:1] for row in rows])
        database.many("INSERT INTO nodes (node, available, status, heard_ms) VALUES ...", rows)


def collect(*arguments, status=0):
    """`roadtally-collect`, without the wait for a new process. Returns what it said."""
    said = io.TextIOWrapper(io.BytesIO(), write_through=True)
    with patch.object(sys, "argv", ["", *map(str, arguments)]), redirect_stdout(said), redirect_stderr(said):
        found = main()
    text = said.buffer.getvalue().decode()
    assert found == status, text
    assert not status or len(text.splitlines()) == 1
    return text


def figures(location, site="elm", first=None, last=None, leave_out=(), lines=(), classes=(), before=None, after=None):
    with closing(open_database(location)) as database:
        request = parse_request(first, last, leave_out, lines, classes, before, after)
        return Survey(database, sites.load_sites(database)[site], request, now_ms()).figures()


def fortnight(location):
    """Monday 21 October to Sunday 3 November 2024, at the site Elm Street.

    Each quarter hour has one car going north, at 50 km/h in the first week and 40 in the second. From 07:00 to 19:00
    it also has a bicycle going south at 20 km/h, and on weekdays vans going south with no speed: two in the first
    week, and one in the second. So a weekday has 240 and then 192, and a weekend day 144. But:

    - Tue 22: the power is off from 10:05 to 14:00.
    - Wed 23: the line is dark from 22:00 to 06:00.
    - Thu 24: more vans bring the quarters from 17:15 to 9, 10, 12 and 8.
    - Sun 27: the clocks go back.
    - Tue 29: a new model from 09:00.
    - Wed 30: node "old" is swapped for "new" at 12:00, and then counts one car on a workbench.
    - Fri 1: 60 more vans come in the quarter from 15:00, and one of their events never arrives.
    """
    old, new = Node("old"), Node("new")
    new.setup["model"], swap_s = "m2", at("2024-10-30T12:00")
    rush = {at("2024-10-24T17:15") + 900 * index: total - 4 for index, total in enumerate((9, 10, 12, 8))}
    rush[at("2024-11-01T15:00")] = 60
    for start_s in range(int(at("2024-10-21")), int(at("2024-11-04")), 900):
        clock, node = datetime.fromtimestamp(start_s, LONDON), old if start_s < swap_s else new
        old.setup["model"] = "m1" if start_s < at("2024-10-29T09:00") else "m2"
        first_week, daytime = start_s < at("2024-10-28"), 7 <= clock.hour < 19
        if at("2024-10-22T10:00") < start_s < at("2024-10-22T14:00"):
            continue
        if at("2024-10-23T22:00") <= start_s < at("2024-10-24T06:00"):
            node.watch(start_s, lost={"main": "dark"})
            continue
        node.event(start_s + 10, speed_kmh=50 if first_week else 40)
        if start_s == at("2024-10-22T10:00"):
            node.watch(start_s, 300)
            continue
        if daytime:
            node.event(start_s + 20, "bicycle", "south", speed_kmh=20)
        for index in range((1 + first_week) * (daytime and clock.weekday() < 5) + rush.get(start_s, 0)):
            node.event(start_s + 300 + index, "van", "south")
        if start_s == at("2024-11-01T15:00"):
            del node.records[-30]
        node.watch(start_s)
    old.quarters(at("2024-10-31T09:00"), [1])
    store(location, old, new)
    with closing(open_database(location)) as database:
        database.rows("DELETE FROM sites")
        sites.save_site(database, sites.Site("Elm Street", LONDON, 51.5, -0.12))
        sites.assign(database, sites.Assignment("Elm Street", "old"))
        sites.swap(database, "old", "new", round(swap_s * 1000), "workbench")
        sum_everything(database)
    return location
