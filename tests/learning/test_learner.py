"""A made-up street whose vans look like cars to the factory model, and are half as tall again."""

import numpy as np
import pytest

from roadtally.bundle import FACTORY, Bundle
from roadtally.judge import Sighting
from roadtally.learning.cotraining import CoTrainer
from roadtally.learning.learner import StreetLearner
from roadtally.learning.state import State, Store
from roadtally.model import Model
from roadtally.sizes import box_sides_m
from roadtally.street.scene import Street
from roadtally.street.viewpoint import POLE, WINDOW
from tests.support import call, refused

MODEL = Model.load()
BASE = Bundle(FACTORY).arrays(MODEL.classifier.spec["base"])
HERE, ELSEWHERE = (Street(view, [], 1).picture(0) for view in (POLE, WINDOW))
MIX = ["car"] * 6 + ["van", "van", "truck", "bicycle"]


def sighting(kind, rng, zoom=1.0, boxed=True, tint=0.0):
    features = rng.choice(BASE["features"][BASE["names"] == kind], 2).astype(np.float32) + np.float32(tint)
    evidence = np.where(np.equal(MODEL.classes, kind), 0, -5.0)
    if kind == "van":
        evidence[MODEL.classes.index("car")] = 0.2
    y = rng.uniform(0.5, 0.7)
    sides = np.array(box_sides_m(kind)) * 0.06 * y * zoom * np.exp(rng.normal(0, 0.05, 2))
    return Sighting(features, evidence, True, (rng.uniform(0.3, 0.7), y, *sides) if boxed else None)


def show(learner, kinds, picture=HERE, seed=0, **options):
    """The share that it names rightly."""
    rng, said = np.random.default_rng(seed), []
    for kind in kinds:
        show.time_s += 3
        learner.look(picture, show.time_s)
        said.append(MODEL.classes[learner.revise(sighting(kind, rng, **options)).argmax()])
    return np.mean(np.equal(said, kinds))


show.time_s = 0


def frozen(folder, kinds, **options):
    return show(StreetLearner(MODEL, folder, learn=False), kinds, seed=1, **options)


@pytest.fixture
def taught(tmp_path):
    show(learner := StreetLearner(MODEL, tmp_path), MIX * 30)
    learner.save()
    return learner


def test_size_teaches_appearance_what_a_van_looks_like(taught, tmp_path):
    assert frozen(tmp_path / "nothing", ["van"] * 40) == 0
    assert frozen(tmp_path, ["van"] * 40) > 0.9
    assert frozen(tmp_path, ["van"] * 40, boxed=False) > 0.8
    assert frozen(tmp_path, ["car"] * 40) > 0.95


def test_a_thousand_cars_in_a_row_erase_no_rarer_class_and_the_state_stays_small(taught, tmp_path):
    show(taught, ["car"] * 1000)
    taught.save()
    assert frozen(tmp_path, ["bicycle", "truck", "van"] * 20, boxed=False) > 0.9
    (view,) = taught.state.views
    assert (len(view.cars), np.bincount(view.overlay["labels"]).max()) == (500, 64)
    assert Store(tmp_path).path.stat().st_size < 200_000


