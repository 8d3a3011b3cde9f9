"""Parts of the picture that showed something, and now show nothing: a leaf, a sticker or snow on the lens."""

import numpy as np

from roadtally.cameras.quality import GRID, Glance

LEAST_LOOKS, MOST_LOOKS, PLAIN_LOOKS = 2, 12, 240
HIDDEN_SHARE = 1 / 4


class Landmarks:
    """Bare road is blank too, so only a cell that has been clear look after look can be missed."""

    def __init__(self) -> None:
        self.standing = np.zeros(GRID[0] * GRID[1], np.int16)  # up with each clear look; far below 0 for bare road
        self._blank = np.zeros(len(self.standing), bool)

    def hidden(self, glance: Glance, cells: np.ndarray) -> np.ndarray | None:
        """Those of a line's cells that are hidden, if they are enough to lose it."""
        blank = cells[glance.blank[cells]]
        if len(blank) < HIDDEN_SHARE * len(cells):
            return None
        missed = blank[self.standing[blank] >= LEAST_LOOKS]
        bare = int((self.standing[cells] <= 0).sum())  # among much bare road, it is a parked car that has left
        return missed if len(missed) >= max(HIDDEN_SHARE * len(cells), bare) else None

    def learn(self, glance: Glance, all_seen: bool) -> None:
        blank, clear, standing = glance.blank, glance.clear, self.standing
        # A cell that shows something for a moment is bare road, which a parked car had covered.
        standing[self._blank & clear & (standing > 0)] = 0
        standing += clear & (standing < MOST_LOOKS)
        if all_seen:
            standing -= ~clear & (standing > 0)  # what fades slowly, as at dusk, is not missed
            standing[blank & (standing <= 0)] = -PLAIN_LOOKS
        self._blank = blank
