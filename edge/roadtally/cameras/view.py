"""The file that remembers where the camera points. It holds the directions of edges: no picture."""

import json
import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from roadtally.cameras.bearing import SHAPE, Bearing
from roadtally.cameras.landmarks import Landmarks
from roadtally.files import replace_file
from roadtally.lines import Line

FORMAT, MOST_BYTES = 1, 1 << 16
log = logging.getLogger(__name__)


class ViewFile:
    def __init__(self, state_dir: Path, lines: Sequence[Line]) -> None:
        self.path = state_dir / "view.json"
        self._places = sorted(sorted([list(line.start), list(line.end)]) for line in lines)
        self._failing = False

    def read(self) -> tuple[Bearing, Landmarks] | None:
        """None if the lines have been redrawn: whoever drew them saw the view as it is now."""
        try:
            with self.path.open("rb") as file:
                stored = json.loads(file.read(MOST_BYTES))
            if stored["format"] != FORMAT:
                raise ValueError("its format is unknown")
            if stored["lines"] != self._places:
                return None
            first, recent = (
                np.array(stored[key], np.int8).reshape(SHAPE) / np.float32(100) for key in ("first", "recent")
            )
            landmarks = Landmarks()
            landmarks.standing[:] = stored["landmarks"]
            return Bearing(first, recent, max(1, int(stored["looks"]))), landmarks
        except FileNotFoundError:
            return None
        except (OSError, ValueError, KeyError, TypeError, OverflowError) as error:
            log.warning("%s cannot be read (%s); the view is taken as it is now", self.path, error)
            return None

    def write(self, bearing: Bearing, landmarks: Landmarks) -> None:
        first, recent = (np.rint(100 * each).astype(int).ravel().tolist() for each in (bearing.first, bearing.recent))
        stored = {"format": FORMAT, "lines": self._places, "looks": bearing.looks, "first": first, "recent": recent}
        try:
            replace_file(self.path, json.dumps(stored | {"landmarks": landmarks.standing.tolist()}).encode())
            self._failing = False
        except OSError as error:
            if not self._failing:
                log.warning("%s cannot be written (%s); counting goes on", self.path, error.strerror)
            self._failing = True
