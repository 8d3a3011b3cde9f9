"""The real daemon with a script in place of a street, so that days can pass in seconds."""

import random
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any, cast

import numpy as np

from benchmarks.rendered import UPRIGHT
from roadtally.cameras.frame import Frame
from roadtally.config import Config
from roadtally.counting.roaduser import Verdict
from roadtally.device.clock import Clock
from roadtally.device.daemon import Daemon
from roadtally.pipeline import Passage, Pipeline
from roadtally.street.scene import Street
from roadtally.street.viewpoint import WINDOW

FRAME_S = 0.7
CLASSES = ["car", "van", "bus", "truck", "motorcycle", "bicycle", "person"]
SHARES = [70, 12, 1, 3, 2, 5, 7]


class Script:
    """It stands in for both the feed and the pipeline, and time is whatever its last frame says."""

    lines, road, dropped, failures = (UPRIGHT,), None, 0, 0
    learner: Any = None

    def __init__(self, seconds: float, users_per_s: float, speed: float, start_unix_s: float, seed: int = 0) -> None:
        """It plays `speed` times faster than life."""
        self.offset_s, self.start_unix_s, self.clock_error_s = 0.0, start_unix_s, 0.0
        self.before_frame: Callable[[], None] = lambda: None
        self.passing: Callable[[Passage], None] = lambda passage: None
        self._seconds, self._users_per_s, self._speed, self._rng = seconds, users_per_s, speed, random.Random(seed)
        self._next_s, self.tracks = self._rng.expovariate(users_per_s), 0
        self._picture = Street(WINDOW, [], 1).picture(0)
        self.model = self.judge = SimpleNamespace(version="0a1b2c3d-4e5f6a7b", classes=CLASSES)
        self.watcher = SimpleNamespace(gates=[UPRIGHT.in_picture(self._picture.shape[1::-1])])

    def play(self, config: Config, stop: threading.Event, root: Path = Path("/")) -> None:
        clock = Clock(root, lambda: self.true_unix_s() + self.clock_error_s, self.true_unix_s)
        daemon = Daemon(config, cast(Pipeline, self), self, clock, lambda: self.offset_s)
        daemon.health = cast(Any, SimpleNamespace(look=lambda frame: None, lost={}, since_s=0.0))
        daemon.run(stop)

    def true_unix_s(self) -> float:
        return self.start_unix_s + self.offset_s

    def __iter__(self) -> Iterator[Frame]:
        began_s = time.monotonic()
        while self.offset_s < self._seconds:
            if (ahead_s := began_s + self.offset_s / self._speed - time.monotonic()) > 0:
                time.sleep(ahead_s)
            self.offset_s += FRAME_S
            self.before_frame()
            yield Frame.of(self._picture, self.offset_s)

    def step(self, frame: Frame) -> list[Passage]:
        passages, rng = [], self._rng
        while self._next_s <= frame.offset_s:
            self.tracks += 1
            way = {"line": UPRIGHT.name, "direction": rng.choice(("left", "right"))}
            crossing = cast(Any, SimpleNamespace(offset_s=self._next_s, position=rng.random(), **way))
            passages.append(Passage(crossing, self.tracks, self.decide(), round(rng.uniform(5, 60), 1), np.zeros(0)))
            self.passing(passages[-1])
            self._next_s += rng.expovariate(self._users_per_s)
        return passages

    def decide(self) -> Verdict:
        name = self._rng.choices(CLASSES, SHARES)[0]
        return Verdict(name, self._rng.uniform(0.5, 1), f"{self.model.version}-8c9d0e.{self.tracks // 50}")

    def finish(self) -> list[Passage]:
        return []

    end_tracks = finish