def test_a_night_does_not_undo_the_day(taught, tmp_path):
    show(taught, MIX * 100, HERE // 4, tint=np.random.default_rng(5).normal(0, 0.4, BASE["features"].shape[1]))
    taught.save()
    assert frozen(tmp_path, ["van", "car"] * 30, boxed=False) > 0.85


def test_a_moved_camera_is_noticed_at_once_and_learned_again(taught, tmp_path, caplog):
    assert show(taught, ["car"] * 2, ELSEWHERE, zoom=2) == 1
    assert taught.status()["view"] == "new"
    show(taught, MIX * 20, ELSEWHERE, zoom=2)
    assert "camera has moved" in caplog.text
    assert show(taught, MIX * 5, ELSEWHERE, zoom=2) > 0.95
    assert show(taught, MIX * 5, HERE) > 0.95
    assert taught.status()["views"] == 2


def test_the_guard_rolls_back_a_teacher_that_calls_every_truck_a_car(tmp_path, monkeypatch):
    monkeypatch.setattr(
        CoTrainer, "label", lambda trainer, seen, *_: MODEL.classes.index("car" if seen.box else "truck")
    )
    learner, rng = StreetLearner(MODEL, tmp_path), np.random.default_rng(0)
    learner.look(HERE, 0)
    for step in range(600):
        seen = sighting(("truck", "car")[step % 2], rng, boxed=step % 2 == 0)
        seen.evidence /= 5
        learner.revise(seen)
    assert learner.status()["rolled_back"] > 0
    anchors = Bundle(FACTORY).arrays(MODEL.classifier.spec["anchors"])
    trucks = anchors["labels"] == MODEL.classes.index("truck")
    before, after = (
        anchors["evidence"] + anchors["points"] @ weights
        for weights in learner.state.views[0].overlay["weights"] * [[[0]], [[1]]]
    )
    assert (
        np.mean(after.argmax(axis=1)[trucks] == anchors["labels"][trucks])
        >= np.mean(before.argmax(axis=1)[trucks] == anchors["labels"][trucks]) - 0.15
    )


def test_a_new_classifier_keeps_the_geometry_and_drops_the_overlay(taught, tmp_path):
    taught.state.classifier = "an older one"
    Store(tmp_path).save(taught.state)
    assert frozen(tmp_path, ["van"] * 20) > 0.9
    assert frozen(tmp_path, ["van"] * 20, boxed=False) == 0


def test_state_is_written_seldom(tmp_path):
    learner, stamps, rng = StreetLearner(MODEL, tmp_path), set(), np.random.default_rng(0)
    for time_s in range(0, 7300, 20):
        learner.look(HERE, time_s)
        learner.revise(sighting("car", rng))
        stamps.add(Store(tmp_path).stamp())
    assert len(stamps - {None}) == 4


def newer(content):
    from roadtally.bundle import pack_arrays, read_arrays

    arrays = read_arrays(content)
    return pack_arrays({**arrays, "facts": np.array(arrays["facts"].item().replace('"format": 1', '"format": 2'))})


@pytest.mark.parametrize("damage", [lambda c: b"", lambda c: c[:-100], lambda c: c[:900] + bytes(8) + c[908:], newer])
def test_damaged_state_is_set_aside_and_the_checkpoint_takes_over(taught, tmp_path, caplog, damage):
    store = Store(tmp_path)
    store.checkpoint()
    store.path.write_bytes(damaged := damage(store.path.read_bytes()))
    assert show(StreetLearner(MODEL, tmp_path), ["van"] * 10) > 0.8
    assert "set aside" in caplog.text
    assert [path.read_bytes() for path in store.folder.glob("damaged-*")] == [damaged]
    assert State.read(store.path).version == taught.state.version


def test_a_state_that_cannot_be_written_stops_nothing(taught, tmp_path, caplog):
    before = Store(tmp_path).path.read_bytes()
    (tmp_path / "learning" / ".state.npz.unfinished").mkdir()
    show(taught, MIX)
    taught.save()
    assert "cannot be stored" in caplog.text
    assert Store(tmp_path).path.read_bytes() == before


def test_the_learning_command_shows_and_steers_a_running_node(taught, tmp_path):
    def learning(*words):
        return call("roadtally", "learning", *words, "--state", tmp_path).stdout

    van_row = next(row.split() for row in learning().splitlines() if row.startswith("van"))
    assert van_row[1] == "0.0%"
    assert float(van_row[2].rstrip("%")) > 15
    assert "no checkpoint" in refused("roadtally", "learning", "rollback", "--state", tmp_path, status=1)

    learning("freeze")
    version = taught.version
    assert show(taught, MIX) == 1
    assert (taught.version, taught.status()["mode"]) == (version, "frozen")
    assert version in learning("reset")  # as a checkpoint
    assert show(taught, ["van"] * 5) == 0
    learning("rollback", "--to", version)
    assert show(taught, ["van"] * 5) == 1
    learning("resume")
    version = taught.version
    show(taught, MIX)
    assert taught.version != version
