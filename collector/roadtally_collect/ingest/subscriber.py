"""The collector's loop: take what has come, have it committed, acknowledge it, and ask for what is missing.

It drives the MQTT client itself. With paho's own thread, reading and acknowledging would fight over Python's lock
at every message, at twice the cost.
"""

import hashlib
import select
import socket
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from typing import Any

import paho.mqtt.client as mqtt

from roadtally.broker import Broker
from roadtally.device.notify import notify
from roadtally.link import KEEPALIVE_S, watch_link
from roadtally.messages import RECORD_KINDS, encode, topic
from roadtally_collect.ingest.inbox import Delivery
from roadtally_collect.ingest.read_ahead import ReadAhead
from roadtally_collect.ingest.validation import MOST_BYTES
from roadtally_collect.ingest.writer import Writer

BATCH, MOST_WAITING, MOST_WAITING_BYTES = 4096, 50_000, 64 << 20
IDLE_S, RETRY_S = 0.25, 2.0
LONGEST_PAYLOAD = max(MOST_BYTES.values()) + 1


class Subscriber:
    def __init__(self, broker: Broker, location: str, share: str | None = None) -> None:
        self._broker, self._share, self._writer = broker, share, Writer(location)
        name = hashlib.sha256(f"{socket.gethostname()} {self._writer.name} {share}".encode()).hexdigest()[:12]
        # Alone, it has the broker keep its messages while it is away. One of several must not: they would be
        # held back from the others.
        client = self._client = broker.client(f"roadtally-collect-{name}", "collector", clean_session=bool(share))
        client.manual_ack_set(True)
        self._ahead = ReadAhead(client)
        client.on_message = self._on_message
        self._unreachable = watch_link(client, broker, self._subscribe)
        self._waiting: list[Delivery] = []  # until they are committed
        self._receipts: list[int] = []  # for each, the number to acknowledge, or 0
        self._waiting_bytes = self._writing = 0
        self._connect_s = self._write_s = self._fed_s = 0.0

    def run(self, stop: threading.Event) -> None:
        self._client.connect_async(self._broker.host, self._broker.port, KEEPALIVE_S)
        bell, ringer = socket.socketpair()
        with bell, ringer, closing(self._writer), ThreadPoolExecutor(1, "writer") as thread:
            job: Future | None = None
            while job or not stop.is_set():
                receipts: list[int] = []
                if self._listen(bell) and job:
                    receipts, job = self._conclude(job.result()), None
                now_s = time.monotonic()
                due = now_s >= self._write_s and (self._waiting or now_s >= self._writer.settle_s)
                if due and not job and not stop.is_set():
                    self._writing = min(len(self._waiting), BATCH)
                    # Behind with what has come, it would only ask for what is on its way.
                    may_ask = self._client.is_connected() and len(self._waiting) < BATCH
                    job = thread.submit(self._writer.write, self._waiting[:BATCH], may_ask)
                    job.add_done_callback(lambda _: ringer.send(b"."))
                for receipt in filter(None, receipts):  # while the writer is at the next batch
                    self._client.ack(receipt, 1)
        self._client.disconnect()

    def _listen(self, bell: socket.socket) -> bool:
        """Serve the connection until something happens. Returns whether the writer has rung."""
        client = self._client
        if not client.socket() and time.monotonic() >= self._connect_s:
            self._connect_s = time.monotonic() + RETRY_S
            self._ahead.clear()
            try:
                client.reconnect()
            except OSError as error:
                self._unreachable(error)
        link: list[Any] = [client.socket()] if client.socket() else []
        # While the database is away, the broker holds the rest; what it drops is asked for later.
        reading = link if len(self._waiting) < MOST_WAITING and self._waiting_bytes < MOST_WAITING_BYTES else []
        unread = any(self._ahead.holds_more or getattr(each, "pending", int)() for each in reading)
        readable, writable, _ = select.select([bell, *reading], link * client.want_write(), [], 0 if unread else IDLE_S)
        if unread or any(each in readable for each in reading):
            for _ in range(BATCH // 2):
                count = len(self._waiting)
                client.loop_read()
                if count == len(self._waiting) or self._waiting_bytes >= MOST_WAITING_BYTES:
                    break
        if writable:
            client.loop_write()
        client.loop_misc()
        return bell in readable and bool(bell.recv(1))

    def _conclude(self, asks: list | None) -> list[int]:
        """Returns the receipts of what the writer has committed."""
        if time.monotonic() > self._fed_s + 1:
            self._fed_s = time.monotonic()
            notify("WATCHDOG=1")
        if asks is None:
            self._write_s = time.monotonic() + RETRY_S
            return []
        receipts = self._receipts[: self._writing]
        self._waiting_bytes -= sum(len(each.payload) for each in self._waiting[: self._writing])
        del self._waiting[: self._writing], self._receipts[: self._writing]
        for node, ask in asks:
            self._client.publish(topic(node, "ask"), encode(ask))
        return receipts

    def _subscribe(self) -> None:
        self._receipts = [0] * len(self._waiting)  # on a new connection, those numbers may be other messages'
        if self._share:
            topics = [f"$share/roadtally/{topic('+', kind)}" for kind in (*RECORD_KINDS, "replay")]
            topics += [topic("+", kind) for kind in ("status", "available", "holdings")]
        else:
            topics = ["roadtally/#"]
        self._client.subscribe([(each, 1) for each in topics])

    def _on_message(self, client: mqtt.Client, data: Any, message: mqtt.MQTTMessage) -> None:
        delivery = Delivery(message.topic, bytes(message.payload)[:LONGEST_PAYLOAD], message.retain)
        self._waiting.append(delivery)
        self._receipts.append(message.mid if message.qos else 0)
        self._waiting_bytes += len(delivery.payload)
