"""Errors on the real scenes and on rendered streets."""

import json
from collections import Counter

from benchmarks.rendered import STREETS, pair_up
from benchmarks.report import Row, show
from benchmarks.scenes import ROOT, TRIALS, VARIANTS, all_scenes, count, count_scene, score
from roadtally.model import PLAIN_DETECTORS, Model
from roadtally.pipeline import Pipeline

BASELINE = ROOT / "benchmarks" / "baseline.json"


def measure(variant: str = "as recorded", detector: str = "network") -> dict:
    return score({scene: count_scene(scene, variant, detector) for scene in all_scenes()})


def write_baseline() -> None:
    figures = {camera: {key: row[key] for key in ("true", "missed", "extra")} for camera, row in measure().items()}
    BASELINE.write_text("{\n" + ",\n".join(f' "{name}": {json.dumps(row)}' for name, row in figures.items()) + "\n}\n")


def run() -> list[Row]:
    cameras = measure()
    pooled = cameras["all"]
    show(
        "Each camera",
        ["camera", "true", "missed", "extra", "error"],
        [[name, row["true"], row["missed"], row["extra"], f"{row['error']:.1%}"] for name, row in cameras.items()],
    )
    found, true = _rendered_recall()
    show(
        "Counted and named rightly",
        ["class", "real", "rendered"],
        [[name, f"{recall:.0%}", f"{found[name]} of {true[name]}"] for name, recall in pooled["recall"].items()],
    )
    errors = {name: measure(detector=name)["all"]["error"] for name in PLAIN_DETECTORS}
    show(
        "Detectors", ["detector", "error"], [[n, f"{e:.1%}"] for n, e in {"network": pooled["error"], **errors}.items()]
    )
    worst = max((row["error"], name) for name, row in cameras.items() if row["true"] >= 20)
    rows = [
        Row.at_most("Error on the scenes", pooled["error"], 0.03),
        Row.at_most(f"Worst camera with 20 or more crossings ({worst[1]})", worst[0], 0.10),
    ]
    for variant in list(VARIANTS)[1:]:
        rows.append(Row.at_most(f"Error, {variant}", measure(variant)["all"]["error"], pooled["error"] + 0.02))
    return [
        *rows,
        *(Row(f"Error, {trial}", f"{measure(trial)['all']['error']:.1%}") for trial in TRIALS),
        Row.at_least("Right group", pooled["group_accuracy"], 0.98),
        Row.at_least("Bicycles counted and called bicycles", pooled["recall"]["bicycle"], 0.8),
    ]


def _rendered_recall() -> tuple[Counter[str], Counter[str]]:
    found: Counter[str] = Counter()
    true: Counter[str] = Counter()
    for street, line in STREETS:
        crossings = street.crossings([line])
        pairs = pair_up(crossings, count(street.frames(12.5), Pipeline(Model.load(), [line])))
        true.update(crossing.kind for crossing in crossings)
        found.update(crossing.kind for crossing, event in pairs if event["class"] == crossing.kind)
    return found, true
