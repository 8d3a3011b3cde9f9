"""Where the front lies in the views of a vehicle: the window whose edges best match those of a taught model."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from roadtally.features.gradients import CENTRES, ORIENTATIONS, edge_planes
from roadtally.makes.view import MARGIN

WIDTH_PX = 64
WIDTHS = np.geomspace(0.65, 1.2, 7) / (1 + 2 * MARGIN)  # of the view; seen at an angle, a front fills less of its box
HIGHEST = 0.4  # how far above the view's foot a front may end, in the view's widths
ROUGH_STRIDE_PX, FINE_SCALES, FINE_REACH = 2, (0.94, 0.97, 1.0, 1.03, 1.06), 0.06
# A front is flatter from above, and narrower from aside.
RESHAPINGS = ((1, 0.88), (1, 0.94), (1.03, 0.94), (1, 1.06), (0.97, 1.06))


class Window(NamedTuple):
    match: float
    left: float = 0
    top: float = 0
    width: float = 0
    height: float = 0


NO_ROOM = Window(-np.inf)


def even_edges(length: int) -> np.ndarray:
    """Unit columns, each one orientation spread evenly. A match ignores them, or any level edge would make a front."""
    cells = length // ORIENTATIONS
    return np.tile(np.eye(ORIENTATIONS, dtype=np.float32), (cells, 1)) / cells**0.5


class Finder:
    def __init__(self, templates: np.ndarray, size: Sequence[int]) -> None:
        """`templates` has a unit row for each model: its mean `gradients.describe` at `size`, less the even edges."""
        self._templates, self._size = templates.astype(np.float32).T, size
        self._even = even_edges(len(self._templates))

    def __call__(self, views: Sequence[np.ndarray]) -> np.ndarray | None:
        """The best front, cut as the taught pictures were; None if the views are too flat to hold one."""
        greys = [cv2.cvtColor(view, cv2.COLOR_BGR2GRAY) for view in views]
        rough, index = max((self._roughly(picture), index) for index, picture in enumerate(greys))
        if rough == NO_ROOM:
            return None
        window = self._refine(greys[index], rough, [(scale, scale) for scale in FINE_SCALES])
        _, left, top, width, height = self._refine(greys[index], window, RESHAPINGS)
        return views[index][round(top) : round(top + height), round(left) : round(left + width)]

    def _refine(self, picture: np.ndarray, window: Window, scales: Sequence[tuple[float, float]]) -> Window:
        _, left, top, width, height = window
        reach = FINE_REACH * width
        around = (left - reach, top - reach, left + width + reach, top + height + reach)
        return max(window, *(self._search(picture, around, width * wider, height * taller) for wider, taller in scales))

    def _roughly(self, picture: np.ndarray) -> Window:
        (foot, breadth), tall = picture.shape, self._size[1] / self._size[0]
        return max(
            self._search(picture, (0, foot - HIGHEST * breadth - height, breadth, foot), width, height, ROUGH_STRIDE_PX)
            for width, height in np.outer(WIDTHS * breadth, (1, tall))
        )

    def _search(
        self, picture: np.ndarray, box: Sequence[float], width: float, height: float, stride_px: int = 1
    ) -> Window:
        """The best window of this size in the box, by normalised correlation."""
        left, top, right, bottom = (max(0, round(side)) for side in box)
        region, (across, down) = picture[top:bottom, left:right], self._size
        size = (round(region.shape[1] * across / width), round(len(region) * down / height))
        if size[0] < across or size[1] < down:
            return NO_ROOM
        planes = edge_planes(cv2.resize(region, size, interpolation=cv2.INTER_AREA))
        windows = sliding_window_view(planes, (down, across), (0, 1))[::stride_px, ::stride_px, :, CENTRES, CENTRES]
        rows = np.moveaxis(windows, 2, -1).reshape(-1, len(self._templates))
        spreads = np.einsum("ij,ij->i", rows, rows) - np.square(rows @ self._even).sum(axis=1)
        matches = (rows @ self._templates).max(axis=1) / np.sqrt(np.maximum(spreads, 1e-3))
        row, column = (stride_px * place for place in divmod(int(matches.argmax()), windows.shape[1]))
        wider, taller = region.shape[1] / size[0], len(region) / size[1]
        return Window(matches.max(), left + column * wider, top + row * taller, across * wider, down * taller)
