"""Nodes, brokers and collectors as the manual sets them up."""

import json
import re
import subprocess
import sys
from contextlib import closing

import pytest

from benchmarks.scenes import ROOT
from roadtally.broker import Broker
from roadtally_collect.broker import LOOPBACK
from tests.fleet import certify, collecting, event, query, stored
from tests.postgres import Postgres
from tests.support import LINE_TOML, call, installed, program, refused, wait_for


def configure(folder, clip, mqtt):
    (path := folder / "node.toml").write_text(
        f'node = "elm"\nstate_dir = "state"\n[camera]\nsource = "{clip}"\n[mqtt]\n{mqtt}\n{LINE_TOML}'
    )
    return path


def publish(broker, topic, message, retain=False):
    client = broker.client("", "")
    client.connect(broker.host, broker.port)
    client.loop_start()
    client.publish(topic, json.dumps(message), 1, retain).wait_for_publish(30)
    client.disconnect()
    client.loop_stop()


@pytest.fixture
def fleet_broker(tmp_path, mosquitto):
    """Starts mosquitto with the shipped files, moved to the test's folder and port."""
    certify(tmp_path, "ca")
    certify(tmp_path, "broker", "ca", LOOPBACK)
    (passwords := tmp_path / "roadtally.passwords").touch(0o600)
    for user in ("elm", "oak", "collector"):
        subprocess.run([program("mosquitto_passwd", "mosquitto"), "-b", passwords, user, f"s3cret {user}"], check=True)
        (tmp_path / f"{user}.password").write_bytes(f"s3cret {user}\r\n".encode("utf-8-sig"))
    shipped = ROOT / "systemd" / "mosquitto"
    (tmp_path / "roadtally.acl").write_text((shipped / "roadtally.acl").read_text())
    settings = re.sub(r"/etc/mosquitto(/certs)?", str(tmp_path), (shipped / "roadtally.conf").read_text())

    def start(certificates=False):
        text = settings.replace("listener 8883", "")
        if certificates:
            text = re.sub(r"(?m)^password_file.*|^# (?=cafile|require_|use_identity)", "", text)
        return mosquitto.start(text).url.replace("mqtt:", "mqtts:")

    return start


def test_with_no_broker_named_it_runs_its_own_and_recovers_an_earlier_run(clip, tmp_path):
    db = str(tmp_path / "counts.sqlite")
    with collecting(db, "--broker-port", 0) as collector:
        url = re.search(r"mqtt://\S+", collector.said)[0]
        assert "cannot have port" in refused("roadtally-collect", "run", "--db", db, "--broker-port", url.split(":")[2])
        call("roadtally", "run", "--config", configure(tmp_path, clip, f'url = "{url}"'))
        assert wait_for(lambda: stored(db)) == 3
        collector.terminate()
        assert collector.wait(30) == 0
    db = str(tmp_path / "restored-from-nothing.sqlite")
    with collecting(db, "--broker-port", 0) as collector:
        url = re.search(r"mqtt://\S+", collector.said)[0]
        call("roadtally", "run", "--config", configure(tmp_path, clip, f'url = "{url}"'))
        wait_for(lambda: query(db, "SELECT available FROM nodes") == [("stopped",)])
    assert (stored(db), query(db, "SELECT * FROM gaps"), query(db, "SELECT * FROM set_aside")) == (6, [], [])


def test_under_the_shipped_rules_a_node_reaches_the_collector_and_no_topic_but_its_own(clip, tmp_path, fleet_broker):
    url, db = fleet_broker(), str(tmp_path / "counts.sqlite")
    config = configure(tmp_path, clip, f'url = "{url}"\nca_file = "ca.crt"\npassword_file = "elm.password"')
    options = ("--ca-file", tmp_path / "ca.crt", "--broker-password-file", tmp_path / "collector.password")
    with collecting(db, "--broker", url, *options) as collector:
        oak = Broker(LOOPBACK, int(url.split(":")[2]), True, "oak", "s3cret oak", ca_file=tmp_path / "ca.crt")
        publish(oak, "roadtally/elm/event", event(1, line="forged"))
        publish(oak, "roadtally/oak/event", event(1, "a" * 16, "oak"))
        result = call("roadtally", "run", "--config", config)
        wait_for(lambda: stored(db) >= 4)
    assert query(db, "SELECT node, line, count(*) FROM events GROUP BY 1, 2") == [
        ("elm", "line1", 3),
        ("oak", "main", 1),
    ]
    assert "s3cret" not in result.stderr + collector.said


def test_a_certificate_logs_in_and_a_broker_that_cannot_be_verified_gets_nothing(clip, tmp_path, fleet_broker):
    url, db = fleet_broker(certificates=True), str(tmp_path / "counts.sqlite")
    for user in ("elm", "collector"):
        certify(tmp_path, user, "ca")
    login = f'url = "{url}"\ncert_file = "elm.crt"\nkey_file = "elm.key"'
    options = [
        f"--{name}-file={tmp_path / file}"
        for name, file in (("ca", "ca.crt"), ("cert", "collector.crt"), ("key", "collector.key"))
    ]
    with collecting(db, "--broker", url, *options):
        command = [installed("roadtally"), "run", "--config", configure(tmp_path, clip, login)]
        with subprocess.Popen(command, stderr=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True) as doubter:
            assert any("certificate verify failed" in line for line in doubter.stderr)
            doubter.kill()
        assert query(db, "SELECT * FROM nodes") == []
        call("roadtally", "run", "--config", configure(tmp_path, clip, f'{login}\nca_file = "ca.crt"'))
        wait_for(lambda: stored(db) >= 3)
    wrong_key = configure(tmp_path, clip, login.replace("elm.key", "collector.key"))
    assert "must match" in refused("roadtally", "run", "--config", wrong_key)


def test_messages_wait_for_a_database_that_is_away_and_for_a_collector_that_is(mosquitto):
    broker = Broker.parse(mosquitto.start().url, "url")
    with closing(Postgres()) as server:
        with collecting(db := server.new_database(), "--broker", mosquitto.url) as collector:
            wait_for(lambda: publish(broker, "roadtally/elm/event", event(1)) or stored(db))
            server.stop()
            publish(broker, "roadtally/elm/event", event(2))
            assert any("trying on" in line for line in collector.stderr)
            server.start()
            wait_for(lambda: stored(db) == 2)
            server.stop()
            publish(broker, "roadtally/elm/event", event(3))  # taken, never committed, and so never acknowledged
        publish(broker, "roadtally/elm/event", event(4))
        server.start()
        with collecting(db, "--broker", mosquitto.url):
            wait_for(lambda: stored(db) == 4)


def test_the_manuals_subscriber_prints_each_event_once(mosquitto):
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "messages.md").read_text(), re.DOTALL)
    assert len([line for line in code.splitlines() if line]) <= 10
    broker, lines = Broker.parse(mosquitto.start().url, "url"), []
    command = [sys.executable, "-u", "-c", code.replace("1883", str(broker.port))]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as subscriber:
        try:
            publish(broker, "roadtally/elm/event", event(1), retain=True)  # so that it may subscribe when it likes
            lines.append(subscriber.stdout.readline())
            for message in (event(1), event(2, **{"class": "bus"})):
                publish(broker, "roadtally/elm/event", message)
            lines.append(subscriber.stdout.readline())
        finally:
            subscriber.kill()
    assert ["car" in lines[0], "bus" in lines[1]] == [True, True]
