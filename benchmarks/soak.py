"""A month through the real daemon, learner, journal and broker. A script stands in for the camera and the tracker."""

import io
import json
import logging
import os
import subprocess
import sys
import tempfile
import threading
from contextlib import closing, redirect_stdout
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.rendered import UPRIGHT
from benchmarks.report import Row
from benchmarks.scenes import ROOT, count
from benchmarks.scripted import Script
from roadtally.broker import Broker
from roadtally.config import Config
from roadtally.counting.roaduser import Verdict
from roadtally.judge import Sighting
from roadtally.learning.learner import StreetLearner
from roadtally.model import Model
from roadtally.pipeline import Pipeline
from roadtally.street.scene import Street
from roadtally.street.traffic import traffic
from roadtally.street.viewpoint import WINDOW
from tests.broker import Mosquitto
from tests.fleet import MORNING_S

DAY_S, DAYS, USERS_A_DAY, SPEED = 86_400, 30, 5000, 20_000
JOURNAL_MB, STATE_MB = 5, 8  # the journal is small, so that it fills in the first week
BROKER_AWAY_DAYS = {3, 9, 10, 11, 12, 13, 14, 15, 20, 24, 25}


def run() -> list[Row]:
    found = json.loads(subprocess.check_output([sys.executable, "-m", __name__], cwd=ROOT))
    return [
        Row(f"Soak: {DAYS} days", f"{found['events']} road users, {found['updates']} updates learned"),
        Row.at_most(
            "Growth in memory after the first week", max(found["memory_mb"][7:]) - found["memory_mb"][7], 5, "{:.1f} MB"
        ),
        Row.at_most(
            f"The journal, set to {JOURNAL_MB} MB, with its log", found["journal_mb"], JOURNAL_MB + 2, "{:.1f} MB"
        ),
        Row.at_most("The learned state, with its checkpoints", found["state_mb"], STATE_MB, "{:.1f} MB"),
        Row.at_most("The log", found["log_kb"], 100, "{:.1f} kB"),
    ]


class LearningScript(Script):
    """Its road users are those of a rendered street, each time with new noise on their features."""

    def learn_in(self, state_dir: Path) -> None:
        model, self._noise = Model.load(), np.random.default_rng(0)
        self._sightings: list[Sighting] = []
        recorder = StreetLearner(model, state_dir, learn=False)
        recorder.revise = lambda sighting: self._sightings.append(sighting) or sighting.evidence  # type: ignore[method-assign, func-returns-value]
        street = Street(WINDOW, traffic(1, 58, seed=0), 60)
        count(street.frames(10), Pipeline(model, [UPRIGHT], None, recorder))
        self.learner = StreetLearner(model, state_dir)

    def decide(self) -> Verdict:
        sighting = self._rng.choice(self._sightings)
        noise = self._noise.normal(0, 0.1 * sighting.features.std(), sighting.features.shape)
        self.learner.look(self._picture, self.offset_s)
        evidence = self.learner.revise(replace(sighting, features=(sighting.features + noise).astype(np.float32)))
        return replace(super().decide(), name=self.judge.classes[evidence.argmax()])


def _soak(folder: Path) -> dict:
    logging.basicConfig(level=logging.INFO, stream=(log := io.StringIO()))
    script, state = LearningScript(DAYS * DAY_S, USERS_A_DAY / DAY_S, SPEED, MORNING_S), folder / "state"
    script.learn_in(state)
    found: dict = {"memory_mb": [], "journal_mb": 0, "state_mb": 0}
    with closing(Mosquitto(folder).start()) as mosquitto:

        def each_day() -> None:
            if script.offset_s < (day := len(found["memory_mb"])) * DAY_S:
                return
            found["memory_mb"].append(int(Path("/proc/self/statm").read_text().split()[1]) * 4096 / 2**20)
            for name, pattern in (("journal_mb", "journal.sqlite*"), ("state_mb", "learning/*.npz")):
                found[name] = max(found[name], sum(path.stat().st_size for path in state.glob(pattern)) / 1e6)
            if day in BROKER_AWAY_DAYS:
                mosquitto.close()
            elif day - 1 in BROKER_AWAY_DAYS:
                mosquitto.start()

        script.before_frame = each_day
        config = Config(state_dir=state, journal_mb=JOURNAL_MB, broker=Broker.parse(mosquitto.url, "url"))
        with Path(os.devnull).open("w") as nowhere, redirect_stdout(nowhere):
            script.play(config, threading.Event())
    return found | {"events": script.tracks, "updates": script.learner.state.updates, "log_kb": log.tell() / 1000}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print(json.dumps(_soak(Path(scratch))))
