"""Which lines the camera cannot see, and why."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from roadtally.cameras.bearing import Bearing, is_steady, slopes
from roadtally.cameras.frame import Frame
from roadtally.cameras.landmarks import Landmarks
from roadtally.cameras.quality import Glance, cells_near
from roadtally.cameras.view import ViewFile
from roadtally.lines import Line

CALM_LOOK_S, LOOK_S, FETCH_AFTER_S = 2.5, 1.0, 0.25
PATIENCE_S, LEAST_LOOKS, MOST_DELAY_S = 6.0, 3, 10.0
SWINGING_S = 30.0
SETTLED_LOOKS = 240  # ten minutes
NEW_VIEW_S, NEW_VIEW_STIRS, STIR_LEVEL = 30.0, 3, 12
SAVE_S, SAVE_CHANGE_S = 3600.0, 60.0


@dataclass
class Doubt:
    """A run of looks that disagree with what is said of a line."""

    began_s: float
    first_look_s: float
    faulty: bool
    looks: int = 0


@dataclass
class Turn:
    """A run of looks at a strange view."""

    began_s: float
    slopes: np.ndarray
    levels: np.ndarray
    steadiness: int = 0  # steady looks, less unsteady ones
    stirs: int = 0


class Health:
    def __init__(self, lines: Sequence[Line], state_dir: Path | None = None) -> None:
        self.lost: dict[str, str] = {}  # from a line's name to the reason
        self.since_s = 0.0  # when the latest change of `lost` began
        self._cells = {line.name: cells_near(line) for line in lines}
        self._doubts: dict[str, Doubt] = {}
        self._turn: Turn | None = None
        self._file = ViewFile(state_dir, lines) if state_dir and lines else None
        self._bearing: Bearing | None = None
        self._landmarks = Landmarks()
        if self._file and (stored := self._file.read()):
            self._bearing, self._landmarks = stored
        self._looked_s = self._saved_s = -math.inf
        self._due_s = -math.inf if lines else math.inf
        self._unsaved = True

    def look(self, frame: Frame) -> None:
        time_s = frame.offset_s
        if time_s < self._due_s or (not frame.fetched and time_s < self._due_s + FETCH_AFTER_S):
            return
        glance = Glance(frame.picture)
        faults = {name: fault for name, cells in self._cells.items() if (fault := self._fault(glance, cells))}
        if len(faults) < len(self._cells) and self._is_turned(glance, time_s, learn=not faults):
            faults = dict.fromkeys(self._cells, "turned") | faults
        self._landmarks.learn(glance, all_seen=not faults and not self._turn)
        if faults or self.lost or self._doubts:
            self._weigh(faults, time_s)
        self._save(time_s)
        self._looked_s, self._due_s = time_s, time_s + (LOOK_S if self._doubts or self._turn else CALM_LOOK_S)

    def _fault(self, glance: Glance, cells: np.ndarray) -> str | None:
        if fault := glance.fault(cells):
            return fault
        hidden = self._landmarks.hidden(glance, cells)
        return None if hidden is None else glance.reason(hidden)

    def _is_turned(self, glance: Glance, time_s: float, learn: bool) -> bool:
        now = slopes(glance.grey)
        self._bearing = bearing = self._bearing or Bearing(now, now)
        if bearing.holds(now, strict=bool(self._turn and self._turn.steadiness > 1)):
            self._turn = None
            if learn:
                bearing.learn(now)
            return False
        if not (turn := self._turn):
            self._turn = Turn(time_s, now, glance.levels)
            return not self.lost or "turned" in self.lost.values()
        # Tall vehicles that pass close can hide the view for a good while, but they do not stand still.
        steady = is_steady(turn.slopes, now)
        turn.steadiness += 1 if steady else -1
        change = cv2.absdiff(glance.levels, turn.levels).ravel()
        turn.stirs += steady and any(change[cells].max() > STIR_LEVEL for cells in self._cells.values())
        turn.slopes, turn.levels = now, glance.levels
        lasted_s, settled = time_s - turn.began_s, self._file and bearing.looks >= SETTLED_LOOKS
        if not settled and lasted_s > NEW_VIEW_S and turn.stirs >= NEW_VIEW_STIRS:
            self._bearing, self._turn, self._landmarks = Bearing(now, now), None, Landmarks()
            return False
        return turn.steadiness > 0 or lasted_s > SWINGING_S or "turned" in self.lost.values()

    def _weigh(self, faults: dict[str, str], time_s: float) -> None:
        """A change stands once every look has shown it for a while."""
        lost, began = dict(self.lost), []
        for name in self._cells:
            fault, doubt = faults.get(name), self._doubts.pop(name, None)
            if fault == lost.get(name):
                continue
            if not doubt or doubt.faulty != bool(fault):
                # A loss is dated from the last good look, and a recovery from the first.
                after_good_look = name not in lost and time_s - self._looked_s < 2 * CALM_LOOK_S
                doubt = Doubt(self._looked_s if after_good_look else time_s, time_s, bool(fault))
            doubt.looks += 1
            if doubt.looks < LEAST_LOOKS or time_s - doubt.first_look_s < PATIENCE_S:
                self._doubts[name] = doubt
                continue
            began.append(doubt.began_s)
            if fault:
                lost[name] = fault
            else:
                del lost[name]
        if began:
            self.lost, self._unsaved = lost, True
            self.since_s = max(min(began), time_s - MOST_DELAY_S, self.since_s)

    def _save(self, time_s: float) -> None:
        if not (self._file and self._bearing):
            return
        self._unsaved |= self._bearing.looks <= SETTLED_LOOKS and not self.lost
        if time_s - self._saved_s >= (SAVE_CHANGE_S if self._unsaved else SAVE_S):
            # Landmarks go stale as the light changes, so they are kept only to carry a fault over a restart.
            self._file.write(self._bearing, self._landmarks if self.lost else Landmarks())
            self._saved_s, self._unsaved = time_s, False
