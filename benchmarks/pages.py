"""How long the dashboard's pages and a year's report take, with ten million events stored.

The databases are built once, which takes some minutes, and kept in build/. To use PostgreSQL instead, name empty
databases in PAGES_FLEET_DB and PAGES_BUSY_DB.
"""

import itertools
import os
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable
from contextlib import closing
from datetime import date, timedelta
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import orjson

from benchmarks.report import Row, show
from roadtally_collect.dashboard.server import serve
from roadtally_collect.figures.summing import sum_everything
from roadtally_collect.figures.tally import FACTORY_CLASSES
from roadtally_collect.store.database import MIGRATIONS, Database, open_database
from roadtally_collect.store.records import HOUR_MS, Batch
from roadtally_collect.store.settle import now_ms

EVENTS = 10_000_000
SHAPES = {"fleet": (200, 14), "busy": (1, 366)}  # nodes and days
BUILD = Path(__file__).parents[1] / "build"
BY_HOUR = np.array([3, 2, 1, 1, 2, 6, 18, 44, 56, 38, 30, 31, 34, 33, 36, 44, 52, 58, 43, 29, 20, 15, 11, 6])
SHARES = (0.62, 0.13, 0.02, 0.03, 0.03, 0.11, 0.06)
SPEEDS_KMH = np.array([43, 41, 34, 36, 47, 19, 5])


def count_street(database: Database, node: str, first_ms: int, days: int, per_day: int, seed: int = 0) -> None:
    """Made-up traffic with rush hours, on a line that is watched throughout. Every road user has a speed."""
    rng, stream, numbers = np.random.default_rng(seed), f"{seed:016x}", itertools.count(1)
    for day_ms in range(first_ms, first_ms + days * 24 * HOUR_MS, 24 * HOUR_MS):
        shape = np.minimum(BY_HOUR, 34) if (day_ms // (24 * HOUR_MS) + 3) % 7 >= 5 else BY_HOUR
        hours = np.repeat(np.arange(24), rng.poisson(shape / BY_HOUR.sum() * per_day * 1.06))
        times = np.sort(day_ms + hours * HOUR_MS + rng.integers(0, HOUR_MS, len(hours)))
        kinds, ways = rng.choice(len(SHARES), len(times), p=SHARES), rng.choice(["north", "south"], len(times))
        speeds = np.abs(SPEEDS_KMH[kinds] * rng.normal(1, 0.18, len(times))).round(1)
        batch = Batch()
        for time_ms, way, kind, speed in zip(*(each.tolist() for each in (times, ways, kinds, speeds)), strict=True):
            crossing = (node, time_ms, 0.0, "main", way, 0.5, f"{stream}-t{(number := next(numbers))}")
            batch.rows["events"].append((stream, number, *crossing, FACTORY_CLASSES[kind], 0.9, "m1", speed, 0, None))
        setup = (HOUR_MS, "main", None, "0.1,0.6,0.9,0.6", "m1", "off", "r1", None, 0)
        batch.rows["coverage"] = [(stream, next(numbers), node, day_ms + hour * HOUR_MS, *setup) for hour in range(24)]
        with database.transaction():
            batch.store(database)


def prepared(shape: str) -> str:
    nodes, days = SHAPES[shape]
    BUILD.mkdir(exist_ok=True)
    location = os.environ.get(f"PAGES_{shape.upper()}_DB") or str(BUILD / f"pages-{shape}-{len(MIGRATIONS)}.sqlite")
    with closing(open_database(location, create=True)) as database:
        sum_everything(database)
        if database.value("SELECT value FROM counters WHERE name = 'events'") < EVENTS:
            print(f"Storing {EVENTS:,} events in {database.name}", file=sys.stderr)
            first_ms = (now_ms() // (24 * HOUR_MS) - days) * 24 * HOUR_MS
            for index in range(nodes):
                count_street(database, f"node{index}", first_ms, days, EVENTS // (nodes * days), index)
                sum_everything(database)
        status = orjson.dumps({"coverage": 1, "fps": 15, "backlog": 0, "temperature_c": 55}).decode()
        database.rows("UPDATE nodes SET available = 'online', status = ?, heard_ms = ?", status, now_ms())
    return location


def run() -> list[Row]:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for shape, (nodes, days) in SHAPES.items():
            url = serve(location := prepared(shape), "127.0.0.1:0", None)
            with closing(open_database(location)) as database:  # the dates are its own, however old it is
                newest_ms = database.value("SELECT max(time_ms) FROM events WHERE node = 'node0'")
            first, week_ago, last = (
                str(date.fromtimestamp(newest_ms / 1000) - timedelta(back)) for back in (days, 7, 0)
            )
            command = [str(Path(sys.executable).with_name("roadtally-collect")), "report", "--site=node0"]
            command += ["--db", location, "--from", first, "--to", last, "--out", f"{folder}/report.html"]
            report = partial(subprocess.run, command, check=True, capture_output=True)
            year = f"name=node0&from={first}&to={last}"
            pages = {
                "the nodes": "fleet",
                "the sites": "sites",
                "Prometheus": "metrics",
                "a site's week": f"site?name=node0&from={week_ago}&to={last}",
                f"a site's {days} days": f"site?{year}",
                "the same as CSV, by 15 minutes": f"counts.csv?{year}&bin=15min",
            }
            jobs: dict[str, Callable] = {name: partial(_fetch, url + path) for name, path in pages.items()}
            for name, job in (jobs | {"the report command, start to end": report}).items():
                rows.append(
                    Row.at_most(f"{nodes} nodes: {name}".replace("1 nodes", "1 node"), _timed(job), 1, "{:.2f} s")
                )
    return rows


def _fetch(url: str) -> None:
    with urllib.request.urlopen(url) as response:
        response.read()


def _timed(job: Callable) -> float:
    times = []
    for _ in range(5):
        started_s = time.perf_counter()
        job()
        times.append(time.perf_counter() - started_s)
    return median(times)


if __name__ == "__main__":
    show("Pages, with ten million events", ["", "measured", "target", ""], run())
