"""Real nodes and collectors as processes, and records to feed them."""

import os
import subprocess
from contextlib import closing, contextmanager

import pytest

from roadtally.messages import timestamp
from roadtally_collect.store.database import open_database
from roadtally_collect.store.settle import settle
from tests.support import installed, program

STREAM, MORNING_S = "0123456789abcdef", 1_803_891_600.0


def event(seq, stream=STREAM, node="elm", **changes):
    return {
        "id": f"{stream}-{seq}",
        "node": node,
        "time": timestamp(MORNING_S + seq),
        "offset_s": float(seq),
        "line": "main",
        "direction": "up",
        "position": 0.5,
        "track": f"{stream}-t{seq}",
        "class": "car",
        "confidence": 0.9,
        "model": "m",
    } | changes


def status(last, stream=STREAM, node="elm", hardware="board-a"):
    return {
        "node": node,
        "hardware": hardware,
        "time": timestamp(MORNING_S),
        **{"interval_s": 60, "coverage": 1, "fps": 15, "dropped_frames": 0, "behind": False, "events": 0, "backlog": 0},
        "journal": {"stream": stream, "last": last},
        "temperature_c": None,
        "versions": {"roadtally": "0", "model": "m"},
        "learning": {"mode": "off"},
    }


def query(db, text, *values):
    with closing(open_database(db, create=True)) as database:
        settle(database)
        return database.rows(text, *values)


def stored(db):
    return query(db, "SELECT count(*) FROM events")[0][0]


def start_collector(db, *options, **popen):
    command = [installed("roadtally-collect"), "run", "--db", db, "--listen", "127.0.0.1:0", *map(str, options)]
    return subprocess.Popen(command, text=True, **popen)


@contextmanager
def collecting(db, *options):
    """Once it is connected. What it has said so far is its `said`."""
    with start_collector(db, *options, stderr=subprocess.PIPE) as collector:
        try:
            collector.said = ""
            while "connected to the broker" not in collector.said:
                collector.said += (line := collector.stderr.readline())
                assert line, collector.said
            yield collector
        finally:
            collector.kill()


class SmallDisk:
    def __init__(self, folder, megabytes):
        if os.geteuid():
            pytest.skip("needs root, to mount a small disk")
        self.folder = folder
        folder.mkdir()
        subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={megabytes}m", "small", folder], check=True)

    def fill(self):
        with (self.folder / "filler").open("ab", buffering=0) as filler, pytest.raises(OSError, match="No space"):
            while True:
                filler.write(bytes(1 << 20))

    def clear(self):
        (self.folder / "filler").unlink(missing_ok=True)

    def close(self):
        subprocess.run(["umount", "--lazy", self.folder], check=True)


def certify(folder, name, authority=None, address=None):
    """Writes NAME.crt and NAME.key, signed by the authority of that name or else by itself."""
    command = [program("openssl"), "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
    command += ["-subj", f"/CN={name}", "-keyout", f"{name}.key", "-out", f"{name}.crt", "-days", "2"]
    if authority:
        command += ["-CA", f"{authority}.crt", "-CAkey", f"{authority}.key", "-addext", "basicConstraints=CA:FALSE"]
    else:
        command += ["-addext", "keyUsage=keyCertSign"]
    if address:
        command += ["-addext", f"subjectAltName=IP:{address}"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
