"""Counting on the lines as they are drawn, before they are saved. Nothing is learned, kept or published."""

import itertools

from roadtally.aim.plan import Plan
from roadtally.cameras.frame import Frame
from roadtally.messages import Message
from roadtally.model import Model
from roadtally.pipeline import Pipeline

MOST_SHOWN = 8


class Rehearsal:
    def __init__(self, model: Model, plan: Plan) -> None:
        self.plan = plan
        self.crossings: tuple[Message, ...] = ()  # the newest first
        self._model, self._numbers = model, itertools.count(1)
        self._counting: tuple[Plan, Pipeline] | None = None

    def see(self, frame: Frame) -> None:
        if not (plan := self.plan).lines:
            return
        if not self._counting or self._counting[0] != plan:
            self._counting = plan, Pipeline(self._model, plan.lines, plan.road)
        for passage in self._counting[1].step(frame):
            crossing = {
                "number": next(self._numbers),
                "line": passage.crossing.line,
                "direction": passage.crossing.direction,
                "class": passage.verdict.name,
                "speed_kmh": passage.speed_kmh,
            }
            self.crossings = (crossing, *self.crossings[: MOST_SHOWN - 1])
