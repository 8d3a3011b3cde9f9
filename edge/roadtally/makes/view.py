"""The nearest whole views of a vehicle that is coming towards the camera."""

from dataclasses import dataclass

import cv2
import numpy as np

from roadtally.cameras.frame import Frame
from roadtally.counting.field import Field, shrink
from roadtally.counting.tracks import Track

LEAST_WIDTH_PX, KEPT_WIDTH_PX = 80, 256
MARGIN = 0.15  # of its width, all round: a detector's box is only roughly right
LEAST_DESCENT, NEARER = 0.1, 1.1
MOST_VIEWS = 2  # the nearest box is the likeliest to hold only part of its vehicle


@dataclass(frozen=True)
class View:
    picture: np.ndarray  # the box and its margin
    width_px: float  # of the box, in the picture that is counted


def is_approaching(track: Track) -> bool:
    """To a camera above the road, what comes nearer meets the road ever lower in the picture."""
    _, _, first_y, _, first_height = track.path[0]
    return track.box[3] - (first_y + first_height / 2) > LEAST_DESCENT * track.height


class Viewer:
    def __init__(self) -> None:
        self._zoom = 1.0  # remembered, since a camera's sharp picture is costly to fetch

    def keep(self, views: list[View], track: Track, frame: Frame, field: Field) -> None:
        """Add this frame's view, if it is clearly nearer than the others and they are not yet as sharp as is needed."""
        left, _, right, bottom = track.box
        if views and track.width < NEARER * views[-1].width_px:
            return
        if len(views) == MOST_VIEWS and views[0].width_px * self._zoom > KEPT_WIDTH_PX:
            return
        # Its roof may be cut off, since only the front matters.
        if not (is_approaching(track) and field.encloses((left, track.y, right, bottom))):
            return
        if self._zoom > 1 and track.width * self._zoom < LEAST_WIDTH_PX:
            return
        zoom = frame.detail.shape[1] / frame.picture.shape[1]  # a camera that is behind may have only the small one
        self._zoom = max(self._zoom, zoom)
        if track.width * zoom >= LEAST_WIDTH_PX:
            views.append(_cut_view(track, frame))
            del views[:-MOST_VIEWS]


def _cut_view(track: Track, frame: Frame) -> View:
    zoom = np.divide(frame.detail.shape[1::-1], frame.picture.shape[1::-1])
    sides = (np.add((track.width, track.height), 2 * MARGIN * track.width) * zoom).astype(int)
    centre = (zoom * (track.x, track.y) - sides / 2).round() + (sides - 1) / 2  # on whole pixels, which blurs nothing
    picture = cv2.getRectSubPix(frame.detail, sides.tolist(), centre.tolist())
    scale = min(1, KEPT_WIDTH_PX / (track.width * zoom[0]))
    return View(shrink(picture, tuple((sides * scale).astype(int).tolist())), track.width)
