"""The running node: a feed, the pipeline and the journal, until the feed ends or it is told to stop."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from roadtally import __version__
from roadtally.cameras.frame import Frame
from roadtally.cameras.health import Health
from roadtally.cameras.live import Feed
from roadtally.config import Config
from roadtally.coverage import CoverageLog, Stretch
from roadtally.delivery.courier import Courier
from roadtally.delivery.journal import Journal, Stream
from roadtally.device.clock import Clock, boot_id
from roadtally.device.identity import hardware_id, temperature_c
from roadtally.device.notify import notify
from roadtally.device.peek import Peephole
from roadtally.device.status import Meter
from roadtally.events import Stamper
from roadtally.messages import Message, encode, timestamp
from roadtally.pipeline import Passage, Pipeline

FIRST_STATUS_S, STATUS_EVERY_S = 3.0, 60.0
BLIND_S, CHORES_EVERY_S, ABSENT_FOR_S = 6.0, 1.0, 3600.0
log = logging.getLogger(__name__)


class Daemon:
    def __init__(
        self,
        config: Config,
        pipeline: Pipeline,
        feed: Feed,
        clock: Clock | None = None,
        monotonic: Callable[[], float] = time.monotonic,
    ) -> None:
        self._config, self._pipeline, self._feed, self._monotonic = config, pipeline, feed, monotonic
        self._clock, self._stamper = clock or Clock(), Stamper(config.node)
        doubt = () if self._clock.synced else (boot_id(), self._clock.boot_unix_s)
        stream = Stream(self._stamper.stream, config.node, 1, 0, [], *doubt)
        journal = Journal(config.journal_dir, config.journal_mb * 1e6, stream)
        self._doubts = journal.doubts(boot_id())
        self._lines = [line.name for line in pipeline.lines]
        # A camera's view is remembered, so that a turn shows across a restart. The next file may be of another street.
        self.health = Health(pipeline.lines, None if isinstance(config.source, Path) else config.journal_dir)
        self._coverage = CoverageLog(self._lines)
        self._meter, self._events, self._failures = Meter(0), 0, 0
        self._lost: dict[str, str] = {}
        self._frame_s = self._chores_s = self._fed_s = 0.0
        self._status_s = FIRST_STATUS_S
        self._courier = Courier(config, journal, pipeline.judge.classes)

    def run(self, stop: threading.Event) -> None:
        self._started_s, ended = self._monotonic(), False
        try:
            with closing(Peephole(self._config.journal_dir)) as peephole:
                notify("READY=1")
                for frame in self._feed:
                    peephole.see(frame, self._deliver(self._step(frame)))
                    if self._now_s() >= self._chores_s:
                        self._chores()
                    if stop.is_set():
                        break
            notify("STOPPING=1")
            end_s, ended = self._now_s(), not stop.is_set()
            self._deliver(self._pipeline.finish())
            self._cover(self._coverage.finish(end_s, self._feed.dropped))
            self._report()
        finally:
            self._courier.close(linger=ended)

    def _step(self, frame: Frame | None) -> list[Passage]:
        if frame is None:  # those who were crossing need not wait for the camera
            return self._pipeline.end_tracks() if self._now_s() - self._frame_s > BLIND_S else []
        passages, health = self._pipeline.step(frame), self.health
        health.look(frame)
        self._coverage.frame(frame.offset_s, health.lost, health.since_s, self._feed.dropped, frame.still_s)
        self._meter.frame(frame.offset_s, 1 - len(health.lost) / len(self._lines), frame.still_s)
        self._frame_s = self._now_s()
        return passages

    def _chores(self) -> None:
        now_s = self._now_s()
        self._chores_s = now_s + CHORES_EVERY_S
        # A restart cannot help a new process whose camera is plainly absent, and each one wears the card.
        if not self._frame_s and now_s < ABSENT_FOR_S and self._feed.failures > self._failures:
            self._failures = self._feed.failures
            notify("WATCHDOG=1")
        if self._frame_s > self._fed_s:
            self._fed_s = self._frame_s
            notify("WATCHDOG=1")
            self._courier.ways = [way for gate in self._pipeline.watcher.gates for way in gate.ways]
        lost = dict.fromkeys(self._lines, "off") if now_s - self._frame_s > BLIND_S else dict(self.health.lost)
        for line in self._lines:
            if lost.get(line) != self._lost.get(line):
                log.warning("line %r %s", line, f"cannot be seen: {lost[line]}" if line in lost else "is seen again")
        self._lost, self._courier.seen = lost, [line for line in self._lines if self._frame_s and line not in lost]
        self._cover(self._coverage.take(now_s, self._feed.dropped))
        if now_s >= self._status_s:
            self._status_s = now_s + STATUS_EVERY_S
            self._report()

    def _deliver(self, passages: list[Passage]) -> list[Message]:
        if not passages:
            return []
        start_unix_s = self._start_unix_s()
        events = [self._record(self._stamper.event(passage, start_unix_s)) for passage in passages]
        self._events += len(events)
        with suppress(OSError):  # the journal has them, whatever became of standard output
            print("\n".join(map(encode, events)), flush=True)
        return events

    def _cover(self, stretches: list[Stretch]) -> None:
        start_unix_s = self._start_unix_s()
        for stretch in stretches:
            self._record(self._stamper.coverage(stretch, start_unix_s, self._pipeline))

    def _start_unix_s(self) -> float:
        """The time of offset 0. If the clock has been set, the corrections are journalled first."""
        clock, stamper = self._clock, self._stamper
        if (shift_s := clock.check()) is not None:
            self._record(stamper.correction(stamper.stream, stamper.last, shift_s, clock.now()))
        while self._doubts and clock.synced:
            stream, last, boot_unix_s = self._doubts.pop()
            self._record(stamper.correction(stream, last, clock.boot_unix_s - boot_unix_s, clock.now()))
        return clock.now() - self._now_s()

    def _record(self, record: Message) -> Message:
        if not self._clock.synced:
            record["unsynced"] = True
        self._courier.record(record)
        return record

    def _report(self) -> None:
        reading = self._meter.read(self._now_s(), self._feed.dropped)
        if reading["behind"]:
            log.warning("cannot keep up: %d frames dropped in %g s", reading["dropped_frames"], reading["interval_s"])
        self._courier.report(
            {
                "node": self._config.node,
                "hardware": hardware_id(),
                "time": timestamp(self._clock.now()),
                **reading,
                "events": self._events,
                "lost": self._lost,
                "synced": self._clock.synced,
                "temperature_c": temperature_c(),
                "versions": {"roadtally": __version__, "model": self._pipeline.judge.version},
                "learning": learner.status() if (learner := self._pipeline.learner) else {"mode": "off"},
            }
        )

    def _now_s(self) -> float:
        """As an offset."""
        return self._monotonic() - self._started_s
