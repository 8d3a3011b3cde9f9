"""`roadtally-collect report`."""

import sys
import tempfile
from argparse import Namespace
from contextlib import ExitStack, closing
from pathlib import Path

from roadtally.commands.parser import check_writable
from roadtally.errors import InputError
from roadtally.messages import coverage_path
from roadtally_collect.figures.calendar import parse_zone
from roadtally_collect.figures.extent import named_site, sites_in_use
from roadtally_collect.figures.request import parse_request
from roadtally_collect.figures.survey import Survey
from roadtally_collect.figures.tally import in_order
from roadtally_collect.report.pages import report_page
from roadtally_collect.report.sheet import Sheet
from roadtally_collect.store.database import Database, open_database
from roadtally_collect.store.settle import now_ms, settle


def run(arguments: Namespace) -> None:
    if not (arguments.out or arguments.csv):
        raise InputError("say what to write: --out REPORT.html, --csv COUNTS.csv, or both")
    if arguments.out and arguments.out.suffix.lower() in (".csv", ".pdf"):
        raise InputError("--out writes HTML, which a browser can print to PDF; for a spreadsheet use --csv")
    if arguments.files and arguments.db != arguments.usual_db:
        raise InputError("give files or --db, not both; 'import' loads files into a database")
    inputs = [*arguments.files, *map(coverage_path, arguments.files), Path(arguments.db.removeprefix("sqlite:///"))]
    check_writable(arguments.out, arguments.csv, inputs=inputs)
    request = parse_request(
        *(arguments.first, arguments.last, arguments.leave_out, arguments.lines, arguments.classes),
        *(arguments.before, arguments.after),
    )
    zone = parse_zone(arguments.zone) if arguments.zone else None
    with ExitStack() as stack:
        database = _load(arguments.files, stack) if arguments.files else open_database(arguments.db)
        stack.enter_context(closing(database))
        settle(database)
        now, sites = now_ms(), sites_in_use(database)
        surveys = []
        for site in [named_site(sites, arguments.site)] if arguments.site else sites.values():
            site.zone = zone or site.zone
            surveys.append(Survey(database, site, request, now))
        if request.leave_out and not any(survey.calendar.left_out for survey in surveys):
            print("None of the days to leave out is in the period.", file=sys.stderr)
        if arguments.out:
            whole = not (request.first or request.last or request.before)
            unnamed = f"Counts from {arguments.files[0].name}" if len(arguments.files) == 1 else None
            page = report_page([survey.figures() for survey in surveys], now, arguments.title or unnamed, whole)
            arguments.out.write_text(page, "utf-8")
            print(f"Wrote {arguments.out}")
    if arguments.csv:
        with arguments.csv.open("w", encoding="utf-8", newline="") as file:
            sheet = Sheet(file, in_order(name for each in surveys for name in each.tally.classes), arguments.semicolons)
            for survey in surveys:
                sheet.add(survey, arguments.bin)
        print(f"Wrote {arguments.csv}")


def _load(files: list[Path], stack: ExitStack) -> Database:
    from roadtally_collect.ingest.files import load_file

    folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="roadtally-"))
    database = open_database(f"{folder}/counts.sqlite", create=True)
    for path in files:
        load_file(database, path)
    return database
