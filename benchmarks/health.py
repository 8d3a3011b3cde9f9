"""Whether a line that cannot be seen is reported, and one that can is not; and what the watch costs."""

import itertools
import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from benchmarks.report import Row, show
from benchmarks.scenes import SHARED, all_scenes
from benchmarks.speed import LINE, ROADTALLY, cost, long_scene
from roadtally.cameras.file import VideoFile
from roadtally.cameras.frame import Frame
from roadtally.cameras.health import Health
from roadtally.lines import Line
from roadtally.model import Model
from roadtally.pipeline import Pipeline

Change = Callable[[np.ndarray, int], np.ndarray]  # of a picture, at a second
ACROSS = Line("line1", (0, 0.6), (1, 0.6))
BEGIN_S, END_S, LENGTH_S = 16, 32, 100


class Clip(NamedTuple):
    name: str
    pictures: list[np.ndarray]  # one for each second
    lines: list[Line]

    @classmethod
    def read(cls, name: str, video: Path, lines: list[Line]) -> "Clip":
        seconds = itertools.groupby(VideoFile(video), lambda frame: int(frame.offset_s))
        return cls(name, [next(frames).picture for _, frames in seconds], lines)

    def frames(self, length_s: int, change: Change | None = None, during: Sequence[int] = ()) -> Iterator[Frame]:
        """Round and round, with the change made during those seconds."""
        for second in range(length_s):
            picture = self.pictures[second % len(self.pictures)]
            yield Frame(second, partial(change, picture, second) if change and second in during else picture.view)


def clips() -> Iterator[Clip]:
    for scene in all_scenes():
        yield Clip.read(scene.name, scene.video, scene.lines)
    for video in sorted(SHARED.glob("footage/*.mp4")):
        yield Clip.read(video.stem, video, [ACROSS])


def story(health: Health, frames: Iterable[Frame]) -> list[tuple[float, float, dict[str, str]]]:
    """For each change of what is lost: when it was noticed, when it began, and what was lost from then."""
    changes, lost = [], dict(health.lost)
    for frame in frames:
        frame.picture  # noqa: B018 - as the pipeline would have
        health.look(frame)
        if health.lost != lost:
            changes.append((frame.offset_s, health.since_s, lost := dict(health.lost)))
    return changes


@cache
def _noise(shape: tuple[int, ...]) -> np.ndarray:
    return np.random.default_rng(0).standard_normal((shape[0] + 64, *shape[1:]), np.float32)


def noisy(picture: np.ndarray, second: int, level: float = 3) -> np.ndarray:
    grain = _noise(picture.shape)[second * 7 % 64 :][: len(picture)]
    return cv2.addWeighted(picture, 1, grain, level, 0, dtype=cv2.CV_8U)


def lit(picture: np.ndarray, gain: float, veil: float = 0) -> np.ndarray:
    return cv2.convertScaleAbs(picture, alpha=gain, beta=veil)


def blurred(picture: np.ndarray, share: float) -> np.ndarray:
    """By a share of the picture's width."""
    small = cv2.GaussianBlur(cv2.resize(picture, (176, 144), interpolation=cv2.INTER_AREA), (0, 0), 176 * share)
    return cv2.resize(small, picture.shape[1::-1])


def moved(picture: np.ndarray, across: float = 0, down: float = 0, degrees: float = 0) -> np.ndarray:
    height, width = picture.shape[:2]
    warp = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1)
    warp[:, 2] += across * width, down * height
    return cv2.warpAffine(picture, warp, (width, height), borderMode=cv2.BORDER_REFLECT)


