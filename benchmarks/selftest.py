"""What the self-test costs, as a whole process."""

import tempfile
from pathlib import Path

from benchmarks.report import Row
from benchmarks.speed import ROADTALLY, cost

CONFIG = 'state_dir = "state"\n[camera]\nsource = "street.mp4"\n[[lines]]\nfrom = [0.5, 0.2]\nto = [0.5, 1]\n'


def run() -> list[Row]:
    with tempfile.TemporaryDirectory() as folder:
        cost(ROADTALLY, "render", Path(folder, "street.mp4"), "--seconds", "5")
        (config := Path(folder, "node.toml")).write_text(CONFIG)
        spent = cost(ROADTALLY, "selftest", "--config", config, runs=5)
    return [
        Row("self-test, CPU", f"{spent.cpu_s:.2f} s"),
        Row.at_most("self-test, peak memory", spent.peak_mb, 150, "{:.0f} MB"),
    ]
