"""All that passes between the journal and the broker."""

import sqlite3
import sys
import threading
import time
from collections.abc import Collection
from contextlib import suppress
from typing import Any

import paho.mqtt.client as mqtt

from roadtally.broker import Broker
from roadtally.config import Config
from roadtally.delivery.home_assistant import HomeAssistant
from roadtally.delivery.journal import Journal
from roadtally.delivery.publisher import Publisher
from roadtally.delivery.replay import Replayer
from roadtally.device.identity import hardware_id
from roadtally.link import KEEPALIVE_S, watch_link
from roadtally.messages import Message, encode, topic

ANNOUNCE_EVERY_S, LONGEST_RETRY_S, GOODBYE_S = 3600.0, 15, 2.0


class Uplink:
    """Driven by `step`, on the journal's thread. The network's thread only leaves notes, and sets `wake`."""

    def __init__(
        self, config: Config, broker: Broker, journal: Journal, classes: list[str], wake: threading.Event
    ) -> None:
        self._node, self._journal, self._wake = config.node, journal, wake
        client = self.client = broker.client(f"roadtally-{hardware_id()}-{config.node}", config.node)
        self.publisher, self.replayer = Publisher(client, journal), Replayer(client, journal, hardware_id())
        self._home = HomeAssistant(client, config.node, classes) if config.home_assistant else None
        self._connections = self._greeted = 0
        self._reported: Message | None = None
        self._announce_s = 0.0
        client.will_set(topic(config.node, "available"), "offline", qos=1, retain=True)
        client.on_message = self._on_message
        unreachable = watch_link(client, broker, self._on_connection)
        client.on_connect_fail = lambda *_: unreachable(sys.exception())  # paho calls it while it handles the error
        client.reconnect_delay_set(1, LONGEST_RETRY_S)
        client.connect_async(broker.host, broker.port, KEEPALIVE_S)
        client.loop_start()

    def step(self, status: Message | None, ways: list[tuple[str, str]], seen: Collection[str], closing: bool) -> bool:
        """Returns whether there is more to do."""
        if connected := self.client.is_connected():
            if self._greeted != self._connections:
                self._greet()
            if time.monotonic() >= self._announce_s and self._journal.is_open:
                self.announce()
            if self._home and self._journal.is_open:
                self._home.update(self._journal.totals, ways, seen, now=closing)
        with suppress(sqlite3.Error):  # the card could not be read just now; both try again
            self.publisher.step()
            self.replayer.step()
        backlog = self._journal.backlog
        if connected and status and status is not self._reported:
            self._reported = status
            self._retain("status", encode(status | {"backlog": backlog, "journal": self._journal.status()}))
        return connected and (backlog > 0 or self.replayer.is_busy)

    def announce(self) -> None:
        self._announce_s = time.monotonic() + ANNOUNCE_EVERY_S
        self.replayer.announce()

    def close(self) -> None:
        if self.client.is_connected():
            with suppress(RuntimeError):
                self._retain("available", "stopped").wait_for_publish(GOODBYE_S)
        self.publisher.step()
        self.client.disconnect()  # its thread is left to end by itself: it may be waiting on a dead network

    def _greet(self) -> None:
        """The broker may have lost all that it retained."""
        self._greeted, self._reported, self._announce_s = self._connections, None, 0.0
        self.client.subscribe(topic(self._node, "ask"))
        self._retain("available", "online")
        if self._home:
            self._home.forget()

    def _retain(self, kind: str, text: str) -> mqtt.MQTTMessageInfo:
        return self.client.publish(topic(self._node, kind), text, qos=1, retain=True)

    def _on_connection(self) -> None:
        self._connections += 1
        self._wake.set()

    def _on_message(self, client: mqtt.Client, data: Any, message: mqtt.MQTTMessage) -> None:
        self.replayer.hear(message)
        self._wake.set()
