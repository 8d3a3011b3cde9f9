"""How well the node has been seeing, since its last report."""

from roadtally.coverage import LONGEST_GAP_S
from roadtally.messages import Message

BEHIND_SHARE = 0.1


class Meter:
    def __init__(self, now_s: float) -> None:
        self._since_s, self._frames, self._dropped, self._covered_s = now_s, 0, 0, 0.0
        self._offset_s: float | None = None

    def frame(self, offset_s: float, seen_share: float = 1.0, still_s: float = 0.0) -> None:
        """`seen_share` of the lines could be seen in it."""
        if self._offset_s is not None and offset_s - self._offset_s - still_s <= LONGEST_GAP_S:
            self._covered_s += seen_share * (offset_s - self._offset_s)
        self._frames, self._offset_s = self._frames + 1, offset_s

    def read(self, now_s: float, dropped_so_far: int) -> Message:
        elapsed_s, dropped = max(now_s - self._since_s, 1e-3), dropped_so_far - self._dropped
        reading = {
            "interval_s": round(elapsed_s, 1),
            "coverage": round(min(1.0, self._covered_s / elapsed_s), 3),
            "fps": round(self._frames / elapsed_s, 1),
            "dropped_frames": dropped,
            "behind": dropped > BEHIND_SHARE * (self._frames + dropped),
        }
        self._since_s, self._frames, self._dropped, self._covered_s = now_s, 0, dropped_so_far, 0.0
        return reading
