"""The collector's loop: take what has come, commit it, acknowledge it, and ask for what is missing."""

import hashlib
import logging
import socket
import threading
import time
from collections import deque
from contextlib import closing
from typing import Any

import paho.mqtt.client as mqtt

from roadtally.broker import Broker
from roadtally.device.notify import notify
from roadtally.link import keep_connected
from roadtally.messages import RECORD_KINDS, encode, topic
from roadtally_collect.ingest.asking import due_asks
from roadtally_collect.ingest.inbox import Delivery, Inbox
from roadtally_collect.ingest.validation import MOST_BYTES
from roadtally_collect.store.database import Database, Unavailable, open_database
from roadtally_collect.store.settle import now_ms, settle

MOST_AT_ONCE, MOST_WAITING, MOST_WAITING_BYTES = 4096, 50_000, 64 << 20
SETTLE_EVERY_S, RETRY_S = 0.5, 2.0
log = logging.getLogger(__name__)


class Subscriber:
    def __init__(self, broker: Broker, location: str, share: str | None = None) -> None:
        self._broker, self._location, self._share = broker, location, share
        with closing(open_database(location, create=True)) as database:
            name = hashlib.sha256(f"{socket.gethostname()} {database.name} {share}".encode()).hexdigest()[:12]
        # Alone, it has the broker keep its messages while it is away. One of several must not: they would be
        # held back from the others.
        client = self._client = broker.client(f"roadtally-collect-{name}", "collector", clean_session=bool(share))
        client.manual_ack_set(True)
        client.on_message = self._on_message
        self._arrived = threading.Event()
        self._waiting: deque[tuple[mqtt.MQTTMessage, int]] = deque()
        self._bytes_in = self._bytes_out = self._connections = 0
        self._inbox, self._settle_s = Inbox(), 0.0

    def run(self, stop: threading.Event) -> None:
        keep_connected(self._client, self._broker, self._subscribe)
        complaint = ""
        while not stop.is_set():
            try:
                with closing(open_database(self._location, create=True)) as database:
                    while not stop.is_set():
                        self._step(database)
                        if complaint:
                            log.info("the database is back")
                        complaint = ""
                    self._store(database)
                    settle(database)
            except Unavailable as error:
                if str(error) != complaint:
                    log.warning("%s; trying on", error)
                complaint = str(error)
                notify("WATCHDOG=1")
                stop.wait(RETRY_S)
        self._client.disconnect()

    def _step(self, database: Database) -> None:
        if not self._waiting:
            self._arrived.wait(SETTLE_EVERY_S)
        self._arrived.clear()
        self._store(database)
        if (began_s := time.monotonic()) >= self._settle_s:
            settle(database)
            # Behind with what has come, it would only ask for what is on its way.
            if self._client.is_connected() and len(self._waiting) < MOST_AT_ONCE:
                for node, ask in due_asks(database, now_ms()):
                    self._client.publish(topic(node, "ask"), encode(ask))
            notify("WATCHDOG=1")
            self._settle_s = time.monotonic() + max(SETTLE_EVERY_S, 10 * (time.monotonic() - began_s))

    def _store(self, database: Database) -> None:
        """They stay waiting until they are committed."""
        taken = [self._waiting.popleft() for _ in range(min(len(self._waiting), MOST_AT_ONCE))]
        if not taken:
            return
        try:
            self._inbox.store(database, (Delivery(each.topic, bytes(each.payload), each.retain) for each, _ in taken))
        except Unavailable:
            self._waiting.extendleft(reversed(taken))
            raise
        for message, connection in taken:
            self._bytes_out += len(message.payload)
            if connection == self._connections:  # on a later one, its number may be another message's
                self._client.ack(message.mid, message.qos)

    def _subscribe(self) -> None:
        self._connections += 1
        if self._share:
            topics = [f"$share/roadtally/{topic('+', kind)}" for kind in (*RECORD_KINDS, "replay")]
            topics += [topic("+", kind) for kind in ("status", "available", "holdings")]
        else:
            topics = ["roadtally/#"]
        self._client.subscribe([(each, 1) for each in topics])

    def _on_message(self, client: mqtt.Client, data: Any, message: mqtt.MQTTMessage) -> None:
        message.payload = message.payload[: MOST_BYTES["replay"] + 1]
        # While the database is away, the broker holds the rest; what it drops is asked for later.
        while len(self._waiting) > MOST_WAITING or self._bytes_in - self._bytes_out > MOST_WAITING_BYTES:
            time.sleep(0.05)
        self._bytes_in += len(message.payload)
        self._waiting.append((message, self._connections))
        if not self._arrived.is_set():
            self._arrived.set()
