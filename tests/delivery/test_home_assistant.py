import json
import subprocess
from contextlib import contextmanager
from pathlib import Path

from benchmarks.scenes import BUILD
from roadtally.broker import Broker
from roadtally.config import Config
from roadtally.delivery.courier import Courier
from roadtally.delivery.journal import Journal, Stream
from roadtally.messages import new_stream
from tests.fleet import event
from tests.support import program, wait_for

NODE, LINE = "Mühlweg 3", "{{ 1 / 0 }} 'main'"


def home_assistants_python():
    """It needs a newer one than ours."""
    python, done = BUILD / "home-assistant/bin/python", BUILD / "home-assistant/installed"
    if not done.exists():
        create = [program("micromamba"), "create", "-qy", "-p", done.parent, "-c", "conda-forge", "python=3.14", "pip"]
        subprocess.run(create, check=True)
        install = [python, "-m", "pip", "install", "-q", "--no-compile", "homeassistant", "paho-mqtt"]
        subprocess.run(install, check=True, capture_output=True)
        done.touch()
    return python


def test_home_assistant_gets_totals_that_outlast_a_restart_and_vanish_while_blind(tmp_path, mosquitto):
    listener, moments = mosquitto.start().subscribe(), []
    listener.client.subscribe("homeassistant/#", qos=1)

    @contextmanager
    def node(line):
        config = Config(node=NODE, broker=Broker.parse(mosquitto.url, "url"))
        courier = Courier(config, Journal(tmp_path, 1e9, Stream(new_stream(), NODE)), ["car", "bus"])
        courier.ways = [(line, "up"), (line, "down")]
        try:
            yield courier
        finally:
            courier.close(linger=False)

    def note(total, seen, available="online"):
        def holds():
            state = (listener.of("totals", NODE) or [{"totals": {}, "seen": None}])[-1]
            said = (sum(state["totals"].values()) / 2, bool(state["seen"]), listener.of("available", NODE)[-1:])
            return said == (total, seen, [available])

        wait_for(holds)
        moments.append({message.topic: message.payload.decode() for message in list(listener.messages)})

    for number, line in enumerate((LINE, LINE, "renamed"), 1):
        with node(line) as courier:
            courier.record(event(1, node=NODE, line=line))
            wait_for(lambda number=number: len(listener.of("event", NODE)) == number)
            courier.seen = [line]
            note(number, seen=True)
            if number == 1:
                courier.seen = []
                note(number, seen=False)
                courier.seen = [line]
        note(number, seen=True, available="stopped")

    judge = [home_assistants_python(), Path(__file__).with_name("home_assistant_judge.py")]
    result = subprocess.run(judge, input=json.dumps(moments), capture_output=True, text=True, cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    first, blind, stopped, second, _, renamed, _ = json.loads(result.stdout)
    assert first == {f"{LINE} up": 1, f"{LINE} down": 0, f"{LINE} car": 1, f"{LINE} bus": 0}
    assert blind == stopped == dict.fromkeys(first)
    assert second == {name: 2 * count for name, count in first.items()}
    assert renamed == {name.replace(LINE, "renamed"): count for name, count in first.items()}
