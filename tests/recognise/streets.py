"""A truck passes on one day; on the next it passes again in another light, after another truck and a van."""

from dataclasses import replace

from roadtally.street.scene import Street
from roadtally.street.shapes import DAY
from roadtally.street.traffic import passing
from roadtally.street.viewpoint import CORNER

TRUCK, FPS, AT_S, AGAIN_S = 7, 10, 1.5, 5.5
FIRST_DAY = Street(CORNER, [passing("truck", AT_S, -1.75, 8, TRUCK)], 3.6)
NEXT_DAY = Street(
    CORNER,
    [passing("truck", 1, -1.75, 9, 4), passing("van", 3.2, -1.75, 9, 2), passing("truck", AGAIN_S, -1.5, 9, TRUCK)],
    7.2,
    replace(DAY, shadow=DAY.shadow / 3),
)
BOX = FIRST_DAY.cast(AT_S)[0][1].box()