def captioned(change: Change) -> Change:
    """The top and bottom stay as they were, like the text that a camera prints."""

    def changed(picture: np.ndarray, second: int) -> np.ndarray:
        result, rows = picture.copy(), slice(len(picture) // 9, -len(picture) // 14)
        result[rows] = change(picture, second)[rows]
        return result

    return changed


def taped(picture: np.ndarray, second: int) -> np.ndarray:
    return noisy(lit(blurred(picture, 0.15), 0.3, 70), second)


def leaf(picture: np.ndarray, second: int, left: float = 0.3, right: float = 1) -> np.ndarray:
    width = picture.shape[1]
    columns = np.arange(width, dtype=np.float32) / width
    cover = np.tile(np.clip(np.minimum(columns - left, right - columns) * 20 + 1, 0, 1), (len(picture), 1))
    return noisy(cv2.blendLinear(np.full_like(picture, (40, 80, 60)), picture, cover, 1 - cover), second, 2)


def sun(picture: np.ndarray, _: int) -> np.ndarray:
    glow = cv2.ellipse(np.full((36, 44, 3), 60, np.uint8), ((24, 21), (44, 34), 0), (255, 255, 255), -1)
    return cv2.add(picture, cv2.resize(cv2.blur(glow, (5, 5)), picture.shape[1::-1]))


def rain(picture: np.ndarray, second: int) -> np.ndarray:
    """Haze, falling streaks, and drops that stay on the glass."""
    size, wet = picture.shape[1::-1], lit(picture, 0.7, 40)
    for x, y in (np.random.default_rng(second).random((150, 2)) * size).astype(int).tolist():
        cv2.line(wet, (x, y), (x + 2, y + size[1] // 20), (190, 190, 190))
    drops = np.zeros(size[::-1], np.uint8)
    for x, y in (np.random.default_rng(0).random((25, 2)) * size).astype(int).tolist():
        cv2.circle(drops, (x, y), size[0] // 25, 255, -1)
    return cv2.copyTo(blurred(wet, 0.02), drops, wet)


def bus(picture: np.ndarray, second: int) -> np.ndarray:
    """It fills the picture for four seconds in every seven."""
    if second % 7 >= 4:
        return picture
    side = np.full((72, 88, 3), (30, 30, 170), np.uint8)
    for left in range(-(second * 17 % 40), 88, 40):
        cv2.rectangle(side, (left, 8), (left + 32, 30), (50, 45, 40), -1)
    return cv2.resize(side, picture.shape[1::-1])


def shaken(picture: np.ndarray, second: int) -> np.ndarray:
    return moved(picture, *np.random.default_rng(second).uniform(-1, 1, 3) * (0.04, 0.04, 2))


FAULTS: dict[str, tuple[Change, str]] = {
    "lens cap": (lambda picture, second: noisy(lit(picture, 0, 4), second), "dark"),
    "lens cap, at full gain": (lambda picture, second: noisy(lit(picture, 0, 24), second, 14), "dark"),
    "tape": (taped, "blocked"),
    "tape, under a caption": (captioned(taped), "blocked"),
    "leaf over two thirds": (leaf, "blocked"),
    "condensation": (lambda picture, second: noisy(lit(blurred(picture, 0.02), 0.7, 50), second), "fogged"),
    "dense fog": (lambda picture, second: noisy(lit(picture, 0.06, 170), second, 1), "fogged"),
    "low sun": (sun, "glare"),
    "panned by a fifth": (lambda picture, _: moved(picture, across=0.2), "turned"),
    "tilted by a third": (captioned(lambda picture, _: moved(picture, down=0.33)), "turned"),
    "rolled by 30 degrees": (lambda picture, _: moved(picture, degrees=30), "turned"),
}
HARMLESS: dict[str, Change] = {
    "as recorded": lambda picture, _: picture,
    "a third of the light": lambda picture, second: noisy(lit(picture, 0.33), second, 2),
    "half as bright again": lambda picture, _: lit(picture, 1.5),
    "infrared": lambda picture, second: noisy(cv2.merge([picture[..., 2]] * 3), second, 6),
    "rain": rain,
    "a shaking pole": shaken,
    "buses passing close": bus,
}


def run() -> list[Row]:
    noticed, named, slowest_s, false, total = dict.fromkeys(FAULTS, 0), dict.fromkeys(FAULTS, 0), 0.0, [], 0
    for clip in clips():
        total += 1
        for name, (change, reason) in FAULTS.items():
            changes = story(Health(clip.lines), clip.frames(LENGTH_S, change, range(BEGIN_S, END_S)))
            if changes and BEGIN_S <= changes[0][0] <= BEGIN_S + 10:
                noticed[name] += 1
                named[name] += reason in changes[0][2].values()
                slowest_s = max(slowest_s, (math.inf if changes[-1][2] else changes[-1][0]) - END_S)
        for name, change in HARMLESS.items():
            length_s = max(LENGTH_S, len(clip.pictures))
            if story(Health(clip.lines), clip.frames(length_s, change, range(BEGIN_S, END_S))):
                false.append(f"{clip.name}, {name}")
    rows = [[name, noticed[name], named[name]] for name in FAULTS]
    show(f"Faults laid over {total} real clips", ["fault", "reported in 10 s", "with that reason"], rows)
    if false:
        show("Called lost, wrongly", ["clip"], [[each] for each in false])
    return [
        Row("Camera faults reported within 10 s", f"{sum(noticed.values()) / (total * len(FAULTS)):.1%}"),
        Row.at_most("The longest until the line is seen again", slowest_s, 60, "{:.0f} s"),
        Row.at_most(f"Of {total * len(HARMLESS)} harmless cases, called lost", len(false), 0, "{}"),
        Row.at_most("The counter's CPU that goes on watching the lens", _share_of_cpu(), 0.01, "{:.2%}"),
    ]


def _share_of_cpu() -> float:
    """Timed between the pipeline's steps, with the caches as cold as they really are."""
    lines = [Line.parse(LINE.removeprefix("--line="), "line1")]
    pipeline, health, spent_s = Pipeline(Model.load(), lines), Health(lines), 0.0
    for frame in VideoFile(long_scene()):
        pipeline.step(frame)
        ticks = [time.thread_time(), time.thread_time()]  # reading this clock costs more than most calls of `look`
        health.look(frame)
        spent_s += time.thread_time() - 2 * ticks[1] + ticks[0]
    return spent_s / cost(ROADTALLY, "count", long_scene(), LINE).cpu_s
