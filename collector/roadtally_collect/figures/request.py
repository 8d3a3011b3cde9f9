"""Which of a site's figures are wanted."""

from dataclasses import dataclass, field
from datetime import date

from roadtally.errors import InputError
from roadtally_collect.figures.calendar import parse_date, parse_days, parse_period
from roadtally_collect.figures.tally import Only


@dataclass(frozen=True)
class Request:
    first: date | None = None
    last: date | None = None
    days: int = 366  # with no `first`, the most to go back
    leave_out: frozenset[date] = frozenset()
    only: Only = field(default_factory=Only)
    before: tuple[date, date] | None = None
    after: tuple[date, date] | None = None

    def __post_init__(self) -> None:
        if bool(self.before) != bool(self.after):
            raise InputError("a comparison needs two periods; give both before and after")
        if self.before and self.after and self.before[1] >= self.after[0]:
            raise InputError("the period before must end before the period after begins")


def parse_request(
    first: str | None,
    last: str | None,
    leave_out: list[str],
    lines: list[str],
    classes: list[str],
    before: str | None,
    after: str | None,
) -> Request:
    """From a command line or a form, where an empty field asks for nothing."""
    return Request(
        first=parse_date(first) if first else None,
        last=parse_date(last) if last else None,
        leave_out=parse_days(leave_out),
        only=Only(tuple(filter(None, lines)), tuple(filter(None, classes))),
        before=parse_period(before) if before else None,
        after=parse_period(after) if after else None,
    )
