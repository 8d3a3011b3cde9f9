"""Running totals, and the discovery messages that make sensors of them in Home Assistant."""

import hashlib
import re
import time
from collections import Counter
from collections.abc import Collection, Iterator

import paho.mqtt.client as mqtt

from roadtally import __version__
from roadtally.messages import Message, encode, topic

EVERY_S = 15.0
Totals = Counter[tuple[str, str, str]]  # by line, direction and class


class HomeAssistant:
    def __init__(self, client: mqtt.Client, node: str, classes: list[str]) -> None:
        self._client, self._node, self._classes = client, node, classes
        self.forget()

    def forget(self) -> None:
        """After a new connection: the broker may have lost what it retained."""
        self._ways: list[tuple[str, str]] = []
        self._seen: Collection[str] | None = None
        self._total, self._due_s = -1, 0.0

    def update(self, totals: Totals, ways: list[tuple[str, str]], seen: Collection[str], now: bool = False) -> None:
        """`ways` are the lines with their directions, once there has been a picture; `seen`, those that are seen."""
        if ways != self._ways:
            self._ways, self._seen = ways, None
            # A nought among the totals is how a sensor is remembered, to be removed once its line has gone.
            totals.update({(*way, name): 0 for way in ways for name in self._classes})
            current = dict(self._discovery())
            former = {key for way in totals for key in _keys(*way)} - current.keys()
            for key in [*former, *current]:
                config = encode(current[key]) if key in current else ""
                self._client.publish(f"homeassistant/sensor/{_slug(self._node)}/{key}/config", config, 1, retain=True)
        if seen != self._seen or (totals.total() != self._total and (now or time.monotonic() >= self._due_s)):
            self._seen, self._total, self._due_s = seen, totals.total(), time.monotonic() + EVERY_S
            sums: Counter[str] = Counter()
            for way, count in totals.items():
                sums.update(dict.fromkeys(_keys(*way), count))
            state = {"seen": sorted(map(_slug, seen)), "totals": +sums}
            self._client.publish(topic(self._node, "totals"), encode(state), 1, retain=True)

    def _discovery(self) -> Iterator[tuple[str, Message]]:
        for line, direction in self._ways:
            yield self._sensor(line, direction, _keys(line, direction, "")[0])
            for name in self._classes:
                yield self._sensor(line, name, _keys(line, "", name)[1])

    def _sensor(self, line: str, what: str, key: str) -> tuple[str, Message]:
        """Only slugs go into templates, which Home Assistant runs."""
        node, totals = _slug(self._node), topic(self._node, "totals")
        return key, {
            "name": f"{line} {what}",
            "unique_id": f"roadtally-{node}-{key}",
            "state_topic": totals,
            "value_template": f"{{{{ value_json.totals.get('{key}', 0) }}}}",
            "state_class": "total_increasing",
            "icon": "mdi:counter",
            "availability_mode": "all",
            "availability": [
                {
                    "topic": topic(self._node, "available"),
                    "value_template": "{{ 'online' if value == 'online' else 'offline' }}",
                },
                {
                    "topic": totals,
                    "value_template": f"{{{{ 'online' if '{_slug(line)}' in value_json.seen else 'offline' }}}}",
                },
            ],
            "device": {"identifiers": [f"roadtally-{node}"], "name": self._node, "model": "roadtally"},
            "origin": {"name": "roadtally", "sw_version": __version__},
        }


def _keys(line: str, direction: str, name: str) -> tuple[str, str]:
    """The two sensors that such an event adds to."""
    return f"{_slug(line)}_going_{_slug(direction)}", f"{_slug(line)}_class_{_slug(name)}"


def _slug(name: str) -> str:
    """A name that needs changing gains a digest, so that no two become one."""
    plain = re.sub(r"[^A-Za-z0-9_-]", "-", name)
    return name if plain == name else f"{plain}-{hashlib.sha256(name.encode()).hexdigest()[:6]}"
