"""The real scenes, counted as they are or altered, and scored by the shared scorer."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from roadtally.cameras.file import VideoFile
from roadtally.cameras.frame import Frame
from roadtally.events import Stamper
from roadtally.lines import Line
from roadtally.messages import Message, encode
from roadtally.model import Model
from roadtally.pipeline import Pipeline

ROOT = Path(__file__).resolve().parent.parent
SHARED = Path(os.environ.get("SHARED", ROOT.parent / "shared")).resolve()
BUILD = ROOT / "build"

Change = Callable[[Iterable[Frame]], Iterable[Frame]]


@dataclass(frozen=True)
class Scene:
    name: str

    @property
    def video(self) -> Path:
        return SHARED / "scenes" / self.name / "video.mp4"

    @property
    def facts(self) -> dict:
        return json.loads(self.video.with_name("scene.json").read_text())

    @property
    def lines(self) -> list[Line]:
        return [Line(line["name"], tuple(line["from"]), tuple(line["to"])) for line in self.facts["lines"]]


def all_scenes() -> list[Scene]:
    return [Scene(path.parent.name) for path in sorted(SHARED.glob("scenes/*/scene.json"))]


def count(frames: Iterable[Frame], pipeline: Pipeline) -> list[Message]:
    passages = [passage for frame in frames for passage in pipeline.step(frame)] + pipeline.finish()
    stamper = Stamper("bench")
    return sorted((stamper.event(passage, 0) for passage in passages), key=lambda event: event["offset_s"])


def each_picture(change: Callable[[np.ndarray], np.ndarray]) -> Change:
    return lambda frames: (Frame(f.offset_s, partial(lambda f: change(f.picture), f)) for f in frames)


def every_other(frames: Iterable[Frame]) -> Iterator[Frame]:
    return (frame for index, frame in enumerate(frames) if index % 2 == 0)


def shaken(frames: Iterable[Frame]) -> Iterator[Frame]:
    """Each frame is moved at random, by about 1.2% of the picture's width each way."""
    rng = np.random.default_rng(0)
    for frame in frames:
        yield Frame(frame.offset_s, partial(_moved, frame, rng.normal(0, 0.012, 2)))


def _moved(frame: Frame, shares: np.ndarray) -> np.ndarray:
    height, width, _ = frame.picture.shape
    return cv2.warpAffine(
        frame.picture, np.c_[np.eye(2), shares * width], (width, height), borderMode=cv2.BORDER_REPLICATE
    )


VARIANTS: dict[str, Change] = {
    "as recorded": lambda frames: frames,
    "mirrored": each_picture(lambda picture: cv2.flip(picture, 1)),
    "half the frame rate": every_other,
    "double size": each_picture(lambda picture: cv2.resize(picture, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)),
    "darkened": each_picture(lambda picture: cv2.convertScaleAbs(picture, alpha=0.4)),
}
# These have no targets. A later start changes which frames are looked at, and shows how much of a result is luck.
TRIALS: dict[str, Change] = {
    "shaken": shaken,
    **{f"from frame {first}": partial(lambda first, frames: islice(frames, first, None), first) for first in (1, 2, 3)},
}


def count_scene(scene: Scene, variant: str = "as recorded", detector: str = "network") -> list[Message]:
    lines = scene.lines
    if variant == "mirrored":  # the directions are named as in the original, so that its truth still holds
        back = {"left": "right", "right": "left"}
        lines = [
            replace(n, start=(1 - n.start[0], n.start[1]), end=(1 - n.end[0], n.end[1]), directions=back) for n in lines
        ]
    return count((VARIANTS | TRIALS)[variant](VideoFile(scene.video)), Pipeline(Model.load(None, detector), lines))


def score(events: dict[Scene, list[Message]]) -> dict:
    """The scorer's figures for each camera of these scenes, and for "all"."""
    with tempfile.TemporaryDirectory() as scratch:
        for scene, found in events.items():
            Path(scratch, scene.name).symlink_to(scene.video.parent)
            Path(scratch, f"{scene.name}.jsonl").write_text("".join(encode(event) + "\n" for event in found))
        return json.loads(
            subprocess.check_output([sys.executable, SHARED / "tools/score.py", scratch, scratch, "--json"])
        )
