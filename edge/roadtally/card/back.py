"""`python -m roadtally.card back`."""

import logging
from argparse import Namespace

from roadtally.card import releases


def run(_: Namespace) -> None:
    releases.go_back()
    logging.warning("an upgrade was interrupted, so the version before it runs again")
