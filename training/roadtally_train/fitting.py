"""From a data set to a bundle, and back through the node's own code to a score."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from roadtally.bundle import Bundle, Files, Spec
from roadtally.classifier import Classifier
from roadtally.errors import InputError
from roadtally.outputs.text import columns
from roadtally_export.parity import check_agreement, with_known_answers
from roadtally_export.writer import Draft
from roadtally_train.catalogue import METHODS, installed_methods
from roadtally_train.datasets import Dataset
from roadtally_train.makes import score_naming
from roadtally_train.methods.estimators import Crops, Method
from roadtally_train.parallel import run_all
from roadtally_train.validation import Trial, validate

LEAST_AGREEMENT = 0.999
PARITY_CROPS = 3000
BATCH = 64


def fit(method: Method, features: Any, names: np.ndarray) -> tuple[Method, Trial]:
    """The method fitted to all the data, and a first trial of it with some held out."""
    return method.fit_features(features, names), validate(method.scorer, features, names)


def choose_best(data: Dataset, favourite: str | None = None) -> str:
    """The method that validates best; of equals, the favourite, or else the first in the catalogue."""
    names = sorted(installed_methods(), key=lambda name: name != favourite)
    accuracies = dict(
        zip(names, run_all("validating", [partial(_validate, name, data) for name in names]), strict=True)
    )
    ranking = sorted(accuracies, key=lambda name: -accuracies[name])
    print(columns([["method", "in validation"], *([name, f"{accuracies[name]:.1%}"] for name in ranking)], left=1))
    return ranking[0]


def _validate(name: str, data: Dataset) -> float:
    method = METHODS[name](data.classes)
    return validate(method.scorer, method.features.transform(data.crops), data.names).accuracy


def export_classifier(name: str, fitted: Method, temperature: float, crops: Crops, draft: Draft) -> Spec:
    """The manifest's entry, once the exported classifier has been seen to agree with the fitted one on `crops`."""
    spec = {"method": name, "classes": fitted.classes_.tolist(), **fitted.export(draft), "temperature": temperature}
    crops = crops[:: 1 + len(crops) // PARITY_CROPS]
    check_agreement("classifier", fitted.predict(crops), predict(spec, draft, crops), LEAST_AGREEMENT)
    return with_known_answers("classifier", spec, draft)


def predict(spec: Spec, files: Files, crops: Crops) -> np.ndarray:
    """Each crop's class, as a node would give it."""
    classifier = Classifier(spec, files)
    odds = np.concatenate([classifier.probabilities(crops[at : at + BATCH]) for at in range(0, len(crops), BATCH)])
    return np.array(classifier.classes)[odds.argmax(axis=1)]


def evaluate(folder: Path, data: Dataset) -> Spec:
    bundle = Bundle(folder)
    if "classifier" not in bundle.manifest:
        raise InputError(f"the model {folder} holds no classifier")
    spec = bundle.manifest["classifier"]
    known = data.subset(np.flatnonzero(np.isin(data.names, spec["classes"])))
    if "make_model" not in spec or not known.crops:  # otherwise the rest are strangers, which it should not name
        data.check_known(spec["classes"])
    with bundle.reading():
        figures = summarise(known.names, predict(spec, bundle, known.crops), spec["classes"])
        return {**figures, "make_model": score_naming(spec, bundle, data)} if "make_model" in spec else figures


def summarise(truth: np.ndarray, predicted: np.ndarray, classes: list[str]) -> Spec:
    present = np.unique(truth).tolist()
    return {
        "images": len(truth),
        "accuracy": float(np.mean(truth == predicted)),
        "recall": {name: float(np.mean(predicted[truth == name] == name)) for name in present},
        "confusion": {name: {as_: int(np.sum(predicted[truth == name] == as_)) for as_ in classes} for name in present},
    }


def wilson_interval(share: float, count: int) -> tuple[float, float]:
    """The 95% interval of a share of `count` trials."""
    pull = 1.96**2 / count
    middle, spread = share + pull / 2, (pull * (share * (1 - share) + pull / 4)) ** 0.5
    return (middle - spread) / (1 + pull), (middle + spread) / (1 + pull)
