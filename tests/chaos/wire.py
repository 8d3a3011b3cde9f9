"""A link to the broker that can be cut, or can swallow what it is given."""

import socket
import threading
from contextlib import suppress

from roadtally_collect.broker import LOOPBACK


class Wire:
    def __init__(self, broker_port):
        self.swallowing, self._broker_port, self._ends = False, broker_port, []
        self._listener = socket.create_server((LOOPBACK, 0))
        self.url = f"mqtt://{LOOPBACK}:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self):
        while self._ends:
            with suppress(OSError):
                self._ends.pop().shutdown(socket.SHUT_RDWR)
        self.swallowing = False

    def close(self):
        self._ends.append(self._listener)
        self.cut()

    def _accept(self):
        with suppress(OSError), self._listener:
            while near := self._listener.accept()[0]:
                try:
                    far = socket.create_connection((LOOPBACK, self._broker_port))
                except OSError:
                    near.close()
                    continue
                self._ends += [near, far]
                for pair in ((near, far), (far, near)):
                    threading.Thread(target=self._carry, args=pair, daemon=True).start()

    def _carry(self, source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                if not self.swallowing:
                    sink.sendall(data)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)
