"""A bag of visual words with an SVM (Manzoor and Morgan, vehicle make and model from SIFT and SURF)."""

import warnings
from collections.abc import Sequence

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC

from roadtally.bundle import Spec
from roadtally.errors import InputError
from roadtally.scorers.words import count_words, histograms
from roadtally_export.writer import Draft
from roadtally_train.methods.portable import Portable

DICTIONARY_SIZES, PENALTIES = (100, 300, 600, 1200, 1800, 3000), (0.5, 2.0, 8.0, 12.0)
MOST_DESCRIPTORS, LEAST_DESCRIPTORS_A_WORD, ROUNDS = 40_000, 4, 5

Bags = Sequence[np.ndarray]


class BagOfWords(Portable):
    """K-means over the training descriptors gives the words; one SVM for each class takes their histogram.

    The paper names no kernel: the SVMs are linear, on rooted counts weighted by each word's rarity.
    K-means sees a bounded sample of the descriptors, for a few rounds.
    """

    takes_vectors = False

    def __init__(self, words: int = 3000, C: float = 8.0) -> None:
        self.words, self.C = words, C

    def _learn(self, X: Bags, y: np.ndarray) -> None:
        dictionary = learn_dictionary(X, self.words)
        counts = count_words(X, dictionary)
        rarity = rarities(counts)
        svm = _fit_svm(histograms(counts, rarity), y, self.C)
        sides = np.array([-1, 1]) if len(svm.classes_) == 2 else 1  # two classes share one machine
        arrays = {"rarity": rarity, "weights": svm.coef_.T * sides, "biases": svm.intercept_ * sides}
        self.draft_ = Draft()
        parameters = self.draft_.add_arrays(
            "words", dictionary=dictionary, **{name: array.astype(np.float32) for name, array in arrays.items()}
        )
        self.spec_ = {"kind": "words", "parameters": parameters}


def learn_dictionary(bags: Bags, words: int) -> np.ndarray:
    step = 1 + sum(map(len, bags)) // MOST_DESCRIPTORS
    descriptors = np.concatenate([bag[index % step :: step] for index, bag in enumerate(bags)])
    if not (words := min(words, len(descriptors) // LEAST_DESCRIPTORS_A_WORD)):
        raise InputError("these images are too plain to have key points; use another method")
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # of copies among the images
        return KMeans(words, init="random", n_init=1, max_iter=ROUNDS, random_state=0).fit(descriptors).cluster_centers_


def rarities(counts: np.ndarray) -> np.ndarray:
    """Each word's inverse document frequency."""
    return np.log((2 + len(counts)) / (1 + np.count_nonzero(counts, axis=0)))


def sweep_words(known: Bags, names: np.ndarray, unseen: Bags, truth: np.ndarray) -> list[Spec]:
    """The paper's sweep. Each dictionary is learned once, and serves every C."""
    points = []
    for words in DICTIONARY_SIZES:
        dictionary = learn_dictionary(known, words)
        counts = [count_words(bags, dictionary) for bags in (known, unseen)]
        taught, asked = (histograms(each, rarities(counts[0])) for each in counts)
        points += [
            {"words": words, "C": C, "accuracy": _fit_svm(taught, names, C).score(asked, truth)} for C in PENALTIES
        ]
    return points


def _fit_svm(rows: np.ndarray, y: np.ndarray, C: float) -> LinearSVC:
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # a tiny dictionary separates nothing
        return LinearSVC(C=C, random_state=0).fit(rows, y)
