"""Whether a message is what the schemas say, and fit to store."""

import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import fastjsonschema
import orjson

from roadtally import messages
from roadtally.messages import RECORD_KINDS, Message

SCHEMAS = Path(messages.__file__).with_name("schemas")
MOST_BYTES = {"event": 4096, "coverage": 65_536, "clock": 4096, "status": 65_536, "holdings": 131_072}
MOST_BYTES |= {"replay": 1 << 20, "available": 16}
NUL = re.compile(rb"(?<!\\)(?:\\\\)*\\u0000")  # PostgreSQL cannot store it


class Unusable(ValueError):
    """It says why."""


def check_size(payload: bytes, kind: str) -> None:
    if len(payload) > MOST_BYTES[kind]:
        raise Unusable(f"it is over the limit of {MOST_BYTES[kind]} bytes")


def parse(payload: bytes) -> Any:
    if b"\\u0000" in payload and NUL.search(payload):
        raise Unusable("it holds a null character")
    try:
        return orjson.loads(payload)
    except orjson.JSONDecodeError as error:
        raise Unusable(f"it is not JSON ({error.msg})") from None


def checked(message: Any, kind: str) -> Message:
    try:
        _validator(kind)(message)
    except fastjsonschema.JsonSchemaValueException as error:
        if error.rule == "pattern" and error.path[-1] in ("time", "from", "to"):
            raise Unusable(f"{error.path[-1]} must be in UTC, like 2027-03-01T07:00:01.528Z") from None
        raise Unusable(error.message.replace("data.", "", 1).replace("data ", "it ", 1)) from None
    if kind == "event" and "kind" in message:
        raise Unusable("an event has no kind")
    return message


def checked_record(message: Any) -> Message:
    """Of whichever kind it says that it is."""
    kind = message.get("kind", "event") if isinstance(message, dict) else "event"
    if kind not in RECORD_KINDS:
        raise Unusable("it is of no known kind")
    return checked(message, kind)


@cache
def _validator(kind: str) -> Callable[[Any], Any]:
    return fastjsonschema.compile(orjson.loads((SCHEMAS / f"{kind}.json").read_bytes()))
