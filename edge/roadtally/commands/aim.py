"""`roadtally aim`."""

import secrets
import sys
from argparse import Namespace
from contextlib import closing

import cv2

from roadtally.aim.door import Door
from roadtally.aim.keys import check_key
from roadtally.config import SYSTEM_CONFIG, read_config
from roadtally.errors import InputError

MOST_MINUTES = 240
LINK_LETTERS, LINK_LENGTH = "abcdefghjkmnpqrstuvwxyz23456789", 14  # none that can be mistaken for another


def run(arguments: Namespace) -> None:
    path = (arguments.config or SYSTEM_CONFIG).absolute()
    if not 0 < arguments.minutes <= MOST_MINUTES:
        raise InputError(f"--minutes must be above 0 and at most {MOST_MINUTES}")
    if not arguments.config and not path.exists():
        if arguments.at_boot:
            return
        raise InputError(f"there is no {path}; name the configuration with --config")
    config = read_config(path)
    if not arguments.at_boot:
        secret = "".join(secrets.choice(LINK_LETTERS) for _ in range(LINK_LENGTH))
    elif config.aim_key:
        check_key(secret := config.aim_key)
    else:
        return
    # Only now, since most boots end above.
    from roadtally.aim.app import Page
    from roadtally.aim.server import Server, addresses, listen
    from roadtally.commands.run import stop_signal

    listener, stop = listen(arguments.listen), stop_signal()
    places, door = addresses(listener), Door(secret, 60 * arguments.minutes, once=not arguments.at_boot)
    with closing(Page(path, door)) as page:
        server = Server(listener, page.app)
        if arguments.at_boot:
            print(f"Open for {arguments.minutes:g} minutes, with the key, at {' or '.join(places)}", flush=True)
        else:
            _show([f"{place}#{secret}" for place in places], arguments.minutes)
        while door.left_s and not stop.wait(0.2):
            pass
        door.close()
    server.close(stop)
    print("The page has closed.")


def _show(links: list[str], minutes: float) -> None:
    """The secret follows a #, so a messenger that previews the link neither sees it nor uses it up."""
    if sys.stdout.isatty():
        modules = cv2.QRCodeEncoder.create().encode(links[0]) == 0
        for upper, lower in zip(modules[::2], [*modules[1::2], modules[-1]], strict=False):
            print("\033[30;107m" + "".join(" ▄▀█"[each] for each in 2 * upper + lower) + "\033[0m")
    print(f"Open this on a phone on the same network. It works once, and the page closes in {minutes:g} minutes.")
    print(*links, sep="\n", flush=True)
