"""Every check, in the order in which they are shown."""

import queue
import threading
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from roadtally.config import Config
from roadtally.selftest import board, broker, camera, card, configuration, counting
from roadtally.selftest.results import FAIL, Result

MOST_WAIT_S = 28.0


def run_checks(config_path: Path | None, root: Path = Path("/")) -> Iterator[Result]:
    """A check that depends on one that failed is left out."""
    result, config = configuration.check(config_path)
    yield result
    waiting = []
    if config:
        waiting = [_Aside("frames", camera.check(config)), _Aside("broker", broker.check(config))]
    yield from counting.check(config or Config())
    yield from board.check(root)
    yield board.clock(time.time(), bool(config and config.broker), root)
    if config:
        yield from card.check(config)
    for aside in waiting:
        yield from aside


class _Aside:
    """Checks that mostly wait, and so run beside the others. A call that never returns fails its check."""

    def __init__(self, name: str, checks: Iterable[Result]) -> None:
        self._name, self._deadline_s = name, time.monotonic() + MOST_WAIT_S
        self._results: queue.SimpleQueue[Result | None] = queue.SimpleQueue()
        threading.Thread(target=self._run, args=(checks,), daemon=True).start()

    def _run(self, checks: Iterable[Result]) -> None:
        try:
            for result in checks:
                self._results.put(result)
        except Exception as error:  # a camera's library can raise anything, and its text may hold an address
            said = f"the check broke off with {type(error).__name__}"
            self._results.put(Result(self._name, FAIL, said, "restart the board, and test again"))
        self._results.put(None)

    def __iter__(self) -> Iterator[Result]:
        # On a very slow board, the other checks may have left these little of the processor.
        deadline_s = max(self._deadline_s, time.monotonic() + MOST_WAIT_S / 2)
        try:
            while result := self._results.get(timeout=max(0, deadline_s - time.monotonic())):
                yield result
        except queue.Empty:
            yield Result(self._name, FAIL, "the check never finished", "restart the board, and test again")
