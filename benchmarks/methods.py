"""Every classifier on the sorted crops, and on the papers' protocols as near as they allow."""

import json
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.report import Row, show
from benchmarks.scenes import BUILD, SHARED
from roadtally_train.catalogue import FOR_MAKES, METHODS
from roadtally_train.datasets import Dataset, read_dataset
from roadtally_train.parallel import run_all
from roadtally_train.validation import sample

TYPES = SHARED / "crops" / "types"
# The comparative study has cars against vans from 50 images each; the fuzzy SVM paper adds buses, from 400.
PROTOCOLS = ((("car", "van"), 50), (("car", "van", "heavy-truck"), 400))


def run() -> list[Row]:
    command: list[str | Path] = [Path(sys.executable).with_name("roadtally-train"), "compare", TYPES / "train"]
    command += [f"--method={name}" for name in METHODS if name not in FOR_MAKES]  # those have their own pictures
    subprocess.run(
        [*command, "--test", TYPES / "test", "--out", BUILD / "compare.html", "--json", BUILD / "compare.json"],
        check=True,
        stdout=subprocess.DEVNULL,
    )
    methods = json.loads((BUILD / "compare.json").read_text())["methods"]
    training, test = read_dataset(TYPES / "train"), read_dataset(TYPES / "test")
    protocols = run_all("protocols", [partial(_on_protocols, name, training, test) for name in methods])
    fifty = str(50 * len(training.classes))
    show(
        "Classifiers",
        ["method", "validation", "test", "50 a class", "two classes", "three classes", "ms a crop", "kB", "fit, s"],
        [
            [name, *(f"{share:.1%}" for share in (m["validation_accuracy"], m["accuracy"], m["curve"][fifty], *shares))]
            + [f"{m['crop_us'] / 1000:.2f}", m["bundle_bytes"] // 1000, round(m["fit_s"])]
            for (name, m), shares in zip(methods.items(), protocols, strict=True)
        ],
    )
    best = max(methods, key=lambda name: methods[name]["validation_accuracy"])
    return [
        Row.at_least(f"The method that validates best ({best})", methods[best]["accuracy"], 0.97),
        Row.at_least("The same, from 50 images a class", methods[best]["curve"][fifty], 0.93),
        Row.at_least(
            "Least agreement of a bundle with its estimator", min(m["agreement"] for m in methods.values()), 0.999
        ),
        Row.at_most("Slowest method on a crop", max(m["crop_us"] for m in methods.values()) / 1000, 20, "{:.1f} ms"),
        Row.at_most("Slowest method to fit", max(m["fit_s"] for m in methods.values()), 300, "{:.0f} s"),
    ]


def _on_protocols(name: str, training: Dataset, test: Dataset) -> list[float]:
    shares = []
    for classes, per_class in PROTOCOLS:
        known, unseen = (data.subset(np.flatnonzero(np.isin(data.names, classes))) for data in (training, test))
        known = known.subset(sample(known.names, per_class))
        shares.append(METHODS[name](classes).fit(known.crops, known.names).score(unseen.crops, unseen.names))
    return shares
