"""Which lines the camera cannot see, and why."""

import math
from collections.abc import Sequence
from pathlib import Path

from roadtally.cameras.frame import Frame
from roadtally.cameras.quality import measure
from roadtally.lines import Line

LOOK_S, PATIENCE_S = 1.0, 6.0


class Health:
    def __init__(self, lines: Sequence[Line], state_dir: Path | None = None) -> None:
        self.lost: dict[str, str] = {}  # from a line's name to the reason
        self.since_s = 0.0  # when the latest change of `lost` began
        self._lines, self._looked_s = lines, -math.inf
        self._seeming: dict[str, str] = {}
        self._seeming_s = 0.0

    def look(self, frame: Frame) -> None:
        if frame.offset_s - self._looked_s < LOOK_S:
            return
        self._looked_s = frame.offset_s
        faults = {line.name: fault for line in self._lines if (fault := measure(frame.picture, line).fault)}
        if faults != self._seeming:
            self._seeming, self._seeming_s = faults, frame.offset_s
        if faults != self.lost and frame.offset_s - self._seeming_s >= PATIENCE_S:
            self.lost, self.since_s = faults, self._seeming_s
