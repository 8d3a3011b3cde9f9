"""The fleet in Prometheus's text format."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from prometheus_client import Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily

from roadtally_collect.figures.fleet import ALARMS

FROM_STATUS = {
    "coverage": ("coverage_ratio", "The share of the last minute in which it was counting."),
    "fps": ("frames_per_second", "Frames taken in."),
    "backlog": ("backlog_records", "Records that the broker has not acknowledged."),
    "temperature_c": ("temperature_celsius", "The processor's temperature."),
}


def exposition(fleet: dict[str, Any]) -> bytes:
    return generate_latest(_Fleet(fleet))


@dataclass
class _Fleet:
    fleet: dict[str, Any]

    def collect(self) -> Iterator[Metric]:
        yield CounterMetricFamily("roadtally_events", "Events stored.", self.fleet["events"])
        yield CounterMetricFamily("roadtally_set_aside", "Messages that could not be used.", self.fleet["set_aside"])
        nodes = {each["node"]: each for each in self.fleet["nodes"] if each["state"] != "imported"}
        online = {name: each["status"] for name, each in nodes.items() if each["state"] == "online"}
        yield _gauge("online", "1 if it is connected and reporting.", {name: name in online for name in nodes})
        for key, summary in (
            ("events_15_min", "Events dated in the last 15 minutes."),
            ("missing_records", "Records known to exist that have not arrived."),
        ):
            yield _gauge(key, summary, {name: each[key] for name, each in nodes.items()})
        heard = {name: each["heard_ms"] and each["heard_ms"] / 1000 for name, each in nodes.items()}
        yield _gauge("heard_timestamp_seconds", "When its newest status came.", heard)
        for key, (metric, summary) in FROM_STATUS.items():
            yield _gauge(metric, summary, {name: status.get(key) for name, status in online.items()})
        alarms = GaugeMetricFamily("roadtally_node_alarm", "1 while the alarm stands.", labels=["node", "alarm"])
        for name, each in nodes.items():
            for alarm in ALARMS:
                alarms.add_metric([name, alarm], alarm in each["alarms"])
        yield alarms


def _gauge(name: str, summary: str, by_node: dict[str, Any]) -> Metric:
    gauge = GaugeMetricFamily(f"roadtally_node_{name}", summary, labels=["node"])
    for node, value in by_node.items():
        if value is not None:
            gauge.add_metric([node], value)
    return gauge
