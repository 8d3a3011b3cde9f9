import errno
import itertools
import os
import time
from contextlib import closing

import cv2
import numpy as np
import pytest

from roadtally.aim import lookout
from roadtally.aim.app import PUBLIC, Page
from roadtally.aim.door import Door
from roadtally.cameras.frame import Frame
from roadtally.delivery.journal import Journal, Stream
from roadtally.device.clock import BOARD
from tests.selftest.rig import configure, node_seeing
from tests.support import SHORT_STREET, wait_for

LINE = {"name": "main", "from": [0.1, 0.6], "to": [0.9, 0.6]}
STREET = SHORT_STREET.picture(0)


@pytest.fixture(autouse=True)
def clock_settings(monkeypatch):
    monkeypatch.setattr(time, "clock_settime", lambda clock, unix_s: settings.append(unix_s))
    return (settings := [])


@pytest.fixture
def page(tmp_path):
    for folder in ("run", BOARD):
        (tmp_path / folder).mkdir(parents=True)
    with closing(Page(configure(tmp_path, "picamera"), Door("link", 900, once=True), tmp_path)) as page:
        yield page


@pytest.fixture
def phone(page):
    phone = page.app.test_client()
    phone.environ_base["HTTP_X_SESSION"] = phone.post("/enter", json={"secret": "link"}).json["session"]
    return phone


def brightness(phone):
    jpeg = phone.get("/picture").data
    return round(cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_GRAYSCALE).mean(), -1) if jpeg else None


def test_nothing_but_the_empty_page_is_served_without_a_session(page):
    stranger = page.app.test_client()
    guarded = [rule for rule in page.app.url_map.iter_rules() if rule.endpoint not in PUBLIC]
    assert len(guarded) == 10
    for rule, headers in itertools.product(guarded, [{}, {"X-Session": "link"}]):
        method = "POST" if "POST" in rule.methods else "GET"
        assert stranger.open(rule.rule, method=method, json={}, headers=headers).status_code == 401
    assert b"elm" not in stranger.get("/").data


def test_guessing_is_slowed(page):
    tries = [page.app.test_client().post("/enter", json={"secret": "wrong"}).status_code for _ in range(6)]
    assert tries == [403] * 5 + [429]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ({"lines": [{**LINE, "to": [640, 360]}]}, "not in pixels"),
        ({"lines": [LINE, LINE]}, "two lines are named"),
        ({"lines": [{**LINE, "name": "a\nb"}]}, "printable"),
        ({"lines": [{**LINE, "from": [float("nan"), None]}]}, "2 numbers"),
        ({"lines": [LINE], "road": {"points": [[0, 0], [1, 1], [1, 0], [0, 1]], "sides_m": [1] * 4}}, "in order"),
        ({"lines": [LINE], "camera": {"source": "/dev/video1"}}, "unknown key"),
        ({"lines": []}, "needs a line"),
        ([], "JSON object"),
    ],
)
def test_a_bad_plan_is_refused_with_its_reason(phone, tmp_path, body, words):
    before = (tmp_path / "node.toml").read_text()
    response = phone.post("/save", json=body)
    assert response.status_code == 400
    assert words in response.json["error"]
    assert (tmp_path / "node.toml").read_text() == before


def test_a_huge_or_bottomless_request_is_refused(phone):
    statuses = [phone.post("/draft", data="[" * size, content_type="application/json") for size in (50_000, 500_000)]
    assert [each.status_code for each in statuses] == [400, 413]


def test_the_clock_is_set_marked_and_written_to_the_battery_clock(phone, tmp_path, clock_settings):
    for name, text in (("dev/rtc0", ""), ("sbin/hwclock", f'#!/bin/sh\necho "$@" >{tmp_path}/written\n')):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(text)
        (tmp_path / name).chmod(0o755)
    for wrong in (0, "now", None, float("nan"), 1e300):
        assert phone.post("/clock", json={"unix_s": wrong}).status_code == 400
    assert (clock_settings, phone.get("/state").json["clock_set"]) == ([], False)
    assert phone.post("/clock", json={"unix_s": 1.9e9}).status_code == 200
    assert (clock_settings, phone.get("/state").json["clock_set"]) == ([1.9e9], True)
    assert "--systohc" in (tmp_path / "written").read_text()


def test_a_clock_that_may_not_be_set_is_not_marked(phone, monkeypatch):
    def refuse(*_):
        raise OSError(errno.EPERM, "not permitted")

    monkeypatch.setattr(time, "clock_settime", refuse)
    assert "sudo" in phone.post("/clock", json={"unix_s": 1.9e9}).json["error"]
    assert not phone.get("/state").json["clock_set"]


def test_a_download_by_root_leaves_the_journal_to_its_owner(phone, tmp_path):
    assert "holds no journal" in phone.post("/journal").json["error"]
    with closing(Journal(tmp_path / "state", 1e6, Stream("stream", "elm"))) as journal:
        for number in range(1200):
            journal.add({"id": f"stream-{number}", "line": "main", "direction": "up", "class": "car"})
    owner = os.geteuid() or 1234
    for path in (tmp_path / "state", *(tmp_path / "state").iterdir()):
        os.chown(path, owner, -1)
    assert len(phone.post("/journal").text.splitlines()) == 1200
    assert {path.stat().st_uid for path in (tmp_path / "state").iterdir()} == {owner}


def test_the_camera_is_held_only_while_watched_and_given_up_to_a_node(phone, tmp_path, monkeypatch):
    held = []

    class Camera:
        dropped = 0

        def __iter__(self):
            held.append(True)
            try:
                for step in itertools.count():
                    time.sleep(0.05)
                    yield Frame.of(np.full_like(STREET, 50), step / 20)
            finally:
                held.pop()

    monkeypatch.setattr(lookout, "open_feed", lambda source: Camera())
    assert not held
    wait_for(lambda: brightness(phone) == 50)
    assert any("obstruction" in words for words in phone.get("/state").json["advice"])
    with node_seeing(tmp_path / "state", lambda _: np.full_like(STREET, 200)) as peephole:
        wait_for(lambda: brightness(phone) == 200)
        peephole.see(None, [{"class": "car"}])
        wait_for(lambda: phone.get("/state").json["node_events"] == 1)
        monkeypatch.setattr(lookout, "RESTART_S", 1000)
    wait_for(lambda: brightness(phone) is None)
    assert not held  # the node may be restarting
    monkeypatch.setattr(lookout, "RESTART_S", 0)
    wait_for(lambda: brightness(phone) == 50)
    monkeypatch.setattr(lookout, "UNWATCHED_S", 0.2)
    wait_for(lambda: not held)
    assert list((tmp_path / "state").iterdir()) == []


def test_a_camera_that_cannot_be_opened_is_explained(phone, monkeypatch):
    monkeypatch.setattr(lookout, "open_feed", lambda source: open("/dev/video-absent"))  # noqa: SIM115, PTH123
    assert "No such file" in wait_for(lambda: phone.get("/state").json["trouble"])
    assert phone.get("/proposal").status_code == 409
