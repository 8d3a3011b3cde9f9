"""A classifier in a bundle: named features, a scorer, a calibration and its classes."""

from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any

import numpy as np

from roadtally.bundle import Files, Spec
from roadtally.errors import InputError

BACKGROUND = "background"  # a class of this name is never counted
# Each kind is a module with a class of that name. A node imports only those that its bundle names.
FEATURES = ("pixels", "embedding", "moments", "edges", "gradients", "sift", "surf")
SCORERS = ("graph", "nested", "constellation", "hierarchy", "boosted", "words")


def load_features(spec: Spec, files: Files) -> Callable[[Sequence[np.ndarray]], Any]:
    return _load("features", FEATURES, spec, files)


def load_scorer(spec: Spec, files: Files) -> Callable[[Any], np.ndarray]:
    return _load("scorers", SCORERS, spec, files)


def _load(package: str, kinds: Sequence[str], spec: Spec, files: Files) -> Any:
    if (kind := spec["kind"]) not in kinds:
        raise InputError(f"the model needs {package} of the kind {kind!r}, which this roadtally lacks; upgrade it")
    return getattr(import_module(f"roadtally.{package}.{kind}"), kind.title())(spec, files)


def softmax(scores: np.ndarray) -> np.ndarray:
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


class Classifier:
    def __init__(self, spec: Spec, files: Files) -> None:
        self.spec = spec
        self.anchors = files.contents[spec["anchors"]] if "anchors" in spec else None  # unpacked only by a learner
        self.classes: list[str] = spec["classes"]
        if any(name.startswith(".") or "/" in name for name in self.classes):
            raise ValueError("a class's name must be usable as a folder's")
        self.features = load_features(spec["features"], files)
        self.scorer = load_scorer(spec["scorer"], files)

    def evidence(self, features: Any) -> np.ndarray:
        """Calibrated log odds of each class, a row for each crop."""
        return self.scorer(features) / self.spec["temperature"]

    def probabilities(self, crops: Sequence[np.ndarray]) -> np.ndarray:
        return softmax(self.evidence(self.features(crops)))
