"""What the boot partition asks for, whole: with the secrets and files that have been moved off it."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import tomlkit

from roadtally.card.bootfile import MOST_BYTES
from roadtally.errors import InputError

FORMAT = 1
KEPT = "(kept on the node)"
# Each is secret if its value holds this.
SECRETS = {
    ("wifi", "password"): "",
    ("mqtt", "password"): "",
    ("aim", "key"): "",
    ("mqtt", "url"): "@",
    ("camera", "source"): "://",
}
SECRET_FILES, PUBLIC_FILES = ("password_file", "key_file"), ("ca_file", "cert_file")
MOST_FILE_BYTES = 16 * MOST_BYTES


@dataclass(frozen=True)
class Settings:
    values: dict[str, Any] = field(default_factory=dict, repr=False)
    files: dict[str, str] = field(default_factory=dict, repr=False)  # in hexadecimal, by their key under [mqtt]

    @classmethod
    def load(cls, path: Path) -> "Settings":
        try:
            stored = json.loads(path.read_bytes())
        except (FileNotFoundError, ValueError):
            return cls()
        if stored["format"] != FORMAT:
            raise InputError("a newer roadtally stored this node's settings; upgrade it again")
        return cls(stored["values"], stored["files"])

    def dump(self) -> bytes:
        return json.dumps({"format": FORMAT, **vars(self)}).encode()

    @classmethod
    def gather(cls, document: tomlkit.TOMLDocument, boot: Path, before: "Settings") -> "Settings":
        values = {key: value for key, value in document.unwrap().items() if value != {}}
        for table, key in SECRETS:
            if KEPT in (text := _text(values, table, key)):
                if text != KEPT or not (kept := _text(before.values, table, key)):
                    raise InputError(f"this node does not have the {table}.{key} marked {KEPT}; type it again in full")
                values[table][key] = kept
        files = {}
        for key in SECRET_FILES + PUBLIC_FILES:
            if not (name := _text(values, "mqtt", key)):
                continue
            if (path := _beside(boot, name, key)).is_file():
                if path.stat().st_size > MOST_FILE_BYTES:
                    raise InputError(f"mqtt.{key} is over the limit of {MOST_FILE_BYTES >> 20} MB")
                files[key] = path.read_bytes().hex()
            elif name == _text(before.values, "mqtt", key):
                files[key] = before.files[key]
            else:
                raise InputError(f"mqtt.{key} names a file that is not beside roadtally.toml; copy it there")
        return cls(values, files)

    def secret_paths(self, boot: Path) -> set[Path]:
        """Of the files that are still on the boot partition. A certificate's file may hold its key too."""
        keys = [key for key, text in self.files.items() if key in SECRET_FILES or b"PRIVATE" in bytes.fromhex(text)]
        return {path for key in keys if (path := boot / self.values["mqtt"][key]).is_file()}


def hide_secrets(document: tomlkit.TOMLDocument) -> bool:
    """Whether there were any."""
    values, found = document.unwrap(), False
    for (table, key), mark in SECRETS.items():
        if (text := _text(values, table, key)) not in ("", KEPT) and mark in text:
            document[table][key], found = KEPT, True
    return found


def _text(values: dict[str, Any], table: str, key: str) -> str:
    """Anything else than text there is left for the checks to name."""
    value = values[table].get(key) if isinstance(values.get(table), dict) else None
    return value if isinstance(value, str) else ""


def _beside(boot: Path, name: str, key: str) -> Path:
    if not name.isprintable() or len(name) > 200 or not (boot / name).resolve().is_relative_to(boot.resolve()):
        raise InputError(f"mqtt.{key} must be the name of a file beside roadtally.toml")
    return boot / name
