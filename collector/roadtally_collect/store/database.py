"""One connection to SQLite or PostgreSQL. Queries are written once, with ? for each value."""

import itertools
import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from roadtally.errors import InputError, JobError

MIGRATIONS = sorted(Path(__file__).with_name("migrations").glob("*.sql"), key=lambda path: int(path.name.split("-")[0]))
MOST_VALUES = 15_000  # in one statement
BUSY_S = 60
LOCK = 0x726F6164


class Unavailable(JobError):
    """The database is away, full or busy; the same work may succeed later, on a new connection."""


def open_database(location: str, create: bool = False) -> "Database":
    """`location` is a file, or a postgresql:// URL. An older schema is brought up to date."""
    if re.match(r"postgres(ql)?://", location):
        database: Database = _Postgres(location)
    elif re.match(r"\w+://", location) and not location.startswith("sqlite:///"):
        raise InputError("--db must be a file, or start with postgresql://")
    else:
        database = _Sqlite(Path(location.removeprefix("sqlite:///")), create)
    try:
        database.migrate()
    except BaseException:
        database.close()
        raise
    return database


class Database:
    """For one thread at a time. Outside `transaction`, each statement stands alone."""

    name: str  # safe to show: it holds no password
    changed = 0  # rows, by the statements that returned none
    _connection: Any
    _failures: tuple[type[Exception], ...]

    def rows(self, query: str, *values: Any) -> list[Any]:
        try:
            cursor = self._connection.execute(self._dialect(query), values)
            if cursor.description:
                return cursor.fetchall()
            self.changed += max(0, cursor.rowcount)
            return []
        except self._failures as error:
            raise Unavailable(f"the database {self.name} failed: {str(error).splitlines()[0]}") from None

    def value(self, query: str, *values: Any) -> Any:
        """The first column of the first row, or None."""
        return next((row[0] for row in self.rows(query, *values)), None)

    def many(self, query: str, rows: Sequence[Sequence[Any]]) -> list[Any]:
        """Run a query that has `VALUES ...` or `IN ...` in it, with `rows` in place of the dots."""
        found, start = [], 0
        while start < len(rows):
            # Powers of two keep the statements few, so that each is prepared once.
            count = 1 << min(len(rows) - start, MOST_VALUES // len(rows[0])).bit_length() - 1
            values = itertools.chain.from_iterable(rows[start : start + count])
            found += self.rows(_expanded(query, len(rows[0]), count), *values)
            start += count
        return found

    @contextmanager
    def transaction(self, alone: bool = False) -> Iterator[None]:
        """For writing. Transactions that are `alone` take turns, across all collectors."""
        self._begin(alone)
        try:
            yield
            self.rows("COMMIT")
        except BaseException:
            with suppress(Exception):
                self.rows("ROLLBACK")
            raise

    def migrate(self) -> None:
        if self._version() != len(MIGRATIONS):
            with self.transaction(alone=True):
                self.rows("CREATE TABLE IF NOT EXISTS roadtally_format (version INTEGER NOT NULL)")
                done = self._version()
                for version, path in enumerate(MIGRATIONS[done:], done + 1):
                    for statement in re.sub(r"--.*", "", path.read_text("utf-8")).split(";")[:-1]:
                        self.rows(statement)
                    self.rows("INSERT INTO roadtally_format VALUES (?)", version)

    def close(self) -> None:
        self._connection.close()

    def _version(self) -> int:
        if "roadtally_format" not in (tables := self._tables()):
            if "events" in tables:
                raise InputError(f"{self.name} belongs to another program; give roadtally a database of its own")
            return 0
        version = self.value("SELECT max(version) FROM roadtally_format") or 0
        if version > len(MIGRATIONS):
            raise InputError(f"{self.name} has format {version}, from a newer roadtally; upgrade this one")
        return version

    def _dialect(self, query: str) -> str:
        return query

    def _begin(self, alone: bool) -> None:
        raise NotImplementedError

    def _tables(self) -> list[str]:
        raise NotImplementedError


class _Sqlite(Database):
    _failures = (sqlite3.DatabaseError,)

    def __init__(self, path: Path, create: bool) -> None:
        self.name = str(path.resolve())
        if path.is_dir() or not path.parent.is_dir():
            raise InputError(f"{path} cannot be a database; name a file in a folder that exists")
        if not create and not path.exists():
            raise InputError(f"{path}: no such database; 'import' and 'run' make one")
        try:
            self._connection = sqlite3.connect(path, BUSY_S, isolation_level=None, check_same_thread=False)
            self._connection.executescript("PRAGMA journal_mode = WAL; PRAGMA cache_size = -32000")
        except sqlite3.OperationalError as error:
            raise Unavailable(f"the database {path} cannot be opened: {error}") from None
        except sqlite3.DatabaseError:
            raise InputError(f"{path} is not a database; name a new file, or one that roadtally made") from None

    def _begin(self, alone: bool) -> None:
        self.rows("BEGIN IMMEDIATE")

    def _tables(self) -> list[str]:
        return [name for (name,) in self.rows("SELECT name FROM sqlite_master")]


class _Postgres(Database):
    def __init__(self, url: str) -> None:
        import psycopg
        from psycopg.conninfo import conninfo_to_dict
        from psycopg.types.numeric import FloatLoader

        class Number(FloatLoader):
            """PostgreSQL sums whole numbers into decimals, where SQLite gives whole numbers."""

            def load(self, data: Any) -> Any:
                return float(data) if b"." in bytes(data) else int(data)

        self._failures = (psycopg.DatabaseError, psycopg.InterfaceError)
        try:
            parts = conninfo_to_dict(url)
            if "@" in f"{parts.get('host')}{parts.get('dbname')}" or not str(parts.get("port", "1")).isdigit():
                raise ValueError  # part of a password has been taken for something that would be shown
        except (psycopg.Error, ValueError):
            raise InputError("--db must look like postgresql://USER:PASSWORD@HOST/NAME, percent-encoded") from None
        self.name = f"{parts.get('host', 'localhost')}/{parts.get('dbname', '')}"
        try:
            self._connection = psycopg.connect(
                url, autocommit=True, cursor_factory=psycopg.RawCursor, connect_timeout=10, tcp_user_timeout=30_000
            )
        except psycopg.Error as error:
            raise Unavailable(f"the database {self.name} cannot be opened: {str(error).splitlines()[0]}") from None
        self._connection.adapters.register_loader("numeric", Number)

    def _dialect(self, query: str) -> str:
        return _for_postgres(query)

    def _begin(self, alone: bool) -> None:
        self.rows("BEGIN")
        if alone:
            self.rows(f"SELECT pg_advisory_xact_lock({LOCK})")

    def _tables(self) -> list[str]:
        return [name for (name,) in self.rows("SELECT tablename FROM pg_tables WHERE schemaname = current_schema()")]


@lru_cache(256)
def _expanded(query: str, width: int, count: int) -> str:
    row = f"({','.join('?' * width)})"
    return query.replace("VALUES ...", "VALUES " + ",".join([row] * count)).replace(
        "IN ...", f"IN ({','.join('?' * count)})"
    )


@lru_cache(512)
def _for_postgres(query: str) -> str:
    numbers = itertools.count(1)
    query = query.replace("INTEGER PRIMARY KEY", "BIGINT GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY")
    return re.sub(r"\?", lambda _: f"${next(numbers)}", query.replace(" WITHOUT ROWID", ""))
