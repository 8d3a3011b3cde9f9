"""The pages, in Chromium."""

import time
from contextlib import closing
from pathlib import Path

import pytest
from playwright.sync_api import expect

from roadtally_collect.dashboard.server import serve
from roadtally_collect.store.database import open_database
from tests.dashboard.browser import WIDTHS, assert_fits, chromium, visit
from tests.figures.script import Node, announce, fortnight, store

ODD_NAME = '<img src=x onerror="throw 1"> & é?#%'


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def two_weeks(tmp_path_factory):
    return serve(fortnight(str(tmp_path_factory.mktemp("fortnight") / "counts.sqlite")), "127.0.0.1:0", None)


@pytest.fixture
def file(tmp_path):
    open_database(location := str(tmp_path / "counts.sqlite"), create=True).close()
    return location


@pytest.mark.parametrize("width", WIDTHS)
def test_an_empty_page_comes_alive_with_a_nodes_first_road_users(browser, file, width):
    with visit(browser, serve(file, "127.0.0.1:0", None), width) as page:
        expect(page.get_by_text("No node has reported yet")).to_be_visible()
        assert_fits(page, "empty")
        node = Node()
        node.event(time.time() - 9, "bus")
        announce(file, {"elm": {}})
        store(file, node)
        expect(page.locator("#quarter-count b")).to_have_text("1")
        node.event(time.time(), "bicycle", "south", speed_kmh=18)
        store(file, node)
        expect(page.locator("#quarter-count b")).to_have_text("2")
        expect(page.locator("#latest tr").first).to_contain_text("bicycle")
        expect(page.locator("#timeline .c2 rect, #timeline .c5 rect")).to_have_count(2)
        expect(page.locator(".cautions")).to_have_count(0)
        assert_fits(page, "first-minute")


@pytest.mark.parametrize("width", WIDTHS)
def test_a_sites_page_shows_the_fortnight(browser, two_weeks, width):
    with visit(browser, f"{two_weeks}sites", width) as page:
        page.get_by_role("link", name="Elm Street").click()
        page.get_by_text("Choose…").click()
        page.get_by_label("From", exact=True).fill("2024-10-21")
        page.get_by_label("To", exact=True).fill("2024-10-27")
        page.get_by_role("button", name="Show").click()
        expect(page.locator("#total b")).to_have_text("1,420")
        expect(page.locator("#peak")).to_contain_text("Thu 24 Oct, 17:15 · factor 0.81")
        expect(page.locator("#v85")).to_contain_text("sample of 629")
        expect(page.locator("#week td.blind")).to_have_count(3 + 8)
        expect(page.locator("#week td.incomplete")).to_have_count(1)
        expect(page.locator("#timeline g.blind rect")).to_have_count(2)
        assert_fits(page, "site")
        with page.expect_download() as download:
            page.get_by_role("link", name="day", exact=True).click()
        assert len(Path(download.value.path()).read_bytes().splitlines()) == 1 + 7 * 2
        page.get_by_role("link", name="Report to print").click()
        expect(page.locator("#total b")).to_have_text("1,420")


def test_bars_are_as_tall_as_their_counts_and_a_change_is_marked_at_its_time(browser, two_weeks):
    with visit(browser, f"{two_weeks}site?name=Elm+Street&from=2024-10-29&to=2024-10-29") as page:
        boxes = "all => all.map(each => each.getBoundingClientRect().toJSON())"
        cars, tops, bins, marks = (
            page.eval_on_selector_all(f"#timeline .{name} rect", boxes) for name in ("c0", "c5", "tip", "mark")
        )
        assert (len(cars), len(tops), len(bins)) == (96, 48, 96)
        assert tops[0]["height"] == pytest.approx(3 * cars[0]["height"], abs=0.5)
        assert [mark["x"] for mark in marks] == [pytest.approx(bins[9 * 4]["x"], abs=1.5)]
        labels = {text.text_content(): text.bounding_box() for text in page.locator("#timeline text").all()}
        assert labels["3"]["y"] + labels["3"]["height"] / 2 == pytest.approx(tops[0]["y"], abs=3)
        assert labels["09:00"]["x"] + labels["09:00"]["width"] / 2 == pytest.approx(marks[0]["x"], abs=2)


@pytest.mark.parametrize("width", WIDTHS)
def test_two_hundred_nodes_show_their_troubles_first(browser, file, width):
    troubles = {"n150": {"lost": {"main": "fogged"}}, "n160": {"behind": True}, "n170": {"temperature_c": 81}}
    announce(file, {f"n{index:03}": {} for index in range(200)} | troubles)
    announce(file, {"n180": {"temperature_c": 90}}, "offline")
    announce(file, {"n190": {}}, age_s=600)
    with closing(open_database(file)) as database:
        database.rows("UPDATE nodes SET twin_ms = heard_ms WHERE node = 'n199'")
    with visit(browser, serve(file, "127.0.0.1:0", None), width) as page:
        expect(page.locator(".glance b")).to_have_text(["198 of 200", "2", "1", "1", "1", "1"])
        names = page.locator("#nodes a").all_text_contents()
        assert (len(names), names[:7]) == (200, ["n180", "n190", "n150", "n160", "n170", "n199", "n000"])
        expect(page.get_by_text("blind: fogged (main)")).to_be_visible()
        assert_fits(page, "fleet")


def test_names_stay_text(browser, file):
    node = Node(ODD_NAME, lines=(ODD_NAME, "w" * 64))
    store(
        file,
        node.quarters(time.time() // 900 * 900 - 4 * 3600, [1] * 12, kind=ODD_NAME, direction=ODD_NAME, speed_kmh=9),
    )
    announce(file, {ODD_NAME: {"lost": {ODD_NAME: ODD_NAME}}})
    with visit(browser, serve(file, "127.0.0.1:0", None) + "fleet", "phone") as page:
        assert_fits(page, "odd-fleet")
        page.locator("#nodes a").click()
        expect(page.locator("h1")).to_have_text(ODD_NAME)
        expect(page.locator("#total b")).to_have_text("12")
        expect(page.locator("img")).to_have_count(0)
        assert_fits(page, "odd-site")


def test_a_page_that_is_no_longer_fed_says_so(browser, file):
    with visit(
        browser, serve(file, "127.0.0.1:0", "sesame"), http_credentials={"username": "", "password": "sesame"}
    ) as page:
        expect(page.locator("#stale")).to_be_hidden()
        Path(file).rename(f"{file}.away")
        expect(page.locator("#stale")).to_be_visible()
        Path(f"{file}.away").rename(file)
        expect(page.locator("#stale")).to_be_hidden()
