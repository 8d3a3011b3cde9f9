"""Run by Home Assistant's own Python: what it makes of the retained messages on standard input."""

import asyncio
import json
import sys

from homeassistant.components.mqtt.discovery import TOPIC_MATCHER
from homeassistant.components.mqtt.sensor import DISCOVERY_SCHEMA
from homeassistant.core import HomeAssistant


async def main():
    HomeAssistant(".")  # its templates need one
    print(json.dumps([sensors(retained) for retained in json.load(sys.stdin)]))


def sensors(retained):
    def value(place, topic_key):
        return place["value_template"].async_render_with_possible_json_value(retained[place[topic_key]])

    states = {}
    for topic, payload in retained.items():
        if topic.startswith("homeassistant/") and payload:
            assert TOPIC_MATCHER.fullmatch(topic.removeprefix("homeassistant/")), topic
            config = DISCOVERY_SCHEMA(given := json.loads(payload))
            assert given.keys() <= config.keys(), "the schema dropped a key"
            there = all(value(each, "topic") == each["payload_available"] for each in config["availability"])
            states[config["name"]] = int(value(config, "state_topic")) if there else None
    return states


asyncio.run(main())
