"""What a bundle carries so that a node can learn safely: no pictures, only features."""

import numpy as np
from sklearn.decomposition import PCA

from roadtally.classifier import BACKGROUND
from roadtally_export.writer import Draft
from roadtally_train.methods.estimators import Method
from roadtally_train.validation import sample

PER_CLASS = 250
AXES = 64


def add_anchors(fitted: Method, temperature: float, features: np.ndarray, names: np.ndarray, draft: Draft) -> str:
    """A projection for the node's learner to work in, and labelled points in it for its guard."""
    counted = fitted.classes_ != BACKGROUND
    chosen = [index for index in sample(names, PER_CLASS) if names[index] != BACKGROUND]
    features = features[chosen]
    space = PCA(min(AXES, len(chosen) - 1), random_state=0).fit(features)
    # Half whitened, and of unit length on average; the last axis is a constant, for a change of class shares.
    matrix = space.components_.T / (space.explained_variance_ + 1e-9) ** 0.25
    matrix /= np.sqrt(np.square((features - space.mean_) @ matrix).sum(axis=1).mean()) + 1e-9
    matrix, offset = np.pad(matrix, ((0, 0), (0, 1))), np.append(-space.mean_ @ matrix, np.float64(0.5))
    arrays = {
        "matrix": matrix,
        "offset": offset,
        "points": features @ matrix + offset,
        "evidence": fitted.scorer_.scores(features)[:, counted] / temperature,
    }
    labels = np.searchsorted(fitted.classes_[counted], names[chosen])
    return draft.add_arrays(
        "anchors", labels=labels, **{name: array.astype(np.float32) for name, array in arrays.items()}
    )
