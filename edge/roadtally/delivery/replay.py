"""Saying which records the node holds, and sending them again on request. No message can make it do more."""

import json
import time
from collections import deque
from contextlib import suppress
from typing import Any

import paho.mqtt.client as mqtt

from roadtally.delivery.journal import Journal
from roadtally.messages import MOST_ASKED_RANGES, MOST_ASKED_RECORDS, encode, topic
from roadtally.ranges import Ranges, lowest, shared, size, union, without

MOST_ASK_BYTES, MOST_WAITING = 4096, 16
RECORDS_IN_AN_ANSWER, REPLAY_HZ, LEAST_COST = 250, 2500, 50
STREAMS_IN_A_MESSAGE = 1000


class Replayer:
    def __init__(self, client: mqtt.Client, journal: Journal, hardware: str) -> None:
        self._client, self._journal, self._hardware = client, journal, hardware
        self._asks: deque[tuple[str, Ranges]] = deque(maxlen=MOST_WAITING)
        self._answering: tuple[str, Ranges] = ("", [])
        self._due_s = self.answered_s = 0.0

    def announce(self) -> None:
        """The newest streams go last, and so are the ones that the broker retains."""
        streams = [
            {"stream": each.name, "first": each.first, "last": each.last} for each in self._journal.streams.values()
        ]
        for end in reversed(range(len(streams), 0, -STREAMS_IN_A_MESSAGE)):
            holdings = {"hardware": self._hardware, "streams": streams[max(0, end - STREAMS_IN_A_MESSAGE) : end]}
            self._client.publish(topic(self._journal.current.node, "holdings"), encode(holdings), qos=1, retain=True)

    def hear(self, message: mqtt.MQTTMessage) -> None:
        """On the network's thread. Anything but a well-formed request for this board is ignored."""
        if message.retain or len(message.payload) > MOST_ASK_BYTES:
            return
        with suppress(ValueError, TypeError, KeyError, RecursionError):
            ask = json.loads(message.payload)
            stream, ranges = ask["stream"], ask["ranges"]
            if (
                ask.get("hardware", self._hardware) == self._hardware
                and bytes.fromhex(stream).hex() == stream
                and len(stream) == 16
                and len(ranges) <= MOST_ASKED_RANGES
                and all(_is_seq(first) and _is_seq(last) for first, last in ranges)
            ):
                self._asks.append((stream, union(ranges)))

    def step(self) -> None:
        if not self._journal.is_open or time.monotonic() < self._due_s or not self._client.is_connected():
            return
        if not self._answering[1] and self._asks:
            self._begin(*self._asks.popleft())
        name, ranges = self._answering
        if part := lowest(ranges, RECORDS_IN_AN_ANSWER):
            self._answering = (name, without(ranges, part))
            stream = self._journal.streams.get(name)
            self._answer(name, part, [text for _, text in self._journal.read(stream, part)] if stream else [])

    @property
    def is_busy(self) -> bool:
        return bool(self._asks or self._answering[1])

    def _begin(self, name: str, ranges: Ranges) -> None:
        stream = self._journal.streams.get(name)
        if stream is self._journal.current:
            ranges = shared(ranges, [(1, self._journal.current.last)])  # what is yet to come is not gone
        held = shared(ranges, [(stream.first, stream.last)]) if stream else []
        if gone := without(ranges, held):
            self._answer(name, gone[:MOST_ASKED_RANGES], [])
        self._answering = (name, lowest(held, MOST_ASKED_RECORDS))

    def _answer(self, stream: str, ranges: Ranges, records: list[str]) -> None:
        head = encode({"hardware": self._hardware, "stream": stream, "ranges": ranges})
        # At QoS 0 nothing piles up behind a dead link. The collector asks again.
        self._client.publish(
            topic(self._journal.current.node, "replay"), f'{head[:-1]},"records":[{",".join(records)}]}}'
        )
        self.answered_s = time.monotonic()
        self._due_s = self.answered_s + max(LEAST_COST, size(ranges) if records else 0) / REPLAY_HZ


def _is_seq(value: Any) -> bool:
    return type(value) is int and 0 < value < 1 << 32
