"""SURF descriptors at a crop's own key points, for a bag of words. No build of OpenCV has them; mahotas does."""

from collections.abc import Sequence
from importlib.util import find_spec

import cv2
import numpy as np

from roadtally.bundle import Files, Spec
from roadtally.errors import InputError

BORDER_PX = 40  # mahotas drops a key point whose window leaves the picture
MOST_POINTS = 300


def has_surf() -> bool:
    return find_spec("mahotas") is not None


def check_surf() -> None:
    if not has_surf():
        raise InputError('SURF needs mahotas; in the checkout, run: pip install ".[surf]"')


class Surf:
    def __init__(self, spec: Spec, files: Files) -> None:
        check_surf()
        from mahotas.features.surf import surf

        self._surf, self._size = surf, spec["size"]

    def __call__(self, crops: Sequence[np.ndarray]) -> list[np.ndarray]:
        return [self._describe(crop) for crop in crops]

    def _describe(self, crop: np.ndarray) -> np.ndarray:
        picture = cv2.resize(cv2.cvtColor(crop, cv2.COLOR_BGR2GRAY), self._size, interpolation=cv2.INTER_CUBIC)
        picture = cv2.copyMakeBorder(cv2.equalizeHist(picture), *(BORDER_PX,) * 4, cv2.BORDER_REPLICATE)
        return self._surf(picture, 3, 4, max_points=MOST_POINTS, descriptor_only=True).astype(np.float32)
