"""How a rigid thing's points move from one picture to another, and how well they keep to it."""

import math

import cv2
import numpy as np

LEAST_POINTS = 6
STRAY = 0.04  # in sides: how far from the trajectory a point may lie
MOST_DISTORTION = 0.6  # of any term of the affine matrix; crops are upright and of one size
TRIALS = 100


def fit_trajectory(before: np.ndarray, after: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """The affine transform that most of the points follow, and which those are."""
    if len(before) < LEAST_POINTS:
        return None
    affine, follows = cv2.estimateAffine2D(before, after, ransacReprojThreshold=STRAY, maxIters=TRIALS, refineIters=0)
    if affine is None or (follows := follows.ravel() > 0).sum() < LEAST_POINTS:
        return None
    affine = np.linalg.lstsq(np.c_[before[follows], np.ones(follows.sum())], after[follows])[0].T
    return (affine, follows) if np.abs(affine[:, :2] - np.eye(2)).max() <= MOST_DISTORTION else None


def moved(points: np.ndarray, affine: np.ndarray) -> np.ndarray:
    return points @ affine[:, :2].T + affine[:, 2]


def residual(errors: np.ndarray, parameters: int) -> float:
    """Of points that lie these distances from a fitted transform."""
    return math.sqrt(2 * np.square(errors).sum() / (2 * len(errors) - parameters))


def turning_residual(before: np.ndarray, after: np.ndarray) -> float:
    """What no shift, zoom or tilt of a flat picture explains. It grows as the vehicle turns."""
    first, second = (z - z.mean() for z in (before @ (1, 1j), after @ (1, 1j)))
    return residual(np.abs(second - first * np.vdot(first, second) / np.vdot(first, first)), 4)


def diameter(points: np.ndarray) -> float:
    """Of the least circle round them."""
    return 2 * cv2.minEnclosingCircle(points)[1]


def gaps(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    """From each of `points` to each of `others`."""
    return np.linalg.norm(points[:, None] - others, axis=2)
