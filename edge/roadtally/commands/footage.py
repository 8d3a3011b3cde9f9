"""Counting a video file, as `count` and `check` both do."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from roadtally.cameras.file import VideoFile
from roadtally.cameras.frame import Frame
from roadtally.cameras.reel import Reel
from roadtally.config import Config, read_config
from roadtally.counting.proposal import propose_line
from roadtally.errors import InputError, JobError
from roadtally.learning.learner import StreetLearner
from roadtally.lines import Line, check_lines
from roadtally.makes.namer import Namer
from roadtally.model import DETECTORS, Model
from roadtally.pipeline import Passage, Pipeline
from roadtally.tables import nearest


class Footage:
    def __init__(self, arguments: Namespace) -> None:
        config = read_config(arguments.config) if arguments.config else Config()
        if arguments.detector and arguments.detector not in DETECTORS:
            raise InputError(f"there is no detector {arguments.detector!r}; {nearest(arguments.detector, DETECTORS)}")
        lines = check_lines([Line.parse(text, f"line{number}") for number, text in enumerate(arguments.line, 1)])
        self.config = config = replace(
            config,
            lines=lines or config.lines,
            model=arguments.model or config.model,
            make_model=arguments.make_model or config.make_model,
            detector=arguments.detector or config.detector,
            state_dir=arguments.state,  # never the configuration's: a running node may be learning there
        )
        if arguments.no_learn and arguments.state and not arguments.state.is_dir():
            raise InputError(f"{arguments.state}: no such folder, so there is no state to use")
        self.video = Reel(arguments.videos)
        self.pipeline = build_pipeline(config, arguments.videos[0], learn=not arguments.no_learn)

    def __iter__(self) -> Iterator[tuple[Frame | None, list[Passage]]]:
        """Each frame with the passages that it made final; then no frame, and the last passages."""
        for frame in with_progress(self.video, "counting"):
            yield frame, self.pipeline.step(frame)
        yield None, self.pipeline.finish()

    @property
    def ways(self) -> list[tuple[str, str]]:
        """Each line's name with each of its two directions."""
        return [way for line in self.pipeline.lines for way in line.in_picture(self.video.size).ways]

    def check_whole(self) -> None:
        if self.video.breaks:
            raise JobError(f"{'; '.join(self.video.breaks)}; what came before is counted")


def build_pipeline(config: Config, video: Path | None, learn: bool = True) -> Pipeline:
    """With no line in the configuration, one is proposed from the video."""
    lines, namer = config.lines, Namer.load(config.make_model) if config.make_model else None
    if not lines:
        if video is None:
            raise InputError("the configuration has no line; add [[lines]] with from = [0.1, 0.6] and to = [0.9, 0.6]")
        detector = Model.load(config.model, config.detector).detector
        line = propose_line(detector, with_progress(VideoFile(video), "finding the traffic"), "line1")
        said = (
            "No line given; this one lies across the traffic" if line else "No line given, and no traffic found; using"
        )
        lines = [line or Line("line1", (0, 0.5), (1, 0.5))]
        print(f"{said}: --line {lines[0]}", file=sys.stderr)
    model = Model.load(config.model, config.detector)
    learner = StreetLearner(model, config.state_dir, learn) if config.state_dir else None
    return Pipeline(model, lines, config.road, learner, namer)


def with_progress(video: VideoFile | Reel, doing: str) -> Iterator[Frame]:
    if not sys.stderr.isatty():
        yield from video
        return
    from tqdm import tqdm

    yield from tqdm(video, doing, round(video.duration_s * video.fps) or None, leave=False, unit=" frames")
