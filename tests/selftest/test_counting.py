import shutil
import time
from pathlib import Path

import pytest

from roadtally.bundle import FACTORY, Bundle
from roadtally.config import Config
from roadtally.counting import crossings
from roadtally.counting.detector import NetworkDetector
from roadtally.model import Model
from roadtally.pipeline import Pipeline
from roadtally.selftest import counting
from roadtally_export import writer
from tests.selftest.rig import assert_fails, by_name, failures


def test_one_flipped_bit_fails_the_checksums(tmp_path):
    folder = shutil.copytree(FACTORY, tmp_path / "model")
    content = bytearray((path := next(folder.glob("detector-*.onnx"))).read_bytes())
    content[5000] ^= 1
    path.write_bytes(content)
    assert_fails(by_name(counting.check(Config(model=folder))), "checksums", "copy or export it again", path.name)


def test_an_intact_model_that_answers_wrongly_fails_its_known_answers(tmp_path, monkeypatch):
    factory, draft = Bundle(FACTORY), writer.Draft()
    draft.contents.update(factory.contents)
    monkeypatch.setattr(writer, "check_known_answers", lambda bundle: None)
    draft.write(tmp_path / "model", {"classifier": {**factory.manifest["classifier"], "temperature": 20}}, {})
    found = by_name(counting.check(Config(model=tmp_path / "model")))
    assert_fails(found, "known answers", "export the model again", "the classifier of")


def test_a_counter_that_loses_crossings_fails_the_scene(monkeypatch):
    monkeypatch.setattr(crossings, "LEAST_MEAN_SCORE", 1)
    assert_fails(by_name(counting.check(Config())), "scene", "install roadtally again", "not car right, van left")


def test_the_scenes_truth_is_what_the_renderer_drew():
    drawn = counting.STREET.crossings([counting.LINE])
    assert ", ".join(f"{each.kind} {each.direction}" for each in drawn) == counting.TRUTH


def test_a_detector_that_errs_more_is_no_fault_of_the_board():
    assert failures(by_name(counting.check(Config(detector="blobs")))) == []


@pytest.mark.parametrize(
    ("look_s", "source", "status", "advice"),
    [
        (0.08, "picamera", "warn", "may drop frames"),
        (0.3, "picamera", "fail", "use a faster board"),
        (0.3, Path("clip.mp4"), "warn", "roadtally count"),
    ],
)
def test_a_slow_board_is_a_warning_until_it_cannot_count(monkeypatch, look_s, source, status, advice):
    detect = NetworkDetector.__call__

    def laboured(self, look):
        until_s = time.thread_time() + look_s
        while time.thread_time() < until_s:
            pass
        return detect(self, look)

    monkeypatch.setattr(NetworkDetector, "__call__", laboured)
    frames = [counting.Frame.of(counting.STREET.picture(1.3 + step / 10), step / 10) for step in range(2)]
    result = counting._speed(Pipeline(Model.load(), [counting.LINE]), frames, isinstance(source, Path))
    assert result.status == status
    assert advice in result.advice
