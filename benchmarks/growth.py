"""Each command on a small input, a large one and ten times that: its time, its memory, and how they grow."""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

from benchmarks.report import Row, show
from benchmarks.speed import cost
from roadtally.delivery.journal import Journal, Stream
from roadtally.messages import timestamp
from tests.fleet import MORNING_S, STREAM, event
from tests.support import LINE_OPTION, LINE_TOML, rendered_crops, write_dataset

NODE, TRAIN, COLLECT = (Path(sys.executable).with_name(f"roadtally{end}") for end in ("", "-train", "-collect"))
Commands = Iterator[tuple[str, list]]


def run() -> list[Row]:
    helps = {name.name: _wall_s(name, "--help") for name in (NODE, TRAIN, COLLECT)}
    rows = [Row.at_most(f"{name} --help", seconds, 0.2, "{:.2f} s") for name, seconds in helps.items()]
    table, growths = [], {}
    jobs: list[tuple[Callable[[Path, int], Commands], str, tuple[int, ...]]] = [
        (_on_video, "s of video", (5, 30, 300)),
        (_on_records, "events", (500, 50_000, 500_000)),
        (_on_crops, "crops", (60, 300, 3000)),
    ]
    for commands, unit, sizes in jobs:
        costs: dict[str, list] = {}
        for size in sizes:
            with tempfile.TemporaryDirectory() as folder:
                for name, command in commands(Path(folder), size):
                    costs.setdefault(name, []).append(cost(*map(str, command)))
        for name, each in costs.items():
            growths[name] = (each[2].cpu_s / each[1].cpu_s, each[2].peak_mb / each[1].peak_mb)
            cells = [f"{one.cpu_s:.2f} s, {one.peak_mb:.0f} MB" for one in each]
            table.append([f"{name} ({', '.join(map(str, sizes))} {unit})", *cells, f"{growths[name][0]:.1f} x"])
    show("CPU and peak memory", ["command", "small", "large", "ten times", "growth"], table)
    for index, what in enumerate(("time", "memory")):
        worst = max(growths, key=lambda name: growths[name][index])
        # A tenth is allowed for the machine's noise.
        rows.append(Row.at_most(f"Most growth in {what} at ten times ({worst})", growths[worst][index], 11, "{:.1f} x"))
    return rows


def _on_video(folder: Path, seconds: int) -> Commands:
    video, tally = folder / "street.mp4", folder / "tally.csv"
    yield "render", [NODE, "render", video, "--seconds", seconds, "--tally", tally]
    yield "count, proposing a line", [NODE, "count", video, "--events", folder / "events.jsonl"]
    yield "count --annotated", [NODE, "count", video, LINE_OPTION, "--annotated", folder / "seen.mp4"]
    yield "check", [NODE, "check", video, tally, LINE_OPTION, "--state", folder]


def _on_records(folder: Path, events: int) -> Commands:
    with closing(Journal(folder / "state", 1e9, Stream(STREAM, "elm"))) as journal:
        for seq in range(1, events + 1):
            journal.add(event(seq, time=timestamp(MORNING_S + 4.32 * seq), speed_kmh=20 + seq % 400 / 10))
            if seq % 2000 == 0:
                journal.commit()
    (config := folder / "node.toml").write_text(f'state_dir = "state"\n{LINE_TOML}')
    db = ["--db", folder / "counts.sqlite"]
    yield "export a journal", [NODE, "export", "--config", config, folder / "journal.jsonl"]
    yield "import", [COLLECT, "import", folder / "journal.jsonl", *db]
    yield "import again", [COLLECT, "import", folder / "journal.jsonl", *db]
    yield "export a database", [COLLECT, "export", "--events", folder / "events.jsonl", *db]
    yield "report", [COLLECT, "report", "--out", folder / "report.html", "--csv", folder / "counts.csv", *db]


def _on_crops(folder: Path, count: int) -> Commands:
    crops = write_dataset(folder / "crops", *rendered_crops(("car", "van", "truck"), count // 3))
    bundle = folder / "bundle"
    yield "train fit", [TRAIN, "fit", crops, "--out", bundle]
    yield "train evaluate", [TRAIN, "evaluate", bundle, crops]


def _wall_s(*command: str | Path) -> float:
    def once() -> float:
        began_s = time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - began_s

    return statistics.median(once() for _ in range(5))
