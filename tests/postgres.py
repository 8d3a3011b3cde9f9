import itertools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import psycopg
import pytest

from roadtally_collect.broker import LOOPBACK, free_port


class Postgres:
    """A real server on a free loopback port."""

    def __init__(self):
        found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or [shutil.which("initdb")]
        self._programs = Path(found[-1] or pytest.skip("needs the system package postgresql")).parent
        self._user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        self.folder, self.port, self._numbers = (
            Path(tempfile.mkdtemp(prefix="roadtally-pg-")),
            free_port(),
            itertools.count(),
        )
        if self._user:
            shutil.chown(self.folder, self._user)
        self._run("initdb", "--username=roadtally", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync")
        self.start()

    def start(self):
        options = f"-p {self.port} -k {self.folder} -h {LOOPBACK}"
        self._run("pg_ctl", "start", "--wait", "--log", self.folder / "log", "-o", options)

    def stop(self):
        self._run("pg_ctl", "stop", "--mode=immediate")

    def new_database(self):
        """Its URL."""
        server, name = f"postgresql://roadtally@{LOOPBACK}:{self.port}", f"counts{next(self._numbers)}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"

    def close(self):
        self.stop()
        shutil.rmtree(self.folder)

    def _run(self, name, *arguments):
        command = [self._programs / name, *arguments, "-D", self.folder / "data"]
        subprocess.run(command, user=self._user, cwd="/", check=True, stdout=subprocess.DEVNULL)
