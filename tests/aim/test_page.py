import json
import re
import socket
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from roadtally.aim.server import MOST_CONNECTIONS
from roadtally.config import read_config
from roadtally.delivery.ledger import read_journal
from tests.selftest.rig import configure
from tests.support import LINE_TOML, call, installed, program, refused, wait_for

KEY = "plum tractor violin"
AIM = ["aim", "--listen", "127.0.0.1:0", "--config"]
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"), args=["--disable-background-networking"])


@contextmanager
def phone_at(browser, link):
    with browser.new_context(viewport={"width": 390, "height": 844}, has_touch=True, is_mobile=True) as context:
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda message: "Content Security" in message.text and errors.append(message.text))
        page.route("**/clock", lambda route: route.fulfill(json={}))  # a test never sets this computer's clock
        page.goto(link)
        yield page
        assert errors == []


@contextmanager
def aiming(config, *options):
    command = [installed("roadtally"), *AIM, config, *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as server:
        try:
            yield server, next(found[0] for row in server.stdout if (found := re.search(r"http://\S+", row)))
        finally:
            server.kill()


def drag(page, handle, to):
    """With a finger."""
    start, frame = page.get_by_label(handle).bounding_box(), page.locator("#frame").bounding_box()
    here = {"x": start["x"] + start["width"] / 2, "y": start["y"] + start["height"] / 2}
    there = {"x": frame["x"] + to[0] * frame["width"], "y": frame["y"] + to[1] * frame["height"]}
    screen = page.context.new_cdp_session(page)
    for kind, points in (("touchStart", [here]), ("touchMove", [there]), ("touchEnd", [])):
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})


def test_an_installer_goes_from_no_line_to_a_saved_one(browser, clip, tmp_path):
    config = configure(tmp_path, clip, rest="# no line yet\n")
    with aiming(config) as (server, link), phone_at(browser, link) as page:
        expect(page.locator("#node")).to_have_text("elm")
        assert "#" not in page.url
        with phone_at(browser, link) as latecomer:
            expect(latecomer.locator("#door-said")).to_contain_text("has been used")
        expect(page.locator("#picture")).to_have_js_property("naturalWidth", 640)
        expect(page.get_by_label("Name")).to_have_value("main")  # proposed, once traffic has passed
        drag(page, "main: from", (0.1, 0.1))
        drag(page, "main: to", (0.9, 0.1))
        expect(page.locator("#advice")).to_contain_text("Lay it across their trails")
        drag(page, "main: from", (0.5, 0.2))
        drag(page, "main: to", (0.5, 1.1))
        page.get_by_label("Going right").fill("<b>town</b>")
        expect(page.locator("#advice")).to_contain_text("look good")
        expect(page.locator("#crossings")).to_contain_text("car, <b>town</b>, at main")

        page.get_by_label("Measure speeds").check()
        drag(page, "road point 1", (0.1, 0.9))
        page.get_by_role("button", name="Save").click()
        expect(page.locator("#said")).to_contain_text("in metres")
        for label, metres in (("1 to 2", "7,5"), ("2 to 3", "12"), ("3 to 4", "7.5 m"), ("4 to 1", "12")):
            page.get_by_label(label).fill(metres)
        page.get_by_role("button", name="Save").click()
        expect(page.locator("#said")).to_have_text("Saved.")
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        page.reload()
        expect(page.get_by_label("1 to 2")).to_have_value("7.5")
        page.get_by_role("button", name="Close this page").click()
        expect(page.locator("#closed")).to_be_visible()
        assert (server.wait(60), server.stdout.read()) == (0, "The page has closed.\n")
    saved = read_config(config)
    ((line,), road) = saved.lines, saved.road
    assert [*line.start, *line.end, *road.points[0]] == pytest.approx([0.5, 0.2, 0.5, 1, 0.1, 0.9], abs=0.01)
    assert (line.directions, road.sides_m) == ({"right": "<b>town</b>"}, (7.5, 12, 7.5, 12))
    assert "# no line yet" in config.read_text()
    assert list(tmp_path.iterdir()) == [config]


def test_at_boot_the_key_opens_the_self_test_the_clock_and_the_journal(browser, clip, tmp_path):
    config = configure(tmp_path, clip, rest=f'[aim]\nkey = "{KEY}"\n{LINE_TOML}')
    node = subprocess.Popen([installed("roadtally"), "run", "--config", config], stdout=subprocess.PIPE, text=True)
    with node, aiming(config, "--at-boot") as (server, link), phone_at(browser, link) as page:
        for key in ("plum tractor", KEY):
            expect(page.locator("main")).to_be_hidden()
            page.get_by_label("The key").fill(key)
            page.get_by_role("button", name="Open").click()
            expect(page.locator("#door-said")).to_contain_text("not this node's key")
        page.get_by_role("button", name="Run the self-test").click()
        expect(page.locator("#chore-said")).to_have_text("The self-test passed.")
        expect(page.locator("#checks")).to_contain_text("pass: scene")
        with page.expect_request("**/clock") as request:
            page.get_by_role("button", name="Set the clock").click()
        assert request.value.post_data_json["unix_s"] == pytest.approx(page.evaluate("Date.now() / 1000"), abs=60)
        counted = [json.loads(row)["id"] for row in node.stdout]
        with page.expect_download() as download:
            page.get_by_role("button", name="Download the journal").click()
        records = download.value.path().read_text().splitlines()
        assert (download.value.suggested_filename, records) == (
            "elm-journal.jsonl",
            list(read_journal(tmp_path / "state")),
        )
        assert counted and set(counted) <= {json.loads(record).get("id") for record in records}
        server.terminate()
        assert server.wait(60) == 0
        assert KEY not in link + server.stdout.read()


def test_it_closes_by_itself(clip, tmp_path):
    said = call("roadtally", *AIM, configure(tmp_path, clip), "--minutes", 0.01).stdout
    assert said.endswith("The page has closed.\n")


def test_at_boot_with_no_key_it_opens_nothing_and_a_weak_key_is_refused(clip, tmp_path):
    assert call("roadtally", *AIM, configure(tmp_path, clip), "--at-boot").stdout == ""
    said = refused("roadtally", *AIM, configure(tmp_path, clip, rest='[aim]\nkey = "s3cret"'), "--at-boot")
    assert "easy to guess" in said and "s3cret" not in said


def test_a_taken_port_is_explained_and_a_crowd_of_connections_is_bounded(clip, tmp_path):
    with aiming(config := configure(tmp_path, clip)) as (server, link), ExitStack() as crowd:
        place = urlsplit(link)
        assert "is in use" in refused("roadtally", *AIM, config, "--listen", place.netloc)
        assert "must look like" in refused("roadtally", *AIM, config, "--listen", "127.0.0.1")

        def connect():
            return crowd.enter_context(socket.create_connection((place.hostname, place.port), 10))

        def is_served():
            with connect() as connection:
                connection.sendall(b"GET / HTTP/1.0\r\n\r\n")
                return connection.recv(12, socket.MSG_WAITALL).endswith(b"200")

        assert is_served()
        assert [connect() for _ in range(MOST_CONNECTIONS + 2)][-1].recv(1) == b""
        crowd.close()
        wait_for(lambda: len(list(Path(f"/proc/{server.pid}/task").iterdir())) < MOST_CONNECTIONS // 2)
        assert is_served()
