"""Descriptors become the nearest words of a dictionary, and linear SVMs score the histogram of those."""

from collections.abc import Sequence

import numpy as np

from roadtally.bundle import Files, Spec


def count_words(bags: Sequence[np.ndarray], dictionary: np.ndarray) -> np.ndarray:
    """How often each word occurs in each bag of descriptors."""
    halves = np.square(dictionary).sum(axis=1) / 2
    return np.array([np.bincount((bag @ dictionary.T - halves).argmax(axis=1), minlength=len(halves)) for bag in bags])


def histograms(counts: np.ndarray, rarity: np.ndarray) -> np.ndarray:
    """The root keeps a grille's many like corners from outvoting a badge."""
    weighted = np.sqrt(counts) * rarity
    return weighted / (np.linalg.norm(weighted, axis=1, keepdims=True) + 1e-9)


class Words:
    def __init__(self, spec: Spec, files: Files) -> None:
        self._arrays = files.arrays(spec["parameters"])

    def __call__(self, bags: Sequence[np.ndarray]) -> np.ndarray:
        arrays = self._arrays
        return (
            histograms(count_words(bags, arrays["dictionary"]), arrays["rarity"]) @ arrays["weights"] + arrays["biases"]
        )
