"""A small web server with bounds, and the addresses at which a phone can find it."""

import errno
import fcntl
import ipaddress
import socket
import struct
import threading
import time
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from werkzeug.serving import ThreadedWSGIServer, WSGIRequestHandler

from roadtally.errors import InputError

MOST_CONNECTIONS, SILENCE_S = 32, 15
LAST_REQUESTS_S = 240  # a download that has begun may finish
SIOCGIFADDR = 0x8915


def listen(place: str) -> socket.socket:
    try:
        parts = urlsplit(f"//{place}")
        if not parts.hostname or parts.port is None or parts.netloc != place:
            raise ValueError
        family = socket.AF_INET6 if ":" in parts.hostname else socket.AF_INET
        return socket.create_server((parts.hostname, parts.port), family=family)
    except (ValueError, TypeError):
        raise InputError(f"--listen {place!r} must look like 0.0.0.0:8420") from None
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise InputError(
                f"{place} is in use, perhaps by the page that opens at boot; --listen on another port"
            ) from None
        raise InputError(f"cannot listen on {place}; give an address of this computer, and a port above 1023") from None


def addresses(listener: socket.socket) -> list[str]:
    host, port = listener.getsockname()[:2]
    if not ipaddress.ip_address(host).is_unspecified:
        return [f"http://{f'[{host}]' if ':' in host else host}:{port}/"]
    hosts = []
    for _, interface in socket.if_nameindex() if listener.family == socket.AF_INET else ():
        with suppress(OSError):  # it has no address
            hosts.append(
                socket.inet_ntoa(fcntl.ioctl(listener, SIOCGIFADDR, struct.pack("40s", interface.encode()))[20:24])
            )
    hosts = [each for each in hosts if not each.startswith("127.")] or hosts or [socket.gethostname()]
    return [f"http://{each}:{port}/" for each in hosts]


class _Handler(WSGIRequestHandler):
    timeout = SILENCE_S

    def log(self, *_: Any) -> None:
        """Several requests a second would fill the card."""


class Server(ThreadedWSGIServer):
    def __init__(self, listener: socket.socket, app: Any) -> None:
        host, port = listener.getsockname()[:2]
        super().__init__(host, port, app, _Handler, fd=listener.fileno())
        listener.close()  # the server has its own copy
        self._connections: set[Any] = set()
        threading.Thread(target=self.serve_forever, args=(0.1,), daemon=True).start()

    def verify_request(self, request: Any, client_address: Any) -> bool:
        self._connections.add(request)
        return len(self._connections) <= MOST_CONNECTIONS

    def shutdown_request(self, request: Any) -> None:
        self._connections.discard(request)
        super().shutdown_request(request)

    def close(self, stop: threading.Event) -> None:
        """It waits for the requests that have begun, unless `stop` is set."""
        self.shutdown()
        deadline_s = time.monotonic() + LAST_REQUESTS_S
        while self._connections and time.monotonic() < deadline_s and not stop.wait(0.1):
            pass
