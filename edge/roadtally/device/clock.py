"""The time of day, whether to believe it, and the corrections that are owed when it is set."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

SET_MARK = "run/roadtally-clock-set"
SYNC_MARKS = ("run/systemd/timesync/synchronized", SET_MARK)
BOARD, RTC = "sys/firmware/devicetree/base", "sys/class/rtc/rtc0/since_epoch"
RTC_AGREES_S, STEP_S, DRIFT_S = 5.0, 0.5, 60.0
PROBATION_S = 3600.0
log = logging.getLogger(__name__)


def is_synced(root: Path = Path("/")) -> bool:
    """A board wakes with the time at which it last slept, unless a clock with a battery says otherwise."""
    if not (root / BOARD).exists() or any((root / mark).exists() for mark in SYNC_MARKS):
        return True
    with suppress(OSError, ValueError):
        return abs(int((root / RTC).read_text()) - time.time()) < RTC_AGREES_S
    return False


def boot_id(root: Path = Path("/")) -> str | None:
    with suppress(OSError):
        return (root / "proc/sys/kernel/random/boot_id").read_text().strip()
    return None


def _since_boot_s() -> float:
    """Unlike the monotonic clock it runs on in sleep, so that waking is not taken for a step."""
    return time.clock_gettime(getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC))


class Doubt(NamedTuple):
    """An earlier run in this boot, which ended before the clock was set."""

    stream: str
    last: int
    boot_unix_s: float  # when its clock said that the boot was


class Clock:
    """It follows the system's clock only at `check`, so a record is dated wholly before a step or wholly after."""

    def __init__(
        self,
        root: Path = Path("/"),
        wall: Callable[[], float] = time.time,
        since_boot: Callable[[], float] = _since_boot_s,
    ) -> None:
        self._root, self._wall, self._since_boot = root, wall, since_boot
        self.synced, self.boot_unix_s = is_synced(root), wall() - since_boot()
        self._probation_s = since_boot() + PROBATION_S

    def now(self) -> float:
        return self.boot_unix_s + self._since_boot()

    def check(self) -> float | None:
        """The seconds to add to all that this run has dated so far, if a correction is owed."""
        was_synced, self.synced = self.synced, self.synced or is_synced(self._root)
        before_s, wall_s, after_s = self._since_boot(), self._wall(), self._since_boot()
        step_s = wall_s - (before_s + after_s) / 2 - self.boot_unix_s
        if abs(step_s) < STEP_S + after_s - before_s:
            return None if was_synced == self.synced else 0.0
        self.boot_unix_s += step_s
        log.warning("the clock was stepped by %+.1f s", step_s)
        # A clock that was believed, and has stood for an hour, was right: it drifted, or the machine was paused.
        if was_synced and (abs(step_s) < DRIFT_S or after_s > self._probation_s):
            return None
        self._probation_s = after_s + PROBATION_S
        return step_s
