"""Live pictures, from the running node or else from the camera, for as long as someone is looking."""

import threading
import time
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager, suppress

from roadtally.cameras.frame import Frame
from roadtally.cameras.source import open_feed
from roadtally.config import Config
from roadtally.device.peek import Glimpse, Peek, own_glimpses
from roadtally.errors import InputError

UNWATCHED_S, STALE_S, POLL_S = 20.0, 3.0, 0.5
RESTART_S = 10.0  # a node that has gone is probably restarting, and must find its camera free
BREAK_S = 5.0  # put between two sources' frames, so that no track runs on from one to the other


class Lookout:
    def __init__(self, config: Config) -> None:
        self.via_node, self.node_events, self.trouble = False, 0, ""
        self._config = config
        self._newest: Frame | None = None
        self._arrived, self._camera = threading.Condition(), threading.Lock()
        self._closed, self._lent = threading.Event(), threading.Event()
        self._wanted_s = self._heard_s = self._node_s = float("-inf")
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def look(self) -> Frame | None:
        """The newest frame, unless it is stale. Calling this is what keeps frames coming."""
        self._wanted_s = time.monotonic()
        return self._newest if self._wanted_s - self._heard_s < STALE_S else None

    def frames(self) -> Iterator[Frame]:
        """Each time the newest, until it is closed."""
        last = None
        while not self._closed.is_set():
            with self._arrived:
                if self._newest is last:
                    self._arrived.wait(POLL_S)
                frame = self._newest
            if frame and frame is not last:
                yield (last := frame)

    @contextmanager
    def lend_camera(self) -> Iterator[None]:
        self._lent.set()
        try:
            with self._camera:
                yield
        finally:
            self._lent.clear()

    def close(self) -> None:
        self._closed.set()
        self._thread.join(STALE_S)

    def _is_wanted(self) -> bool:
        return not self._closed.is_set() and time.monotonic() - self._wanted_s < UNWATCHED_S

    def _run(self) -> None:
        while not self._closed.wait(POLL_S / 5):
            if not self._is_wanted():
                continue
            try:
                if node := Peek.at(self._config.journal_dir):
                    self._follow(self._from_node(node))
                elif time.monotonic() - self._node_s > RESTART_S and not self._lent.is_set():
                    self._follow(self._from_camera())
            except (InputError, OSError) as error:
                self.trouble = str(error)
                self._closed.wait(STALE_S)

    def _from_node(self, node: Peek) -> Generator[Glimpse, None, None]:
        try:
            with closing(node), suppress(ConnectionError, TimeoutError):
                while True:
                    glimpse, self.via_node = node.glimpse(), True
                    self.node_events += len(glimpse.events)
                    yield glimpse
        finally:
            self.via_node = False
            if self._is_wanted():
                self._node_s = time.monotonic()

    def _from_camera(self) -> Generator[Glimpse, None, None]:
        """It gives way to a node that starts."""
        asked_s = time.monotonic()
        with self._camera, closing(own_glimpses(open_feed(self._config.source))) as glimpses:
            for glimpse in glimpses:
                if self._lent.is_set():
                    return
                if time.monotonic() - asked_s > POLL_S:
                    asked_s = time.monotonic()
                    if node := Peek.at(self._config.journal_dir):
                        node.close()
                        return
                yield glimpse

    def _follow(self, glimpses: Generator[Glimpse, None, None]) -> None:
        shift_s = None
        with closing(glimpses):
            for glimpse in glimpses:
                if not self._is_wanted():
                    return
                if frame := glimpse.frame:
                    if shift_s is None:
                        shift_s = (self._newest.offset_s + BREAK_S if self._newest else 0) - frame.offset_s
                    frame = Frame.of(frame.picture, frame.offset_s + shift_s)
                    with self._arrived:
                        self._newest, self._heard_s, self.trouble = frame, time.monotonic(), ""
                        self._arrived.notify_all()
