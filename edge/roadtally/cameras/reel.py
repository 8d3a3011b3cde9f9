"""Consecutive video files, as the one recording that a camera cut into pieces."""

import hashlib
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from pathlib import Path

from roadtally.cameras.file import VideoFile
from roadtally.cameras.frame import Frame
from roadtally.errors import InputError

DIGESTED_BYTES = 1 << 20


class Reel:
    def __init__(self, paths: Sequence[Path]) -> None:
        self.paths = paths
        if len({path.resolve() for path in paths}) < len(paths):
            raise InputError("a video is named twice, and would be counted twice; name each file once")
        first = self._first = VideoFile(paths[0])
        self.size, self.fps, self.duration_s = first.size, first.fps, first.duration_s
        for video in map(VideoFile, paths[1:]):  # one at a time, and all before any is counted
            if video.size != self.size:
                raise InputError(f"{video.path} has another picture size than {first.path}; count them apart")
            self.duration_s += video.duration_s
        self.read_s = 0.0
        self.breaks: list[str] = []  # for each file that ended early, where
        self._starts_s: list[float] = []

    def __iter__(self) -> Iterator[Frame]:
        start_s = 0.0
        for number, path in enumerate(self.paths):
            video = VideoFile(path) if number else self._first
            self._starts_s.append(start_s)
            for frame in video:
                frame.offset_s += start_s
                yield frame
            start_s = self.read_s = start_s + video.read_s
            if video.broke_off:  # the next file still began when this one should have ended
                self.breaks.append(f"{path} breaks off at {video.read_s:.1f} s of {video.duration_s:.1f} s")
                start_s += video.duration_s - video.read_s

    def digest(self, offset_s: float) -> str:
        """Of the file that was playing then, whatever its name."""
        path = self.paths[bisect_right(self._starts_s, offset_s) - 1]
        with path.open("rb") as file:
            return hashlib.sha256(b"%d %b" % (path.stat().st_size, file.read(DIGESTED_BYTES))).hexdigest()[:16]
