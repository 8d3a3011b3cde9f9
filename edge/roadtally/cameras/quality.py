"""What one picture says of exposure, focus and obstruction."""

from dataclasses import dataclass

import cv2
import numpy as np

from roadtally.lines import Line


@dataclass(frozen=True)
class Quality:
    brightness: float  # the mean grey level, from 0 to 255
    clipped: float  # the share that is burnt out to white
    sharpness: float  # from 0 to 1
    fault: str | None  # "dark", "glare", "fogged" or "blocked"


def measure(picture: np.ndarray, line: Line | None = None) -> Quality:
    """Of the road round the line, or of the whole picture."""
    grey = cv2.cvtColor(cv2.resize(picture, (160, 120), interpolation=cv2.INTER_AREA), cv2.COLOR_BGR2GRAY)
    brightness, clipped = float(grey.mean()), float((grey >= 250).mean())
    fine = np.percentile(cv2.absdiff(grey, cv2.blur(grey, (3, 3))), 95)
    coarse = np.percentile(cv2.absdiff(grey, cv2.blur(grey, (9, 9))), 95)
    sharpness = float(min(1, fine / max(coarse, 1)))
    fault = None
    if clipped > 0.7:
        fault = "glare"
    elif coarse < 3:
        fault = "dark" if brightness < 25 else "blocked"
    elif sharpness < 0.2:
        fault = "fogged"
    return Quality(brightness, clipped, sharpness, fault)
