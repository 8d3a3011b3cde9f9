"""What has been learned, and the folder that keeps it. It holds numbers only: no picture."""

import json
import logging
import os
import time
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from roadtally.bundle import pack_arrays, read_arrays
from roadtally.files import replace_file
from roadtally.learning.outlook import LENGTH

FORMAT = 1
MOST_BYTES = 8 << 20
MOST_CHECKPOINTS, MOST_SET_ASIDE = 14, 3
log = logging.getLogger(__name__)


@dataclass
class View:
    """What was learned from one outlook of the camera."""

    outlook: np.ndarray
    cars: np.ndarray = field(default_factory=lambda: np.zeros((0, 4)))
    overlay: dict[str, np.ndarray] = field(default_factory=dict)  # all that depends on the classifier


@dataclass
class State:
    lineage: str = field(default_factory=lambda: os.urandom(3).hex())
    revision: int = 0
    classifier: str = ""
    updates: int = 0
    rolled_back: int = 0
    saved_unix_s: float = 0.0
    decided: dict[str, list[int]] = field(default_factory=dict)  # how often the factory, and the node, said each class
    views: list[View] = field(default_factory=list)  # the one in use comes last

    @property
    def version(self) -> str:
        return f"{self.lineage}.{self.revision}"

    def pack(self) -> bytes:
        facts = {**vars(self), "format": FORMAT, "views": len(self.views)}
        arrays = {"facts": np.array(json.dumps(facts))}
        for index, view in enumerate(self.views):
            arrays |= {f"{index}.outlook": view.outlook, f"{index}.cars": view.cars}
            arrays |= {f"{index}.overlay.{name}": array for name, array in view.overlay.items()}
        return pack_arrays(arrays)

    @classmethod
    def read(cls, path: Path) -> "State":
        """Raises ValueError, with the reason, if the file is not a whole state of a known format."""
        if path.stat().st_size > MOST_BYTES:
            raise ValueError(f"it is over {MOST_BYTES >> 20} MB")
        content = path.read_bytes()
        try:
            arrays = read_arrays(content)
            facts = json.loads(arrays.pop("facts").item())
            if (found := facts.pop("format")) > FORMAT:
                raise ValueError(f"its format {found} is newer than this roadtally")
            views = [_view(arrays, f"{index}.") for index in range(facts.pop("views"))]
            if not all(np.isfinite(array).all() for array in arrays.values()):
                raise ValueError("it holds values that are not numbers")
            return cls(**facts, views=views)
        except Exception as error:  # zipfile, zlib and numpy each have their own
            raise ValueError(str(error)) from error


def _view(arrays: dict[str, np.ndarray], prefix: str) -> View:
    own = {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}
    outlook, cars = own.pop("outlook").reshape(LENGTH), own.pop("cars").reshape(-1, 4)
    return View(outlook, cars, {name.removeprefix("overlay."): array for name, array in own.items()})


class Store:
    def __init__(self, state_dir: Path) -> None:
        self.folder = state_dir / "learning"
        self.path, self.frozen_mark = self.folder / "state.npz", self.folder / "frozen"

    def stamp(self) -> tuple[int, int] | None:
        """Changes whenever anyone replaces the state."""
        return (status.st_ino, status.st_mtime_ns) if self.path.exists() and (status := self.path.stat()) else None

    def load(self, may_write: bool) -> State:
        """A damaged state is set aside, and the newest sound checkpoint stands in for it."""
        for path in [self.path, *reversed(self.checkpoints())] if self.path.exists() else []:
            try:
                state = State.read(path)
            except ValueError as error:
                log.warning("%s is damaged (%s) and is set aside; counting goes on", path, error)
                if may_write:
                    path.rename(self.folder / f"damaged-{time.time_ns()}.npz")
                    _keep_newest(sorted(self.folder.glob("damaged-*.npz")), MOST_SET_ASIDE)
            else:
                if path != self.path and may_write:
                    self.save(state)
                return state
        return State()

    def save(self, state: State) -> None:
        state.saved_unix_s = time.time()
        replace_file(self.path, state.pack())

    def checkpoints(self) -> list[Path]:
        """The oldest first."""
        return sorted(self.folder.glob("checkpoint-??????.npz"))

    def checkpoint(self) -> None:
        """Keep the stored state, so that it can be rolled back to."""
        if self.path.exists():
            number = 1 + max((int(path.stem[-6:]) for path in self.checkpoints()), default=0)
            replace_file(self.folder / f"checkpoint-{number:06}.npz", self.path.read_bytes())
            _keep_newest(self.checkpoints(), MOST_CHECKPOINTS)


def _keep_newest(paths: list[Path], count: int) -> None:
    for path in paths[:-count]:
        path.unlink()
