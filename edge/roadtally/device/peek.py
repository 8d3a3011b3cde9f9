"""A look at what the running node sees, since a Pi camera serves one program at a time.

A viewer sends one byte to a unix socket, and gets a line of JSON and then the next picture's pixels.
"""

import json
import logging
import math
import os
import socket
import threading
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from roadtally.cameras.frame import Frame
from roadtally.cameras.live import Feed
from roadtally.messages import Message, encode

FORMAT = 1
SOCKET = "peek.sock"
MOST_VIEWERS, MOST_EVENTS = 4, 256
MOST_HEADER_BYTES, MOST_PICTURE_BYTES = 1 << 20, 3 * 8192 * 4320
FRAME_WAIT_S, IDLE_VIEWER_S, RETRY_S = 0.5, 30.0, 30.0
log = logging.getLogger(__name__)


@dataclass
class Glimpse:
    """The newest frame, if one came in time, and all that has happened since the last glimpse."""

    frame: Frame | None = None
    frames: int = 0  # since the last frame that was handed over, with this one
    ticks: int = 0  # turns of the node's loop, with a frame or without
    events: list[Message] = field(default_factory=list)


class _Viewer:
    def __init__(self, connection: socket.socket) -> None:
        self.connection = connection
        self._changed = threading.Condition()  # never held while the socket is used
        self._wanting, self._frames, self._ticks = False, 0, 0
        self._taken: tuple[Frame | None, int] = (None, 0)  # with the frames that led up to it
        self._events: deque[Message] = deque(maxlen=MOST_EVENTS)

    def see(self, frame: Frame | None, events: list[Message]) -> None:
        with self._changed:
            self._events.extend(events)
            self._ticks += 1
            self._frames += frame is not None
            if frame and self._wanting:
                self._taken = (Frame.of(frame.picture.copy(), frame.offset_s), self._frames)
                self._wanting, self._frames = False, 0
                self._changed.notify()

    def answer(self) -> None:
        with self._changed:
            self._wanting, self._taken = True, (None, 0)
            self._changed.wait_for(lambda: not self._wanting, FRAME_WAIT_S)
            frame, frames = self._taken
            header = {"format": FORMAT, "frames": frames, "ticks": self._ticks, "events": list(self._events)}
            self._wanting, self._ticks = False, 0
            self._events.clear()
        if frame:
            header |= {"offset_s": frame.offset_s, "shape": frame.picture.shape}
        self.connection.sendall(f"{encode(header)}\n".encode())
        if frame:
            self.connection.sendall(frame.picture.data)


class Peephole:
    """The node's end. Threads do all the talking, so a viewer that stalls holds up nothing but itself."""

    def __init__(self, state_dir: Path) -> None:
        self._folder = state_dir
        self._viewers: list[_Viewer] = []
        self._closed, self._binding = threading.Event(), threading.Lock()
        self._listener: socket.socket | None = None
        if trouble := self._listen():
            log.warning("the self-test and the aiming page cannot see this node's camera (%s)", trouble)
        threading.Thread(target=self._accept, daemon=True).start()

    def see(self, frame: Frame | None, events: list[Message]) -> None:
        for viewer in tuple(self._viewers):
            viewer.see(frame, events)

    def close(self) -> None:
        with self._binding:
            self._closed.set()
            listener, self._listener = self._listener, None
        for each in filter(None, (listener, *(viewer.connection for viewer in tuple(self._viewers)))):
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)  # which wakes its thread
        if listener:
            listener.close()
            with suppress(OSError):
                (self._folder / SOCKET).unlink()

    def _listen(self) -> str | None:
        """What went wrong, if anything."""
        listener = None
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            if other := Peek.at(self._folder):
                other.close()
                return f"another node is using {self._folder}"
            (self._folder / SOCKET).unlink(missing_ok=True)
            listener = socket.socket(socket.AF_UNIX)
            with _address(self._folder) as address:
                listener.bind(address)
            (self._folder / SOCKET).chmod(0o600)  # nobody can connect until it listens
            listener.listen()
        except OSError as error:
            if listener:
                listener.close()
            return f"{self._folder}: {error.strerror}"
        self._listener = listener
        return None

    def _accept(self) -> None:
        while not (listener := self._listener):  # a full card may have room later
            self._closed.wait(RETRY_S)
            with self._binding:
                if self._closed.is_set():
                    return
                self._listen()
        while not self._closed.is_set():
            try:
                connection, _ = listener.accept()
            except OSError:
                self._closed.wait(FRAME_WAIT_S)
                continue
            if len(self._viewers) >= MOST_VIEWERS:
                connection.close()
                continue
            self._viewers.append(viewer := _Viewer(connection))
            threading.Thread(target=self._serve, args=(viewer,), daemon=True).start()

    def _serve(self, viewer: _Viewer) -> None:
        try:
            with suppress(OSError), viewer.connection as connection:
                connection.settimeout(IDLE_VIEWER_S)
                while connection.recv(1) and not self._closed.is_set():
                    viewer.answer()
        finally:
            self._viewers.remove(viewer)


class Peek:
    """The viewer's end."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection, self._answers = connection, connection.makefile("rb")

    @classmethod
    def at(cls, state_dir: Path, patience_s: float = 10) -> "Peek | None":
        """None if no node is running there. PermissionError if the folder or the node is another user's."""
        connection = socket.socket(socket.AF_UNIX)
        connection.settimeout(patience_s)
        try:
            with _address(state_dir) as address:
                connection.connect(address)
        except OSError as error:
            connection.close()
            if isinstance(error, FileNotFoundError | NotADirectoryError | ConnectionRefusedError):
                return None
            raise OSError(error.errno, error.strerror, str(state_dir / SOCKET)) from None
        return cls(connection)

    def glimpse(self) -> Glimpse:
        """ConnectionError once the node has gone, and TimeoutError if it is silent."""
        self._connection.sendall(b"?")
        try:
            header = json.loads(self._answers.readline(MOST_HEADER_BYTES))
            if header["format"] != FORMAT:
                raise ConnectionError("the node runs another version of roadtally")
            glimpse = Glimpse(None, header["frames"], header["ticks"], header["events"])
            if shape := header.get("shape"):
                pixels = bytearray(self._answers.read(min(math.prod(shape), MOST_PICTURE_BYTES)))
                glimpse.frame = Frame.of(np.frombuffer(pixels, np.uint8).reshape(shape), header["offset_s"])
        except ValueError:
            raise ConnectionError("the node hung up") from None
        return glimpse

    def close(self) -> None:
        self._answers.close()
        self._connection.close()


def own_glimpses(feed: Feed) -> Generator[Glimpse, None, None]:
    """The same view of a camera, for when no node is using it. Closing this lets go of the camera."""
    dropped = 0
    for frame in feed:
        if frame:
            frames, dropped = 1 + feed.dropped - dropped, feed.dropped
            yield Glimpse(frame, frames, 1)
        else:
            yield Glimpse(ticks=1)


@contextmanager
def _address(folder: Path) -> Iterator[str]:
    """A socket's path holds only 107 bytes, so it is reached through an open folder."""
    descriptor = os.open(folder, os.O_PATH | os.O_DIRECTORY)
    try:
        yield f"/proc/self/fd/{descriptor}/{SOCKET}"
    finally:
        os.close(descriptor)
