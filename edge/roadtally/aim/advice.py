"""What is wrong with the lines, given the traffic that has been seen."""

from collections.abc import Iterator, Sequence
from statistics import median
from typing import NamedTuple

import numpy as np

from roadtally.aim.survey import Journey
from roadtally.counting.attention import MOST_ZOOM, SMALLEST_PX
from roadtally.lines import Gate, Line

LEAST_JOURNEYS = 3
LEAST_PX = round(SMALLEST_PX / MOST_ZOOM)  # the node cannot enlarge a smaller vehicle enough
MOST_DEPTH = 0.6  # of the picture
LEAST_SQUARENESS = 0.5  # the sine of 30 degrees
MOST_PASSING_BY, MOST_CRAMPED = 0.2, 0.4


class Meeting(NamedTuple):
    """A journey over a line, or over its continuation."""

    on_line: bool
    size_px: float
    depth: float  # as a share of the picture
    squareness: float
    cramped: bool  # it is seen for too short a way on one side
    is_vehicle: bool


def advise(journeys: Sequence[Journey], lines: Sequence[Line], size: tuple[int, int]) -> Iterator[str]:
    if len(journeys) < LEAST_JOURNEYS:
        return
    for line in lines:
        gate = line.in_picture(size)
        meetings = [meeting for journey in journeys if (meeting := _meet(journey, gate, size))]
        for words in _faults(meetings, len(journeys)):
            yield f"{line.name}: {words}"


def _faults(meetings: list[Meeting], journeys: int) -> Iterator[str]:
    crossing = [meeting for meeting in meetings if meeting.on_line]
    if len(crossing) < journeys / 4:
        yield f"only {len(crossing)} of {journeys} road users cross it. Lay it across their trails."
        return
    if (passing_by := len(meetings) - len(crossing)) > MOST_PASSING_BY * len(meetings):
        yield f"{passing_by} of {len(meetings)} road users pass beyond its ends. Lengthen it, if you want them counted."
    if median(meeting.squareness for meeting in crossing) < LEAST_SQUARENESS:
        yield "it runs nearly along the traffic. Turn it across their trails."
    elif sum(meeting.cramped for meeting in crossing) >= max(LEAST_JOURNEYS, MOST_CRAMPED * len(crossing)):
        yield "road users appear or vanish too near it. Move it away from the picture's edge, or from what hides them."
    # Very small vehicles are taken for people, and given too large a box.
    vehicles = [meeting for meeting in crossing if meeting.is_vehicle]
    known = len(vehicles) >= LEAST_JOURNEYS
    who, judged, least_px = ("vehicles", vehicles, LEAST_PX) if known else ("road users", crossing, SMALLEST_PX)
    if len(judged) < LEAST_JOURNEYS:
        return
    if (size_px := int(median(meeting.size_px for meeting in judged))) < least_px:
        yield f"{who} are too small here: {size_px} pixels, and they need {least_px}. Move it nearer, or zoom in."
    elif known and median(meeting.depth for meeting in vehicles) > MOST_DEPTH:
        yield "vehicles fill the picture here. Move the camera back or higher, or use a wider lens."


def _meet(journey: Journey, gate: Gate, size: tuple[int, int]) -> Meeting | None:
    path = journey.path
    across = np.array([gate.across(x, y) for x, y in path[:, :2].tolist()])
    if not len(steps := np.flatnonzero((across[:-1] < 0) != (across[1:] < 0))):
        return None
    step = steps[0]
    share = across[step] / (across[step] - across[step + 1])
    x, y, width, height = (path[step] + share * (path[step + 1] - path[step])).tolist()
    before, after = max(0, step - 2), min(len(path) - 1, step + 3)
    travel_px, depth_px = np.hypot(*(path[after, :2] - path[before, :2])), gate.depth(width, height)
    return Meeting(
        on_line=0 <= gate.along(x, y) <= 1,
        size_px=(width * height) ** 0.5,
        depth=depth_px / gate.depth(*size),
        squareness=abs(across[after] - across[before]) / (travel_px + 1e-9),
        cramped=min(across.max(), -across.min()) < depth_px / 2,
        is_vehicle=journey.is_vehicle,
    )
