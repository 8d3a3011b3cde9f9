"""The feed that the configuration's `source` names."""

from functools import partial
from pathlib import Path

from roadtally.cameras.file import VideoFile
from roadtally.cameras.live import Camera, Feed, Playback
from roadtally.cameras.picamera import picamera_shots
from roadtally.cameras.stream import Usb, rtsp_shots
from roadtally.errors import InputError


def open_feed(source: str | Path | None, detail: bool = False) -> Feed:
    """With `detail`, the Pi camera's frames can give a larger picture too."""
    if source is None:
        raise InputError('the configuration has no camera; add [camera] with source = "picamera", or a file or stream')
    if isinstance(source, Path):
        return Playback(VideoFile(source))
    if source.startswith("/dev/"):
        return Camera(Usb(Path(source)).shots)
    if source != "picamera":
        return Camera(partial(rtsp_shots, source))
    try:
        import libcamera
        import picamera2
    except ImportError:
        raise InputError("picamera2 is not installed; see docs/cameras.md") from None
    return Camera(partial(picamera_shots, picamera2, libcamera, detail))
