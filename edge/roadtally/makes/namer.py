"""A make and model for a front, or nothing if it is not one of those that were taught."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from roadtally.bundle import Bundle, Files, Spec
from roadtally.classifier import BACKGROUND, Classifier
from roadtally.errors import InputError
from roadtally.makes.finder import Finder
from roadtally.makes.view import View

MakeModel = tuple[str, float]  # its name, and the probability that it is right
FRONTLESS = ("person", "bicycle", "motorcycle", BACKGROUND)


class Namer:
    def __init__(self, spec: Spec, files: Files) -> None:
        """`spec` is a classifier's, with a `make_model` entry."""
        entry = spec["make_model"]
        self._classifier = Classifier(spec, files)
        self._finder = Finder(files.arrays(entry["finder"])["templates"], entry["finder_size"])
        self._least_score, (self._slope, self._offset) = entry["least_score"], entry["log_odds"]

    @classmethod
    def load(cls, folder: Path) -> "Namer":
        bundle = Bundle(folder)
        if "make_model" not in bundle.manifest.get("classifier", {}):
            raise InputError(
                f"the model {folder} was not fitted to name makes; fit it with --method fronts, or add --make-model"
            )
        with bundle.reading():
            return cls(bundle.manifest["classifier"], bundle)

    def name_vehicle(self, kind: str, views: Sequence[View]) -> MakeModel | None:
        if kind in FRONTLESS or (front := self._finder([view.picture for view in views])) is None:
            return None
        return self.name_fronts([front])[0]

    def name_fronts(self, fronts: Sequence[np.ndarray]) -> list[MakeModel | None]:
        """The best score is taken as it is: a softmax would share out certainty even among models that all misfit."""
        scores = self._classifier.scorer(self._classifier.features(fronts))
        names, best = np.array(self._classifier.classes)[scores.argmax(axis=1)], scores.max(axis=1)
        confidences = np.exp(-np.logaddexp(0, -self._slope * best - self._offset))
        return [
            (str(name), float(confidence)) if score > self._least_score and name != BACKGROUND else None
            for name, score, confidence in zip(names, best, confidences, strict=True)
        ]
