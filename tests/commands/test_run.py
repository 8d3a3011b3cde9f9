import itertools
import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from datetime import UTC, datetime

import pytest

from benchmarks.rendered import UPRIGHT
from roadtally.cameras.frame import Frame
from roadtally.config import Config
from roadtally.device import daemon
from roadtally.model import Model
from roadtally.pipeline import Pipeline
from roadtally_collect.broker import free_port
from tests.support import (
    LINE_OPTION,
    LINE_TOML,
    SHORT_STREET,
    SHORT_TRUTH,
    assert_fits_schema,
    call,
    count_file,
    installed,
    program,
    refused,
    seen,
    wait_for,
)

CROSSING = ("offset_s", "line", "direction", "position", "class", "confidence", "model")


def configure(folder, source, url=None, top=""):
    mqtt = f'[mqtt]\nurl = "{url}"\n' if url else ""
    (path := folder / "node.toml").write_text(f'node = "elm"\n{top}\n[camera]\nsource = "{source}"\n{mqtt}{LINE_TOML}')
    return path


@contextmanager
def running(config):
    node = subprocess.Popen(
        [installed("roadtally"), "run", "--config", config], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )
    try:
        yield node
    finally:
        node.kill()
        node.communicate()


def test_run_publishes_what_count_counts(clip, tmp_path, mosquitto):
    subscriber, started = mosquitto.start().subscribe(), datetime.now(UTC)
    call("roadtally", "run", "--config", configure(tmp_path, clip, mosquitto.url))
    wait_for(lambda: subscriber.of("available") == ["online", "stopped"])
    published, counted = subscriber.of("event"), count_file(clip, tmp_path, LINE_OPTION)
    assert seen(published) == SHORT_TRUTH
    assert [[event[key] for key in CROSSING] for event in published] == [
        [event[key] for key in CROSSING] for event in counted
    ]
    for event in published:
        assert_fits_schema(event, "event")
        assert started < datetime.fromisoformat(event["time"]) < datetime.now(UTC)
    assert {message.qos for message in subscriber.messages} == {1}
    for kind in ("coverage", "holdings"):
        assert_fits_schema(subscriber.of(kind)[-1], kind)
    stretches = subscriber.of("coverage")
    assert [each["from"] for each in stretches[1:]] == [each["to"] for each in stretches[:-1]]
    assert stretches[0]["from"] < published[0]["time"] < published[-1]["time"] < stretches[-1]["to"]

    latecomer = mosquitto.subscribe()
    (status,) = wait_for(lambda: latecomer.of("available") == ["stopped"] and latecomer.of("status"))
    assert_fits_schema(status, "status")
    assert (status["events"], status["learning"]["mode"]) == (3, "off")
    assert latecomer.of("event") == []


def test_a_node_with_a_state_folder_learns_and_says_so(clip, tmp_path, mosquitto):
    subscriber = mosquitto.start().subscribe()
    call("roadtally", "run", "--config", configure(tmp_path, clip, mosquitto.url, 'state_dir = "state"'))
    wait_for(lambda: "stopped" in subscriber.of("available"))
    assert_fits_schema(status := subscriber.of("status")[-1], "status")
    assert status["learning"]["mode"] == "learning"
    assert status["learning"]["state"] in call("roadtally", "learning", "--config", tmp_path / "node.toml").stdout


@pytest.mark.parametrize(("how", "word"), [(signal.SIGKILL, "offline"), (signal.SIGTERM, "stopped")])
def test_availability_tells_a_crash_from_a_stop(clip, tmp_path, mosquitto, how, word):
    subscriber = mosquitto.start().subscribe()
    with running(configure(tmp_path, clip, mosquitto.url)) as node:
        wait_for(lambda: subscriber.of("available"))
        node.send_signal(how)
        assert node.wait(20) == (0 if how == signal.SIGTERM else -how)
    wait_for(lambda: subscriber.of("available") == ["online", word])


def test_events_wait_for_a_broker_that_comes_late(clip, tmp_path, mosquitto):
    with running(configure(tmp_path, clip, mosquitto.url)) as node:
        first = json.loads(node.stdout.readline())
        node.send_signal(signal.SIGSTOP)  # so that the subscriber is there before the node
        subscriber = mosquitto.start().subscribe()
        node.send_signal(signal.SIGCONT)
        assert node.wait(30) == 0
        printed = [first, *map(json.loads, node.stdout)]
    wait_for(lambda: "stopped" in subscriber.of("available"))
    assert subscriber.of("event") == printed


