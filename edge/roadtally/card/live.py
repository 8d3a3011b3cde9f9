"""The configuration that the node reads, made from the boot partition's settings."""

import copy
import os
import tempfile
import tomllib
from pathlib import Path
from typing import Any

import tomlkit

from roadtally.card.access import SECTIONS as CARD_SECTIONS
from roadtally.card.check import check_startable
from roadtally.card.defaults import DEFAULTS, STATE_DIR
from roadtally.card.settings import PUBLIC_FILES, SECRET_FILES, Settings
from roadtally.config import SYSTEM_CONFIG, Config
from roadtally.errors import InputError

AIMED = ("lines", "road")


def is_startable(path: Path) -> bool:
    try:
        return bool(check_startable(path))
    except InputError:
        return False


def read_aimed(path: Path) -> dict[str, Any]:
    """The lines and road, if they are good, whatever else is wrong in the file."""
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        aimed = {key: values[key] for key in AIMED if key in values}
        try_out({SYSTEM_CONFIG.name: tomlkit.dumps(DEFAULTS | aimed).encode()})
    except (OSError, ValueError, InputError):
        return {}
    return aimed


def live_files(new: Settings, before: Settings, live: dict[str, Any], boot: Path) -> dict[str, bytes | None]:
    """By name, with the configuration last. What was aimed stands until the boot file gives other lines or road."""
    values = {key: copy.deepcopy(value) for key, value in new.values.items() if key not in CARD_SECTIONS}
    for key in AIMED:
        aimed = key in live and live[key] != before.values.get(key)
        if aimed and values.get(key) in (None, before.values.get(key)):
            values[key] = live[key]
    values = DEFAULTS | values
    if values["state_dir"] != STATE_DIR:
        raise InputError(f"on a card, state_dir is always {STATE_DIR}; remove that line")
    for table, key in ((values, "model"), (values, "make_model"), (values["camera"], "source")):
        if isinstance(table, dict) and isinstance(name := table.get(key), str) and name != "picamera":
            table[key] = str(boot / name) if os.path.exists(boot / name) else name  # noqa: PTH110 - any text may be here
    files: dict[str, bytes | None] = dict.fromkeys(f"mqtt.{key}" for key in SECRET_FILES + PUBLIC_FILES)
    for key, text in new.files.items():
        values["mqtt"][key] = f"mqtt.{key}"
        files[f"mqtt.{key}"] = bytes.fromhex(text)
    return files | {SYSTEM_CONFIG.name: tomlkit.dumps(values).encode()}


def try_out(files: dict[str, bytes | None]) -> Config:
    """In memory, so that secrets leave no trace."""
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        for name, content in files.items():
            if content is not None:
                Path(folder, name).write_bytes(content)
        try:
            return check_startable(Path(folder, SYSTEM_CONFIG.name))
        except InputError as error:
            raise InputError(
                str(error).removeprefix(f"{folder}/{SYSTEM_CONFIG.name}: ").replace(f"{folder}/", "")
            ) from None
