"""Counting lines: as the user gives them, and as they lie in a picture."""

import math
import unicodedata
from dataclasses import dataclass, field

from roadtally.errors import InputError

DIRECTIONS = ("up", "down", "left", "right")
MOST_LINES = 64
SHORTEST_LINE = 0.02
LONGEST_NAME = 64


def check_name(name: str, what: str) -> None:
    unprintable = {unicodedata.category(character) for character in name} & {"Cc", "Cs", "Zl", "Zp"}
    if unprintable or not name.strip() or len(name) > LONGEST_NAME:
        raise InputError(f"{what} {name[:80]!r} must be 1 to {LONGEST_NAME} printable characters")


@dataclass(frozen=True)
class Line:
    """Two points, as fractions of the picture's width and height from the top left."""

    name: str
    start: tuple[float, float]
    end: tuple[float, float]
    directions: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        check_name(self.name, "the line name")
        for name in self.directions.values():
            check_name(name, "the direction name")
        if not all(0 <= value <= 1 for value in (*self.start, *self.end)):
            raise InputError(
                f"line {self.name!r}: give each coordinate as a fraction of the picture, from 0 to 1, not in pixels"
            )
        if math.dist(self.start, self.end) < SHORTEST_LINE:
            raise InputError(f"line {self.name!r}: its two points are at the same place; move one across the road")

    def __str__(self) -> str:
        return f"{self.name}={self.place}"

    @property
    def place(self) -> str:
        return ",".join(f"{value:g}" for value in (*self.start, *self.end))

    @classmethod
    def parse(cls, text: str, default_name: str) -> "Line":
        """Read `X1,Y1,X2,Y2` or `NAME=X1,Y1,X2,Y2`."""
        name, named, numbers = text.rpartition("=")
        try:
            x1, y1, x2, y2 = map(float, numbers.split(","))
        except ValueError:
            raise InputError(f"line {text!r}: give four numbers, such as 0.1,0.6,0.9,0.6") from None
        return cls(name.strip() if named else default_name, (x1, y1), (x2, y2))

    def in_picture(self, size: tuple[int, int]) -> "Gate":
        return Gate(self, size)


def check_lines(lines: list[Line]) -> list[Line]:
    if len(lines) > MOST_LINES:
        raise InputError(f"{len(lines)} lines are more than the limit of {MOST_LINES}")
    names = [line.name for line in lines]
    for name in names:
        if names.count(name) > 1:
            raise InputError(f"two lines are named {name!r}; give each its own name")
    return lines


class Gate:
    """A line in pixels. Its normal points down or right, whichever way round its ends were given."""

    def __init__(self, line: Line, size: tuple[int, int]) -> None:
        self.line = line
        self.x, self.y = line.start[0] * size[0], line.start[1] * size[1]
        self.run, self.rise = line.end[0] * size[0] - self.x, line.end[1] * size[1] - self.y
        self.length = math.hypot(self.run, self.rise)
        self.level = abs(self.run) >= abs(self.rise)
        sign = math.copysign(1 / self.length, self.run if self.level else -self.rise)
        self.normal = (-self.rise * sign, self.run * sign)

    def across(self, x: float, y: float) -> float:
        """The signed distance from the line, in pixels."""
        return (x - self.x) * self.normal[0] + (y - self.y) * self.normal[1]

    def along(self, x: float, y: float) -> float:
        """0 at the line's first point, 1 at its second."""
        return ((x - self.x) * self.run + (y - self.y) * self.rise) / self.length**2

    def depth(self, width: float, height: float) -> float:
        """How far a box of this size reaches across the line."""
        return math.hypot(width * self.normal[0], height * self.normal[1])

    @property
    def ways(self) -> list[tuple[str, str]]:
        """The line's name with each of its two directions."""
        return [(self.line.name, self.direction(way)) for way in (False, True)]

    def direction(self, with_normal: bool) -> str:
        seen = DIRECTIONS[2 * (not self.level) + with_normal]
        return self.line.directions.get(seen, seen)
