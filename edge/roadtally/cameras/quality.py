"""What one picture says of exposure, focus and obstruction."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from roadtally.lines import Line

SIZE, CELL_PX = (128, 96), 8
GRID = (SIZE[1] // CELL_PX, SIZE[0] // CELL_PX)
INNER = np.s_[2:-2, 1:-1]  # cameras print their name and the time round the edge, and those stay sharp
NEAR_CELLS = 1.1
BLACK, DIM, BURNT = 12, 30, 245  # grey levels
# An edge is measured as about half of its step in grey levels. In poor light these are lowered.
FLAT_EDGE, BLANK_EDGE, FAINT_EDGE, CLEAR_EDGE = 2.5, 5, 9, 25
FLAT_SHAPE, MOST_GRAIN = 1.5, 20
CRISP_EDGE = 65  # too strong for a blurred picture, which saves measuring the blur
SOFT = 0.58  # a blur of 1% of the picture's width, at which small vehicles begin to be missed
NOISY = 1.25  # no lens draws so sharply
CELL = np.ones((CELL_PX, CELL_PX), np.uint8)


@dataclass(frozen=True)
class Quality:
    brightness: float  # the mean grey level, from 0 to 255
    clipped: float  # the share that is burnt out to white
    sharpness: float  # from 0 to 1, for the whole picture; under SOFT is out of focus
    fault: str | None  # "dark", "glare", "fogged" or "blocked"


def measure(picture: np.ndarray, line: Line | None = None) -> Quality:
    """Of the road round the line, or of the whole picture."""
    glance, cells = Glance(picture), cells_near(line)
    burnt = _cell_means((glance.grey >= BURNT).astype(np.float32))
    brightness, clipped = float(glance.levels[cells].mean()), float(burnt[cells].mean())
    return Quality(brightness, clipped, min(1.0, glance.sharpness), glance.fault(cells))


def cells_near(line: Line | None) -> np.ndarray:
    """The numbers of the cells along a line, or of them all."""
    if line is None:
        return np.arange(GRID[0] * GRID[1])
    gate = line.in_picture(GRID[::-1])
    places = [(column + 0.5, row + 0.5) for row, column in np.ndindex(GRID)]
    beyond = [max(0, abs(gate.along(*place) - 0.5) - 0.5) * gate.length for place in places]
    return np.flatnonzero(np.hypot([gate.across(*place) for place in places], beyond) <= NEAR_CELLS)


class Glance:
    """A thumbnail, with the grey level and the strongest edge of each of its cells."""

    def __init__(self, picture: np.ndarray) -> None:
        self.grey = cv2.cvtColor(cv2.resize(picture, SIZE), cv2.COLOR_BGR2GRAY)
        self.levels = _cell_means(self.grey)
        self._smooth = cv2.GaussianBlur(self.grey.astype(np.float32), (3, 3), 0)
        self._edges = 4 * _cell_peaks(cv2.absdiff(self._smooth, cv2.GaussianBlur(self._smooth, (3, 3), 0)))
        self._light = min(1.0, 0.35 + cv2.mean(self.levels)[0] / 130)
        self._ranked = sorted(self._edges[INNER].ravel().tolist())
        self._grain = min(2 * self._ranked[len(self._ranked) // 10], MOST_GRAIN)

    @cached_property
    def sharpness(self) -> float:
        """The strongest fine edges over the strongest broad ones."""
        return self._above_grain(sum(self._ranked[-12:]) / 12) / self._broad

    @cached_property
    def blank(self) -> np.ndarray:
        """For each cell, whether it and its neighbours show next to nothing."""
        return self._wide_edges < math.hypot(BLANK_EDGE * self._light, min(self._grain, FAINT_EDGE))

    @cached_property
    def clear(self) -> np.ndarray:
        return self._wide_edges > math.hypot(CLEAR_EDGE * self._light, self._grain)

    def fault(self, cells: np.ndarray) -> str | None:
        """Why these cells cannot be seen, as far as one picture tells."""
        levels = sorted(self.levels[cells].tolist())
        if levels[len(levels) * 2 // 3] < BLACK:
            return "dark"
        if levels[len(levels) * 2 // 5] >= BURNT:
            return "glare"
        return self.reason(cells) if self._murky else None

    def reason(self, cells: np.ndarray) -> str:
        """The name for what hides these cells."""
        level = np.median(self.levels[cells])
        if level < DIM or level >= BURNT:
            return "dark" if level < DIM else "glare"
        shapes_show = np.percentile(self._shapes.ravel()[cells], 75) > max(FLAT_SHAPE, 0.55 * self._grain)
        return "fogged" if shapes_show else "blocked"

    @cached_property
    def _murky(self) -> bool:
        strongest = self._above_grain(self._ranked[-3]) / self._light
        if strongest < FLAT_EDGE or self._grainy:
            return True
        if strongest < FAINT_EDGE:  # as bare asphalt is too, but then something at the picture's edge is clear
            return not self.clear.any()
        return strongest * self._light < CRISP_EDGE and self.sharpness < SOFT

    @cached_property
    def _grainy(self) -> bool:
        """Whether there is only the sensor's noise: fine, and the same everywhere."""
        even = self._ranked[-3] < 2.2 * self._ranked[len(self._ranked) // 10]
        return even and self._ranked[-6] > NOISY * self._broad

    @cached_property
    def _wide_edges(self) -> np.ndarray:
        return cv2.dilate(self._edges, CELL[:3, :3]).ravel()

    @cached_property
    def _shapes(self) -> np.ndarray:
        return _cell_peaks(cv2.absdiff(self._smooth, cv2.blur(self._smooth, (11, 11))))

    @cached_property
    def _broad(self) -> float:
        return max(1, sum(sorted(self._shapes[INNER].ravel().tolist())[-12:]) / 12)

    def _above_grain(self, edge: float) -> float:
        return math.sqrt(max(0, edge**2 - self._grain**2))


def _cell_means(image: np.ndarray) -> np.ndarray:
    return cv2.resize(image, GRID[::-1], interpolation=cv2.INTER_AREA).ravel()


def _cell_peaks(image: np.ndarray) -> np.ndarray:
    return cv2.dilate(image, CELL)[CELL_PX // 2 :: CELL_PX, CELL_PX // 2 :: CELL_PX]
