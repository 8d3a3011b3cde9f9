"""Real processes under every fault at random. Each comes once, unless `make chaos` asks for more events."""

import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from bisect import bisect_right
from contextlib import ExitStack, closing

from benchmarks.scenes import ROOT
from roadtally.delivery.ledger import read_journal
from roadtally.device.clock import BOARD, SET_MARK
from roadtally.ranges import union, without
from tests.chaos.wire import Wire
from tests.fleet import MORNING_S, SmallDisk, query, start_collector
from tests.support import wait_for

EVENTS, SEED = int(os.environ.get("CHAOS_EVENTS", 0)), int(os.environ.get("CHAOS_SEED", 1))
BROKER_SETTINGS = "allow_anonymous true\nmax_queued_messages 100"
DOWN_S = 90


class World:
    def __init__(self, folder, db, broker, wire, disk, rng):
        self.folder, self.db, self.broker, self.wire, self.disk, self.rng = folder, db, broker, wire, disk, rng
        self.state, self.runs, self.truths = disk.folder / "state", 0, []
        for name in (BOARD, "run"):
            (folder / "board" / name).mkdir(parents=True)
        for path in (folder / "board" / SET_MARK, folder / "network-time", folder / "truths"):
            path.touch()
        self._truths = (folder / "truths").open()
        (folder / "node.toml").write_text(f'node = "elm"\nstate_dir = "{self.state}"\n[mqtt]\nurl = "{wire.url}"\n')
        # PostgreSQL gets two collectors on a shared subscription.
        self.shares = [["--share", "a"], ["--share", "b"]] if db.startswith("postgresql") else [[]]
        self.collectors = [start_collector(db, "--broker", broker.url, *share) for share in self.shares]
        self.start_node()

    def passed(self):
        self.truths += map(json.loads, self._truths.readlines())
        return len(self.truths)

    def let_pass(self, least=200, most=900):
        wanted = self.passed() + self.rng.randint(least, most)
        wait_for(lambda: self.passed() >= wanted or self.node.poll(), 120)
        assert self.node.poll() is None

    def start_node(self):
        self.runs += 1
        start_s = self.truths[-1][2] + DOWN_S if self.passed() else MORNING_S
        command = [sys.executable, "-m", "tests.chaos.node", self.folder, str(self.runs), str(start_s)]
        self.node = subprocess.Popen(command, cwd=ROOT, stdout=subprocess.DEVNULL)
        self.let_pass(1200, 2000)

    def kill_node(self):
        _kill(self.node)
        self.start_node()

    def kill_broker(self):
        _kill(self.broker.process)
        self.let_pass()
        self.broker.start(BROKER_SETTINGS)

    def kill_collector(self):
        _kill(self.collectors[number := self.rng.randrange(len(self.collectors))])
        self.collectors[number] = start_collector(self.db, "--broker", self.broker.url, *self.shares[number])

    def cut_link(self):
        self.wire.swallowing = True
        self.let_pass(1000, 1500)
        self.wire.cut()

    def overflow_queue(self):
        for collector in self.collectors:
            collector.send_signal(signal.SIGSTOP)
        self.let_pass(1200, 1800)
        for collector in self.collectors:
            collector.send_signal(signal.SIGCONT)

    def fill_disk(self):
        for _ in range(2):  # the node has a reserve, which it gives up the first time
            self.disk.fill()
            self.let_pass(1100, 1400)
        if self.rng.random() < 0.5:
            self.kill_node()
        self.disk.clear()

    def restore_journal(self):
        """The copy is taken as a power cut would leave it."""
        self.node.send_signal(signal.SIGSTOP)
        os.waitpid(self.node.pid, os.WUNTRACED)
        shutil.copytree(self.state, self.folder / "copy", ignore=shutil.ignore_patterns("*.sock", "*.reserve"))
        self.node.send_signal(signal.SIGCONT)
        self.let_pass(1200, 1800)
        _kill(self.node)
        shutil.rmtree(self.state)
        shutil.move(self.folder / "copy", self.state)
        self.start_node()

    def step_clock(self):
        """It wakes three days behind, and may be restarted before the network sets it."""
        (self.folder / "network-time").unlink()
        (self.folder / "board" / SET_MARK).unlink()
        for _ in range(self.rng.randint(1, 2)):
            self.kill_node()
        (self.folder / "network-time").touch()
        wait_for((self.folder / "board" / SET_MARK).exists)
        self.let_pass(1100, 1400)

    def calm(self):
        (self.folder / "quiet").touch()

        def whole():
            ids = {f"{stream}-{seq}" for stream, seq in query(self.db, "SELECT stream, seq FROM events")}
            held = [record for record in map(json.loads, read_journal(self.state)) if "class" in record]
            newest = (held[-1]["model"].split("-")[0], held[-1]["track"].split("-t")[1])
            return (
                self.passed()
                and newest == (f"run{self.runs}", str(self.truths[-1][1]))
                and {record["id"] for record in held} <= ids
                and not query(self.db, "SELECT * FROM gaps WHERE gone = 0")
            )

        wait_for(lambda: time.sleep(0.5) or whole(), 240)

    def close(self):
        for process in (self.node, *self.collectors):
            _kill(process)
        self._truths.close()


