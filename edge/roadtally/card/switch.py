"""`python -m roadtally.card switch`, which the installer runs from the release that it has just built."""

import logging
import re
import shutil
import signal
import subprocess
import sys
from argparse import Namespace
from pathlib import Path

import tomlkit

from roadtally.card import releases
from roadtally.card.defaults import DEFAULTS
from roadtally.card.files import link, put
from roadtally.card.releases import FALLBACK, NODE, system
from roadtally.errors import JobError

CONFIG = Path("/etc/roadtally/roadtally.toml")  # importing roadtally.config would load ONNX Runtime under an emulator
FSTAB, CMDLINE = Path("/etc/fstab"), Path("/boot/firmware/cmdline.txt")
SELFTEST_S = 300
log = logging.getLogger(__name__)


def run(arguments: Namespace) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    release = Path(sys.prefix).resolve()
    if releases.current() and not FALLBACK.exists():
        link(FALLBACK, releases.CURRENT.resolve())
    try:
        releases.make_current(release)
        _prepare_system()
        if not arguments.no_start:
            _start_and_test(arguments.keep)
    except (Exception, KeyboardInterrupt) as error:  # a fault in this very code is a reason to go back too
        cause = str(error) or "interrupted"
        if not FALLBACK.exists():
            raise JobError(f"it is installed, but {cause}; see to that, then run: sudo roadtally selftest") from None
        releases.go_back()
        system("systemctl", "restart", NODE)
        raise JobError(f"{cause}, so the version before runs again; --keep overrules the self-test") from None
    releases.end_trial()
    releases.remove_others()
    log.info("Installed %s", release)


def _start_and_test(keep: bool) -> None:
    system("systemd-tmpfiles", "--create", "roadtally.conf")
    system("systemctl", "daemon-reload")
    system("systemctl", "try-restart", "systemd-journald")
    system("systemctl", "start", "roadtally-reload.path", "roadtally-rtc.path")
    try:
        system("systemctl", "restart", NODE)
    except JobError:
        raise JobError("the node did not start (journalctl -u roadtally says why)") from None
    life = ("systemctl", "show", "--property=NRestarts,Result", NODE)
    started = system(*life)
    tested = subprocess.run(
        ["timeout", str(SELFTEST_S), "/usr/local/bin/roadtally", "selftest"], capture_output=True, text=True, cwd="/"
    )
    log.info("%s", tested.stdout + tested.stderr)
    if keep:
        return
    if tested.returncode:
        raise JobError("the self-test failed")
    if system(*life) != started:  # with the node gone, the self-test would open the camera itself, and pass
        raise JobError("the node stopped during the self-test")


def _prepare_system() -> None:
    CONFIG.parent.mkdir(exist_ok=True)
    CONFIG.parent.chmod(0o750)
    shutil.chown(CONFIG.parent, "roadtally", "roadtally")
    if not CONFIG.exists():
        put(CONFIG, tomlkit.dumps(DEFAULTS).encode(), 0o600)
    shutil.chown(CONFIG, "roadtally", "roadtally")
    if FSTAB.exists():
        put(FSTAB, with_lazytime(FSTAB.read_text()).encode())
    if CMDLINE.exists() and "cgroup_enable=memory" not in (line := CMDLINE.read_text()):
        put(CMDLINE, f"{line.strip()} cgroup_enable=memory\n".encode())  # or a Pi ignores MemoryMax


def with_lazytime(fstab: str) -> str:
    """A file's times then reach the card with its data, not as writes of their own."""
    return re.sub(r"(?m)^([^#\s]+[ \t]+/[ \t]+ext4[ \t]+(?!\S*lazytime)\S+)", r"\1,lazytime", fstab)
