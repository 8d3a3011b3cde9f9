"""Whether the camera still points where it did, from the way that edges run in each part of the picture."""

import cv2
import numpy as np

SHAPE = (18, 32, 2)
SEARCH_CELLS, SLACK_CELLS = (6, 10), (2, 3)  # down and across; a cell is about 4% by 3% of the picture
# Correlations. Two different streets reach 0.1 or so by chance.
ALIKE, STEADY, UNLIKE, TRACE, MOVED_BY, SAME_LAYOUT = 0.4, 0.3, 0.24, 0.16, 0.12, 0.45
SAME_SLOPE, UNCHANGED_SHARE = 0.2, 0.5
FIRST_LOOKS, RECENT_LOOKS = 100, 30


def slopes(grey: np.ndarray) -> np.ndarray:
    """For each cell of a thumbnail, its edges' direction as a vector at twice their angle: light changes it little."""
    inner = cv2.pyrDown(grey)[6:-6]  # without the captions that cameras print
    doubled = np.square(cv2.merge(cv2.spatialGradient(inner)).astype(np.float32).view(np.complex64))
    energy = np.abs(doubled)
    energy += 0.1 * cv2.mean(energy)[0] + 600
    return cv2.resize(doubled.view(np.float32) / energy, SHAPE[1::-1])


class Bearing:
    """The view as it was at first, and as it has been lately, which follows the light and the seasons."""

    def __init__(self, first: np.ndarray, recent: np.ndarray, looks: int = 1) -> None:
        self.first, self.recent, self.looks = first.copy(), recent.copy(), looks

    def holds(self, now: np.ndarray, strict: bool) -> bool:
        """Unless `strict`, a change of light gets the benefit of the doubt."""
        if _cosine(_pattern(self.recent), _pattern(now)) > ALIKE:
            return True
        near, far = np.max([_match(known, now) for known in (self.recent, self.first)], axis=0)
        if _has_moved(near, far):
            return False
        # On bare asphalt one vehicle is most of the pattern, but it leaves most of the cells as they were.
        if near > UNLIKE or np.mean(np.linalg.norm(now - self.recent, axis=2) < SAME_SLOPE) > UNCHANGED_SHARE:
            return True
        # Between day and night only a trace of the pattern is left, but it is in its place, and so is the layout.
        if strict or near < max(far, TRACE):
            return False
        return max(_cosine(_layout(known), _layout(now)) for known in (self.recent, self.first)) > SAME_LAYOUT

    def learn(self, now: np.ndarray) -> None:
        self.looks += 1
        cv2.accumulateWeighted(now, self.recent, 1 / min(self.looks, RECENT_LOOKS))
        if self.looks <= FIRST_LOOKS:
            cv2.accumulateWeighted(now, self.first, 1 / self.looks)
        elif self.looks % RECENT_LOOKS == 0 and _has_moved(*_match(self.first, self.recent)):
            self.recent = self.first.copy()  # a mount that sags must not take the reference along


def is_steady(before: np.ndarray, now: np.ndarray) -> bool:
    return _match(before, now)[0] > STEADY


def _has_moved(near: float, far: float) -> bool:
    return far > max(UNLIKE, near + MOVED_BY)


def _match(known: np.ndarray, now: np.ndarray) -> tuple[float, float]:
    """The best correlation at a shift that does no harm, and at any shift."""
    (down, across), known, now = SEARCH_CELLS, _pattern(known), _pattern(now)
    room = cv2.copyMakeBorder(known, down, down, across, across, cv2.BORDER_CONSTANT)
    scores = cv2.matchTemplate(room, now, cv2.TM_CCORR) / (cv2.norm(known) * cv2.norm(now) + 1e-6)
    near = scores[down - SLACK_CELLS[0] :, across - SLACK_CELLS[1] :][
        : 2 * SLACK_CELLS[0] + 1, : 2 * SLACK_CELLS[1] + 1
    ]
    return float(near.max()), float(scores.max())


def _pattern(field: np.ndarray) -> np.ndarray:
    return field - cv2.blur(field, (9, 9))


def _layout(field: np.ndarray) -> np.ndarray:
    cells = cv2.resize(field, (6, 4), interpolation=cv2.INTER_AREA)
    return cells - cells.mean(axis=(0, 1))


def _cosine(one: np.ndarray, other: np.ndarray) -> float:
    return float(np.vdot(one, other)) / (cv2.norm(one) * cv2.norm(other) + 1e-6)
