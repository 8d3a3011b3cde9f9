"""Make and model: on the sorted fronts, with models left out, and through `roadtally count`.

`python -m benchmarks.makes PLOT.png` draws the paper's sweep instead, cross-validated within the training images.
"""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from sklearn.model_selection import StratifiedKFold

from benchmarks.fronts import ACROSS, FPS, Parade
from benchmarks.report import Row, show
from benchmarks.scenes import SHARED, count
from roadtally.makes.namer import Namer
from roadtally.makes.view import Viewer
from roadtally.model import Model
from roadtally.outputs.video import write_video
from roadtally.pipeline import Pipeline
from roadtally_train.catalogue import FOR_MAKES, METHODS
from roadtally_train.datasets import Dataset, read_dataset
from roadtally_train.fitting import evaluate
from roadtally_train.methods.bag_of_words import DICTIONARY_SIZES, PENALTIES, sweep_words
from roadtally_train.parallel import run_all
from roadtally_train.validation import take

MAKES = SHARED / "crops" / "makes"
TIMED_CARS = 12


def run() -> list[Row]:
    test = read_dataset(MAKES / "test")
    thirds = [test.classes[start::3] for start in range(3)]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        jobs = [partial(fit_without, [], name, folder / name) for name in FOR_MAKES]
        jobs += [partial(fit_without, third, "fronts", folder / third[0]) for third in thirds]
        bundles = run_all("fitting", jobs)
        whole = {name: evaluate(bundle, test) for name, bundle in zip(FOR_MAKES, bundles, strict=False)}
        costs = {name: vehicle_ms(bundle, test) for name, bundle in zip(FOR_MAKES, bundles, strict=False)}
        opened = [evaluate(bundle, test) for bundle in bundles[-3:]]
        said = names_in_video(Parade(test.crops), bundles[-3], folder)
    show(
        "Make and model",
        ["method", "accuracy", "named rightly", "named wrongly", "ms a vehicle"],
        [
            [name, f"{each['accuracy']:.1%}"]
            + [f"{each['make_model'][key]:.1%}" for key in ("named_rightly", "named_wrongly")]
            + [f"{costs[name]:.0f}"]
            for name, each in whole.items()
        ],
    )
    naming = [each["make_model"] for each in opened]
    unnamed, named = ([each[key] for each in naming] for key in ("strangers_unnamed", "named_rightly"))
    known = ~np.isin(test.names, thirds[0])
    return [
        Row.at_least("Makes: bag of SIFT", whole["bag-of-sift"]["accuracy"], 0.9),
        Row.at_least("Makes: fronts", whole["fronts"]["accuracy"], 0.985),
        Row.at_least(
            "Left-out models given no name", np.average(unnamed, weights=[n["strangers"] for n in naming]), 0.9
        ),
        Row("  for each third", ", ".join(f"{share:.1%}" for share in unnamed)),
        Row.at_least("Known models still named", np.average(named, weights=[each["images"] for each in opened]), 0.9),
        Row("  for each third", ", ".join(f"{share:.1%}" for share in named)),
        Row("In video, known models named rightly", f"{np.sum(said == test.names)} of {known.sum()}"),
        Row("In video, known models named wrongly", f"{np.sum(((said != test.names) & (said != ''))[known])}"),
        Row("In video, left-out models given no name", f"{np.sum(said[~known] == '')} of {np.sum(~known)}"),
        Row.at_most("Make and model of a vehicle", costs["fronts"], 30, "{:.0f} ms"),
    ]


def fit_without(left_out: Sequence[str], method: str, folder: Path) -> Path:
    """The bundle that `roadtally-train fit` makes of the other models' training images."""
    (folder / "images").mkdir(parents=True)
    for model in (MAKES / "train").iterdir():
        if model.name not in left_out:
            (folder / "images" / model.name).symlink_to(model)
    _call("roadtally-train", "fit", folder / "images", "--method", method, "--out", folder / "bundle")
    return folder / "bundle"


def names_in_video(parade: Parade, bundle: Path, folder: Path) -> np.ndarray:
    """What `roadtally count` calls each car of the parade, or ""."""
    video, events = folder / "parade.mp4", folder / "events.jsonl"
    write_video(video, parade.frames(), FPS)
    _call("roadtally", "count", video, f"--line={ACROSS}", "--make-model", bundle, "--events", events)
    said = {
        parade.whose(event["offset_s"]): event.get("make_model", "")
        for event in map(json.loads, events.read_text(encoding="utf-8").splitlines())
    }
    return np.array([said.get(index, "") for index in range(len(parade.fronts))])


def vehicle_ms(bundle: Path, data: Dataset) -> float:
    """All that a make and model adds: keeping the views, finding the front and naming it."""
    spent_s = []

    def timed(real: Callable) -> Callable:
        def call(*arguments: object) -> object:
            started_s, result = time.process_time(), real(*arguments)
            spent_s.append(time.process_time() - started_s)
            return result

        return call

    parade = Parade(data.crops[:: len(data.crops) // TIMED_CARS])
    with (
        patch.object(Viewer, "keep", timed(Viewer.keep)),
        patch.object(Namer, "name_vehicle", timed(Namer.name_vehicle)),
    ):
        events = count(parade.frames(), Pipeline(Model.load(), [ACROSS], namer=Namer.load(bundle)))
    return 1000 * sum(spent_s) / len(events)


def _call(program: str, *arguments: str | Path) -> None:
    subprocess.run([Path(sys.executable).with_name(program), *arguments], check=True, stdout=subprocess.DEVNULL)


def draw_sweep(path: Path) -> None:
    data, figure = read_dataset(MAKES / "train"), Figure((9, 3.6), layout="constrained")
    for name, axes in zip(FOR_MAKES[1:], figure.subplots(1, 2, sharey=True), strict=True):
        bags = METHODS[name](data.classes).features.transform(data.crops)
        folds = [
            sweep_words(take(bags, known), data.names[known], take(bags, unseen), data.names[unseen])
            for known, unseen in StratifiedKFold(5, shuffle=True, random_state=0).split(data.names, data.names)
        ]
        table = np.mean([[point["accuracy"] for point in fold] for fold in folds], axis=0).reshape(-1, len(PENALTIES))
        axes.plot(DICTIONARY_SIZES, table, "o-", markersize=4, label=[f"C = {C:g}" for C in PENALTIES])
        axes.set(title=name, xlabel="words in the dictionary")
        axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
        axes.grid(alpha=0.25)
        rows = [[words, *(f"{share:.1%}" for share in row)] for words, row in zip(DICTIONARY_SIZES, table, strict=True)]
        show(name, ["words", *(f"C = {C:g}" for C in PENALTIES)], rows)
    figure.axes[0].set(ylabel="accuracy")
    figure.axes[0].legend(frameon=False)
    figure.savefig(path, dpi=90)


if __name__ == "__main__":
    draw_sweep(Path(sys.argv[1]))
