"""Every record of the node, kept on its card so that it can be sent again."""

import fcntl
import json
import logging
import os
import shutil
import sqlite3
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from roadtally.delivery import ledger
from roadtally.device.clock import Doubt
from roadtally.errors import InputError, JobError
from roadtally.messages import Message, encode, kind_of
from roadtally.ranges import Ranges, shared, size, union, without

RESERVE_FILE, RESERVE_BYTES = "journal.reserve", 4 << 20
LEAST_BYTES_ON_A_FULL_CARD = 20_000_000
MOST_UNWRITTEN, MOST_IN_A_COMMIT, DROPPED_AT_ONCE = 50_000, 2000, 500
WARN_EVERY_S = 3600.0
log = logging.getLogger(__name__)


@dataclass
class Stream:
    name: str
    node: str
    first: int = 1
    last: int = 0
    unsent: Ranges = field(default_factory=list)
    boot: str | None = None  # these two only while its clock is in doubt
    boot_unix_s: float | None = None
    number: int = 0  # 0 until it is in the file


class Journal:
    """For one thread. What the card will not take is held in memory, and written when it will."""

    def __init__(self, folder: Path, most_bytes: float, current: Stream) -> None:
        self.current, self.streams = current, {current.name: current}
        self.totals: Counter[tuple[str, str, str]] = Counter()  # by line, direction and class
        self.dropped = self.bytes = 0
        self._folder, self._most_bytes = folder, most_bytes
        self._file: sqlite3.Connection | None = None
        self._unwritten: dict[int, str] = {}
        self._changed: set[str] = set()
        self._totals_are_due, self._totals_are_whole = False, False
        self._trouble, self._warned_s = "", -WARN_EVERY_S
        self._lock = _lock(folder)
        self.commit()
        with suppress(OSError):
            if shutil.disk_usage(folder).free > 2 * RESERVE_BYTES:
                with (folder / RESERVE_FILE).open("ab") as reserve:
                    reserve.write(bytes(max(0, RESERVE_BYTES - reserve.tell())))

    @property
    def is_open(self) -> bool:
        return self._file is not None

    @property
    def unwritten(self) -> int:
        return len(self._unwritten)

    @property
    def backlog(self) -> int:
        return sum(size(each.unsent) for each in self.streams.values() if each.unsent)

    def status(self) -> Message:
        sizes = {"mb": round(self.bytes / 1e6, 1), "dropped": self.dropped, "unwritten": self.unwritten}
        return {"stream": self.current.name, "last": self.current.last, **sizes}

    def doubts(self, boot: str | None) -> list[Doubt]:
        earlier = (each for each in self.streams.values() if boot and each.boot == boot and each is not self.current)
        return [Doubt(each.name, each.last, each.boot_unix_s) for each in earlier if each.boot_unix_s is not None]

    def add(self, record: Message) -> tuple[int, str]:
        """The current stream's next record. Returns its number and its text."""
        stream, kind = self.current, kind_of(record)
        stream.last += 1
        stream.unsent = union([*stream.unsent, (stream.last, stream.last)])
        text = self._unwritten[stream.last] = encode(record)
        self._changed.add(stream.name)
        self._totals_are_due |= kind != "event"
        if kind == "event":
            self._count(record)
        elif kind == "clock" and (target := self.streams.get(record["stream"])) and target.boot_unix_s is not None:
            target.boot_unix_s = target.boot_unix_s + record["shift_s"] if "unsynced" in record else None
            self._changed.add(target.name)
        if len(self._unwritten) > MOST_UNWRITTEN:
            del self._unwritten[stream.last - MOST_UNWRITTEN]
            self._say_dropped(1)
        return stream.last, text

    def mark_sent(self, stream: Stream, sent: Ranges) -> None:
        """This reaches the card with the next commit."""
        stream.unsent = without(stream.unsent, sent)
        self._changed.add(stream.name)

    def read(self, stream: Stream, ranges: Ranges) -> list[tuple[int, str]]:
        """Those that it has. Raises sqlite3.Error if the card cannot say just now."""
        found: dict[int, str] = {}
        for first, last in shared(ranges, [(stream.first, stream.last)]):
            if self._file and stream.number:
                found.update(ledger.sound_records(self._file, stream.number, first, last))
            if stream is self.current and self._unwritten:
                found.update((seq, self._unwritten[seq]) for seq in range(first, last + 1) if seq in self._unwritten)
        return sorted(found.items())

    def commit(self) -> None:
        for _ in range(2):
            try:
                file = self._file or self._open()
                while self._changed or self._unwritten:
                    self._write(file)
            except sqlite3.Error as error:
                self._recover(error)
            else:
                if self._trouble:
                    log.info("the journal is being written again")
                self._trouble = ""
                return

    def close(self) -> None:
        self._totals_are_due = True
        self._changed.add(self.current.name)
        self.commit()
        if self._file:
            self._file.close()
        os.close(self._lock)

    def _open(self) -> sqlite3.Connection:
        file = ledger.connect(self._folder / ledger.FILE, write=True)
        try:
            streams = [
                Stream(name, node, first, last, union(json.loads(unsent)), boot, boot_unix_s, number)
                for number, name, node, first, last, unsent, boot, boot_unix_s in file.execute("SELECT * FROM streams")
            ]
            if not self._totals_are_whole:
                self._load_totals(file, streams)
        except BaseException:
            file.close()
            raise
        self._file, self.streams = file, {each.name: each for each in (*streams, self.current)}
        self.bytes = _used_bytes(file)
        return file

    def _load_totals(self, file: sqlite3.Connection, streams: list[Stream]) -> None:
        """They are written once a minute, and the events since then are added again."""
        counts, counted_key = file.execute("SELECT * FROM totals").fetchone()
        since = [
            json.loads(text)
            for each in streams
            if (first := max(1, counted_key + 1 - ledger.key(each.number, 0))) <= each.last
            for _, text in ledger.sound_records(file, each.number, first, each.last)
        ]
        self.totals.update({tuple(key): count for *key, count in json.loads(counts)})
        for record in since:
            if kind_of(record) == "event":
                self._count(record)
        self._totals_are_whole = True

    def _count(self, event: Message) -> None:
        self.totals[event["line"], event["direction"], event["class"]] += 1

    def _write(self, file: sqlite3.Connection) -> None:
        current, records = self.current, list(self._unwritten.items())[:MOST_IN_A_COMMIT]
        while self.bytes > self._most_bytes and self._drop_oldest(file):
            pass
        with file:
            file.execute("BEGIN IMMEDIATE")
            number = current.number or 1 + (file.execute("SELECT max(number) FROM streams").fetchone()[0] or 0)
            rows = [(ledger.key(number, seq), ledger.pack(text)) for seq, text in records]
            file.executemany("INSERT OR REPLACE INTO records VALUES (?, ?)", rows)
            for name in self._changed | {current.name}:
                if (stream := self.streams.get(name)) and stream.last:
                    _put(file, stream, stream.number or number)
            if counted := self._totals_are_due and len(records) == len(self._unwritten) and current.last:
                counts = json.dumps([(*key, count) for key, count in self.totals.items()])
                file.execute("UPDATE totals SET counts = ?, key = ?", (counts, ledger.key(number, current.last)))
        current.number = number if current.last else 0
        self._totals_are_due &= not counted
        self._changed.clear()
        for seq, _ in records:
            del self._unwritten[seq]
        self.bytes = _used_bytes(file)

    def _drop_oldest(self, file: sqlite3.Connection) -> bool:
        oldest = next(iter(self.streams.values()))
        last = min(oldest.first + DROPPED_AT_ONCE - 1, oldest.last - len(self._unwritten) * (oldest is self.current))
        if last < oldest.first:
            return False
        whole = last == oldest.last and oldest is not self.current
        with file:
            file.execute("BEGIN IMMEDIATE")
            file.execute("DELETE FROM records WHERE key <= ?", (ledger.key(oldest.number, last),))
            file.execute("UPDATE streams SET first = ? WHERE number = ?", (last + 1, oldest.number))
            file.execute("DELETE FROM streams WHERE number = ? AND ?", (oldest.number, whole))
        self._say_dropped(last + 1 - oldest.first)
        oldest.first, oldest.unsent = last + 1, without(oldest.unsent, [(1, last)])
        if whole:
            del self.streams[oldest.name]
        self.bytes = _used_bytes(file)
        return True

    def _say_dropped(self, count: int) -> None:
        self.dropped += count
        if time.monotonic() - self._warned_s >= WARN_EVERY_S:
            self._warned_s = time.monotonic()
            log.warning("the journal is full, and drops its oldest records to make room (%d so far)", self.dropped)

    def _recover(self, error: sqlite3.Error) -> None:
        if str(error) != self._trouble:
            log.warning("the journal in %s cannot be written (%s); counting goes on", self._folder, error)
        self._trouble = str(error)
        with suppress(OSError):
            if ledger.is_damage(error):
                self._set_aside()
            elif shutil.disk_usage(self._folder).free < RESERVE_BYTES:
                self._most_bytes = min(self._most_bytes, max(self.bytes, LEAST_BYTES_ON_A_FULL_CARD))
                (self._folder / RESERVE_FILE).unlink()

    def _set_aside(self) -> None:
        if self._file:
            self._file.close()
        self._file, self.current.number, self.streams = None, 0, {self.current.name: self.current}
        for ending in ("-wal", "-shm", ""):
            (self._folder / f"{ledger.DAMAGED_FILE}{ending}").unlink(missing_ok=True)
            with suppress(FileNotFoundError):
                (self._folder / f"{ledger.FILE}{ending}").rename(self._folder / f"{ledger.DAMAGED_FILE}{ending}")
        log.warning("it is kept as %s, and 'roadtally export' reads what it can of it", ledger.DAMAGED_FILE)


def _lock(folder: Path) -> int:
    """On the folder itself, which a full card cannot refuse."""
    folder.mkdir(parents=True, exist_ok=True)
    if not os.access(folder, os.W_OK):
        raise InputError(f"{folder} cannot be written by this user; name another state_dir")
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        raise JobError(f"another node is running on {folder}; stop it, or give this one its own state_dir") from None
    return descriptor


def _put(file: sqlite3.Connection, stream: Stream, number: int) -> None:
    row = (stream.name, stream.node, stream.first, stream.last, json.dumps(stream.unsent), stream.boot)
    file.execute("INSERT OR REPLACE INTO streams VALUES (?, ?, ?, ?, ?, ?, ?, ?)", (number, *row, stream.boot_unix_s))


def _used_bytes(file: sqlite3.Connection) -> int:
    pages, free, page_bytes = (
        file.execute(f"PRAGMA {name}").fetchone()[0] for name in ("page_count", "freelist_count", "page_size")
    )
    return (pages - free) * page_bytes
