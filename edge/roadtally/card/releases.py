"""The installed versions. Each is a whole environment, with the units that go with it."""

import os
import shutil
import subprocess
from pathlib import Path

from roadtally.card.files import link, put
from roadtally.errors import JobError

HOME = Path("/opt/roadtally")
CURRENT = HOME / "current"
FALLBACK = HOME / "fallback"  # exists only while a new version is on trial
UNITS = Path("/etc/systemd/system")
NODE = "roadtally.service"


def system(*command: str | Path) -> str:
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        cause = (result.stderr.strip().splitlines() or [f"status {result.returncode}"])[0]
        raise JobError(f"{' '.join(map(str, command))} failed: {cause}")
    return result.stdout.strip()


def current() -> Path | None:
    return CURRENT.resolve() if CURRENT.exists() else None


def make_current(release: Path) -> None:
    """It can be repeated after a power cut at any point."""
    old, files = current(), _system_files(release)
    for stale in _system_files(old).keys() - files.keys() if old else ():
        if stale.parent == UNITS and stale.exists():
            system("systemctl", "disable", stale.name)
        put(stale, None)
    for path, source in files.items():
        put(path, source.read_bytes(), 0o755 if os.access(source, os.X_OK) else 0o644)
    system("systemd-sysusers", "roadtally.conf")
    system("systemctl", "enable", *(path.name for path in files if b"\n[Install]\n" in path.read_bytes()))
    os.sync()
    link(CURRENT, release)


def go_back() -> None:
    make_current(FALLBACK.resolve())
    system("systemctl", "daemon-reload")
    end_trial()


def end_trial() -> None:
    FALLBACK.unlink(missing_ok=True)
    os.sync()


def remove_others() -> None:
    for release in (HOME / "releases").iterdir():
        if release != current():
            shutil.rmtree(release)


def _system_files(release: Path) -> dict[Path, Path]:
    """Where each goes, and where it comes from."""
    tree = release / "systemd/files"
    units = [path for path in (release / "systemd").glob("roadtally*.*") if path.stem != "roadtally-collect"]
    files = {"/" / path.relative_to(tree): path for path in tree.rglob("*") if path.is_file()}
    return files | {UNITS / path.name: path for path in units}
