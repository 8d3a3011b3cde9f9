"""Which way the edges run in each small cell, whatever the paint and the light."""

from collections.abc import Sequence

import cv2
import numpy as np

from roadtally.bundle import Files, Spec
from roadtally.features.pixels import grey

ORIENTATIONS, CELL_PX = 8, 4
CENTRES = slice(CELL_PX // 2, None, CELL_PX)
POOLING_PX, CONTRAST_PX, FAINT = 2.2, 4.0, 0.2
RIM = 0.05  # of a crop: as much street as vehicle
# Angles are doubled, which makes opposite gradients one. A plane's response ends at its neighbours' orientations.
_ANGLES = np.linspace(0, 2 * np.pi, ORIENTATIONS, endpoint=False)
_TUNING = np.array([np.cos(_ANGLES), np.sin(_ANGLES), np.full(ORIENTATIONS, -np.cos(_ANGLES[1]))], np.float32)


def edge_planes(picture: np.ndarray) -> np.ndarray:
    """For each pixel of a grey picture, the strength of the edges round it in each orientation."""
    levels = np.sqrt(picture, dtype=np.float32)
    strength, angle = cv2.cartToPolar(cv2.Sobel(levels, -1, 1, 0), cv2.Sobel(levels, -1, 0, 1))
    strength /= cv2.GaussianBlur(strength, (0, 0), CONTRAST_PX) + (FAINT * strength.mean() + 1e-6)
    planes = np.maximum(cv2.merge([*cv2.polarToCart(strength, 2 * angle), strength]) @ _TUNING, 0)
    return np.sqrt(cv2.GaussianBlur(planes, (11, 11), POOLING_PX))


def standardised(rows: np.ndarray) -> np.ndarray:
    """Each row with zero mean and unit length."""
    rows = rows - rows.mean(axis=1, keepdims=True)
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-6)


def describe(crops: Sequence[np.ndarray], size: Sequence[int]) -> np.ndarray:
    return standardised(np.array([edge_planes(grey(crop, size))[CENTRES, CENTRES].ravel() for crop in crops]))


class Gradients:
    """A front is symmetric, so its right half is folded onto its left: a reflection on one side then counts half."""

    def __init__(self, spec: Spec, files: Files) -> None:
        self._size = spec["size"]

    def __call__(self, crops: Sequence[np.ndarray]) -> np.ndarray:
        inner = [_trimmed(crop) for crop in crops]
        both = describe(inner, self._size) + describe([crop[:, ::-1] for crop in inner], self._size)
        return both.reshape(len(crops), self._size[1] // CELL_PX, 2, -1)[:, :, 0].reshape(len(crops), -1)


def _trimmed(crop: np.ndarray) -> np.ndarray:
    down, across = (round(RIM * side) for side in crop.shape[:2])
    return crop[down : len(crop) - down, across : crop.shape[1] - across]
