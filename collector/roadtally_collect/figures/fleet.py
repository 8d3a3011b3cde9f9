"""Every node's health, from its newest status."""

from typing import Any

import orjson

from roadtally_collect.figures.hours import QUARTER_MS
from roadtally_collect.store.database import Database

SILENT_MS, TWIN_MS, GAP_GRACE_MS = 200_000, 3_600_000, 60_000
HOT_C = 80  # where a Pi begins to slow itself down
MOST_BACKLOG = 100
STATES = ("offline", "silent", "stopped", "online", "imported")
ALARMS = ("twin", "blind", "behind", "hot", "clock", "card", "missing")


def fleet(database: Database, now_ms: int, only: list[str] | None = None) -> dict[str, Any]:
    """Nodes that need a visit come first."""
    query = "SELECT node, sum(last - first + 1) FROM gaps WHERE gone = 0 AND noticed_ms < ? GROUP BY node"
    missing = dict(database.rows(query, now_ms - GAP_GRACE_MS))
    nodes, among = [], "" if only is None else f" WHERE node IN ({', '.join('?' * len(only)) or 'NULL'})"
    for node, available, text, heard_ms, twin_ms, recent, last_ms in database.rows(
        "SELECT node, available, status, heard_ms, twin_ms,"
        " (SELECT count(*) FROM events WHERE events.node = nodes.node AND time_ms > ? AND time_ms <= ?),"
        " (SELECT max(time_ms) FROM events WHERE events.node = nodes.node) FROM nodes" + among,
        *(now_ms - QUARTER_MS, now_ms + 60_000, *(only or ())),
    ):
        status, state = orjson.loads(text) if text else {}, _state(available, heard_ms, now_ms)
        alarms = _alarms(status) if state == "online" else {}
        if twin_ms and now_ms - twin_ms < TWIN_MS:
            alarms["twin"] = "two running nodes use this name; rename one"
        if node in missing:
            alarms["missing"] = f"{missing[node]:,} records have not arrived"
        times = {"heard_ms": heard_ms, "last_event_ms": last_ms}
        counts = {"events_15_min": recent, "missing_records": missing.get(node, 0)}
        nodes.append({"node": node, "state": state, "alarms": alarms, **times, **counts, "status": status})
    nodes.sort(key=lambda each: (each["state"] not in STATES[:2], not each["alarms"], each["node"]))
    counters = dict(database.rows("SELECT name, value FROM counters"))
    newest = database.rows("SELECT time_ms, topic, reason FROM set_aside ORDER BY id DESC LIMIT 10")
    return {
        "now_ms": now_ms,
        "states": {state: sum(each["state"] == state for each in nodes) for state in STATES},
        "alarms": {alarm: sum(alarm in each["alarms"] for each in nodes) for alarm in ALARMS},
        "events": counters["events"],
        "set_aside": counters["set_aside"],
        "newest_set_aside": [dict(zip(("time_ms", "topic", "reason"), row, strict=True)) for row in newest],
        "nodes": nodes,
    }


def is_counting(database: Database, nodes: list[str], now_ms: int) -> bool:
    rows = database.many("SELECT available, heard_ms FROM nodes WHERE node IN ...", [(node,) for node in nodes])
    return any(_state(available, heard_ms, now_ms) == "online" for available, heard_ms in rows)


def _state(available: str | None, heard_ms: int | None, now_ms: int) -> str:
    state = available or ("online" if heard_ms else "imported")
    return "silent" if state == "online" and heard_ms and now_ms - heard_ms > SILENT_MS else state


def _alarms(status: dict[str, Any]) -> dict[str, str]:
    alarms = {}
    if lost := status.get("lost"):
        alarms["blind"] = ", ".join(f"{why} ({line})" for line, why in lost.items())
    elif status.get("coverage", 1) < 0.9 and status["interval_s"] >= 30:  # the first status includes starting up
        alarms["blind"] = f"counting {status['coverage']:.0%} of the time"
    if status.get("behind"):
        alarms["behind"] = f"{status['dropped_frames']:,} frames dropped"
    elif status.get("backlog", 0) > MOST_BACKLOG:
        alarms["behind"] = f"{status['backlog']:,} records wait to be sent"
    if (status.get("temperature_c") or 0) >= HOT_C:
        alarms["hot"] = f"{status['temperature_c']:.0f} °C"
    if status.get("synced") is False:
        alarms["clock"] = "its clock has not been set"
    if status.get("journal", {}).get("unwritten"):
        alarms["card"] = "its card takes no more records"
    return alarms
