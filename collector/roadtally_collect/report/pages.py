"""Figures as HTML. The report and the dashboard share these templates."""

from functools import cache
from typing import Any
from zoneinfo import ZoneInfo

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from roadtally import __version__
from roadtally_collect.report import cautions, charts, words

MOST_IN_FULL = 12


@cache
def _environment() -> Environment:
    folders = [PackageLoader(f"roadtally_collect.{package}") for package in ("report", "dashboard")]
    environment = Environment(
        loader=ChoiceLoader(folders), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    for each in (words.number, words.average, words.signed, words.covered, words.percent, words.lasting, words.counted):
        environment.filters[each.__name__] = each
    environment.globals.update(words=words, charts=charts, cautions=cautions, version=__version__, clock_of=_clock)
    return environment


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


def report_page(sites: list[dict[str, Any]], now_ms: int, title: str | None = None, whole: bool = False) -> str:
    """`whole` says that no dates were asked for, so the reader may take it to hold everything."""
    title = title or (sites[0]["site"]["name"] if len(sites) == 1 else "Traffic counts")
    return render("report.html", sites=sites, now_ms=now_ms, title=title, whole=whole, full=len(sites) <= MOST_IN_FULL)


def _clock(zone: str) -> words.Clock:
    return words.Clock(ZoneInfo(zone))
