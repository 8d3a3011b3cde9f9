"""Writing a plan into the configuration file, and changing nothing else."""

import codecs
import os
import re
import stat
import tempfile
import tomllib
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import AoT, Table

from roadtally.aim.plan import KEYS, Plan
from roadtally.errors import InputError

GONE = "removed-by-aim"
GONE_TABLE = re.compile(rf"^[ \t]*\[.*\n((?:[ \t]*(?:#.*)?\n)*)[ \t]*{GONE} = 0\n", re.MULTILINE)


def save(path: Path, plan: Plan) -> None:
    """The file is replaced at one stroke, and only by one that reads back as this plan."""
    path = path.resolve()
    if not plan.lines:
        raise InputError("a node needs a line to count on; add one")
    if plan.is_in(path):
        return  # or the node would restart for nothing
    old, status = path.read_bytes(), path.stat()
    before = old.decode("utf-8-sig").replace("\r\n", "\n")
    by_hand = InputError(f"{path} is laid out in a way that cannot be edited safely; remove its lines and road")
    try:
        text = _edited(before, plan.values())
        if _rest(text) != _rest(before):
            raise by_hand
    except (TOMLKitError, LookupError, tomllib.TOMLDecodeError):
        raise by_hand from None
    text = text.replace("\n", "\r\n") if b"\r\n" in old else text
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(text.encode("utf-8-sig" if old.startswith(codecs.BOM_UTF8) else "utf-8"))
            file.flush()
            os.fchown(descriptor, status.st_uid, status.st_gid)
            os.fchmod(descriptor, stat.S_IMODE(status.st_mode))
            os.fsync(descriptor)
        if not plan.is_in(Path(name)):
            raise by_hand
        Path(name).replace(path)
    finally:
        Path(name).unlink(missing_ok=True)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)  # an installer pulls the plug next
    finally:
        os.close(folder)


def _rest(text: str) -> dict[str, Any]:
    return {key: value for key, value in tomllib.loads(text).items() if key not in KEYS}


def _edited(text: str, values: dict[str, Any]) -> str:
    """Tables are changed where they stand, and new ones go at the end."""
    document, added = tomlkit.parse(text.removesuffix("\n") + "\n"), ""
    for key in KEYS:
        if key in document and not _has_heading(document[key]):
            del document[key]
    tables, lines = list(document.get("lines", [])), list(values["lines"])
    names = [line["name"] for line in lines]
    for table in sorted(tables, key=lambda table: table.get("name") not in names):  # a line keeps its own comments
        line = next((line for line in lines if line["name"] == table.get("name")), lines[0] if lines else None)
        _fill(table, line)
        lines = [each for each in lines if each is not line]
    for line in lines:
        added += f"\n[[lines]]\n{_fill(tomlkit.document(), line).as_string()}"
    if "road" in document:
        _fill(document["road"], values.get("road"))
    elif "road" in values:
        added += f"\n[road]\n{_fill(tomlkit.document(), values['road']).as_string()}"
    return GONE_TABLE.sub(r"\1", document.as_string()) + added


def _fill(table: Any, values: dict[str, Any] | None) -> Any:
    """With no values, the table is marked to go. Deleting it would take the next heading's comments too."""
    values = values or {GONE: 0}
    for key in list(table):
        if _has_heading(table[key]):
            _fill(table[key], values.get(key))
        elif key not in values or (isinstance(values[key], dict) and table[key] != values[key]):
            del table[key]
    for key, value in values.items():
        if key in table:
            _set(table, key, value)
        elif isinstance(value, dict):
            (inline := tomlkit.inline_table()).update(value)
            table[key] = inline
        else:
            table[key] = value
    return table


def _set(holder: Any, key: str | int, value: Any) -> None:
    """Number by number, since a list may have comments inside it."""
    if isinstance(value, list):
        for index, each in enumerate(value):
            _set(holder[key], index, each)
    elif holder[key] != value:
        holder[key] = value


def _has_heading(item: Any) -> bool:
    return isinstance(item, AoT) or (isinstance(item, Table) and not item.is_super_table())
