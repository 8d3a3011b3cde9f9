"""Saying what is wrong with a connection to the broker, once and not at every attempt."""

import logging
import time
from collections import deque
from collections.abc import Callable
from typing import Any

import paho.mqtt.client as mqtt

from roadtally.broker import Broker

KEEPALIVE_S = 45
EVICTIONS, EVICTIONS_WITHIN_S = 5, 60.0
log = logging.getLogger(__name__)


def watch_link(client: mqtt.Client, broker: Broker, connected: Callable[[], None]) -> Callable[[object], None]:
    """`connected` is called at every new connection. Returns the function to tell of a failure to connect."""
    said: set[str] = set()  # since the last sound connection
    connections: deque[float] = deque(maxlen=EVICTIONS)

    def complain(complaint: str) -> None:
        if complaint not in said:
            log.warning("the broker at %s %s", broker, complaint)
        said.add(complaint)

    def pass_on(record: logging.LogRecord) -> bool:
        """A refused certificate shows only in paho's log, at every attempt."""
        if record.args:
            complain(f"gave an error ({record.getMessage()})")
        return False

    def on_connect(client: mqtt.Client, data: Any, flags: Any, reason: Any, properties: Any) -> None:
        if reason.is_failure:
            return complain(f"refused the connection: {reason}")
        connections.append(time.monotonic())
        if len(connections) == EVICTIONS and connections[-1] - connections[0] < EVICTIONS_WITHIN_S:
            complain("keeps dropping the connection; a clone of this machine may be using the same identity")
        else:
            said.clear()
            log.info("connected to the broker at %s", broker)
        return connected()

    client.on_connect = on_connect
    client.suppress_exceptions = True  # or one would end the thread, which would still say that it is connected
    (errors := logging.Logger("paho", logging.ERROR)).addFilter(pass_on)
    client.enable_logger(errors)
    return lambda error: complain(f"cannot be reached ({error}); trying on")
