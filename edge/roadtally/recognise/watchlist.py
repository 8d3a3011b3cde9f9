"""The folder of watched vehicles: a file of numbers for each, and no picture."""

import re
import unicodedata
from pathlib import Path

import numpy as np

from roadtally.bundle import pack_arrays, read_arrays
from roadtally.errors import InputError
from roadtally.files import replace_file
from roadtally.recognise.features import LENGTH, Features
from roadtally.recognise.trajectory import LEAST_POINTS
from roadtally.recognise.vehicle import MOST_VIEW_FEATURES, MOST_VIEWS, Vehicle, View

FORMAT = 1
MOST_BYTES = 20 << 20
NAME = re.compile(r"\w[\w .'-]{0,47}")
DESCRIPTOR_LEVELS = 768  # to each unit, in a byte


def tidy_name(name: str) -> str:
    """One spelling, whatever the keyboard or the file system does with accents and capitals."""
    tidy = unicodedata.normalize("NFC", name.strip().lower())
    if not NAME.fullmatch(tidy):
        raise InputError(f"the name {name[:80]!r} must be 1 to 48 letters, digits, spaces or hyphens: say refuse-truck")
    return tidy


class Watchlist:
    def __init__(self, state_dir: Path) -> None:
        self.folder = state_dir / "watch"

    def names(self) -> list[str]:
        return sorted(path.stem for path in self.folder.glob("[!.]*.npz"))

    def __contains__(self, name: str) -> bool:
        return self._path(name).exists()

    def load(self, name: str) -> Vehicle:
        path = self._existing(name)
        if path.stat().st_size > MOST_BYTES:
            raise InputError(f"{path} is over the limit of {MOST_BYTES >> 20} MB; remove the vehicle and add it again")
        content = path.read_bytes()
        try:
            arrays = read_arrays(content)
            if (found := int(arrays["format"])) <= FORMAT:
                return _unpack(arrays)
        except Exception as error:  # zipfile, zlib and numpy each have their own
            raise InputError(f"{path} is damaged; remove the vehicle and add it again") from error
        raise InputError(f"{path} has format {found}, and this roadtally reads up to {FORMAT}; upgrade roadtally")

    def save(self, name: str, vehicle: Vehicle) -> None:
        replace_file(self._path(name), pack_arrays(_pack(vehicle)), 0o600)

    def remove(self, name: str) -> None:
        self._existing(name).unlink()

    def _path(self, name: str) -> Path:
        return self.folder / f"{tidy_name(name)}.npz"

    def _existing(self, name: str) -> Path:
        if name not in self:
            known = ", ".join(self.names())
            advice = f"it holds: {known}" if known else "add it with 'roadtally watch add'"
            raise InputError(f"there is no vehicle {name!r} in {self.folder}; {advice}")
        return self._path(name)


def _pack(vehicle: Vehicle) -> dict[str, np.ndarray]:
    whole = sum((view.features for view in vehicle.views[1:]), vehicle.views[0].features)
    return vars(whole) | {
        "format": np.array(FORMAT),
        "descriptors": np.minimum(whole.descriptors * DESCRIPTOR_LEVELS, 255).round().astype(np.uint8),
        "counts": np.array([len(view.features) for view in vehicle.views]),
        "parents": np.array([-1 if view.parent is None else view.parent for view in vehicle.views]),
    }


def _unpack(arrays: dict[str, np.ndarray]) -> Vehicle:
    counts, parents = arrays["counts"].tolist(), arrays["parents"].tolist()
    if len(counts) > MOST_VIEWS or min(counts) < LEAST_POINTS or max(counts) > MOST_VIEW_FEATURES:
        raise ValueError("its size is out of bounds")
    if not all(parent in range(-1, number) for number, parent in enumerate(parents)):
        raise ValueError("a link leads to no view")
    points, levels, colours, weights = (
        np.asarray_chkfinite(arrays[name], np.float32).reshape(sum(counts), *shape)
        for name, shape in (("points", [2]), ("descriptors", [LENGTH]), ("colours", [3]), ("weights", []))
    )
    whole = Features(points, levels / DESCRIPTOR_LEVELS, colours, weights)
    spans = zip(np.cumsum(counts), counts, parents, strict=True)
    return Vehicle(tuple(View(whole[end - count : end], None if up < 0 else up) for end, count, up in spans))
