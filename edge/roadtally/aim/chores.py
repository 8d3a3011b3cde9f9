"""What an installer with only a phone cannot do from a terminal."""

import json
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from roadtally.device.clock import SET_MARK
from roadtally.errors import InputError, JobError
from roadtally.messages import Message
from roadtally.selftest.board import EARLIEST

LATEST_UNIX_S = 4.1e9
MOST_SELFTEST_S = 180


def run_selftest(config_path: Path) -> Message:
    """In a process of its own, which gives its memory back."""
    command = [sys.executable, "-P", "-m", "roadtally", "selftest", "--json", f"--config={config_path}"]
    try:
        return json.loads(subprocess.run(command, capture_output=True, timeout=MOST_SELFTEST_S).stdout)
    except (ValueError, subprocess.TimeoutExpired):
        raise JobError("the self-test did not finish; restart the board, and try again") from None


def set_clock(unix_s: object, root: Path) -> None:
    if not isinstance(unix_s, int | float) or not EARLIEST.timestamp() < unix_s < LATEST_UNIX_S:
        raise InputError("this phone's own date is wrong; correct it first")
    try:
        time.clock_settime(time.CLOCK_REALTIME, unix_s)
    except PermissionError:
        raise JobError("this page may not set the clock; start it with sudo") from None
    if (root / "dev/rtc0").exists():
        with suppress(OSError, subprocess.TimeoutExpired):  # on a card, a unit that watches the mark does it
            subprocess.run([root / "sbin/hwclock", "--systohc", "--utc", "--noadjfile"], capture_output=True, timeout=9)
    (root / SET_MARK).touch()
