"""`roadtally record`."""

import itertools
import time
from argparse import Namespace
from collections.abc import Iterator

from roadtally.cameras.frame import Frame
from roadtally.cameras.source import open_feed
from roadtally.config import read_config
from roadtally.device.notify import stop_signal
from roadtally.errors import InputError, JobError
from roadtally.messages import timestamp
from roadtally.outputs.video import write_video

MOST_MINUTES = 240
MOST_SILENCE_S = 15
NOMINAL_FPS = 30  # each frame carries its own time


def run(arguments: Namespace) -> None:
    if not 0 < arguments.minutes <= MOST_MINUTES:
        raise InputError(f"--minutes must be above 0 and at most {MOST_MINUTES}")
    if arguments.out.exists():
        raise InputError(f"{arguments.out} exists; name a new file")
    feed, stop = open_feed(read_config(arguments.config).source), stop_signal()

    def frames() -> Iterator[Frame]:
        heard_s = time.monotonic()
        for frame in itertools.takewhile(lambda _: not stop.is_set(), feed):
            if frame:
                heard_s = time.monotonic()
                yield frame
            elif time.monotonic() - heard_s > MOST_SILENCE_S:
                raise JobError(f"no frame for {MOST_SILENCE_S} s; check the camera, and stop a node that is using it")

    length_s = write_video(arguments.out, frames(), NOMINAL_FPS, 60 * arguments.minutes)
    print(f"{arguments.out}: {length_s:.0f} s from {timestamp(time.time() - length_s)}")
