"""Fronts of made-up models. A model fixes the lamps, grille and vents; each car has its own paint and light."""

import cv2
import numpy as np

from roadtally_train.datasets import Dataset

MODELS = ["Åsa GT", "Birk", "Corso", "Dune", "Elm", "Fjord"]


def front(model, car):
    design, rng = np.random.default_rng(model), np.random.default_rng([model, car])
    half = np.full((80, 100), rng.uniform(90, 170), np.float32)
    for x, y, level in ((25, 20, 245), (88, 24, 15), (25, 60, 30), (60, 40, 220), (80, 68, 20)):
        corners = cv2.convexHull(((x, y) + design.uniform(-1, 1, (5, 2)) * (22, 14)).astype(np.int32))
        cv2.fillPoly(half, [corners], level)
    picture = np.roll(np.hstack([half, half[:, ::-1]]), rng.integers(-1, 2, 2), (0, 1))
    picture = cv2.GaussianBlur(picture * rng.uniform(0.6, 1) + rng.normal(0, 4, picture.shape), (0, 0), 0.8)
    return cv2.cvtColor(picture.clip(0, 255).astype(np.uint8), cv2.COLOR_GRAY2BGR)


def fronts(models, cars):
    """Models past the end of MODELS are strangers."""
    names = [MODELS[model] if model < len(MODELS) else f"other {model}" for model in models for _ in cars]
    return Dataset([front(model, car) for model in models for car in cars], np.array(names))
