"""roadtally.toml on the boot partition, as Notepad and TextEdit save it."""

import re
import tomllib
from pathlib import Path

import tomlkit

from roadtally.errors import InputError

NAME = "roadtally.toml"
MOST_BYTES = 64 << 10
PLAIN_TEXT = "in TextEdit choose Format > Make Plain Text, and save it as roadtally.toml"
# TextEdit curls quotes as they are typed. Those inside a value, as in Sam’s phone, belong to it.
OPENING, CLOSING = r"(?<=[=\[,])( *)", r" *(?:[,\]}#]|$)"
STRAIGHTENINGS = [
    (re.compile(r"^\s+|\s*=\s*(?=[\"'“”„«‘’\[{\d])|\s+$"), lambda found: found[0].replace("\xa0", " ")),
    (re.compile(rf"{OPENING}[“”„«]\xa0?|\xa0?[“”»](?={CLOSING})"), lambda found: f'{found[1] or ""}"'),
]
SINGLE_QUOTED = re.compile(r"""^([^"'‘’]*= *)['‘’](.*)['‘’]( *(?:#.*)?)$""")


def find(boot: Path) -> Path:
    """An editor's "Save as" adds its own ending to the name, and leaves the old file beside it."""
    if (boot / f"{NAME}.rtf").exists():
        raise InputError(f"{NAME}.rtf is rich text; {PLAIN_TEXT}, then delete the .rtf")
    for path in (boot / f"{NAME}.txt", boot / NAME):
        if path.is_file():
            return path
    raise InputError(f"there is no {NAME} beside this note; write one to change the settings")


def read(path: Path) -> tomlkit.TOMLDocument:
    if path.stat().st_size > MOST_BYTES:
        raise InputError(f"it is over the limit of {MOST_BYTES >> 10} kB")
    try:
        text = path.read_text(encoding="utf-8-sig")
        if not text.strip():  # a card pulled out too soon leaves this, and it would shut every way in
            raise InputError("it is empty; write it again, and eject the card before you pull it out")
        if text.startswith("{\\rtf"):
            raise InputError(f"it is rich text; {PLAIN_TEXT}")
        rows = text.split("\n")
        if not _is_toml(text):
            rows = [row if _is_toml(row) else _straightened(row) for row in rows]
        tomllib.loads(text := "\n".join(rows))
        return tomlkit.parse(text)
    except UnicodeDecodeError:
        raise InputError("it is not UTF-8 text; choose Save As, and UTF-8 as the encoding") from None
    except (RecursionError, tomlkit.exceptions.ParseError):
        raise InputError("its lists are nested too deeply") from None
    except tomllib.TOMLDecodeError as error:
        advice = 'write each key and [heading] once, as key = "text", or key = \'text\' if it holds \\ or "'
        raise InputError(f"{error}; {advice}") from None


def for_any_editor(text: str) -> bytes:
    return text.replace("\n", "\r\n").encode("utf-8-sig")


def _is_toml(text: str) -> bool:
    try:
        tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return False
    return True


def _straightened(row: str) -> str:
    for pattern, replacement in STRAIGHTENINGS:
        row = pattern.sub(replacement, row)
    return SINGLE_QUOTED.sub(r"\1'\2'\3", row)
