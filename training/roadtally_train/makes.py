"""What a classifier needs before it may name makes: a way to find a front, and to know a stranger."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

from roadtally.bundle import Files, Spec
from roadtally.features.gradients import describe, standardised
from roadtally.makes.finder import WIDTH_PX, even_edges
from roadtally.makes.namer import Namer
from roadtally_export.writer import Draft
from roadtally_train.datasets import Dataset
from roadtally_train.methods.estimators import Scorer
from roadtally_train.validation import sample, take

LEAST_MODELS = 3  # one to play the stranger, and two to tell apart meanwhile
FOLDS, STRANGERS_REFUSED = 5, 0.98
TEMPLATE_IMAGES = 100


@dataclass
class Rehearsal:
    """The best scores of images that the scorer had not seen."""

    right: np.ndarray
    wrong: np.ndarray
    strangers: np.ndarray  # nor had it seen their model

    @property
    def least_score(self) -> float:
        """Enough to refuse nearly all strangers; if the known models all score well above that, half way to them."""
        refusing = np.quantile(self.strangers, STRANGERS_REFUSED)
        keeping = np.quantile(self.right, 1 - STRANGERS_REFUSED) if len(self.right) else refusing
        return float(max(refusing, (refusing + keeping) / 2))

    @property
    def known_named(self) -> float:
        return float(np.sum(self.right > self.least_score) / (len(self.right) + len(self.wrong)))

    @property
    def log_odds(self) -> list[float]:
        """The slope and offset that make a score the log odds of being right, where half the traffic are strangers."""
        groups = (self.right, self.wrong, self.strangers)
        scores, sizes = np.concatenate(groups), [len(group) for group in groups]
        weights = np.repeat([1, 1, (sizes[0] + sizes[1]) / sizes[2]], sizes)
        # One surprise of each kind is assumed beyond those seen, so that a perfect rehearsal claims no certainty.
        scores, weights = np.r_[scores, scores.min(), scores.max()], np.r_[weights, 1, 1]
        right, spread = np.r_[np.repeat([1, 0, 0], sizes), 1, 0], scores.std() + 1e-9
        fitted = LogisticRegression(C=100).fit(scores[:, None] / spread, right, weights)
        return [float(fitted.coef_[0, 0] / spread), float(fitted.intercept_[0])]


def rehearse(scorer: Scorer, features: Any, names: np.ndarray) -> Rehearsal:
    """Each fold holds out a fifth of the models whole, and a fifth of the others' images.

    Neighbours in name, such as a model and its facelift, fall in different folds, so each is a stranger to the other.
    """
    rng, (classes, models) = np.random.default_rng(0), np.unique(names, return_inverse=True)
    model_folds, image_folds = models % FOLDS, np.zeros(len(names), int)
    for model in range(len(classes)):
        image_folds[models == model] = rng.permutation(np.sum(models == model)) % FOLDS
    right, wrong, strangers = [], [], []
    for fold in range(FOLDS):
        held = (model_folds == fold) | (image_folds == fold)
        fitted = clone(scorer).fit(take(features, np.flatnonzero(~held)), names[~held])
        scores = fitted.scores(take(features, np.flatnonzero(held)))
        best, correct = scores.max(axis=1), fitted.classes_[scores.argmax(axis=1)] == names[held]
        strange = model_folds[held] == fold
        right.append(best[correct])
        wrong.append(best[~correct & ~strange])
        strangers.append(best[strange])
    return Rehearsal(*map(np.concatenate, (right, wrong, strangers)))


def make_model_entry(rehearsal: Rehearsal, data: Dataset, draft: Draft) -> Spec:
    data = data.subset(sample(data.names, TEMPLATE_IMAGES))
    tall = np.clip(np.median([len(crop) / crop.shape[1] for crop in data.crops]), 0.2, 1.5)
    size = [WIDTH_PX, round(WIDTH_PX * tall)]
    edges = describe(data.crops, size)
    means = np.array([edges[data.names == name].mean(axis=0) for name in data.classes])
    even = even_edges(means.shape[1])
    templates = standardised(means - means @ even @ even.T)
    return {
        "finder": draft.add_arrays("finder", templates=templates),
        "finder_size": size,
        "least_score": rehearsal.least_score,
        "log_odds": rehearsal.log_odds,
    }


def score_naming(spec: Spec, files: Files, data: Dataset) -> Spec:
    """What a node would say of these fronts. A share is None if there are no images of its kind."""
    namer = Namer(spec, files)
    said = np.array([answer[0] if (answer := namer.name_fronts([crop])[0]) else "" for crop in data.crops])
    known = np.isin(data.names, spec["classes"])
    outcomes = {
        "named_rightly": (said == data.names)[known],
        "named_wrongly": ((said != data.names) & (said != ""))[known],
        "strangers_unnamed": said[~known] == "",
    }
    shares = {name: float(each.mean()) if len(each) else None for name, each in outcomes.items()}
    return {**shares, "strangers": int(np.sum(~known))}
