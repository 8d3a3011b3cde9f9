"""The `roadtally-collect` command. Each subcommand is a module with a `run`, imported only when it is called."""

import logging
import os
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from roadtally.commands.parser import Parser


def main() -> int:
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    parser = Parser("roadtally-collect", "Store what roadtally nodes count, and report on it.")

    def command(name: str, summary: str) -> ArgumentParser:
        each = parser.command(name, summary, extra="collect")
        _setting(each, "--db", "PATH_OR_URL", "a SQLite file or a postgresql:// URL", "roadtally.sqlite")
        return each

    run = command("run", "store what the nodes publish, and serve the dashboard")
    _setting(run, "--broker", "URL", "mqtt://HOST:PORT or mqtts://; without it, a broker is run on loopback")
    _setting(run, "--broker-port", "PORT", "where that built-in broker listens", "1883", type=int)
    _setting(run, "--broker-password-file", "FILE", "holds the password for the broker", type=Path)
    _setting(run, "--ca-file", "FILE", "the authority that signed the broker's certificate", type=Path)
    _setting(run, "--cert-file", "FILE", "a certificate to log in to the broker with", type=Path)
    _setting(run, "--key-file", "FILE", "that certificate's key", type=Path)
    _setting(run, "--share", "NAME", "share the work with other collectors, each under a name of its own")
    _setting(run, "--listen", "HOST:PORT", "where the dashboard is served", "127.0.0.1:8080")
    _setting(run, "--password-file", "FILE", "holds the dashboard's password; needed beyond loopback", type=Path)

    load = command("import", "load the events of 'roadtally count', or a journal from 'roadtally export'")
    load.add_argument("files", type=Path, nargs="+", metavar="FILE")
    load.add_argument("--replace", action="store_true", help="drop an earlier count of the same video")

    export = command("export", "write every stored event to a file, and the coverage beside it")
    export.add_argument("--events", type=Path, metavar="OUT.jsonl", required=True)
    return parser.dispatch(__name__)


def _setting(
    command: ArgumentParser, option: str, metavar: str, summary: str, default: str | None = None, **more: Any
) -> None:
    """It may also come from the environment, which other users cannot read: --db from ROADTALLY_DB."""
    variable = "ROADTALLY" + option[1:].upper().replace("-", "_")
    summary += f" (default: {default})" if default else ""
    command.add_argument(option, metavar=metavar, default=os.environ.get(variable) or default, help=summary, **more)
