"""Real footage, as recorded and altered, with its truth carried along."""

import json

import cv2
import numpy as np
import pytest

from benchmarks.accuracy import BASELINE, measure
from benchmarks.scenes import VARIANTS, Scene, each_picture, score, shaken
from roadtally.cameras.file import VideoFile
from roadtally.cameras.frame import Frame
from roadtally.lines import Line
from tests.counting.test_field_faults import shifted
from tests.support import count, needs_shared

pytestmark = needs_shared
SCENE = Scene("a13-0914-1321")
RNG = np.random.default_rng


def mistakes(events, scene=SCENE):
    figures = score({scene: events})["all"]
    return figures["missed"] + figures["extra"]


def test_no_camera_is_worse_than_its_baseline():
    baseline, now = json.loads(BASELINE.read_text()), measure()
    assert now.keys() == baseline.keys()
    # Another build of FFmpeg or OpenCV rounds a pixel differently, and that can tip one marginal crossing.
    worse = {
        name: row["missed"] + row["extra"] - baseline[name]["missed"] - baseline[name]["extra"]
        for name, row in now.items()
    }
    assert {name: by for name, by in worse.items() if by > (3 if name == "all" else 1)} == {}
    assert now["all"]["error"] <= 0.06


def at_rate(fps):
    return lambda frames: (f for f in frames if int(f.offset_s * fps + 1e-6) != int((f.offset_s - 0.04) * fps + 1e-6))


def swaying(frames):
    return (Frame.of(shifted(f.picture, *RNG(index).uniform(-3, 3, 2)), f.offset_s) for index, f in enumerate(frames))


CHANGES = {
    "as recorded": VARIANTS["as recorded"],
    "10 frames a second": at_rate(10),
    "15 frames a second": at_rate(15),
    "a third of the frames dropped": lambda frames: (f for index, f in enumerate(frames) if RNG(index).random() > 0.33),
    "half size": each_picture(lambda picture: cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)),
    "double size": VARIANTS["double size"],
    "darkened": VARIANTS["darkened"],
    "a swaying pole": swaying,
    "exposure hunting": lambda frames: (
        Frame.of(cv2.convertScaleAbs(f.picture, alpha=0.6 + 0.5 * (f.offset_s % 2 < 1)), f.offset_s) for f in frames
    ),
}


@pytest.mark.parametrize("change", CHANGES)
def test_the_counts_survive(change):
    assert mistakes(count(CHANGES[change](VideoFile(SCENE.video)), *SCENE.lines)) == 0


@pytest.mark.parametrize("fps", [10, 15, 30])
def test_footage_of_30_frames_a_second_is_within_one_of_its_27_at_any_rate(fps):
    scene = Scene("tree-shadows")
    frames = (frame for index, frame in enumerate(VideoFile(scene.video)) if index % (30 // fps) == 0)
    assert mistakes(count(frames, *scene.lines), scene) <= 1


def test_a_violently_shaken_queue_is_counted_nearly_as_a_steady_one():
    scene = Scene("a13-0831-1651")
    assert mistakes(count(shaken(VideoFile(scene.video)), *scene.lines), scene) <= 1


def test_traffic_frozen_for_90_seconds_counts_as_if_it_had_not_stopped():
    pictures = [frame.picture for frame in VideoFile(SCENE.video)]
    held = [shifted(pictures[125], *RNG(index).normal(0, 0.5, 2)) for index in range(5)]
    film = pictures[:125] + held * 450 + pictures[125:]
    events = count((Frame.of(picture, index / 25) for index, picture in enumerate(film)), *SCENE.lines)
    assert mistakes([{**e, "offset_s": min(e["offset_s"], 5) + max(0, e["offset_s"] - 95)} for e in events]) == 0


def test_footage_played_backwards_counts_the_other_way():
    pictures = [frame.picture for frame in VideoFile(SCENE.video)]
    line = Line("line1", (0, 0.7), (1, 0.7), {"up": "down", "down": "up"})
    events = count((Frame.of(picture, index / 25) for index, picture in enumerate(reversed(pictures))), line)
    assert mistakes([{**event, "offset_s": (len(pictures) - 1) / 25 - event["offset_s"]} for event in events]) == 0


def test_a_leaning_camera_counts_on_a_leaning_line():
    turn = cv2.getRotationMatrix2D((176, 144), 10, 0.9)
    start, end = (tuple(turn @ (x, 0.7 * 288, 1) / (352, 288)) for x in (0, 352))
    frames = each_picture(lambda picture: cv2.warpAffine(picture, turn, (352, 288)))(VideoFile(SCENE.video))
    assert mistakes(count(frames, Line("line1", start, end))) == 0
