"""`python -m roadtally.card`, which the units and the installer call."""

import logging
import sys

from roadtally.commands.parser import Parser

logging.basicConfig(level=logging.INFO, format="%(message)s")
parser = Parser("roadtally.card", "Set a node up from its boot partition, and change its version.")
parser.command("apply", "apply the roadtally.toml on the boot partition")
parser.command("check", "check that the node could start with the live configuration")
parser.command("back", "undo an upgrade that was interrupted")
switch = parser.command("switch", "run this release, and go back if its self-test fails")
switch.add_argument("--keep", action="store_true", help="keep it even if the self-test fails")
switch.add_argument("--no-start", action="store_true", help="in an image: only enable it")
sys.exit(parser.dispatch("roadtally.card"))
