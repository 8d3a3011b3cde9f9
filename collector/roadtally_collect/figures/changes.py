"""What changed in the counting itself, which could pass for a change in the traffic."""

from collections import defaultdict
from typing import Any

import numpy as np

from roadtally_collect.figures.tally import Setup, Tally

KINDS = {"node": "node", "place": "line", "model": "model", "learning": "learning", "road": "calibration"}


def changes(tally: Tally) -> list[dict[str, Any]]:
    """In order of time. One that several lines share is given once."""
    found: dict[tuple[int, str, Any, Any], list[str]] = defaultdict(list)
    starts = {}
    for line, held in sorted(tally.setups.items()):
        times = np.concatenate([spans[:, 0] for _, spans in held])
        which = np.repeat(np.arange(len(held)), [len(spans) for _, spans in held])
        order = np.argsort(times, kind="stable")
        times, which = times[order], which[order]
        starts[line] = int(times[0])
        for index in np.flatnonzero(np.diff(which)).tolist():
            for kind, old, new in _differences(held[which[index]][0], held[which[index + 1]][0]):
                found[int(times[index + 1]), kind, old, new].append(line)
    steps = np.flatnonzero(tally.watch().expected)
    for line in tally.lines:
        expected = tally.watches[line].expected[steps]
        for index in np.flatnonzero(expected[1:] != expected[:-1]).tolist():
            time_ms = tally.grid.start_ms + int(steps[index + 1]) * tally.grid.step_ms
            if expected[index + 1]:
                found[max(time_ms, starts.get(line, 0)), "line", None, line].append(line)
            else:
                found[time_ms, "line", line, None].append(line)
    return [
        {"time_ms": time_ms, "kind": kind, "old": old, "new": new, "lines": lines}
        for (time_ms, kind, old, new), lines in sorted(found.items(), key=lambda item: item[0][:2])
    ]


def differences(before: Tally, after: Tally) -> list[str]:
    """The kinds of thing that were not the same throughout both."""
    kinds = set() if before.lines == after.lines else {"line"}
    for line in {*before.setups, *after.setups}:
        setups = [setup for tally in (before, after) for setup, _ in tally.setups.get(line, ())]
        kinds |= {kind for setup in setups for kind, _, _ in _differences(setups[0], setup)}
    return [kind for kind in KINDS.values() if kind in kinds]


def _differences(old: Setup, new: Setup) -> list[tuple[str, Any, Any]]:
    return [(KINDS[name], was, now) for name, was, now in zip(Setup._fields, old, new, strict=True) if was != now]
