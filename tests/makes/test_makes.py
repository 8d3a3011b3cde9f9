import json
import shutil
import subprocess
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest

from benchmarks import scenes
from benchmarks.fronts import ACROSS, FPS, Parade
from benchmarks.makes import MAKES, fit_without, names_in_video
from roadtally.cameras.file import VideoFile
from roadtally.cameras.frame import Frame
from roadtally.errors import InputError
from roadtally.makes.namer import Namer
from roadtally.makes.view import View
from roadtally.model import Model
from roadtally.outputs.video import write_video
from roadtally.pipeline import Pipeline
from roadtally.scorers.words import count_words
from roadtally_train.catalogue import METHODS
from roadtally_train.datasets import read_dataset
from roadtally_train.fitting import evaluate
from roadtally_train.makes import Rehearsal
from roadtally_train.methods.bag_of_words import DICTIONARY_SIZES, PENALTIES
from tests.makes.drawn import MODELS, front, fronts
from tests.support import assert_fits_schema, call, count_file, needs_shared, refused, write_dataset

TAUGHT = fronts(range(len(MODELS)), range(6))
WITHOUT_SURF = """
import sys
sys.modules["mahotas"] = None
from roadtally_train import catalogue, commands
for name in set(catalogue.METHODS) - {"bag-of-sift", "bag-of-surf"}:
    del catalogue.METHODS[name]
sys.exit(commands.main())
"""


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    return write_dataset(tmp_path_factory.mktemp("taught"), TAUGHT.crops, TAUGHT.names)


@pytest.fixture(scope="module")
def bundle(taught, tmp_path_factory):
    call("roadtally-train", "fit", taught, "--method", "fronts", "--out", path := tmp_path_factory.mktemp("makes"))
    return path


def names(frames, bundle):
    events = scenes.count(frames, Pipeline(Model.load(), [ACROSS], namer=Namer.load(bundle)))
    return [event.get("make_model") for event in events]


def test_count_names_the_models_that_it_was_taught_and_changes_nothing_else(bundle, tmp_path):
    write_video(
        video := tmp_path / "street.mp4", Parade([front(0, 9), front(7, 9), front(4, 9)], width_px=640).frames(), FPS
    )
    (tmp_path / "node.toml").write_text(f'make_model = "{bundle}"')
    events = count_file(video, tmp_path, f"--line={ACROSS}", "--config", tmp_path / "node.toml")
    assert [event.get("make_model") for event in events] == [MODELS[0], None, MODELS[4]]
    assert events[0]["make_model_confidence"] > 0.5
    assert "make_model_confidence" not in events[1]
    for event, plain in zip(events, count_file(video, tmp_path, f"--line={ACROSS}"), strict=True):
        assert_fits_schema(event, "event")
        assert all(event[key] == plain[key] for key in plain.keys() - {"id", "track"})


def test_an_event_comes_with_the_same_frame_as_it_would_without_a_make(bundle):
    frames = list(Parade([front(1, 9)], width_px=640).frames())
    pipelines = [Pipeline(Model.load(), [ACROSS], namer=namer) for namer in (Namer.load(bundle), None)]
    named, plain = ([(f.offset_s, each) for f in frames for each in pipeline.step(f)] for pipeline in pipelines)
    assert [(time_s, each.make_model[0]) for time_s, each in named] == [(plain[0][0], MODELS[1])]


def test_a_vehicle_that_drives_away_gets_no_name_whatever_its_back_looks_like(bundle):
    assert names(Parade([front(1, 9)], receding=True, width_px=640).frames(), bundle) == [None]


def test_a_vehicle_too_small_in_the_counted_picture_is_named_from_the_sharp_one(bundle):
    sharp = list(Parade([front(2, 9)], width_px=640).frames())
    small = [Frame.of(cv2.resize(f.picture, (224, 126), interpolation=cv2.INTER_AREA), f.offset_s) for f in sharp]
    assert names(small, bundle) == [None]
    both = [replace(frame, fetch_detail=other.fetch) for frame, other in zip(small, sharp, strict=True)]
    assert names(both, bundle) == [MODELS[2]]
    scenes.count([replace(frame, fetch_detail=pytest.fail) for frame in small], Pipeline(Model.load(), [ACROSS]))


