"""The feed that the configuration's `source` names."""

from functools import partial
from pathlib import Path

from roadtally.cameras.file import VideoFile
from roadtally.cameras.live import Camera, Feed, Playback
from roadtally.cameras.picamera import picamera_pictures
from roadtally.cameras.stream import stream_pictures
from roadtally.errors import InputError


def open_feed(source: str | Path | None, detail: bool = False) -> Feed:
    if source is None:
        raise InputError('the configuration has no camera; add [camera] with source = "picamera", or a file or stream')
    if isinstance(source, Path):
        return Playback(VideoFile(source))
    if source != "picamera":
        return Camera(partial(stream_pictures, source))
    try:
        import picamera2
    except ImportError:
        raise InputError("picamera2 is not installed; see 'On a Raspberry Pi' in docs/node.md") from None
    return Camera(partial(picamera_pictures, picamera2))
