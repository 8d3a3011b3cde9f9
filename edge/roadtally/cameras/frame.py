"""What every camera hands to the pipeline."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np


@dataclass
class Frame:
    """One moment of a camera. Most frames are never looked at, so pixels are fetched on first use.

    The picture must be read before the camera is asked for its next frame.
    """

    offset_s: float
    fetch: Callable[[], np.ndarray]
    fetch_detail: Callable[[], np.ndarray] | None = None
    still_s: float = 0.0  # for this long before it the camera worked, but repeated its picture of a still street

    @classmethod
    def of(cls, picture: np.ndarray, offset_s: float) -> "Frame":
        return cls(offset_s, lambda: picture)

    @cached_property
    def picture(self) -> np.ndarray:
        """Rows, columns, and blue, green, red."""
        return self.fetch()

    @cached_property
    def detail(self) -> np.ndarray:
        """The same view, as sharp as the camera has it. It may be larger than `picture`."""
        return self.fetch_detail() if self.fetch_detail else self.picture

    @property
    def fetched(self) -> bool:
        """Whether `picture` is free by now."""
        return "picture" in self.__dict__
