"""Whether the journal has room, and can be written."""

import errno
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from roadtally.config import Config
from roadtally.selftest.results import FAIL, PASS, WARN, Result

LEAST_FREE_MB = 20
TRIAL_BYTES, SLOW_WRITE_S = 64 << 10, 3.0
MAKE_ROOM = "delete recordings and other files, or use a larger card"
ADVICE = {
    errno.EROFS: "the card is read-only, as a worn one often becomes: restart the board, and if it stays so replace it",
    errno.EACCES: "run the self-test with sudo, or give state_dir to the node's user",
    errno.ENOTDIR: "state_dir must name a folder",
    errno.ENOSPC: MAKE_ROOM,
    errno.EDQUOT: MAKE_ROOM,
}


def check(config: Config) -> Iterator[Result]:
    """It makes no folder and names no file, so root leaves nothing in the way of the node's user."""
    folder = config.journal_dir.absolute()
    try:
        existing = next(each for each in (folder, *folder.parents) if each.exists())
        yield _space(existing, config.journal_mb - _used_mb(folder))
        yield _writing(existing)
    except OSError as error:
        advice = ADVICE.get(error.errno or 0, "replace the card")
        yield Result("writing", FAIL, f"{folder}: {error.strerror}", advice)


def _space(folder: Path, growth_mb: float) -> Result:
    free_mb = shutil.disk_usage(folder).free / 1e6
    measured = f"{free_mb:,.0f} MB free in {folder}"
    if free_mb < LEAST_FREE_MB:
        return Result("space", FAIL, measured, MAKE_ROOM)
    if free_mb < growth_mb:
        advice = f"the journal may grow by {growth_mb:,.0f} MB; lower journal_mb, or use a larger card"
        return Result("space", WARN, measured, advice)
    return Result("space", PASS, measured)


def _used_mb(folder: Path) -> float:
    used = 0
    for path in folder.rglob("*"):
        with suppress(OSError):  # the node may be pruning
            used += path.lstat().st_size
    return used / 1e6


def _writing(folder: Path) -> Result:
    trial, started_s = os.urandom(TRIAL_BYTES), time.monotonic()
    with tempfile.TemporaryFile(dir=folder) as file:
        file.write(trial)
        file.flush()
        os.fsync(file.fileno())
        elapsed_s = time.monotonic() - started_s
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)  # so that it comes back from the card
        if os.pread(file.fileno(), TRIAL_BYTES, 0) != trial:
            return Result("writing", FAIL, "what was written came back changed", "replace the card")
    measured = f"{TRIAL_BYTES >> 10} kB stored in {1000 * elapsed_s:.0f} ms, and read back"
    if elapsed_s > SLOW_WRITE_S:
        return Result("writing", WARN, measured, "the card is slow, and may be wearing out; replace it")
    return Result("writing", PASS, measured)
