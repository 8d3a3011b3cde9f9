"""The `roadtally-collect` command. Each subcommand is a module with a `run`, imported only when it is called."""

import logging
import os
from argparse import SUPPRESS, ArgumentParser
from pathlib import Path
from typing import Any

from roadtally.commands.parser import Parser


def main() -> int:
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    parser = Parser("roadtally-collect", "Store what roadtally nodes count, and report on it.")

    def command(name: str, summary: str) -> ArgumentParser:
        each = parser.command(name, summary, extra="collect")
        _setting(each, "--db", "PATH_OR_URL", "a SQLite file or a postgresql:// URL", "roadtally.sqlite")
        return each

    run = command("run", "store what the nodes publish, and serve the dashboard")
    _setting(run, "--broker", "URL", "mqtt://HOST:PORT or mqtts://; without it, a broker is run on loopback")
    _setting(run, "--broker-port", "PORT", "where that built-in broker listens", "1883", type=int)
    _setting(run, "--broker-password-file", "FILE", "holds the password for the broker", type=Path)
    _setting(run, "--ca-file", "FILE", "the authority that signed the broker's certificate", type=Path)
    _setting(run, "--cert-file", "FILE", "a certificate to log in to the broker with", type=Path)
    _setting(run, "--key-file", "FILE", "that certificate's key", type=Path)
    _setting(run, "--share", "NAME", "share the work with other collectors, each under a name of its own")
    _setting(run, "--listen", "HOST:PORT", "the dashboard's address (default: 127.0.0.1:8080, or a free port)")
    _setting(run, "--password-file", "FILE", "holds the dashboard's password; needed beyond loopback", type=Path)

    load = command("import", "load the events of 'roadtally count', or a journal from 'roadtally export'")
    load.add_argument("files", type=Path, nargs="+", metavar="FILE")
    load.add_argument("--replace", action="store_true", help="drop an earlier count of the same video")

    export = command("export", "write every stored event to a file, and the coverage beside it")
    export.add_argument("--events", type=Path, metavar="OUT.jsonl", required=True)
    _report_options(command("report", "write a page that prints, or a spreadsheet, from the database or from files"))
    _site_options(command("site", "name sites, and say which node counted where"))
    return parser.dispatch(__name__)


def _report_options(report: ArgumentParser) -> None:
    option, days = report.add_argument, "FIRST..LAST"
    report.set_defaults(usual_db=report.get_default("db"))
    option("files", type=Path, nargs="*", metavar="FILE", help="events of 'roadtally count', in place of a database")
    option("--out", type=Path, metavar="REPORT.html", help="write the page")
    option("--csv", type=Path, metavar="COUNTS.csv", help="write the bins")
    option("--bin", choices=("15min", "hour", "day"), default="15min", help="their length (default: 15min)")
    option("--semicolons", action="store_true", help="for spreadsheets that write decimals with a comma")
    option("--site", metavar="NAME", help="(default: every site)")
    option("--from", dest="first", metavar="DATE", help="the first day, as 2027-03-01 (default: up to a year back)")
    option("--to", dest="last", metavar="DATE", help="the last day (default: that of the newest record)")
    option("--leave-out", action="append", default=[], metavar="DAYS", help=f"dates or {days}, joined by commas")
    option("--before", metavar=days, help="compare this period...")
    option("--after", metavar=days, help="...with this one")
    option("--line", dest="lines", action="append", default=[], metavar="NAME", help="only this line; repeatable")
    option("--class", dest="classes", action="append", default=[], metavar="NAME", help="only this class, or motor")
    option("--zone", metavar="ZONE", help="such as Europe/London (default: the site's, or else this computer's)")
    option("--title", metavar="TEXT", help="the heading (default: the site's name)")


def _site_options(site: ArgumentParser) -> None:
    actions = site.add_subparsers(dest="action", metavar="ACTION", required=True)

    def action(name: str, summary: str, /, **positions: str) -> ArgumentParser:
        each = actions.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        each.add_argument("--db", metavar="PATH_OR_URL", default=SUPPRESS, help="as for the other commands")
        for position, metavar in positions.items():
            each.add_argument(position, metavar=metavar)
        return each

    action("list", "show the sites and the assignments")
    settings = action("set", "give a site its time zone or its place", name="SITE")
    settings.add_argument("--at", metavar="LAT,LON", help="in degrees; in the south, write --at=-33.9,151.2")
    assign = action("assign", "make a node, or one of its lines, count for a site", name="SITE", node="NODE")
    assign.add_argument("--line", metavar="NAME", help="(default: all of the node's)")
    assign.add_argument("--as", dest="alias", metavar="NAME", help="that line's name at the site")
    assign.add_argument("--from", dest="first", metavar="TIME", help="as 2027-03-01T14:15 (default: always)")
    assign.add_argument("--until", metavar="TIME", help="(default: until another assignment begins)")
    for each in (settings, assign):
        each.add_argument("--zone", metavar="ZONE", help="such as Europe/London (default: as before)")
    swap = action("swap", "let a new node carry on an old one's sites", old="OLD", new="NEW")
    swap.add_argument("--at", metavar="TIME", required=True, help="as 2027-03-01T14:15, in the site's time")
    action("unassign", "take back an assignment").add_argument("number", type=int, metavar="NUMBER")


def _setting(
    command: ArgumentParser, option: str, metavar: str, summary: str, default: str | None = None, **more: Any
) -> None:
    """It may also come from the environment, which other users cannot read: --db from ROADTALLY_DB."""
    variable = "ROADTALLY" + option[1:].upper().replace("-", "_")
    summary += f" (default: {default})" if default else ""
    command.add_argument(option, metavar=metavar, default=os.environ.get(variable) or default, help=summary, **more)
