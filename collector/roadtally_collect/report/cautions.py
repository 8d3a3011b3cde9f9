"""What a reader must know before quoting a figure."""

from typing import Any

from roadtally_collect.figures.watch import ENOUGH
from roadtally_collect.report import words
from roadtally_collect.report.words import Clock

DOUBTS = {
    "summing": "{quarters} of new records have yet to be summed, so their counts are absent or out of date.",
    "missing": "Records that have not arrived may belong to {quarters}.",
    "unsynced": "The node's clock had not been set in {quarters}: the times of their {count} cannot be trusted.",
    "doubled": "Two counts of one line overlap in {quarters}, so some of their {count} may be doubles.",
}
CHANGES = {
    "node": "node {old} replaced by {new}",
    "line": "line moved",
    "model": "model changed from {old} to {new}",
    "learning": "learning changed from {old} to {new}",
    "calibration": "calibration for speeds changed",
}


def cautions(figures: dict[str, Any]) -> list[str]:
    coverage, said = figures["coverage"], []
    told = (coverage["covered_ms"] or coverage["lost"]) and "summing" not in coverage["doubts"]
    if told and coverage["share"] is not None and coverage["share"] < ENOUGH:
        said.append(
            f"Only {words.covered(coverage['share'])} of this period was watched"
            f"{' on every line' if len(figures['lines']) > 1 else ''}."
            " The totals hold what was counted, and no estimate for the rest."
        )
    if unwatched := coverage["counted_unwatched"]:
        said.append(
            f"{words.counted(unwatched, 'crossing')} came with no record that the line was being watched."
            " The totals include them, but the peaks and averages do not."
        )
    for name, text in DOUBTS.items():
        if doubt := coverage["doubts"].get(name):
            sizes = {"quarters": words.counted(doubt["quarters"], "quarter hour")}
            sentence = text.format(**sizes, count=words.counted(doubt["count"], "crossing"))
            said.append(f"{sentence} That time is marked, and left out of peaks and averages.")
    return said


def changes(figures: dict[str, Any], clock: Clock) -> list[tuple[str, str]]:
    """When, and what. Changes of one minute share a row."""
    rows: dict[str, list[str]] = {}
    for change in figures["changes"]:
        if change["kind"] == "line" and not (change["old"] and change["new"]):
            text = f"line {change['new']} added" if change["new"] else f"line {change['old']} removed"
        else:
            text = CHANGES[change["kind"]].format(**change)
            text += f" ({', '.join(change['lines'])})" if change["lines"] != figures["lines"] else ""
        rows.setdefault(clock.moment(change["time_ms"]), []).append(text)
    return [(when, "; ".join(dict.fromkeys(texts))) for when, texts in rows.items()]
