"""The thread that commits records and then talks to the broker, so that counting waits for neither."""

import logging
import threading
import time
from collections import deque
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor

from roadtally.config import Config
from roadtally.delivery.journal import Journal
from roadtally.delivery.uplink import Uplink
from roadtally.errors import JobError
from roadtally.messages import Message, kind_of

# A record is committed at once. Only in a flood do they wait to share a write to the card.
COMMIT_EVERY_S, COMMIT_BURST = 0.5, 8
BUSY_S, IDLE_S = 0.02, 0.5
# At the end: how long to deliver for, and how long to wait for a collector's next request.
STOP_S, END_S, LINGER_S = 4.0, 10.0, 4.0
MOST_LINGER_S = 60.0
log = logging.getLogger(__name__)


class Courier:
    """Its public attributes and methods are for the counting thread."""

    def __init__(self, config: Config, journal: Journal, classes: list[str]) -> None:
        self.ways: list[tuple[str, str]] = []  # each line with each of its directions
        self.seen: Collection[str] = ()  # the lines that can be seen
        self._journal, self._commit_s = journal, 0.0
        self._records: deque[Message] = deque()
        self._status: Message | None = None
        self._wake, self._closing, self._linger = threading.Event(), False, False
        self._uplink = Uplink(config, config.broker, journal, classes, self._wake) if config.broker else None
        self._thread = ThreadPoolExecutor(1, "courier")
        self._running = self._thread.submit(self._run)

    def record(self, record: Message) -> None:
        if self._running.done():
            self._running.result()  # a node that has lost its journal must not seem to run
        self._records.append(record)
        self._wake.set()

    def report(self, status: Message) -> None:
        self._status = status
        self._wake.set()

    def close(self, linger: bool) -> None:
        """Commit everything and deliver what can be. To `linger` is to answer a collector first."""
        self._linger, self._closing = linger, True
        self._wake.set()
        self._thread.shutdown()
        self._running.result()

    def _run(self) -> None:
        try:
            while not self._closing:
                self._step()
            self._step()
            if self._uplink:
                self._finish(self._uplink)
        finally:
            self._journal.close()
        if self._journal.unwritten:
            raise JobError(f"{self._journal.unwritten} records could not be written to the journal; make room for it")

    def _step(self) -> None:
        self._wake.clear()
        closing, status, journal = self._closing, self._status, self._journal
        due = closing or time.monotonic() >= self._commit_s
        if due and (self._records or journal.unwritten or not journal.is_open):
            records = [self._records.popleft() for _ in range(len(self._records))]
            numbered = [(*journal.add(record), kind_of(record)) for record in records]
            journal.commit()
            self._commit_s = max(self._commit_s, time.monotonic() - COMMIT_BURST * COMMIT_EVERY_S) + COMMIT_EVERY_S
            if self._uplink:
                for seq, text, kind in numbered:
                    self._uplink.publisher.live(seq, kind, text)
        busy = bool(self._uplink and self._uplink.step(status, self.ways, self.seen, closing))
        until_commit_s = self._commit_s - time.monotonic() if self._records else IDLE_S
        self._wake.wait(BUSY_S if busy or closing else max(0, min(IDLE_S, until_commit_s)))

    def _finish(self, uplink: Uplink) -> None:
        began_s = time.monotonic()
        while time.monotonic() < began_s + (END_S if self._linger else STOP_S):
            if uplink.client.is_connected() and not self._journal.backlog:
                break
            self._step()
        uplink.announce()
        delivered_s = time.monotonic()
        while self._linger and uplink.client.is_connected() and time.monotonic() < began_s + MOST_LINGER_S:
            if time.monotonic() > max(delivered_s, uplink.replayer.answered_s) + LINGER_S:
                break
            self._step()
        uplink.close()
        if backlog := self._journal.backlog:
            log.warning(
                "%d records did not reach the broker; they are in the journal, and go at the next start", backlog
            )
