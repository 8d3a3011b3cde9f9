"""The stretches of time in which each line could be seen, and why it could not in the others."""

from collections.abc import Iterable
from dataclasses import dataclass

LONGEST_GAP_S = 0.75  # a road user could pass unseen in a longer one
HOLD_S = 10.0  # a fault is noticed this long after it begins, at most; by then the stretch's events are final too
FIRST_STRETCH_S, STRETCH_S = 5.0, 60.0
SHORTEST_SIGHT_S = 5.0  # a glimpse between two gaps is part of them, which bounds the number of records


@dataclass
class Stretch:
    from_s: float
    to_s: float
    lost: dict[str, str]  # from a line's name to the reason


class CoverageLog:
    """Times are offsets, as a frame's is."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._lines = list(lines)
        self._open: list[Stretch] = []
        self._taken_s = self._frame_s = 0.0
        self._dropped = 0
        self._lost: dict[str, str] = {}
        self._glimpse_s: float | None = None  # when the last gap ended

    def frame(
        self, offset_s: float, lost: dict[str, str], since_s: float, dropped: int = 0, still_s: float = 0
    ) -> None:
        """`lost` has been as it is from `since_s`; `dropped` frames have been passed over in all."""
        if offset_s - self._frame_s - still_s > LONGEST_GAP_S:
            self._gap(offset_s, dropped)
        elif lost != self._lost:
            self._lost = dict(lost)
            self._mark(min(since_s, self._frame_s), offset_s, self._lost)
        else:
            self._mark(self._frame_s, offset_s, self._lost)
        self._frame_s, self._dropped = offset_s, dropped

    def take(self, now_s: float, dropped: int = 0) -> list[Stretch]:
        """The stretches that can no longer change, each given once."""
        if (until_s := now_s - HOLD_S) - self._frame_s > LONGEST_GAP_S:
            self._gap(until_s, dropped)
        return self._cut(until_s, everything=False)

    def finish(self, end_s: float, dropped: int = 0) -> list[Stretch]:
        self.frame(max(end_s, self._frame_s), self._lost, end_s, dropped)
        return self._cut(self._frame_s, everything=True)

    def _gap(self, to_s: float, dropped: int) -> None:
        from_s = self._frame_s
        if self._glimpse_s is not None and from_s - self._glimpse_s < SHORTEST_SIGHT_S:
            from_s = min(from_s, self._glimpse_s)
        self._mark(from_s, to_s, dict.fromkeys(self._lines, "overloaded" if dropped > self._dropped else "off"))
        self._glimpse_s = to_s

    def _mark(self, from_s: float, to_s: float, lost: dict[str, str]) -> None:
        """In place of whatever was marked from then on."""
        from_s = max(from_s, self._taken_s)
        while self._open and self._open[-1].from_s >= from_s:
            self._open.pop()
        if self._open and self._open[-1].lost == lost:
            self._open[-1].to_s = to_s
        elif to_s > from_s:
            if self._open:
                self._open[-1].to_s = from_s
            self._open.append(Stretch(from_s, to_s, lost))

    def _cut(self, until_s: float, everything: bool) -> list[Stretch]:
        taken = []
        while self._open:
            oldest = self._open[0]
            # A new node shows its coverage soon: the first stretches are short.
            full_s = oldest.from_s + min(STRETCH_S, max(FIRST_STRETCH_S, oldest.from_s))
            ended = everything or len(self._open) > 1
            end_s = min(full_s, oldest.to_s) if ended else full_s
            if end_s > min(until_s, oldest.to_s):
                break
            taken.append(Stretch(oldest.from_s, end_s, oldest.lost))
            self._taken_s = oldest.from_s = end_s
            if end_s == oldest.to_s:
                self._open.pop(0)
        return taken
