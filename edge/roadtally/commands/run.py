"""`roadtally run`."""

from argparse import Namespace
from pathlib import Path

from roadtally.cameras.source import open_feed
from roadtally.commands.footage import build_pipeline
from roadtally.config import read_config
from roadtally.device.daemon import Daemon
from roadtally.device.notify import stop_signal


def run(arguments: Namespace) -> None:
    config = read_config(arguments.config)
    feed = open_feed(config.source, detail=config.make_model is not None)
    pipeline = build_pipeline(config, config.source if isinstance(config.source, Path) else None)
    Daemon(config, pipeline, feed).run(stop_signal())
