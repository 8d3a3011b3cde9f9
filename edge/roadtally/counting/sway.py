"""Taking out the sway of a pole, which would make every railing and shadow differ from the background."""

import math

import cv2
import numpy as np

from roadtally.counting.field import shrink

SIZE, MIDDLE = (160, 120), (80, 60, 1)  # the pixels below are of this small picture
MOST_CORNERS, LEAST_CORNERS, CORNER_SPACING_PX = 30, 12, 16
AGREEMENT_PX, AGREEING_SHARE, LEAST_SWAY_PX = 1.0, 0.6, 1.0
FIRST_CHECKS, CALM_EVERY_S, SECOND_THOUGHT_S, WARY_FOR_S, KEY_FOR_S = 6, 3.0, 0.6, 10.0, 10.0
REKEY_S = 1.0  # after the key has stopped matching
SETTLING_S = 8.0  # a camera that stays somewhere new for about this long is left there


class Sway:
    """Follows corners from a key picture. Traffic moves some of them; only the camera moves most of them as one."""

    def __init__(self) -> None:
        self._key = np.zeros(0)
        self._corners: np.ndarray | None = None
        self._usual = np.eye(3)  # from the key to where the picture usually lies
        self._checks, self._middle = 0, np.array(MIDDLE, float)
        self._due_s = self._wary_s = self._key_s = self._checked_s = -math.inf

    def steadied(self, picture: np.ndarray, time_s: float) -> np.ndarray:
        """The picture, moved to where it usually lies. A calm camera is checked only now and then."""
        if time_s < self._due_s:
            return picture
        grey = cv2.cvtColor(shrink(picture, SIZE), cv2.COLOR_BGR2GRAY)
        warp, self._checks = self._warp(grey), self._checks + 1
        if warp is not None:
            self._usual += (warp - self._usual) * min(1, max((time_s - self._checked_s) / SETTLING_S, 1 / self._checks))
            sway = warp @ np.linalg.pinv(self._usual)
            if math.dist(middle := sway @ MIDDLE, self._middle) > LEAST_SWAY_PX:  # once may be a knock
                self._wary_s = time_s + (WARY_FOR_S if time_s < self._wary_s else SECOND_THOUGHT_S)
            self._middle = middle
            if time_s < self._wary_s:
                picture = _undone(picture, sway)
        if time_s - self._key_s > (REKEY_S if warp is None else KEY_FOR_S):
            self._usual = np.eye(3) if warp is None else self._usual @ np.linalg.pinv(warp)
            self._key, self._key_s = grey, time_s
            self._corners = cv2.goodFeaturesToTrack(grey, MOST_CORNERS, 0.02, CORNER_SPACING_PX)
        self._checked_s = time_s
        self._due_s = time_s if time_s < self._wary_s or self._checks < FIRST_CHECKS else time_s + CALM_EVERY_S
        return picture

    def _warp(self, grey: np.ndarray) -> np.ndarray | None:
        """From the key, if most corners agree on one. It is affine, as a rolling shutter shears a shaken picture."""
        if self._corners is None or len(self._corners) < LEAST_CORNERS:
            return None
        moved, status, _ = cv2.calcOpticalFlowPyrLK(self._key, grey, self._corners, None, winSize=(11, 11), maxLevel=2)
        if (found := status.ravel() == 1).sum() < LEAST_CORNERS:
            return None
        warp, agreeing = cv2.estimateAffine2D(self._corners[found], moved[found], None, cv2.RANSAC, AGREEMENT_PX, 50)
        return np.vstack([warp, (0, 0, 1)]) if warp is not None and agreeing.mean() >= AGREEING_SHARE else None


def _undone(picture: np.ndarray, sway: np.ndarray) -> np.ndarray:
    height, width, _ = picture.shape
    scale = np.array([width / SIZE[0], height / SIZE[1], 1])
    warp, how = (sway * scale[:, None] / scale)[:2], cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(picture, warp, (width, height), None, how, cv2.BORDER_REPLICATE)
