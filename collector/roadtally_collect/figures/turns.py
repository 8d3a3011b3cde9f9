"""Turning movements: each road user's first crossing and its last."""

from collections import Counter, defaultdict
from typing import Any

from roadtally_collect.figures.tally import Tally


def turns(tally: Tally) -> dict[str, Any] | None:
    """None unless one camera watched several lines."""
    movements: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    for (line, direction, name, *last), counts in tally.cells["turn"].items():
        movements[line, direction, *last][name] += int(counts.sum())
    matched = sum(classes.total() for classes in movements.values())
    if not tally.has_junction and all(key[0] == key[2] for key in movements):
        return None
    crossings, linked = (sum(int(each.sum()) for each in tally.cells[kind].values()) for kind in ("count", "linked"))
    if not (road_users := matched + crossings - linked):
        return None
    names = ("from_line", "from_direction", "to_line", "to_direction")
    return {
        "movements": [
            {**dict(zip(names, key, strict=True)), "count": classes.total(), "classes": dict(+classes)}
            for key, classes in sorted(movements.items())
            if classes.total()
        ],
        "matched": matched,
        "unmatched": crossings - linked,
        "unmatched_share": round((crossings - linked) / road_users, 4),
    }
