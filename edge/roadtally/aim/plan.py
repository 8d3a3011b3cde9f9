"""The lines and the road, in the one shape that the page and the configuration share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from roadtally.config import HOMES, Config, config_of, read_config
from roadtally.lines import Line
from roadtally.road import Road
from roadtally.tables import Table

KEYS = ("lines", "road")


@dataclass(frozen=True)
class Plan:
    lines: list[Line]
    road: Road | None

    @classmethod
    def of(cls, config: Config) -> "Plan":
        return cls(config.lines, config.road)

    @classmethod
    def read(cls, values: Any) -> "Plan":
        """By the rules of the configuration file."""
        return cls.of(config_of(Table(values, "", KEYS, dict.fromkeys(HOMES, "in the configuration file")), Path()))

    def is_in(self, config_path: Path) -> bool:
        """The order of the lines does not matter."""
        config = read_config(config_path)
        return config.road == self.road and sorted(config.lines, key=str) == sorted(self.lines, key=str)

    def values(self) -> dict[str, Any]:
        values: dict[str, Any] = {"lines": [line_values(line) for line in self.lines]}
        if road := self.road:
            values["road"] = {"points": [list(point) for point in road.points], "sides_m": list(road.sides_m)}
            if road.diagonal_m is not None:
                values["road"]["diagonal_m"] = road.diagonal_m
        return values


def line_values(line: Line) -> dict[str, Any]:
    values = {"name": line.name, "from": list(line.start), "to": list(line.end)}
    return {**values, "directions": line.directions} if line.directions else values
