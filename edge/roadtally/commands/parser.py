"""Subcommands, one-line errors and exit statuses, for all of the project's commands."""

import argparse
import errno
import gc
import sys
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from roadtally import __version__
from roadtally.errors import InputError, JobError

USERS_MISTAKES = (errno.ENOENT, errno.EISDIR, errno.ENOTDIR, errno.EACCES, errno.EEXIST, errno.ENAMETOOLONG)


def check_writable(*outputs: Path | None, inputs: Iterable[Path | None] = ()) -> None:
    """Refuse the outputs' paths before the work that would fill them, and before anything is overwritten."""
    taken = [path.resolve() for path in inputs if path]
    for path in filter(None, outputs):
        if path.resolve() in taken:
            raise InputError(f"{path} is named twice, and would be overwritten; give each output its own file")
        if path.is_dir() or not path.parent.is_dir():
            raise InputError(f"{path} cannot be written; name a file in a folder that exists")
        taken.append(path.resolve())


class _OneLine(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}; see '{self.prog} --help'\n")


class Parser:
    def __init__(self, program: str, description: str) -> None:
        self._parser = _OneLine(program, description=description)
        self._parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
        self._commands = self._parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
        self._extras: dict[str, str] = {}

    def command(self, name: str, summary: str, extra: str = "") -> argparse.ArgumentParser:
        """`extra` is the part of the distribution that the subcommand needs."""
        self._extras[name] = extra
        return self._commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")

    def dispatch(self, package: str) -> int:
        sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
        arguments = self._parser.parse_args()
        try:
            command = import_module(f"{package}.{arguments.command}")
            gc.freeze()  # or every full collection walks all that was imported
            command.run(arguments)
        except InputError as error:
            return self._fail(2, error)
        except JobError as error:
            return self._fail(1, error)
        except OSError as error:
            message = f"{error.filename}: {error.strerror}" if error.filename else error
            return self._fail(2 if error.errno in USERS_MISTAKES else 1, message)
        except ModuleNotFoundError as error:
            if not (extra := self._extras[arguments.command]):
                raise
            return self._fail(2, f'{error.name} is not installed; in the checkout, run: pip install ".[{extra}]"')
        except KeyboardInterrupt:
            return self._fail(1, "interrupted")
        return 0

    def _fail(self, status: int, message: object) -> int:
        print(f"{self._parser.prog}: {message}", file=sys.stderr)
        return status
