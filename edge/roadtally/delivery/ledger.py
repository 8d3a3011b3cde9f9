"""The journal's file: its tables, how a record is packed into them, and reading it back."""

import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from roadtally.errors import InputError, JobError

FILE, DAMAGED_FILE, FORMAT = "journal.sqlite", "journal-damaged.sqlite", 1
SEQ_BITS, PAGE = 32, 2000
# Small pages and no index keep a commit to the card short.
TABLES = f"""
PRAGMA page_size = 1024;
BEGIN;
CREATE TABLE streams (
    number INTEGER PRIMARY KEY, stream TEXT NOT NULL, node TEXT NOT NULL,
    first INTEGER NOT NULL, last INTEGER NOT NULL,
    unsent TEXT NOT NULL,     -- ranges that the broker has not acknowledged, as JSON
    boot TEXT, boot_unix_s REAL  -- while its clock is in doubt
);
CREATE TABLE records (key INTEGER PRIMARY KEY, packed BLOB NOT NULL);  -- (the stream's number << {SEQ_BITS}) + seq
CREATE TABLE totals (counts TEXT NOT NULL, key INTEGER NOT NULL);  -- of the events up to that key
INSERT INTO totals VALUES ('[]', 0);
PRAGMA user_version = {FORMAT};
COMMIT;
"""
# Part of the format: no record can be unpacked without exactly this.
DICTIONARY = (
    b'"kind":"coverage","from":"20","to":"20","lines":[{"name":"line1","place":"0.1,0.6,0.9,0.6","lost":"dark"}],'
    b'"learning":"learning ","road":"","unsynced":true,"speed_kmh":motorcycle bicycle person truck bus van left right '
    b'down{"id":"","node":"node-","time":"2027-01-01T00:00:00.000Z","offset_s":,"line":"main","direction":"up",'
    b'"position":0.,"track":"-t","class":"car","confidence":0.9,"model":"'
)


def connect(path: Path, write: bool) -> sqlite3.Connection:
    uri = f"{path.resolve().as_uri()}?mode={'rwc' if write else 'ro'}"
    connection = sqlite3.connect(uri, timeout=5, isolation_level=None, uri=True, check_same_thread=False)
    try:
        (found,) = connection.execute("PRAGMA user_version").fetchone()
        if found > FORMAT:
            raise InputError(f"{path} has format {found}, from a newer roadtally; upgrade this one")
        if write:
            connection.executescript("" if found else TABLES)
            connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL")
    except BaseException:
        connection.close()
        raise
    return connection


def is_damage(error: sqlite3.Error) -> bool:
    """As against a card that is full or busy, which may pass."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def key(number: int, seq: int) -> int:
    return (number << SEQ_BITS) + seq


def pack(text: str) -> bytes:
    packer = zlib.compressobj(wbits=10, memLevel=2, zdict=DICTIONARY)
    return packer.compress(text.encode()) + packer.flush()


def sound_records(connection: sqlite3.Connection, number: int, first: int, last: int) -> Iterator[tuple[int, str]]:
    """Each with its seq. Those on a damaged page, or that fail their checksum, are left out."""
    query = "SELECT key, packed FROM records WHERE key BETWEEN ? AND ?"
    try:
        rows = connection.execute(query, (key(number, first), key(number, last))).fetchall()
    except sqlite3.DatabaseError as error:
        if not is_damage(error):
            raise
        if first < last:
            yield from sound_records(connection, number, first, middle := (first + last) // 2)
            yield from sound_records(connection, number, middle + 1, last)
        return
    for found, packed in rows:
        unpacker = zlib.decompressobj(zdict=DICTIONARY)
        try:
            text = unpacker.decompress(packed)
        except (zlib.error, TypeError):
            continue
        if unpacker.eof and first <= found - key(number, 0) <= last:
            yield found - key(number, 0), text.decode()


def read_journal(folder: Path) -> Iterator[str]:
    """Every sound record, as JSON, from the oldest. A node may be writing meanwhile."""
    if not (folder / FILE).is_file():
        raise InputError(f"{folder} holds no journal; it is the state folder of a node that has run")
    return _sound_texts(folder)


def _sound_texts(folder: Path) -> Iterator[str]:
    for path in filter(Path.is_file, (folder / DAMAGED_FILE, folder / FILE)):
        try:
            with closing(connect(path, write=False)) as file:
                for number, first, last in file.execute("SELECT number, first, last FROM streams").fetchall():
                    for start in range(first, last + 1, PAGE):
                        end = min(last, start + PAGE - 1)
                        yield from (text for _, text in sound_records(file, number, start, end))
        except sqlite3.Error as error:
            if path.name == FILE:
                raise JobError(f"{path} cannot be read: {error}") from None
