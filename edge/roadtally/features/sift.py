"""SIFT descriptors at a crop's own key points, for a bag of words."""

from collections.abc import Sequence

import cv2
import numpy as np

from roadtally.bundle import Files, Spec
from roadtally.features.pixels import grey

WIDER = 2  # than Lowe's window: a lamp's corner says more with some of the grille beside it


class Sift:
    """The descriptors stand upright, as vehicles do, and are rooted, so that no one strong edge rules a distance."""

    def __init__(self, spec: Spec, files: Files) -> None:
        self._size = spec["size"]
        self._sift = cv2.SIFT_create(nOctaveLayers=5, contrastThreshold=0.02, edgeThreshold=20)

    def __call__(self, crops: Sequence[np.ndarray]) -> list[np.ndarray]:
        return [self._describe(cv2.equalizeHist(grey(crop, self._size))) for crop in crops]

    def _describe(self, picture: np.ndarray) -> np.ndarray:
        places = sorted({(*point.pt, WIDER * point.size, point.octave) for point in self._sift.detect(picture)})
        if not places:
            return np.empty((0, self._sift.descriptorSize()), np.float32)
        upright = [cv2.KeyPoint(x, y, size, angle=0, octave=octave) for x, y, size, octave in places]
        descriptors = self._sift.compute(picture, upright)[1]
        return np.sqrt(descriptors / (descriptors.sum(axis=1, keepdims=True) + 1))
