"""The board's heat, power and clock."""

import subprocess
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from roadtally.device.clock import is_synced
from roadtally.device.identity import temperature_c
from roadtally.selftest.results import FAIL, PASS, WARN, Result

WARM_C, HOT_C = 70, 80  # a Pi slows itself down from 80
UNDER_VOLTAGE, SLOWED, SINCE_BOOT = 0b0001, 0b1110, 16  # the firmware's flags, and the shift to their history
EARLIEST = datetime(2026, 1, 1, tzinfo=UTC)
NO_SENSOR = "not measured: this computer does not report it"
COOL = "shade the case, give it vents, and fit a heat sink"
POWER = "use the official power supply, with a short, thick cable"


def check(root: Path) -> Iterator[Result]:
    yield _temperature(temperature_c(root))
    flags = _firmware_flags(root)
    yield _flagged("throttling", flags, SLOWED, "slowed down", f"heat or low voltage causes this: {COOL}, or {POWER}")
    if (alarm := _voltage_alarm(root)) is not None:
        flags = (flags or 0) | alarm
    yield _flagged("voltage", flags, UNDER_VOLTAGE, "too low", POWER)


def clock(now_s: float, networked: bool, root: Path) -> Result:
    now = datetime.fromtimestamp(now_s, UTC)
    said, synced = f"{now:%Y-%m-%d %H:%M:%S} UTC", is_synced(root)
    by_hand = "set it on the page of roadtally aim, and fit a battery clock"
    if networked and not synced:  # the node marks its events until then, so nothing is lost
        return Result("clock", WARN, f"{said}, not yet set", f"let the node reach a time server, or {by_hand}")
    if now < EARLIEST:
        return Result("clock", FAIL, f"{said}, which is before roadtally was written", by_hand)
    if not synced:
        return Result("clock", WARN, f"{said}, not set, so events have no true time", by_hand)
    return Result("clock", PASS, f"{said}, set")


def _temperature(degrees_c: float | None) -> Result:
    if degrees_c is None:
        return Result("temperature", PASS, NO_SENSOR)
    if degrees_c < WARM_C:
        return Result("temperature", PASS, f"{degrees_c:.0f} C")
    return Result("temperature", WARN if degrees_c < HOT_C else FAIL, f"{degrees_c:.0f} C", COOL)


def _flagged(name: str, flags: int | None, mask: int, trouble: str, advice: str) -> Result:
    if flags is None:
        return Result(name, PASS, NO_SENSOR)
    if flags & mask:
        return Result(name, FAIL, f"{trouble} now", advice)
    if flags >> SINCE_BOOT & mask:
        return Result(name, WARN, f"{trouble} at some time since the board started", advice)
    return Result(name, PASS, f"not {trouble}")


def _firmware_flags(root: Path) -> int | None:
    """The kernel's own copy of these is deprecated, and reading it logs a stack trace."""
    try:
        said = subprocess.run([root / "usr/bin/vcgencmd", "get_throttled"], capture_output=True, timeout=5).stdout
        return int(said.removeprefix(b"throttled="), 16)
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return None


def _voltage_alarm(root: Path) -> int | None:
    """Any user may read this one."""
    try:
        for name in root.glob("sys/class/hwmon/*/name"):
            if name.read_text().strip() == "rpi_volt":
                return UNDER_VOLTAGE * int(name.with_name("in0_lcrit_alarm").read_text())
    except (OSError, ValueError):
        pass
    return None