@pytest.mark.parametrize(("left", "top", "width"), [(40, 200, 250), (110, 170, 190), (10, 205, 290)])
def test_the_front_is_found_in_a_loose_box_and_in_the_better_view(bundle, left, top, width):
    namer, blank = Namer.load(bundle), np.full((330, 333, 3), 90, np.uint8)
    picture = cv2.GaussianBlur(np.random.default_rng(0).integers(0, 256, blank.shape, np.uint8), (0, 0), 2)
    picture[top : top + width * 2 // 5, left : left + width] = cv2.resize(front(3, 9), (width, width * 2 // 5))
    assert namer.name_vehicle("car", [View(picture, 256), View(blank, 290)])[0] == MODELS[3]
    assert namer.name_vehicle("motorcycle", [View(picture, 256)]) is None
    assert namer.name_vehicle("car", [View(blank, 256)]) is None
    assert namer.name_vehicle("car", [View(picture[:20], 256)]) is None


def test_any_method_can_be_fitted_for_makes_and_evaluated_with_strangers(taught, tmp_path):
    call("roadtally-train", "fit", taught, "--method", "wide", "--make-model", "--out", tmp_path / "model")
    unseen = fronts(range(10), (8, 9))
    figures = evaluate(tmp_path / "model", unseen)
    assert figures["images"] == 12
    assert figures["make_model"] == {"named_rightly": 1, "named_wrongly": 0, "strangers_unnamed": 1, "strangers": 8}


def test_confidence_is_the_share_that_are_right_where_half_are_strangers():
    rng = np.random.default_rng(0)
    slope, offset = Rehearsal(rng.normal(1, 0.5, 2000), np.empty(0), rng.normal(0, 0.5, 8000)).log_odds
    assert (slope, offset) == pytest.approx((4, -2), rel=0.1)  # the exact answer for these two normals


def test_a_descriptor_counts_for_its_nearest_word_and_a_blank_picture_for_none():
    dictionary = np.array([[0.0, 0], [1, 0], [5, 5]])
    bags = [np.array([[0.4, 0], [0.6, 0], [2, 1], [4, 4]]), np.empty((0, 2))]
    assert count_words(bags, dictionary).tolist() == [[1, 2, 1], [0, 0, 0]]
    for name in ("bag-of-sift", "bag-of-surf"):
        with pytest.raises(InputError, match="too plain"):
            METHODS[name]("ab").fit([np.zeros((1, 1, 3), np.uint8)] * 2, ["a", "b"])


def test_without_mahotas_compare_plots_the_sweep_for_sift_and_asking_for_surf_names_the_extra(tmp_path, monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # a worker would find mahotas
    few = fronts(range(2), range(6))
    command = [sys.executable, "-c", WITHOUT_SURF, "compare", write_dataset(tmp_path / "few", few.crops, few.names)]
    subprocess.run([*command, "--out", tmp_path / "page.html", "--json", tmp_path / "study.json"], check=True)
    (points,) = json.loads((tmp_path / "study.json").read_text())["sweeps"].values()
    assert [(each["words"], each["C"]) for each in points] == [(w, C) for w in DICTIONARY_SIZES for C in PENALTIES]
    assert points[-1]["accuracy"] == 1
    assert 'alt="bag-of-sift dictionary and C"' in (tmp_path / "page.html").read_text()
    asked = subprocess.run([*command, "--method", "bag-of-surf"], capture_output=True, text=True)
    assert (asked.returncode, asked.stderr.count("\n")) == (2, 1)
    assert ".[surf]" in asked.stderr


def test_a_bundle_that_cannot_name_makes_is_refused_in_one_line(bundle, taught, clip, tmp_path):
    assert "--method fronts" in refused(
        "roadtally", "count", clip, "--make-model", scenes.ROOT / "edge/roadtally/factory"
    )
    shutil.copytree(bundle, tmp_path / "damaged")
    next((tmp_path / "damaged").glob("finder-*")).write_bytes(b"")
    assert "is damaged" in refused("roadtally", "count", clip, "--make-model", tmp_path / "damaged")
    for name in MODELS[:2]:
        shutil.copytree(taught / name, tmp_path / "two" / name)
    assert "3 models" in refused("roadtally-train", "fit", tmp_path / "two", "--make-model", "--out", tmp_path / "out")


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    """The real test fronts, the third of their models that is left out, and a bundle of the rest."""
    test = read_dataset(MAKES / "test")
    return test, test.classes[::3], fit_without(test.classes[::3], "fronts", tmp_path_factory.mktemp("real"))


@needs_shared
def test_real_fronts_are_named_and_left_out_models_are_not(real):
    test, _, bundle = real
    figures = evaluate(bundle, test)
    assert figures["accuracy"] >= 0.985
    assert min(figures["make_model"]["named_rightly"], figures["make_model"]["strangers_unnamed"]) >= 0.9


@needs_shared
def test_real_fronts_on_rendered_cars_are_named_through_count(real, tmp_path):
    test, left_out, bundle = real
    cars = test.subset(np.arange(0, len(test.crops), 12))
    said, known = names_in_video(Parade(cars.crops), bundle, tmp_path), ~np.isin(cars.names, left_out)
    assert np.mean((said == cars.names)[known]) >= 0.5  # of eight; the benchmark drives them all
    assert np.sum((said != cars.names) & (said != "")) <= 1


@needs_shared
def test_real_traffic_of_other_models_gets_no_names(real):
    scene, looked_at = scenes.Scene("tree-shadows"), []

    class Spy(Namer):
        def name_fronts(self, fronts):
            looked_at.extend(fronts)
            return super().name_fronts(fronts)

    frames = scenes.VARIANTS["double size"](VideoFile(scene.video))
    events = scenes.count(frames, Pipeline(Model.load(), scene.lines, namer=Spy.load(real[2])))
    assert len(looked_at) >= 20
    assert not [event for event in events if "make_model" in event]