@pytest.mark.parametrize(("password", "wrong"), [("s3cret%40x", False), ("s3cret-wrong", True)])
def test_a_login_is_used_and_never_logged(clip, tmp_path, mosquitto, password, wrong):
    subprocess.run(
        [program("mosquitto_passwd", "mosquitto"), "-c", "-b", tmp_path / "passwords", "elm", "s3cret@x"], check=True
    )
    subscriber = mosquitto.start(f"password_file {tmp_path / 'passwords'}").subscribe(("elm", "s3cret@x"))
    config = configure(tmp_path, clip, mosquitto.url.replace("//", f"//elm:{password}@"))
    result = call("roadtally", "run", "--config", config)
    assert "s3cret" not in result.stdout + result.stderr
    assert seen(map(json.loads, result.stdout.splitlines())) == SHORT_TRUTH
    assert len(subscriber.of("event")) == (0 if wrong else 3)
    assert ("Not authorized" in result.stderr) == ("they are in the journal" in result.stderr) == wrong


def test_what_was_counted_without_a_broker_goes_at_the_next_start_and_only_then(clip, tmp_path, mosquitto):
    earlier = call("roadtally", "run", "--config", configure(tmp_path, clip)).stdout.splitlines()
    subscriber = mosquitto.start().subscribe()
    config = configure(tmp_path, f"rtsp://127.0.0.1:{free_port()}/absent", mosquitto.url)
    for runs in (1, 2):
        with running(config) as node:
            wait_for(lambda runs=runs: subscriber.of("available").count("online") == runs and subscriber.of("event"))
            node.terminate()
            assert node.wait(30) == 0
    wait_for(lambda: subscriber.of("available").count("stopped") == 2)
    assert subscriber.of("event") == list(map(json.loads, earlier))
    assert len(earlier) == 3


def test_a_second_node_is_refused_the_first_ones_journal(tmp_path):
    with running(config := configure(tmp_path, f"rtsp://127.0.0.1:{free_port()}/absent")) as node:
        node.stderr.readline()
        assert "another node is running" in refused("roadtally", "run", "--config", config, status=1)


def test_a_cameras_password_is_never_logged(tmp_path):
    with running(configure(tmp_path, f"rtsp://admin:s3cret@127.0.0.1:{free_port()}/live")) as node:
        said = node.stderr.readline()
        node.terminate()
        said += node.stderr.read()
    assert "cannot be opened" in said
    assert "s3cret" not in said


def test_the_demo_counts_into_a_collector(clip):
    result = subprocess.run(
        [sys.executable, "-m", "roadtally_collect.demo", clip],
        capture_output=True,
        text=True,
        timeout=90,
        stdin=subprocess.DEVNULL,
    )
    assert result.returncode == 0, result.stderr
    assert [row.split()[2] for row in result.stdout.splitlines() if row.endswith("so far")] == ["car", "van", "bicycle"]
    assert "has stored 3 road users" in result.stdout
    assert "http://127.0.0.1:" in result.stdout


def test_a_road_user_is_published_though_the_camera_dies_just_after_it(capsys, monkeypatch):
    monkeypatch.setattr(daemon, "BLIND_S", 0.05)
    printed = []

    class Dying:
        dropped = failures = 0

        def __iter__(self):
            yield from itertools.takewhile(lambda frame: frame.offset_s < 1.8, SHORT_STREET.frames(10))
            time.sleep(0.1)
            yield None
            printed.extend(capsys.readouterr().out.splitlines())

    daemon.Daemon(Config(), Pipeline(Model.load(), [UPRIGHT]), Dying()).run(threading.Event())
    assert seen(map(json.loads, printed)) == SHORT_TRUTH[:1]


@pytest.mark.parametrize(("frames", "failing", "feedings"), [(0, True, 36), (0, False, 0), (5, True, 5)])
def test_the_watchdog_is_fed_by_frames_or_for_an_hour_by_a_camera_that_was_never_there(
    tmp_path, monkeypatch, frames, failing, feedings
):
    systemd, said, picture = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM), [], SHORT_STREET.picture(0)
    systemd.bind(f"\0{tmp_path.name}{os.getpid()}")
    systemd.setblocking(False)
    monkeypatch.setenv("NOTIFY_SOCKET", f"@{tmp_path.name}{os.getpid()}")

    class Slow:
        dropped = failures = now_s = 0

        def __iter__(self):
            for step in range(60):
                self.now_s, self.failures = 1 + 100 * step, self.failures + failing
                yield Frame.of(picture, self.now_s) if step < frames else None
                with suppress(BlockingIOError):
                    while True:
                        said.append(systemd.recv(99))

    with systemd:
        pipeline, feed = Pipeline(Model.load(), [UPRIGHT]), Slow()
        daemon.Daemon(Config(), pipeline, feed, monotonic=lambda: feed.now_s).run(threading.Event())
    assert said == [b"READY=1"] + [b"WATCHDOG=1"] * feedings
