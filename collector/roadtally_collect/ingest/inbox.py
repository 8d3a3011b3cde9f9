"""From the broker's messages to one transaction."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from roadtally.messages import RECORD_KINDS, Message
from roadtally_collect.ingest.validation import MOST_BYTES, Unusable, check_size, checked, checked_record, parse
from roadtally_collect.store.database import Database
from roadtally_collect.store.records import Batch, split_id
from roadtally_collect.store.settle import now_ms

NOT_FOR_US = ("ask", "totals", "selftest")
AVAILABILITIES = (b"online", b"stopped", b"offline")
MOST_SET_ASIDE, EXCERPT_BYTES, LONGEST_NAME = 1000, 500, 64


class Delivery(NamedTuple):
    topic: str
    payload: bytes
    retained: bool = False


class Inbox:
    """It remembers which runs each name has had, so as to tell twins from a restart."""

    def __init__(self) -> None:
        self._runs: dict[str, tuple[Any, Any]] = {}  # the latest, and the one before

    def store(self, database: Database, deliveries: Iterable[Delivery]) -> None:
        self._batch, self._now_ms = Batch(), now_ms()
        self._nodes: dict[str, dict[str, Any]] = {}
        self._refused: list[tuple[int, str, str, str]] = []
        for delivery in deliveries:
            try:
                self._take(database, delivery)
            except (ValueError, TypeError) as error:  # the second is orjson's, for what is nested too deeply
                self._refuse(delivery.topic, error, delivery.payload)
        with database.transaction():
            self._batch.store(database)
        if self._nodes or self._refused:
            with database.transaction(alone=True):
                self._store_nodes(database)
                self._store_refused(database)

    def _take(self, database: Database, delivery: Delivery) -> None:
        node, _, kind = delivery.topic.removeprefix("roadtally/").partition("/")
        if kind in NOT_FOR_US or not delivery.payload:  # an empty message only clears a retained one
            return
        if kind not in MOST_BYTES or not 0 < len(node) <= LONGEST_NAME or "\0" in node:
            raise Unusable("its topic is not known")
        check_size(delivery.payload, kind)
        if kind == "available":
            if delivery.payload not in AVAILABILITIES:
                raise Unusable("it must be online, stopped or offline")
            self._nodes.setdefault(node, {})["available"] = delivery.payload.decode()
            return
        message = checked(parse(delivery.payload), kind)
        if message.get("node", node) != node:  # the broker's access rules see only the topic
            raise Unusable("it names another node than its topic does")
        if kind in RECORD_KINDS:
            self._batch.add(message)
        elif kind == "status":
            self._status(node, message, delivery)
        elif kind == "holdings":
            self._holdings(node, message)
        else:
            self._replay(database, node, message, delivery.topic)

    def _status(self, node: str, status: Message, delivery: Delivery) -> None:
        journal, facts = status.get("journal"), self._nodes.setdefault(node, {})
        facts |= {"hardware": status["hardware"], "status": delivery.payload.decode()}
        if journal:
            self._batch.held.append((journal["stream"], int(journal["last"]), node, status["hardware"]))
        if not delivery.retained:
            facts |= {"heard_ms": self._now_ms, "available": "online"}
            run, (latest, before) = (status["hardware"], journal and journal["stream"]), self._runs.get(node, (0, 0))
            if run != latest:
                self._runs[node] = (run, latest)
                if run == before:
                    facts["twin_ms"] = self._now_ms

    def _holdings(self, node: str, holdings: Message) -> None:
        for each in holdings["streams"]:
            self._batch.held.append((each["stream"], int(each["last"]), node, holdings["hardware"]))
            self._batch.answered.append((each["stream"], 1, int(each["first"]) - 1))

    def _replay(self, database: Database, node: str, replay: Message, topic: str) -> None:
        """A record that is refused is answered all the same, so it is gone, and is not asked for again."""
        names = {node: True}
        for record in replay["records"]:
            try:
                name = checked_record(record)["node"]
                if name not in names:
                    names[name] = _was_called(database, name, replay)
                if not names[name] or split_id(record["id"])[0] != replay["stream"]:
                    raise Unusable("it belongs to another node or stream")
                self._batch.add(record)
            except (ValueError, TypeError) as error:
                self._refuse(topic, error, str(record).encode())
        self._batch.answered += [(replay["stream"], int(first), int(last)) for first, last in replay["ranges"]]

    def _refuse(self, topic: str, error: Exception, payload: bytes) -> None:
        excerpt = payload[:EXCERPT_BYTES].decode(errors="replace").replace("\0", "")
        self._refused.append((self._now_ms, topic[:EXCERPT_BYTES].replace("\0", ""), str(error)[:200], excerpt))

    def _store_nodes(self, database: Database) -> None:
        columns = ("hardware", "available", "status", "heard_ms", "twin_ms")
        updates = ", ".join(f"{name} = coalesce(excluded.{name}, nodes.{name})" for name in columns)
        database.many(
            f"INSERT INTO nodes (node, {', '.join(columns)}) VALUES ... ON CONFLICT (node) DO UPDATE SET {updates}",
            [(node, *map(facts.get, columns)) for node, facts in self._nodes.items()],
        )

    def _store_refused(self, database: Database) -> None:
        if self._refused:
            query = "INSERT INTO set_aside (time_ms, topic, reason, excerpt) VALUES ..."
            database.many(query, self._refused[-MOST_SET_ASIDE:])
            database.rows(f"DELETE FROM set_aside WHERE id <= (SELECT max(id) FROM set_aside) - {MOST_SET_ASIDE}")
            database.rows("UPDATE counters SET value = value + ? WHERE name = 'set_aside'", len(self._refused))


def _was_called(database: Database, name: str, replay: Message) -> bool:
    """Whether a node may hand in records under another name: one that no other board has, or that its stream had."""
    if database.value("SELECT hardware FROM nodes WHERE node = ?", name) in (None, replay["hardware"]):
        return True
    query = "SELECT node FROM events WHERE stream = ? UNION ALL SELECT node FROM coverage WHERE stream = ? LIMIT 1"
    return database.value(query, replay["stream"], replay["stream"]) == name
