"""Frames in, passages out: the one loop behind both `count` and `run`."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from roadtally.cameras.frame import Frame
from roadtally.classifier import BACKGROUND
from roadtally.counting.crossings import Crossing
from roadtally.counting.roaduser import Verdict
from roadtally.counting.roster import Roster
from roadtally.counting.speed import speed_kmh
from roadtally.counting.sway import Sway
from roadtally.counting.tracks import Track
from roadtally.counting.watcher import Watcher
from roadtally.judge import Judge, Learner
from roadtally.lines import Line
from roadtally.makes.namer import MakeModel, Namer
from roadtally.makes.view import Viewer
from roadtally.model import Model
from roadtally.road import Road


@dataclass(frozen=True)
class Passage:
    """One road user over one line."""

    crossing: Crossing
    track: int
    verdict: Verdict
    speed_kmh: float | None
    crop: np.ndarray
    make_model: MakeModel | None = None


class Pipeline:
    watcher: Watcher  # these two come with the first frame
    roster: Roster

    def __init__(
        self,
        model: Model,
        lines: Sequence[Line],
        road: Road | None = None,
        learner: Learner | None = None,
        namer: Namer | None = None,
    ) -> None:
        self.model, self.lines, self.road, self.learner = model, lines, road, learner
        self.judge, self.namer, self._viewer = Judge(model, learner), namer, Viewer()
        self._size: tuple[int, ...] = ()
        self._camera: np.ndarray | None = None
        self._track_numbers = itertools.count(1)

    def step(self, frame: Frame) -> list[Passage]:
        """The passages that became final with this frame."""
        if self._size and not self.watcher.is_due(frame.offset_s):
            return []
        picture, time_s, passages = frame.picture, frame.offset_s, []
        if picture.shape != self._size:
            passages, self._size = self.end_tracks(), picture.shape
            room = 2 if self.road else 1  # a speed needs a longer track than a count
            self.watcher = Watcher(self.model.detector, self.lines, frame, self._track_numbers, room)
            self.roster = Roster(self.watcher, self.model.detector.key_frame)
            self._camera = self.road.camera(self.watcher.size) if self.road else None
            self._viewer, self._sway = Viewer(), Sway()
        if self.learner:
            self.learner.look(picture, time_s)
        picture = self._sway.steadied(picture, time_s)
        seen, ended = self.watcher.watch(picture, time_s)
        ended += self.roster.follow(seen, picture)
        if self.namer:
            self._keep_views(seen, frame)
        return passages + self._judge(ended, time_s)

    def finish(self) -> list[Passage]:
        """End every track and store what was learned, as at the end of a file."""
        passages = self.end_tracks()
        if self.learner:
            self.learner.save()
        return passages

    def end_tracks(self) -> list[Passage]:
        return self._judge(self.watcher.tracker.end_lost(math.inf), math.inf) if self._size else []

    def _keep_views(self, seen: list[Track], frame: Frame) -> None:
        for track in seen:
            if track.convincing and (user := self.roster.users.get(track)) and not user.verdict:
                self._viewer.keep(user.views, track, frame, self.watcher.field)

    def _judge(self, ended: list[Track], time_s: float) -> list[Passage]:
        passages = []
        for user, crossing in self.roster.conclude(ended, time_s):
            verdict = user.verdict = user.verdict or self.judge.decide(user)
            if self.namer and user.views:
                user.make_model, user.views = self.namer.name_vehicle(verdict.name, user.views), []
            if verdict.name != BACKGROUND:
                speed = None
                if self._camera is not None:
                    speed = speed_kmh(self._camera, user.track, crossing.offset_s, verdict.name, self.watcher.field)
                passages.append(Passage(crossing, user.track.number, verdict, speed, user.crops[0][1], user.make_model))
        return passages
