"""paho asks the socket four times for each message. This has it served from one large read instead."""

import io

import paho.mqtt.client as mqtt

MOST_BYTES = 1 << 16


class ReadAhead:
    """It stands in for a private method. Should paho drop that, this goes unused, and reading is only slower."""

    def __init__(self, client: mqtt.Client) -> None:
        self._read_socket = getattr(client, "_sock_recv", bytes)
        self.clear()
        client._sock_recv = self._read  # type: ignore[method-assign, assignment]

    @property
    def holds_more(self) -> bool:
        return self._buffer.tell() < self._size

    def clear(self) -> None:
        """For a new connection."""
        self._buffer, self._size = io.BytesIO(), 0

    def _read(self, count: int) -> bytes:
        if data := self._buffer.read(count):
            return data
        data = self._read_socket(MOST_BYTES)
        self._buffer, self._size = io.BytesIO(data), len(data)
        return self._buffer.read(count)
