"""`python -m roadtally.card check`."""

from argparse import Namespace
from pathlib import Path

from roadtally.config import SYSTEM_CONFIG, Config, read_config
from roadtally.errors import InputError
from roadtally.model import Model


def run(_: Namespace) -> None:
    check_startable(SYSTEM_CONFIG)


def check_startable(path: Path) -> Config:
    """Refuses what the node would refuse, without touching the camera or the broker."""
    try:
        config = read_config(path)
        if isinstance(config.source, Path):
            config.source.open("rb").close()
        elif not (config.source and config.lines):
            raise InputError("a node needs a [camera] and at least one of [[lines]]")
        if config.broker:
            config.broker.client(config.node, config.node)
        for folder in filter(None, (config.model, config.make_model)):
            Model.load(folder)
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}; correct its name, or copy it there") from None
    except (RuntimeError, ValueError):  # as pathlib refuses ~nobody, and a null character
        raise InputError("one of its paths cannot be a file's name; correct it") from None
    return config
