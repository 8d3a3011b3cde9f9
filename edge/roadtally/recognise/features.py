"""RGB-SIFT: a SIFT descriptor of each colour channel, at the corners of a vehicle brought to one size."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

SIDE_PX = 128  # of a square of the same area
MOST_CORNERS, FAINTEST_CORNER, CORNER_GAP_PX = 200, 0.003, 4
KEYPOINT_PX = 2.5  # a descriptor spans six times this
LENGTH = 3 * 128
MIDDLE_SPREAD = 0.3  # of the crop's sides


@dataclass(frozen=True)
class Features:
    points: np.ndarray  # from the middle of the crop, in sides
    descriptors: np.ndarray  # of unit length
    colours: np.ndarray  # OpenCV's 8-bit Lab, since SIFT is blind to paint
    weights: np.ndarray  # low at the rim, which is mostly road

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, chosen: np.ndarray | slice) -> "Features":
        return Features(*(array[chosen] for array in vars(self).values()))

    def __add__(self, other: "Features") -> "Features":
        return Features(*map(np.concatenate, zip(vars(self).values(), vars(other).values(), strict=True)))

    def at(self, points: np.ndarray) -> "Features":
        return replace(self, points=points.astype(np.float32))


def to_one_size(crop: np.ndarray) -> np.ndarray:
    scale = SIDE_PX / math.sqrt(crop.shape[0] * crop.shape[1])
    return cv2.resize(crop, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)


def describe(crop: np.ndarray) -> Features:
    """The vehicle's box gives the scale and the road gives the upright, so neither is searched for."""
    crop = to_one_size(crop)
    grey = cv2.cvtColor(crop, cv2.COLOR_BGR2GRAY)
    corners = cv2.goodFeaturesToTrack(grey, MOST_CORNERS, FAINTEST_CORNER, CORNER_GAP_PX)
    if corners is None:
        return Features(*(np.zeros((0, *shape), np.float32) for shape in ((2,), (LENGTH,), (3,), ())))
    corners, sift = corners.reshape(-1, 2), cv2.SIFT_create()
    keypoints = [cv2.KeyPoint(x, y, KEYPOINT_PX, 0) for x, y in corners.tolist()]
    histograms = np.hstack([sift.compute(channel, keypoints)[1] for channel in cv2.split(crop)])
    columns, rows = corners.astype(int).T
    sides = np.array(grey.shape[::-1], np.float32)
    return Features(
        (corners - sides / 2) / SIDE_PX,
        np.sqrt(histograms / np.maximum(histograms.sum(axis=1, keepdims=True), 1)),
        cv2.cvtColor(cv2.GaussianBlur(crop, (0, 0), 2), cv2.COLOR_BGR2Lab)[rows, columns].astype(np.float32),
        np.exp(-np.square(corners / sides - 0.5).sum(axis=1) / (2 * MIDDLE_SPREAD**2)),
    )
