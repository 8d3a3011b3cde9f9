import json
import subprocess
import sys

import numpy as np
import pytest
from sklearn.datasets import make_blobs
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

from roadtally.scorers.boosted import margins
from roadtally.scorers.constellation import Mixtures
from roadtally.scorers.nested import Level, leaders
from roadtally_export.writer import Draft
from roadtally_train.catalogue import EDGES, METHODS
from roadtally_train.fitting import export_classifier
from roadtally_train.methods.boosted import Boosted
from roadtally_train.methods.constellation import Constellation, fit_mixture, pad
from roadtally_train.methods.dfvs import Dfvs
from roadtally_train.methods.divs import Divs
from roadtally_train.methods.fusion import Fusion, confused_groups
from roadtally_train.methods.fuzzy_svm import FuzzySvm, memberships, one_against_one
from roadtally_train.methods.kernel_ridge import KernelRidge
from roadtally_train.methods.lda import Lda
from roadtally_train.methods.lda_svm import LdaSvm
from roadtally_train.methods.pca_svm import PcaSvm
from tests.support import rendered_crops

KINDS = ["car", "van", "bicycle", "person"]
ON_A_NODE = """
import json, sys, pathlib
sys.modules.update(dict.fromkeys(["sklearn", "scipy", "onnx", "torch", "roadtally_train", "roadtally_export"]))
import numpy
from roadtally.model import Model
classifier = Model.load(pathlib.Path(sys.argv[1])).classifier
odds = classifier.probabilities(list(numpy.load(sys.argv[2]).values()))
print(json.dumps([classifier.classes[index] for index in odds.argmax(axis=1)]))
"""


@pytest.fixture(scope="module")
def data():
    return rendered_crops(KINDS, 30), rendered_crops(KINDS, 25, first_seed=500)


@pytest.mark.parametrize("kinds", [KINDS, KINDS[:2]], ids=["four classes", "two classes"])
@pytest.mark.parametrize("name", METHODS)
def test_a_bundle_runs_without_scikit_learn_and_agrees_with_its_estimator(data, tmp_path, name, kinds):
    (crops, names), (unseen, truth) = (
        ([c for c, n in zip(*d, strict=True) if n in kinds], d[1][np.isin(d[1], kinds)]) for d in data
    )
    if name.startswith("bag-of"):  # key points are slow
        crops, names, unseen, truth = crops[::4], names[::4], unseen[::7], truth[::7]
    fitted, draft = METHODS[name](kinds).fit(crops, names), Draft()
    draft.write(tmp_path / "model", {"classifier": export_classifier(name, fitted, 1.0, crops, draft)}, {})
    assert {path.suffix for path in (tmp_path / "model").iterdir()} <= {".onnx", ".npz", ".json"}
    np.savez(tmp_path / "crops.npz", *unseen)
    said = json.loads(
        subprocess.check_output([sys.executable, "-c", ON_A_NODE, tmp_path / "model", tmp_path / "crops.npz"])
    )
    assert said == fitted.predict(unseen).tolist()
    assert np.mean(said == truth) >= 0.8


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "scorer",
    [Dfvs(), Divs(), PcaSvm(), Lda(), LdaSvm(), KernelRidge(), FuzzySvm(gamma=0.5, C=10), Boosted(10)],
    ids=lambda s: type(s).__name__,
)
def test_a_scorer_is_a_scikit_learn_estimator(scorer):
    failed = {
        each["check_name"] for each in check_estimator(scorer, on_fail=None, on_skip=None) if each["status"] == "failed"
    }
    # Its round blobs in two dimensions lie along no subspace, which is all that DFVS looks for.
    assert failed <= ({"check_classifiers_train", "check_classifiers_classes"} if isinstance(scorer, Dfvs) else set())


def test_dfvs_tells_classes_that_share_a_mean_where_divs_cannot():
    rng = np.random.default_rng(0)
    y = np.arange(400) % 2
    X = rng.normal(0, 0.1, (400, 6)) + np.eye(6)[y] * rng.normal(0, 3, (400, 1))
    assert Dfvs(1).fit(X[:200], y[:200]).score(X[200:], y[200:]) > 0.9
    assert Divs().fit(X[:200], y[:200]).score(X[200:], y[200:]) < 0.7


def test_divs_measures_the_mahalanobis_distance():
    X, y = make_blobs(90, 4, centers=3, random_state=0)
    offset = X[0] - X[y == 1].mean(axis=0)
    assert -Divs().fit(X, y).scores(X[:1])[0, 1] == pytest.approx(np.sqrt(offset @ np.linalg.inv(np.cov(X.T)) @ offset))


