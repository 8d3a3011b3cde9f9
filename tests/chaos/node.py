"""A node's process. It tells each road user to the file of truths before the daemon hears of it."""

import json
import logging
import math
import os
import sys
from pathlib import Path

from benchmarks.scripted import Script
from roadtally.config import read_config
from roadtally.device.clock import SET_MARK
from roadtally.device.notify import stop_signal

USERS_PER_S, SPEED, BEHIND_S = 5, 200, 3 * 86_400

folder, run, start_unix_s = Path(sys.argv[1]), int(sys.argv[2]), float(sys.argv[3])
logging.basicConfig(level=logging.INFO, format=f"node {run}: %(message)s")
script, stop = Script(math.inf, USERS_PER_S, SPEED, start_unix_s, seed=run), stop_signal()
truths = os.open(folder / "truths", os.O_WRONLY | os.O_APPEND)


def tell(passage):
    truth = [run, passage.track, start_unix_s + passage.crossing.offset_s, passage.verdict.name]
    os.write(truths, f"{json.dumps(truth)}\n".encode())


def obey():
    if script.clock_error_s and (folder / "network-time").exists():
        script.clock_error_s = 0
        (folder / "board" / SET_MARK).touch()
    if (folder / "quiet").exists():
        script.step = lambda frame: []


script.model.version = f"run{run}"
script.clock_error_s = 0 if (folder / "board" / SET_MARK).exists() else -BEHIND_S
script.passing, script.before_frame = tell, obey
script.play(read_config(folder / "node.toml"), stop, folder / "board")
