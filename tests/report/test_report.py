import csv
import os
import re

import pytest
from playwright.sync_api import expect

from roadtally_collect.store.database import open_database
from tests.dashboard.browser import WIDTHS, assert_fits, chromium, visit
from tests.figures.script import Node, at, collect, fortnight, store
from tests.support import LINE_OPTION, call

EIGHT = at("2024-06-03T08:00")


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def file(tmp_path):
    return str(tmp_path / "counts.sqlite")


def test_a_video_becomes_a_page_in_two_commands_with_its_times_as_typed(clip, tmp_path, browser):
    options = {"cwd": tmp_path, "env": os.environ | {"TZ": "America/Chicago"}}
    call("roadtally", "count", clip, LINE_OPTION, "--start", "2024-06-03T23:30", "--events", "events.jsonl", **options)
    call("roadtally-collect", "report", "events.jsonl", "--out", "report.html", **options)
    assert not list(tmp_path.glob("*.sqlite"))
    with visit(browser, (tmp_path / "report.html").as_uri(), "phone") as page:
        expect(page.locator("header")).to_contain_text("Mon 3 Jun 2024, 23:30:00 to 23:30:06 · America/Chicago")
        expect(page.locator("#total b")).to_have_text("3")
        expect(page.locator("#watched b")).to_have_text("100%")
        expect(page.locator("#peak, #averages, .cautions")).to_have_count(0)
        assert_fits(page, "video")


def test_the_fortnights_report_stands_alone_and_prints(file, tmp_path, browser):
    periods = ["--before", "2024-10-21..2024-10-27", "--after", "2024-10-28..2024-11-03", "--leave-out", "2024-10-24"]
    collect("report", "--db", fortnight(file), "--site", "elm street", "--out", out := tmp_path / "r.html", *periods)
    assert not re.search(r"<script|<link rel=\"stylesheet|src=|https?:", out.read_text("utf-8"))
    for width in WIDTHS:
        with visit(browser, out.as_uri(), width) as page:
            expect(page.locator("header")).to_contain_text("Left out: Thu 24 Oct 2024")
            expect(page.locator("#comparison .total > *")).to_have_text(
                ["Average weekday", "240", "192", "−48", "−20.0%"]
            )
            expect(page.locator("#comparison .cautions")).to_contain_text("node, model")
            expect(page.locator("#timeline .mark rect")).to_have_count(2)
            # Of the five weekdays, Thursday is 192 throughout, and the others are 216 but for 16 quarters and for one.
            weekday = (192 + 4 * 216 - 16 / 2 + 1 / 2) / 5
            expect(page.locator("#weekday b")).to_have_text(f"{weekday:.0f}")
            expect(page.locator("#seven_day b")).to_have_text(f"{(5 * weekday + 2 * 144) / 7:.0f}")
            assert_fits(page, "report")
            assert 2 <= len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) <= 4


@pytest.mark.parametrize(("sites", "sections"), [(0, 0), (2, 2), (13, 0)])
def test_with_no_options_every_site_is_reported(file, tmp_path, sites, sections):
    store(file, *(Node(f"street {index}").quarters(EIGHT, [1]) for index in range(sites)))
    collect("report", "--db", file, "--out", out := tmp_path / "r.html")
    text = out.read_text("utf-8")
    assert (len(set(re.findall(r"street \d+", text))), text.count("<article")) == (sites, sections)


@pytest.mark.parametrize("delimiter", ",;")
def test_the_sheet_opens_as_text_and_whole_numbers(db, tmp_path, delimiter):
    node = Node("=1+1", lines=('Straße, "Nord"',))
    store(db, node.quarters(EIGHT, [2], kind="@van", direction="-east"))
    collect("report", "--db", db, "--csv", out := tmp_path / "c.csv", *["--semicolons"][: delimiter == ";"])
    assert out.read_bytes().startswith(b"\xef\xbb\xbfsite")
    with out.open(encoding="utf-8-sig", newline="") as sheet:
        heading, row = csv.reader(sheet, delimiter=delimiter)
    assert heading[-3:] == ["coverage_percent", "total", "'@van"]
    assert row == [
        "'=1+1",
        "2024-06-03",
        "08:00",
        "UTC+01:00",
        "15",
        'Straße, "Nord"',
        "'-east",
        "complete",
        "100",
        "2",
        "2",
    ]


def test_motor_vehicles_can_be_taken_alone(file, tmp_path):
    node = Node()
    node.event(EIGHT, "person")
    store(file, node.quarters(EIGHT, [2]))
    collect("report", "--db", file, "--csv", out := tmp_path / "c.csv", "--class", "motor", "--zone", "UTC")
    assert out.read_text("utf-8-sig").splitlines()[1] == "elm,2024-06-03,07:00,UTC+00:00,15,main,north,complete,100,2,2"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "say what to write"),
        (["--out", "r.pdf"], "print to PDF"),
        (["--out", "counts.sqlite"], "would be overwritten"),
        (["--out", "nowhere/r.html"], "folder that exists"),
        (["--out", "r.html", "--site", "oak"], "no site 'oak'"),
        (["--out", "r.html", "--leave-out", "2024-06-03,06/04/2024"], "'06/04/2024' is not a date"),
        (["--out", "r.html", "--before", "2024-06-03..2024-06-09", "--after", "2024-06-09"], "must end before"),
        (["--out", "r.html", "events.jsonl"], "not both"),
    ],
)
def test_a_mistake_gets_one_line_and_writes_nothing(file, tmp_path, monkeypatch, arguments, message):
    open_database(file, create=True).close()
    monkeypatch.chdir(tmp_path)
    assert message in collect("report", "--db", file, *arguments, status=2)
    assert [path.name for path in tmp_path.iterdir()] == ["counts.sqlite"]
