"""What a node says, and where. The JSON Schemas in `schemas/` describe the same."""

import json
import os
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

Message = dict[str, Any]

EVENT_FIELDS = (
    "id",
    "node",
    "time",
    "offset_s",
    "line",
    "direction",
    "position",
    "track",
    "class",
    "confidence",
    "model",
    "speed_kmh",
    "make_model",
    "make_model_confidence",
)
RECORD_KINDS = ("event", "coverage", "clock")
MOST_ASKED_RECORDS, MOST_ASKED_RANGES = 1000, 100


def topic(node: str, kind: str) -> str:
    return f"roadtally/{node}/{kind}"


def kind_of(record: Message) -> str:
    """An event is the one record that does not name its kind."""
    return record.get("kind", "event")


def encode(message: Message) -> str:
    return json.dumps(message, ensure_ascii=False, separators=(",", ":"), allow_nan=False)


def timestamp(unix_s: float) -> str:
    return datetime.fromtimestamp(unix_s, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def new_stream() -> str:
    """Drawn at every start, so that no reflash or restored card can make an id repeat."""
    return os.urandom(8).hex()


def coverage_path(events_path: Path) -> Path:
    """A file of events holds nothing else, so its coverage lies beside it."""
    return events_path.with_name(f"{events_path.name}.coverage")
