"""`roadtally-train evaluate`."""

import json
from argparse import Namespace

from roadtally.outputs.text import columns
from roadtally_train.datasets import read_dataset
from roadtally_train.fitting import evaluate, wilson_interval


def run(arguments: Namespace) -> None:
    figures = evaluate(arguments.bundle, read_dataset(arguments.dataset))
    if arguments.json:
        print(json.dumps(figures, indent=1, ensure_ascii=False))
        return
    rows = [
        [name, sum(figures["confusion"][name].values()), f"{recall:.1%}"] for name, recall in figures["recall"].items()
    ]
    print(columns([["class", "images", "recall"], *rows], left=1))
    low, high = wilson_interval(figures["accuracy"], figures["images"])
    print(f"\nAccuracy: {figures['accuracy']:.1%} (95% interval {low:.1%} to {high:.1%})")
    if naming := figures.get("make_model"):
        print(
            f"As a make and model: {naming['named_rightly']:.1%} named rightly, {naming['named_wrongly']:.1%} wrongly"
        )
        if naming["strangers"]:
            print(f"Of {naming['strangers']} images of other models, {naming['strangers_unnamed']:.1%} get no name")
