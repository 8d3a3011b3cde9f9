"""Events, status and availability, sent to the broker."""

import logging
import threading
import time
from typing import Any

import paho.mqtt.client as mqtt

from roadtally.broker import Broker
from roadtally.device.identity import hardware_id
from roadtally.messages import Message, encode, topic

MOST_WAITING = 50_000
log = logging.getLogger(__name__)


class Publisher:
    """Never makes its caller wait. While the broker is away, events queue in memory."""

    def __init__(self, broker: Broker, node: str) -> None:
        self._node, self._broker = node, f"{broker.host}:{broker.port}"
        self._lock = threading.Lock()
        self._sent, self._acknowledged = 0, 0
        self._status: Message | None = None
        self._complaint = ""
        client = self._client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2, f"roadtally-{hardware_id()}-{node}")
        client.will_set(topic(node, "available"), "offline", qos=1, retain=True)
        client.max_queued_messages_set(MOST_WAITING)
        client.reconnect_delay_set(1, 30)
        if broker.username:
            client.username_pw_set(broker.username, broker.password)
        if broker.tls:
            client.tls_set()
        client.on_connect, client.on_publish = self._on_connect, self._on_publish
        client.on_connect_fail = lambda *_: self._complain("cannot be reached")
        client.connect_async(broker.host, broker.port, keepalive=30)
        client.loop_start()

    @property
    def backlog(self) -> int:
        """Messages that the broker has not yet acknowledged."""
        return max(0, self._sent - self._acknowledged)

    def event(self, event: Message) -> None:
        self._send("event", encode(event))

    def status(self, status: Message) -> None:
        self._status = status
        if self._client.is_connected():
            self._send("status", encode(status), retain=True)

    def close(self, wait_s: float) -> int:
        """Deliver what is waiting and say goodbye. Returns how many messages could not be delivered."""
        deadline_s = time.monotonic() + wait_s
        self._drain(deadline_s)
        undelivered = self.backlog
        if self._client.is_connected():
            self._send("available", "stopped", retain=True)
            self._drain(deadline_s + 2)
        self._client.disconnect()
        self._client.loop_stop()
        return undelivered

    def _drain(self, deadline_s: float) -> None:
        while (self.backlog or not self._client.is_connected()) and time.monotonic() < deadline_s:
            time.sleep(0.02)

    def _send(self, kind: str, payload: str, retain: bool = False) -> None:
        with self._lock:
            self._sent += 1
        # Offline, paho reports an error and queues the message all the same; a retry would double it.
        if self._client.publish(topic(self._node, kind), payload, 1, retain).rc == mqtt.MQTT_ERR_QUEUE_SIZE:
            self._on_publish()
            self._complain(f"has been away for {MOST_WAITING} messages, and further ones are not kept")

    def _on_connect(self, client: mqtt.Client, data: Any, flags: Any, reason: Any, properties: Any) -> None:
        if reason.is_failure:
            self._complain(f"refused the connection: {reason}")
            return
        log.info("connected to the broker at %s", self._broker)
        self._complaint = ""
        self._send("available", "online", retain=True)
        if self._status:
            self.status(self._status)

    def _on_publish(self, *_: Any) -> None:
        with self._lock:
            self._acknowledged += 1

    def _complain(self, complaint: str) -> None:
        if complaint != self._complaint:
            log.warning("the broker at %s %s; counting goes on", self._broker, complaint)
        self._complaint = complaint