def _kill(process):
    process.kill()
    process.wait()


FAULTS = (
    "kill_node",
    "kill_broker",
    "kill_collector",
    "cut_link",
    "overflow_queue",
    "fill_disk",
    "restore_journal",
    "step_clock",
)


def test_every_event_is_stored_once_or_its_stretch_is_not_covered(db, mosquitto, tmp_path):
    rng = random.Random(f"{SEED} {db.startswith('postgresql')}")
    with ExitStack() as stack:
        disk = stack.enter_context(closing(SmallDisk(tmp_path / "card", 48)))
        wire = stack.enter_context(closing(Wire(mosquitto.start(BROKER_SETTINGS).port)))
        world = stack.enter_context(closing(World(tmp_path, db, mosquitto, wire, disk, rng)))
        faults = 0
        while not faults or world.passed() < EVENTS:
            for fault in rng.sample(FAULTS, len(FAULTS)):
                print(fault, "after", world.passed(), file=sys.stderr)
                getattr(world, fault)()
                world.let_pass()
                faults += 1
        world.calm()

    truths = {(f"run{run}", str(track)): (unix_s, name) for run, track, unix_s, name in world.truths}
    rows = query(db, "SELECT model, track, time_ms, class, unsynced FROM events")
    found = {(model.split("-")[0], track.split("-t")[1]): rest for model, track, *rest in rows}
    assert len(found) == len(rows), "a road user was stored twice"
    for key, (time_ms, name, unsynced) in found.items():
        assert name == truths[key][1]
        assert unsynced or abs(time_ms - 1000 * truths[key][0]) < 5

    seen = union(query(db, "SELECT time_ms, time_ms + length_ms FROM coverage WHERE lost IS NULL"))
    covered = without(seen, union(query(db, "SELECT from_ms, to_ms FROM gaps WHERE from_ms IS NOT NULL")))
    starts = [start for start, _ in covered]
    claimed = {key for key, (unix_s, _) in truths.items() if _holds(covered, starts, 1000 * unix_s)}
    assert not claimed - found.keys(), "road users are missing from a stretch that is shown as covered"
    assert len(claimed) > 0.25 * len(truths)
    assert not query(db, "SELECT * FROM set_aside")
    print(
        f"{len(truths)} road users, {faults} faults: {len(found)} stored once, {len(truths) - len(found)} lost by the "
        f"node in stretches shown as not covered, {sum(row[-1] for row in rows)} left marked as unsynced"
    )


def _holds(ranges, starts, value):
    return (index := bisect_right(starts, value)) > 0 and value <= ranges[index - 1][1]
