"""Whether the road round each line can be seen."""

from collections.abc import Iterator, Sequence
from statistics import median

import numpy as np

from roadtally.cameras.quality import Quality, measure
from roadtally.lines import Line
from roadtally.selftest.results import FAIL, PASS, WARN, Result

MOST_CLIPPED = 0.25
CHECKS = {"exposure": ("dark", "glare"), "focus": ("fogged",), "obstruction": ("blocked",)}
FAULTS = {
    "dark": ("too dark", "take off the lens cap; at night, count where there is street lighting"),
    "glare": ("burnt out by glare", "turn the camera away from the sun and from lamps, or give it a hood"),
    "fogged": ("blurred or misted", "wipe the lens and the window, and turn the lens until the road is sharp"),
    "blocked": ("no detail", "clear whatever covers the lens, and point the camera at the road"),
}


def check(pictures: Sequence[np.ndarray], lines: Sequence[Line]) -> Iterator[Result]:
    """The worst line speaks for all. A fault must be in most of the pictures, since a bus can fill one."""
    views = {f" at {line.name}": [measure(each, line) for each in pictures] for line in lines}
    views = views or {"": [measure(each) for each in pictures]}
    faults = {place: fault for place, view in views.items() if (fault := _lasting_fault(view))}
    brightness = min(median(each.brightness for each in view) for view in views.values())
    clipped = max(median(each.clipped for each in view) for view in views.values())
    sharpness = min(median(each.sharpness for each in view) for view in views.values())
    figures = {
        "exposure": f"brightness {brightness:.0f} of 255, {clipped:.0%} burnt out",
        "focus": f"sharpness {sharpness:.2f} of 1",
        "obstruction": f"detail in {sum(each.fault != 'blocked' for view in views.values() for each in view)} "
        f"of {len(views) * len(pictures)} looks",
    }
    for name, kinds in CHECKS.items():
        if places := [place for place, fault in faults.items() if fault in kinds]:
            trouble, advice = FAULTS[faults[places[0]]]
            yield Result(name, FAIL, f"{trouble}{places[0]}: {figures[name]}", advice)
        elif name == "exposure" and clipped > MOST_CLIPPED:
            yield Result(name, WARN, figures[name], FAULTS["glare"][1])
        elif name == "exposure" or not faults:  # one fault hides the others
            yield Result(name, PASS, figures[name])


def _lasting_fault(view: list[Quality]) -> str | None:
    faults = [each.fault for each in view if each.fault]
    return max(faults, key=faults.count) if 2 * len(faults) > len(view) else None
