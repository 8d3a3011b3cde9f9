"""From the line to the database: delay, the collector's rate, and a week's backlog."""

import json
import signal
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from datetime import datetime
from pathlib import Path

from benchmarks.report import Row
from benchmarks.scenes import BUILD, ROOT
from benchmarks.speed import ROADTALLY, cost
from roadtally.broker import Broker
from roadtally.config import Config
from roadtally.delivery.courier import Courier
from roadtally.delivery.journal import Journal, Stream
from roadtally.messages import encode, new_stream, topic
from roadtally_collect.broker import LOOPBACK
from roadtally_collect.store.database import open_database
from tests.broker import Mosquitto
from tests.fleet import STREAM, collecting, event
from tests.postgres import Postgres
from tests.support import call, wait_for

NODES, EACH, A_WEEK = 1000, 80, 7 * 20_000
BARE_SUBSCRIBER = """
import sys, paho.mqtt.client as mqtt
left = int(sys.argv[2])
def count(*_):
    global left
    left -= 1
    if not left:
        client.disconnect()
client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2)
client.on_message, client.on_subscribe = count, lambda *_: print(flush=True)
client.connect("127.0.0.1", int(sys.argv[1]))
client.subscribe("roadtally/+/event", 1)
client.loop_forever()
print(flush=True)
"""


def run() -> list[Row]:
    with tempfile.TemporaryDirectory() as scratch, closing(Postgres()) as postgres:
        folder = Path(scratch)
        rows = _delay(folder)
        for name, location in (("SQLite", str(folder / "rate.sqlite")), ("PostgreSQL", postgres.new_database())):
            bare_hz, hz = _bare_rate(folder), _collectors_rate(folder, location)
            what = f"{NODES} nodes into {name}: {hz:.0f} events/s, over a bare subscriber's {bare_hz:.0f}"
            rows.append(Row.at_least(what, hz / bare_hz, 0.5, "{:.2f}"))
        return rows + _backlog(folder)


def _broker(folder: Path) -> Mosquitto:
    """With the shipped queue settings."""
    shipped = (ROOT / "systemd/mosquitto/roadtally.conf").read_text().splitlines()
    settings = [line for line in shipped if line.startswith(("max_", "set_"))]
    return Mosquitto(folder).start("\n".join(["allow_anonymous true", *settings]))


def _delay(folder: Path) -> list[Row]:
    """Timed from the crossing of the road user's centre, which is before it has cleared the line."""
    if not (video := BUILD / "minute.mp4").exists():
        call("roadtally", "render", video, "--seconds", 60)
    with closing(_broker(folder)) as broker:
        subscriber, config = broker.subscribe(), folder / "node.toml"
        config.write_text(f'state_dir = "state"\n[camera]\nsource = "{video}"\n[mqtt]\nurl = "{broker.url}"\n')
        node = cost(ROADTALLY, "run", "--config", config)
    epoch_s = time.time() - time.monotonic()
    delays_s = [
        epoch_s + each.timestamp - datetime.fromisoformat(json.loads(each.payload)["time"]).timestamp()
        for each in subscriber.messages
        if each.topic.endswith("/event")
    ]
    return [
        Row.at_most(f"Line to subscriber, 95th percentile of {len(delays_s)}", _p95(delays_s), 2, "{:.2f} s"),
        Row.at_most(f"That node's peak memory, on {node.cpu_s:.1f} s of CPU", node.peak_mb, 150, "{:.0f} MB"),
    ]


def _flood(port: int, reader: subprocess.Popen) -> float:
    """Every node's events wait at the broker while the reader is stopped, so that it alone is timed. Returns when."""
    reader.send_signal(signal.SIGSTOP)
    with ExitStack() as stack:
        nodes = [
            (f"node-{number}", new_stream(), stack.enter_context(socket.create_connection((LOOPBACK, port))))
            for number in range(NODES)
        ]
        for name, _, connection in nodes:
            connection.sendall(_packet(0x10, _text("MQTT") + b"\x04\x02\x00\x00" + _text(name)))
            connection.recv(4, socket.MSG_WAITALL)
        for seq in range(1, EACH + 1):
            for name, stream, connection in nodes:
                payload = encode(event(seq, stream, name, speed_kmh=31.4)).encode()
                connection.sendall(_packet(0x32, _text(topic(name, "event")) + seq.to_bytes(2) + payload))
            for _, _, connection in nodes:
                connection.recv(4, socket.MSG_WAITALL)
    reader.send_signal(signal.SIGCONT)
    return time.monotonic()


def _packet(kind: int, body: bytes) -> bytes:
    return bytes([kind, len(body)] if len(body) < 128 else [kind, 128 | len(body) % 128, len(body) // 128]) + body


def _text(text: str) -> bytes:
    return len(text).to_bytes(2) + text.encode()


def _bare_rate(folder: Path) -> float:
    with closing(_broker(folder)) as broker:
        command = [sys.executable, "-c", BARE_SUBSCRIBER, str(broker.port), str(NODES * EACH)]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as bare:
            assert bare.stdout
            bare.stdout.readline()
            began_s = _flood(broker.port, bare)
            bare.stdout.readline()
            return NODES * EACH / (time.monotonic() - began_s)


def _collectors_rate(folder: Path, location: str) -> float:
    with closing(_broker(folder)) as broker, collecting(location, "--broker", broker.url) as collector:
        time.sleep(0.5)  # for its subscription
        with closing(open_database(location)) as database:
            began_s = _flood(broker.port, collector)
            last = f"SELECT 1 FROM events WHERE node = 'node-{NODES - 1}' LIMIT 1 OFFSET {EACH - 1}"
            wait_for(lambda: database.value(last), 120)
            seconds = time.monotonic() - began_s
            return database.value("SELECT count(*) FROM events") / seconds


def _backlog(folder: Path) -> list[Row]:
    with closing(Journal(folder / "week", 1e9, Stream(STREAM, "elm"))) as journal:
        for seq in range(1, A_WEEK + 1):
            journal.add(event(seq))
            if seq % 2000 == 0:
                journal.commit()
    location, live = str(folder / "week.sqlite"), Stream(new_stream(), "elm")
    with closing(_broker(folder)) as broker, collecting(location, "--broker", broker.url):
        config = Config(node="elm", broker=Broker.parse(broker.url, "url"))
        courier, began_s = Courier(config, Journal(folder / "week", 1e9, live), ["car"]), time.monotonic()
        delays_s: list[float] = []
        with closing(open_database(location)) as database:
            while database.value("SELECT value FROM counters WHERE name = 'events'") < A_WEEK + len(delays_s):
                courier.record(event(seq := len(delays_s) + 1, live.name))
                sent_s = time.monotonic()
                while not database.value("SELECT 1 FROM events WHERE stream = ? AND seq = ?", live.name, seq):
                    time.sleep(0.005)
                delays_s.append(time.monotonic() - sent_s)
                time.sleep(1)
        seconds = time.monotonic() - began_s
        courier.close(linger=False)
    return [
        Row(f"A week's backlog ({A_WEEK} events) into the database", f"{seconds:.0f} s"),
        Row.at_most("Live events into the database meanwhile, 95th percentile", _p95(delays_s), 2, "{:.2f} s"),
    ]


def _p95(values: list[float]) -> float:
    return statistics.quantiles(values, n=20, method="inclusive")[-1]
