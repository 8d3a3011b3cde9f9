"""The contact sheet: a row of pictures for each appearance, so that a person can check it."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from roadtally.features.embedding import network_input
from roadtally.recognise.search import PICTURES

SUFFIXES = (".jpg", ".jpeg", ".png")
TILE_PX, CAPTION_PX = 160, 28
MOST_ROWS = 300  # a JPEG ends at 65,500 pixels


def write_sheet(path: Path, title: str, rows: Sequence[tuple[str, Sequence[np.ndarray]]]) -> None:
    strips = [_caption(title + (f" (the first {MOST_ROWS} are shown)" if len(rows) > MOST_ROWS else ""))]
    for caption, pictures in rows[:MOST_ROWS]:
        tiles = np.hstack(list(network_input(pictures, TILE_PX, keep_shape=True)))
        bare = ((0, 0), (0, PICTURES * TILE_PX - tiles.shape[1]), (0, 0))
        strips += [_caption(caption), np.pad(tiles, bare, constant_values=128)]
    path.write_bytes(cv2.imencode(path.suffix.lower(), np.vstack(strips))[1])


def _caption(text: str) -> np.ndarray:
    strip = np.full((CAPTION_PX, PICTURES * TILE_PX, 3), 255, np.uint8)
    return cv2.putText(strip, text, (6, CAPTION_PX - 9), cv2.FONT_HERSHEY_SIMPLEX, 0.55, (0, 0, 0), 1, cv2.LINE_AA)
