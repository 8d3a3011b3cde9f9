"""Whether the node is running, and whether its camera gives frames, and enough of them."""

import time
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from roadtally.cameras.file import VideoFile
from roadtally.cameras.source import open_feed
from roadtally.config import Config
from roadtally.device.peek import Glimpse, Peek, own_glimpses
from roadtally.errors import InputError
from roadtally.selftest import picture
from roadtally.selftest.results import FAIL, PASS, WARN, Result

PATIENCE_S = 11.0
PICTURES, PICTURE_EVERY_S = 3, 1.0  # none is taken in the first second, while the exposure settles
AMPLE_FPS, LEAST_FPS = 9.5, 4.0
START = "restart the board, or run: sudo systemctl restart roadtally"
SEE_LOG = "see why with: journalctl -u roadtally"


@dataclass
class Sample:
    frames: int = 0
    fps: float = 0.0
    pictures: list[np.ndarray] = field(default_factory=list)


def check(config: Config) -> Iterator[Result]:
    service, node = _service(config.journal_dir)
    yield service
    try:
        if service.status == FAIL or config.source is None:
            return
        sample = _sample(_glimpses(config.source, node))
    except (ConnectionError, TimeoutError):
        yield Result("frames", FAIL, "the node stopped while it was being checked", SEE_LOG)
        return
    except (InputError, OSError) as error:
        yield Result.of_error("frames", error, "correct camera.source")
        return
    finally:
        if node:
            node.close()
    yield (frames := _frames(sample, config.source))
    if frames.status != FAIL:
        yield _rate(sample.fps)
        yield from picture.check(sample.pictures, config.lines)


def _service(folder: Path) -> tuple[Result, Peek | None]:
    node, deadline_s = None, time.monotonic() + PATIENCE_S
    try:
        if node := Peek.at(folder, PATIENCE_S):
            while not node.glimpse().ticks:
                if time.monotonic() > deadline_s:
                    raise TimeoutError
            return Result("service", PASS, "the node is running"), node
    except PermissionError as error:
        return Result.of_error("service", error, "run the self-test with sudo"), node
    except TimeoutError:
        return Result("service", FAIL, "the node is stuck", START), node
    except OSError:
        if node:
            node.close()
    return Result("service", WARN, "no node is running", START), None


def _glimpses(source: str | Path, node: Peek | None) -> Generator[Glimpse, None, None]:
    if isinstance(source, Path):  # it has any number of readers, and its own clock
        yield from (Glimpse(frame, 1) for frame in VideoFile(source))
    elif node:
        while True:
            yield node.glimpse()
    else:
        yield from own_glimpses(open_feed(source))


def _sample(glimpses: Generator[Glimpse, None, None]) -> Sample:
    sample = Sample()
    marks: list[tuple[float, int]] = []  # a frame's time and number, once a second
    with closing(glimpses):
        for glimpse in _while_coming(glimpses):
            sample.frames += glimpse.frames
            if not (frame := glimpse.frame):
                continue
            if not marks or frame.offset_s >= marks[-1][0] + PICTURE_EVERY_S:
                marks.append((frame.offset_s, sample.frames))
                sample.pictures += [frame.picture] * (len(marks) > 1)
            if len(sample.pictures) == PICTURES:
                (first_s, first), (last_s, last) = marks[1], marks[-1]
                sample.fps = (last - first) / (last_s - first_s)
                break
    return sample


def _while_coming(glimpses: Iterable[Glimpse]) -> Iterator[Glimpse]:
    heard_s = time.monotonic()
    for glimpse in glimpses:
        if glimpse.frame:
            heard_s = time.monotonic()
        elif time.monotonic() - heard_s > PATIENCE_S:
            return
        yield glimpse


def _frames(sample: Sample, source: str | Path) -> Result:
    if len(sample.pictures) == PICTURES:
        height, width, _ = sample.pictures[-1].shape
        return Result("frames", PASS, f"{sample.frames} frames of {width} x {height}")
    if isinstance(source, Path):
        return Result("frames", FAIL, f"{source} ends after {sample.frames} frames", "use a longer video")
    if source == "picamera":
        advice = "switch off, and reseat both ends of the camera's ribbon; stop any other program that uses it"
    elif source.startswith("/dev/"):
        advice = f"plug the camera in again, check that it is {source}, and stop any other program that uses it"
    else:
        advice = "check the camera's power and network, and its address and login in camera.source"
    measured = f"they stopped after {sample.frames}" if sample.frames else f"none in {PATIENCE_S:g} s"
    return Result("frames", FAIL, measured, advice)


def _rate(fps: float) -> Result:
    measured = f"{fps:.1f} frames a second"
    if fps >= AMPLE_FPS:
        return Result("rate", PASS, measured)
    advice = "fast road users will be missed; set the camera to 15 frames a second, at a smaller size if need be"
    return Result("rate", WARN if fps >= LEAST_FPS else FAIL, measured, advice)
