"""A broker inside this process, on loopback only."""

import asyncio
import logging
import socket
import threading

import amqtt.broker

from roadtally.broker import Broker
from roadtally.errors import InputError

LOOPBACK = "127.0.0.1"


def free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as probe:
        return probe.getsockname()[1]


def start_broker(port: int) -> Broker:
    """Returns once it listens, on any free port if `port` is 0. It runs until the process ends."""
    try:
        with socket.create_server((LOOPBACK, port)) as probe:
            port = probe.getsockname()[1]
    except (OSError, OverflowError):
        raise InputError(
            f"the built-in broker cannot have port {port}; if a broker runs there, use it with "
            f"--broker mqtt://{LOOPBACK}:{port}, or else choose another --broker-port"
        ) from None
    logging.getLogger("transitions").setLevel(logging.CRITICAL)
    logging.getLogger("amqtt").setLevel(logging.CRITICAL)
    config = {
        "listeners": {"default": {"type": "tcp", "bind": f"{LOOPBACK}:{port}"}},
        "plugins": {"amqtt.plugins.authentication.AnonymousAuthPlugin": {"allow_anonymous": True}},
    }
    loop = asyncio.new_event_loop()
    loop.run_until_complete(amqtt.broker.Broker(config, loop=loop).start())
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return Broker(LOOPBACK, port)
