"""Whether this board gets the right answers from the model, and fast enough."""

import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from roadtally.bundle import FACTORY, Bundle
from roadtally.cameras.frame import Frame
from roadtally.config import Config
from roadtally.errors import InputError
from roadtally.known_answers import check_known_answers
from roadtally.lines import Line
from roadtally.makes.namer import Namer
from roadtally.model import Model
from roadtally.pipeline import Passage, Pipeline
from roadtally.selftest.results import FAIL, PASS, WARN, Result
from roadtally.street.scene import Street
from roadtally.street.traffic import passing
from roadtally.street.viewpoint import WINDOW

# Small and short, because a Pi must render it too.
STREET = Street(
    replace(WINDOW, size=(320, 180)),
    [passing("car", 1.5, -1.75, 8, 1), passing("van", 3.2, 1.75, -8, 2), passing("bicycle", 4.6, -4.3, 4, 3)],
    5.8,
)
LINE, FPS = Line("scene", (0.5, 0.2), (0.5, 1)), 10
TRUTH = "car right, van left, bicycle right"
# In seconds of traffic counted in a second of one core. At half the usual look rate, counts still hold.
AMPLE_HEADROOM, LEAST_HEADROOM = 2.0, 0.5
REINSTALL = "install roadtally again, or flash a new card"


def check(config: Config) -> Iterator[Result]:
    frames, bundles = list(STREET.frames(FPS)), []  # first, so that the renderer's memory is free for the model
    try:
        for folder in dict.fromkeys(filter(None, (FACTORY, config.model, config.make_model))):
            bundles.append(Bundle(folder))
        model = Model.load(config.model, config.detector)
        namer = Namer.load(config.make_model) if config.make_model else None
    except (InputError, OSError) as error:
        failure = Result.of_error("checksums", error, "copy the model again, or correct its path in the configuration")
        yield failure if bundles else replace(failure, advice=REINSTALL)
        return
    yield Result("checksums", PASS, f"{sum(len(each.contents) for each in bundles)} files of model {model.version}")
    yield _known_answers(bundles)
    del bundles
    # A user's own model has its own classes, and has never seen a rendered street.
    yield _scene(Model.load() if config.model or config.detector != "network" else model, frames)
    yield _speed(
        Pipeline(model, config.lines or [LINE], config.road, namer=namer), frames, isinstance(config.source, Path)
    )


def _known_answers(bundles: list[Bundle]) -> Result:
    for bundle in bundles:
        try:
            with bundle.reading():
                check_known_answers(bundle)
        except InputError as error:
            advice = REINSTALL if bundle.folder == FACTORY else "export the model again"
            return Result("known answers", FAIL, str(error.__cause__ or error), advice)
    return Result("known answers", PASS, "the model answers here as it did where it was made")


def _scene(model: Model, frames: list[Frame]) -> Result:
    passages = _count(Pipeline(model, [LINE]), frames)
    counted = ", ".join(f"{each.verdict.name} {each.crossing.direction}" for each in passages)
    if counted != TRUTH:
        return Result("scene", FAIL, f"counted {counted or 'nothing'}, and not {TRUTH}", REINSTALL)
    return Result("scene", PASS, f"counted {counted}")


def _speed(pipeline: Pipeline, frames: list[Frame], from_file: bool) -> Result:
    """By this thread's processor time, so that the running node does not slow the figure."""
    started_s = time.thread_time()
    _count(pipeline, frames)
    headroom = len(frames) / FPS / (time.thread_time() - started_s)
    measured = f"one core counts steady traffic at {headroom:.{int(headroom < 10)}f} times real time"
    if headroom >= AMPLE_HEADROOM:
        return Result("speed", PASS, measured)
    remedy = "use a faster board, a lighter model, or fewer lines that lie closer together"
    if from_file:
        return Result("speed", WARN, measured, f"roadtally count drops no frame of a file; for a camera, {remedy}")
    if headroom >= LEAST_HEADROOM:
        return Result("speed", WARN, measured, f"it may drop frames in heavy traffic; {remedy}")
    return Result("speed", FAIL, measured, f"it cannot keep up; {remedy}")


def _count(pipeline: Pipeline, frames: list[Frame]) -> list[Passage]:
    return [passage for frame in frames for passage in pipeline.step(frame)] + pipeline.finish()
