"""Each record's first journey to the broker: the newest at once, and the backlog at a pace beside them."""

import json
import time
from collections import defaultdict, deque

import paho.mqtt.client as mqtt

from roadtally.delivery.journal import Journal, Stream
from roadtally.messages import kind_of, topic
from roadtally.ranges import lowest, union, without

MOST_IN_FLIGHT, MOST_BACKLOG_IN_FLIGHT = 500, 20
BACKLOG_HZ = 200  # a faster flood would fill a subscriber's queue at the broker, and push live events out of it


class Publisher:
    def __init__(self, client: mqtt.Client, journal: Journal) -> None:
        self._client, self._journal = client, journal
        self._in_flight: dict[int, tuple[Stream, int]] = {}  # paho itself sends these again after a reconnection
        self._acknowledged: deque[int] = deque()
        self._backlog_due_s = 0.0
        client.max_inflight_messages_set(0)
        client.on_publish = lambda client, data, mid, reason, properties: self._acknowledged.append(mid)

    def live(self, seq: int, kind: str, text: str) -> None:
        """What cannot go now is part of the backlog."""
        if self._client.is_connected() and len(self._in_flight) < MOST_IN_FLIGHT:
            self._send(self._journal.current, seq, kind, text)

    def step(self) -> None:
        sent = defaultdict(list)
        while self._acknowledged:
            if record := self._in_flight.pop(self._acknowledged.popleft(), None):
                sent[record[0].name].append((record[1], record[1]))
        for name in sent.keys() & self._journal.streams.keys():
            self._journal.mark_sent(self._journal.streams[name], union(sent[name]))
        room = MOST_BACKLOG_IN_FLIGHT - len(self._in_flight)
        if room > 0 and self._client.is_connected() and time.monotonic() >= self._backlog_due_s:
            self._backlog_due_s = time.monotonic() + self._send_backlog(room) / BACKLOG_HZ

    def _send_backlog(self, most: int) -> int:
        for stream in (each for each in self._journal.streams.values() if each.unsent):
            if stream.node != self._journal.current.node:
                # The topics of its former name are not its own now. A collector asks for these instead.
                self._journal.mark_sent(stream, stream.unsent)
            flying = union((seq, seq) for each, seq in self._in_flight.values() if each is stream)
            if wanted := lowest(without(stream.unsent, flying), most):
                records = self._journal.read(stream, wanted)
                self._journal.mark_sent(stream, without(wanted, union((seq, seq) for seq, _ in records)))
                for seq, text in records:
                    self._send(stream, seq, kind_of(json.loads(text)), text)
                return len(records)
        return 0

    def _send(self, stream: Stream, seq: int, kind: str, text: str) -> None:
        # Offline, paho reports an error and queues the message all the same; a retry would double it.
        self._in_flight[self._client.publish(topic(stream.node, kind), text, qos=1).mid] = (stream, seq)