def test_the_nodes_mixtures_give_scikit_learns_likelihoods():
    points = make_blobs(300, 5, centers=3, random_state=0)[0]
    mixture = fit_mixture(points, 1e-3)
    on_node = Mixtures(*(array[None] for array in pad(mixture)))
    assert mixture.n_components == 3
    assert on_node.log_likelihood(points, np.array([0]))[0] == pytest.approx(mixture.score_samples(points).sum())


def test_only_the_explicit_constellation_minds_where_the_parts_are(data):
    (crops, names), _ = data
    edges = EDGES.transform(crops[::3])
    assert edges[0].descriptors.shape[1] == 16
    assert len(edges[0].centres) <= 10
    models = [Constellation(explicit).fit(edges, names[::3]) for explicit in (False, True)]
    before = [model.scores(edges[:1])[0].max() for model in models]
    edges[0].places = np.random.default_rng(0).permutation(edges[0].places)
    implicit, explicit = (model.scores(edges[:1])[0].max() for model in models)
    assert implicit == before[0]
    assert explicit < before[1]


def test_the_constellations_pool_is_pruned_of_rare_parts(data):
    (crops, names), _ = data
    edges = EDGES.transform(crops[::4])
    pools = [Constellation(False, least_share=share).fit(edges, names[::4]) for share in (0, 0.5)]
    whole, pruned = (len(pool.draft_.arrays(pool.spec_["parameters"])["owners"]) for pool in pools)
    assert pruned < whole


def test_fusion_groups_the_classes_that_validation_confuses():
    centres = np.array([[0, 0], [30, 0], [1.5, 0], [31.5, 0]]) @ np.eye(2, 6)
    X, y = make_blobs(240, centers=centres, random_state=0)
    assert Fusion().fit(X, y).groups_ == [[0, 2], [1, 3]]
    assert confused_groups(np.eye(4)) == [[0], [1], [2], [3]]


def test_membership_falls_from_a_classs_centre_to_its_edge():
    weights = memberships(np.array([[-4.0], [0], [1], [3]]), np.zeros(4, int))
    assert weights == pytest.approx([0.01, 1, 0.75, 0.26], abs=0.005)


def test_the_nodes_machines_decide_as_scikit_learns_do():
    X, y = make_blobs(120, centers=4, cluster_std=3, random_state=0)
    svm, weights = SVC(gamma=0.1, decision_function_shape="ovo"), memberships(X, y)
    decisions = Level(**one_against_one(svm, X, y, weights)).decisions(X)
    assert decisions == pytest.approx(svm.fit(X, y, weights).decision_function(X), abs=0.01)


def test_tied_samples_are_learned_again_until_two_classes_or_fewer_are_tied():
    X, y = make_blobs(1500, 5, centers=7, cluster_std=9, random_state=1)
    fitted = FuzzySvm(gamma=0.3, C=10).fit(X, y)
    projection = fitted.draft_.arrays(fitted.spec_["projection"])
    points, rows = X @ projection["matrix"] + projection["offset"], np.arange(len(X))
    tied = []
    for name in fitted.spec_["levels"]:
        rows = rows[leaders(Level(**fitted.draft_.arrays(name)).duels(points[rows])).sum(axis=1) > 1]
        tied.append(rows)
    assert len(set(y[tied[0]])) > 2 >= len(set(y[tied[-1]]))
    nested = fitted.score(X[tied[0]], y[tied[0]])
    del fitted.spec_["levels"][1:]
    assert nested > fitted.score(X[tied[0]], y[tied[0]])


@pytest.fixture(scope="module")
def boosted():
    X, y = make_blobs(3000, 12, centers=3, cluster_std=7, random_state=0)
    return Boosted(60).fit(X[:210], y[:210]), X[210:], y[210:]


def test_boosting_beats_its_first_base_classifier(boosted):
    fitted, X, y = boosted
    assert fitted.score(X, y) > np.mean(fitted.on_node().opinions(X)[:, 0].argmax(axis=1) == y) + 0.05


def test_co_training_picks_examples_that_are_rightly_labelled_and_near_the_boundary(boosted):
    fitted, X, y = boosted
    scorer = fitted.on_node()
    labels = np.array([-1 if (label := scorer.co_label(row)) is None else label for row in X])
    picked, margin = labels >= 0, margins(scorer(X)).max(axis=1)
    assert picked.sum() > 30
    assert np.mean(labels[picked] == y[picked]) > 0.75
    assert margin[picked].mean() < margin.mean()


def test_online_boosting_follows_a_shifted_scene(boosted):
    fitted, X, y = boosted
    scorer, X = fitted.on_node(), X + 6
    before = np.mean(scorer(X[1000:]).argmax(axis=1) == y[1000:])
    for row, label in zip(X[:400], y, strict=False):
        scorer.learn(row, label)
    assert np.mean(scorer(X[1000:]).argmax(axis=1) == y[1000:]) > before + 0.05
