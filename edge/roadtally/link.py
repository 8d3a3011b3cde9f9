"""A connection to the broker that mends itself, and says once what is wrong with it."""

import logging
import sys
import time
from collections import deque
from collections.abc import Callable
from typing import Any

import paho.mqtt.client as mqtt

from roadtally.broker import Broker

KEEPALIVE_S, LONGEST_RETRY_S = 45, 15
EVICTIONS, EVICTIONS_WITHIN_S = 5, 60.0
log = logging.getLogger(__name__)


def keep_connected(client: mqtt.Client, broker: Broker, connected: Callable[[], None]) -> None:
    """Starts the client's own thread, which calls `connected` at every new connection."""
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
    # paho calls this while it handles the error, and passes nothing of it.
    client.on_connect_fail = lambda *_: complain(f"cannot be reached ({sys.exception()}); trying on")
    client.suppress_exceptions = True  # or one would end the thread, which would still say that it is connected
    (errors := logging.Logger("paho", logging.ERROR)).addFilter(pass_on)
    client.enable_logger(errors)
    client.reconnect_delay_set(1, LONGEST_RETRY_S)
    client.connect_async(broker.host, broker.port, KEEPALIVE_S)
    client.loop_start()
