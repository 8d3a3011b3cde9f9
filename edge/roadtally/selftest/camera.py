"""Whether the node is running, and whether its camera gives frames, and enough of them."""

import time
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from pathlib import Path

import numpy as np

from roadtally.cameras.file import VideoFile
from roadtally.cameras.frame import Frame
from roadtally.cameras.source import open_feed
from roadtally.config import Config
from roadtally.device.peek import Glimpse, Peek, own_glimpses
from roadtally.errors import InputError
from roadtally.selftest import picture
from roadtally.selftest.results import FAIL, PASS, WARN, Result

PATIENCE_S = 11.0
PICTURES, PICTURE_EVERY_S = 3, 1.0
AMPLE_FPS, LEAST_FPS = 9.5, 4.0
START = "restart the board, or run: sudo systemctl restart roadtally"
SEE_LOG = "see why with: journalctl -u roadtally"


class Sample:
    """A picture a second. The first second, while the exposure settles, counts only if there is no other."""

    def __init__(self) -> None:
        self.frames, self.fps, self.is_whole = 0, 0.0, False
        self.pictures: deque[np.ndarray] = deque(maxlen=PICTURES)
        self._marks: deque[tuple[float, int]] = deque(maxlen=PICTURES)  # each picture's time and frame number

    def add(self, frame: Frame) -> None:
        if not self._marks or frame.offset_s >= self._marks[-1][0] + PICTURE_EVERY_S:
            self.is_whole = len(self.pictures) == PICTURES
            self.pictures.append(frame.picture)
            self._marks.append((frame.offset_s, self.frames))
        first_s, first = self._marks[0]
        if frame.offset_s > first_s:
            self.fps = (self.frames - first) / (frame.offset_s - first_s)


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
    with closing(glimpses):
        for glimpse in _while_coming(glimpses):
            sample.frames += glimpse.frames
            if frame := glimpse.frame:
                sample.add(frame)
            if sample.is_whole:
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
    if sample.is_whole or isinstance(source, Path):
        height, width, _ = sample.pictures[-1].shape
        return Result("frames", PASS, f"{sample.frames} frames of {width} x {height}")
    if source == "picamera":
        advice = "switch off, and reseat both ends of the camera's ribbon; stop any other program that uses it"
    elif source.startswith("/dev/"):
        advice = f"plug the camera in again, check that it is {source}, and stop any other program that uses it"
    else:
        advice = "check the camera's power and network, camera.source, and that it sends a key frame every 2 s"
    measured = f"they stopped after {sample.frames}" if sample.frames else f"none in {PATIENCE_S:g} s"
    return Result("frames", FAIL, measured, advice)


def _rate(fps: float) -> Result:
    measured = f"{fps:.1f} frames a second"
    if fps >= AMPLE_FPS:
        return Result("rate", PASS, measured)
    advice = "fast road users will be missed; set the camera to 15 frames a second, at a smaller size if need be"
    return Result("rate", WARN if fps >= LEAST_FPS else FAIL, measured, advice)
