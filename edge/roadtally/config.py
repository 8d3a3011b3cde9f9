"""The configuration file."""

import os
import re
import tomllib
from dataclasses import dataclass, field, replace
from pathlib import Path

from roadtally.broker import Broker
from roadtally.device.identity import default_name
from roadtally.errors import InputError
from roadtally.lines import DIRECTIONS, Line, check_lines, check_name
from roadtally.model import DETECTORS
from roadtally.road import Road
from roadtally.tables import Table, nearest

MOST_BYTES = 256 << 10
SYSTEM_CONFIG = Path("/etc/roadtally/roadtally.toml")
JOURNAL_MB, LEAST_JOURNAL_MB = 1000, 1
TOP_KEYS = ("node", "state_dir", "model", "detector", "make_model", "journal_mb")
SECTIONS = {
    "camera": ("source",),
    "mqtt": ("url", "username", "password", "password_file", "ca_file", "cert_file", "key_file", "home_assistant"),
    "aim": ("key",),
    "lines": ("name", "from", "to", "directions"),
    "road": ("points", "sides_m", "diagonal_m"),
}
HOMES = {key: f"under [{name}]".replace("[lines]", "[[lines]]") for name, keys in SECTIONS.items() for key in keys}
HOMES |= dict.fromkeys(TOP_KEYS, "at the top, before the first [heading]")


@dataclass(frozen=True)
class Config:
    node: str = field(default_factory=default_name)
    state_dir: Path | None = None
    model: Path | None = None
    detector: str = "network"
    source: str | Path | None = field(default=None, repr=False)  # a Path is a file; a URL may hold a password
    broker: Broker | None = None
    lines: list[Line] = field(default_factory=list)
    road: Road | None = None
    make_model: Path | None = None
    journal_mb: float = JOURNAL_MB
    home_assistant: bool = True
    aim_key: str | None = field(default=None, repr=False)

    @property
    def journal_dir(self) -> Path:
        """A node always keeps a journal, even with no folder to learn in."""
        home = os.environ.get("STATE_DIRECTORY") or os.environ.get("XDG_STATE_HOME") or "~/.local/state"
        return self.state_dir or Path(home).expanduser() / "roadtally" / self.node


def read_config(path: Path) -> Config:
    """Relative paths in the file start from the file's own folder."""
    with path.open("rb") as file:
        content = file.read(MOST_BYTES + 1)
    try:
        if len(content) > MOST_BYTES:
            raise InputError(f"it is over the limit of {MOST_BYTES >> 10} kB")
        values = tomllib.loads(content.decode("utf-8-sig"))
        return config_of(Table(values, "", (*TOP_KEYS, *SECTIONS), HOMES), path.resolve().parent)
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as plain text, in UTF-8") from None
    except RecursionError:
        raise InputError(f"{path}: its lists are nested too deeply") from None
    except tomllib.TOMLDecodeError as error:
        advice = 'write key = "text", with straight quotes and forward slashes, or key = 0.5'
        raise InputError(f"{path}: {error}; {advice}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def check_node(node: str) -> str:
    check_name(node, "node")
    if set(node) & set("/+#"):
        raise InputError(f"node {node!r} is part of MQTT topics, so it cannot hold /, + or #")
    return node


def config_of(top: Table, folder: Path) -> Config:
    camera, mqtt, road, aim = (top.table(name, SECTIONS[name]) for name in ("camera", "mqtt", "road", "aim"))
    node = top.get("node", str, None)
    if (journal_mb := top.get("journal_mb", float, JOURNAL_MB)) < LEAST_JOURNAL_MB:
        raise InputError(f"journal_mb must be at least {LEAST_JOURNAL_MB}")
    return Config(
        node=default_name() if node is None else check_node(node),
        state_dir=_path(top, "state_dir", folder),
        model=_path(top, "model", folder),
        make_model=_path(top, "make_model", folder),
        journal_mb=journal_mb,
        home_assistant=mqtt.get("home_assistant", bool, True),
        aim_key=aim.get("key", str, None),
        detector=top.choice("detector", DETECTORS, "network"),
        source=_source(camera.get("source", str), folder) if "camera" in top else None,
        broker=_broker(mqtt, folder) if "mqtt" in top else None,
        lines=check_lines(
            [_line(line, number) for number, line in enumerate(top.tables("lines", SECTIONS["lines"]), 1)]
        ),
        road=Road(road.numbers("points", 4, 2), road.numbers("sides_m", 4), road.get("diagonal_m", float, None))
        if "road" in top
        else None,
    )


def _path(table: Table, key: str, folder: Path) -> Path | None:
    return _from(folder, table.get(key, str)) if key in table else None


def _from(folder: Path, text: str) -> Path:
    """A ~ that names no user is part of the name."""
    return folder / os.path.expanduser(text)  # noqa: PTH111


def _broker(mqtt: Table, folder: Path) -> Broker:
    broker = Broker.parse(mqtt.get("url", str), "mqtt.url")
    return replace(
        broker,
        username=mqtt.get("username", str, broker.username),
        password=mqtt.get("password", str, broker.password),
        password_file=_path(mqtt, "password_file", folder),
        ca_file=_path(mqtt, "ca_file", folder),
        cert_file=_path(mqtt, "cert_file", folder),
        key_file=_path(mqtt, "key_file", folder),
    )


def _source(text: str, folder: Path) -> str | Path:
    if text == "picamera" or text.startswith(("/dev/", "rtsp://", "rtsps://")):
        return text
    if scheme := re.match(r"(\w+):/", text):
        raise InputError(f"camera.source cannot start with {scheme[0]!r}; a stream starts with rtsp://")
    path = _from(folder, text)
    if not path.suffix and not path.exists():
        raise InputError(f"camera.source names no camera or file; {nearest(text, ('picamera', '/dev/video0'))}")
    return path


def _line(table: Table, number: int) -> Line:
    names = table.table("directions", DIRECTIONS)
    renamed = {seen: names.get(seen, str) for seen in DIRECTIONS if seen in names}
    return Line(table.get("name", str, f"line{number}"), table.numbers("from", 2), table.numbers("to", 2), renamed)
