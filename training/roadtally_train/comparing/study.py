"""The measurements behind the comparison."""

import time
from functools import partial

import numpy as np
from sklearn.base import clone

from roadtally.bundle import Spec
from roadtally.classifier import Classifier
from roadtally_export.writer import Draft
from roadtally_train.catalogue import METHODS
from roadtally_train.datasets import Dataset
from roadtally_train.fitting import export_classifier, fit, predict, summarise
from roadtally_train.methods.bag_of_words import BagOfWords, sweep_words
from roadtally_train.parallel import run_all
from roadtally_train.validation import sample, take

CURVE_PER_CLASS = (10, 25, 50, 100)
OCCLUSIONS = (0.1, 0.25, 0.4)
TIMED_CROPS = 100
EIGENVECTORS = [{"eigenvectors": count} for count in (2, 5, 10, 20, 30, 45, 60, 100)]
GAMMAS, PENALTIES = (0.001, 0.01, 0.1, 1.0, 4.0), (0.01, 0.1, 1.0, 10.0, 100.0)
# Each sweep's title, its method, and the settings that it tries.
SWEEPS: dict[str, tuple[str, list[Spec]]] = {
    "dfvs eigenvectors": ("dfvs", EIGENVECTORS),
    "divs eigenvectors": ("divs", EIGENVECTORS),
    "feature sets": ("fuzzy-svm", [{"sift_axes": count} for count in (0, 5, 19, 50, 100)]),
    "gamma and C": ("fuzzy-svm", [{"gamma": gamma, "C": penalty} for gamma in GAMMAS for penalty in PENALTIES]),
    "bag-of-sift dictionary and C": ("bag-of-sift", []),  # these two have a sweep of their own
    "bag-of-surf dictionary and C": ("bag-of-surf", []),
}


def run_study(names: list[str], training: Dataset, test: Dataset) -> Spec:
    sweeps = {title: sweep for title, sweep in SWEEPS.items() if sweep[0] in names}
    jobs = [partial(_measure, name, training, test) for name in names]
    results = run_all("comparing", jobs + [partial(_sweep, *sweep, training, test) for sweep in sweeps.values()])
    return {
        "training_images": len(training.crops),
        "test_images": len(test.crops),
        "methods": dict(sorted(zip(names, results, strict=False), key=lambda pair: -pair[1]["accuracy"])),
        "sweeps": dict(zip(sweeps, results[len(names) :], strict=True)),
    }


def _measure(name: str, training: Dataset, test: Dataset) -> Spec:
    """Accuracy and cost are those of the exported bundle, run by the node's code."""
    started_s, draft = time.process_time(), Draft()
    features = (method := METHODS[name](training.classes)).features.transform(training.crops)
    fitted, trial = fit(method, features, training.names)
    spec = export_classifier(name, fitted, trial.temperature, training.crops, draft)
    fit_s = time.process_time() - started_s

    classifier, timed = Classifier(spec, draft), test.crops[:: 1 + len(test.crops) // TIMED_CROPS]
    started_s = time.process_time()
    for crop in timed:
        classifier.probabilities([crop])
    crop_us = 1e6 * (time.process_time() - started_s) / len(timed)

    predicted, test_features = predict(spec, draft, test.crops), method.features.transform(test.crops)
    figures = summarise(test.names, predicted, training.classes)
    curve = {}
    for per_class in CURVE_PER_CLASS:
        if len(chosen := sample(training.names, per_class)) < 0.8 * len(training.crops):
            scorer = clone(method.scorer).fit(take(features, chosen), training.names[chosen])
            curve[len(chosen)] = scorer.score(test_features, test.names)
    occluded = {
        share: float(np.mean(predict(spec, draft, occlude(test.crops, share)) == test.names)) for share in OCCLUSIONS
    }
    return {
        **figures,
        "validation_accuracy": trial.accuracy,
        "agreement": float(np.mean(predicted == fitted.scorer_.predict(test_features))),
        "fit_s": fit_s,
        "crop_us": crop_us,
        "bundle_bytes": sum(map(len, draft.contents.values())),
        "curve": {**curve, len(training.crops): figures["accuracy"]},
        "occluded": {0: figures["accuracy"], **occluded},
    }


def _sweep(name: str, settings: list[Spec], training: Dataset, test: Dataset) -> list[Spec]:
    method = METHODS[name](training.classes)
    known, unseen = (method.features.transform(data.crops) for data in (training, test))
    if isinstance(method.scorer, BagOfWords):
        return sweep_words(known, training.names, unseen, test.names)
    scorers = (clone(method.scorer).set_params(**each).fit(known, training.names) for each in settings)
    return [
        {**each, "accuracy": scorer.score(unseen, test.names)} for each, scorer in zip(settings, scorers, strict=True)
    ]


def occlude(crops: list[np.ndarray], share: float) -> list[np.ndarray]:
    """Hide that share of each crop, from a random side, behind a plain grey thing."""
    rng, hidden = np.random.default_rng(0), [crop.copy() for crop in crops]
    for crop in hidden:
        turned = np.rot90(crop, int(rng.integers(4)))
        turned[: round(share * len(turned))] = rng.integers(60, 190)
    return hidden
