"""A rendered street whose cars wear given pictures on the end that faces the camera."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import cv2
import numpy as np

from roadtally.cameras.frame import Frame
from roadtally.lines import Line
from roadtally.street.scene import Actor, Street
from roadtally.street.shapes import Placed
from roadtally.street.viewpoint import Viewpoint

GANTRY = Viewpoint((-17, 0.5, 4.2), (0, 1.75, 0.6), 36, (1280, 720))
ACROSS = Line("line1", (0.1, 0.45), (0.9, 0.45))
GAP_S, SPEED_MS, FPS = 2.6, 10.0, 10
FAR_M, NEAR_M, SILL_M = 16.0, -9.0, 0.15


@dataclass(frozen=True)
class Parade:
    """One car for each picture, in order. With `receding` they drive away, and wear the pictures behind."""

    fronts: Sequence[np.ndarray]
    receding: bool = False
    width_px: int = GANTRY.size[0]

    @cached_property
    def street(self) -> Street:
        ends, trip_s = (NEAR_M, FAR_M) if self.receding else (FAR_M, NEAR_M), (FAR_M - NEAR_M) / SPEED_MS
        lanes = 1.75 + np.random.default_rng(0).uniform(-0.6, 0.6, len(self.fronts))
        actors = [
            Actor("car", [(0.3 + GAP_S * index, ends[0], y), (0.3 + GAP_S * index + trip_s, ends[1], y)], index)
            for index, y in enumerate(lanes)
        ]
        view = replace(GANTRY, size=(self.width_px, self.width_px * 9 // 16))
        return Street(view, actors, GAP_S * len(actors) + 0.5)

    def frames(self) -> Iterator[Frame]:
        for index in range(round(self.street.duration_s * FPS)):
            yield Frame(index / FPS, partial(self.picture, index / FPS))

    def whose(self, offset_s: float) -> int:
        """Which picture the car that crossed at this time wore."""
        return int((offset_s - 0.3) // GAP_S)

    def picture(self, time_s: float) -> np.ndarray:
        picture = self.street.picture(time_s)
        for actor, placed in self.street.cast(time_s):
            self._dress(picture, placed, self.fronts[actor.seed])
        return picture

    def _dress(self, picture: np.ndarray, car: Placed, front: np.ndarray) -> None:
        (x, right, _), left = car.world.min(axis=0), car.world[:, 1].max()
        top = SILL_M + (left - right) * len(front) / front.shape[1]
        corners, _ = car.view.project(
            np.array([(x, left, top), (x, right, top), (x, right, SILL_M), (x, left, SILL_M)])
        )
        scale = min(1, 1.2 * (corners[1, 0] - corners[0, 0]) / front.shape[1])  # or the warp would alias
        front = cv2.resize(front, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        own = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * front.shape[1::-1]
        warp = cv2.getPerspectiveTransform(*((each - 0.5).astype(np.float32) for each in (own, corners)))
        cv2.warpPerspective(front, warp, picture.shape[1::-1], picture, borderMode=cv2.BORDER_TRANSPARENT)
