"""Passages, coverage and clock corrections, numbered and dated, as the records that users see."""

import hashlib

from roadtally.coverage import Stretch
from roadtally.messages import Message, new_stream, timestamp
from roadtally.pipeline import Passage, Pipeline


class Stamper:
    """`start_unix_s` is the time of offset 0."""

    def __init__(self, node: str) -> None:
        self.node, self.stream, self.last = node, new_stream(), 0

    def event(self, passage: Passage, start_unix_s: float) -> Message:
        crossing, verdict = passage.crossing, passage.verdict
        event = {
            "id": self._next_id(),
            "node": self.node,
            "time": timestamp(start_unix_s + crossing.offset_s),
            "offset_s": round(crossing.offset_s, 3),
            "line": crossing.line,
            "direction": crossing.direction,
            "position": round(crossing.position, 3),
            "track": f"{self.stream}-t{passage.track}",
            "class": verdict.name,
            "confidence": round(verdict.confidence, 3),
            "model": verdict.model,
        }
        if passage.speed_kmh is not None:
            event["speed_kmh"] = passage.speed_kmh
        if passage.make_model:
            event |= {"make_model": passage.make_model[0], "make_model_confidence": round(passage.make_model[1], 3)}
        return event

    def coverage(self, stretch: Stretch, start_unix_s: float, pipeline: Pipeline) -> Message:
        learning = pipeline.learner.status() if pipeline.learner else None
        record = {
            "id": self._next_id(),
            "kind": "coverage",
            "node": self.node,
            "from": timestamp(start_unix_s + stretch.from_s),
            "to": timestamp(start_unix_s + stretch.to_s),
            "lines": [
                {"name": line.name, "place": line.place}
                | ({"lost": stretch.lost[line.name]} if line.name in stretch.lost else {})
                for line in pipeline.lines
            ],
            "model": pipeline.model.version,
            "learning": f"{learning['mode']} {learning['state'].partition('.')[0]}" if learning else "off",
        }
        if pipeline.road:
            record["road"] = hashlib.sha256(repr(list(vars(pipeline.road).values())).encode()).hexdigest()[:8]
        return record

    def correction(self, stream: str, last: int, shift_s: float, now_unix_s: float) -> Message:
        return {
            "id": self._next_id(),
            "kind": "clock",
            "node": self.node,
            "time": timestamp(now_unix_s),
            "stream": stream,
            "last": last,
            "shift_s": round(shift_s, 3),
        }

    def _next_id(self) -> str:
        self.last += 1
        return f"{self.stream}-{self.last}"
