"""`python -m roadtally.card apply`: at each boot, from the boot partition to the system."""

import logging
import re
import socket
import subprocess
from argparse import Namespace
from pathlib import Path

from roadtally.card import bootfile, live
from roadtally.card.access import HOTSPOT_ADDRESS, SECTIONS, Access
from roadtally.card.files import put, put_and_wipe
from roadtally.card.settings import KEPT, Settings, hide_secrets
from roadtally.config import HOMES, SYSTEM_CONFIG, TOP_KEYS, Config
from roadtally.config import SECTIONS as NODE_SECTIONS
from roadtally.device.identity import default_name
from roadtally.errors import InputError
from roadtally.tables import Table

BOOT, NOTE = "boot/firmware", "roadtally-note.txt"
ACCEPTED = "var/lib/roadtally-card/accepted.json"
log = logging.getLogger(__name__)


def run(_: Namespace) -> None:
    root = Path("/")
    apply(root)
    socket.sethostname((root / "etc/hostname").read_text().strip())
    subprocess.run(["fstrim", root / BOOT], capture_output=True)  # an editor's earlier copies lie in the free space


def apply(root: Path) -> None:
    try:
        note = _accept(root)
    except InputError as error:
        if not (root / ACCEPTED).exists():
            _name_host(root, default_name())
        note = (
            f"{bootfile.NAME} was NOT accepted:\n\n    {error}\n\n"
            "The node runs with the last settings that it accepted, or else with its defaults.\n"
            "Any password that you have just typed is still in the file. Correct it, and boot again.\n"
        )
        log.error("%s was not accepted: %s", bootfile.NAME, error)
    put(root / BOOT / NOTE, bootfile.for_any_editor(note))


def _accept(root: Path) -> str:
    """Nothing is written until all is checked, and no secret is wiped until it is stored."""
    boot, live_path = root / BOOT, root / SYSTEM_CONFIG.relative_to("/")
    before = Settings.load(root / ACCEPTED)
    document = bootfile.read(path := bootfile.find(boot))
    homes = HOMES | {"country": "under [wifi]", "key": "under [aim] or [ssh]"}
    Table(document.unwrap(), "", (*TOP_KEYS, *NODE_SECTIONS, *SECTIONS), homes)
    new = Settings.gather(document, boot, before)
    files = live.live_files(new, before, live.read_aimed(live_path), boot)
    config = live.try_out(files)
    access = Access.read(new.values, config)

    _name_host(root, access.host)
    for name, (text, mode) in access.files().items():
        put(root / name, text.encode() if text else None, mode)
    if new != before or not live.is_startable(live_path):  # so an edit made over SSH outlasts the next boot
        for name, content in files.items():
            put(live_path.with_name(name), content, 0o600)
    put(root / ACCEPTED, new.dump(), 0o600)

    if hide_secrets(document) or path.name != bootfile.NAME:
        (boot / bootfile.NAME).touch()
        put_and_wipe(boot / bootfile.NAME, bootfile.for_any_editor(document.as_string()))
    for moved in (new.secret_paths(boot) | {path}) - {boot / bootfile.NAME}:
        put_and_wipe(moved, None)
    log.info("%s accepted: this is node %s", bootfile.NAME, config.node)
    return _summary(config, access)


def _name_host(root: Path, host: str) -> None:
    hosts = re.sub(r"(?m)^127\.0\.1\.1\s.*\n?", "", (root / "etc/hosts").read_text()).rstrip("\n")
    put(root / "etc/hosts", f"{hosts}\n127.0.1.1\t{host}\n".encode())
    put(root / "etc/hostname", f"{host}\n".encode())


def _summary(config: Config, access: Access) -> str:
    aiming = (
        f"for 15 minutes after each boot, at http://{access.host}.local:8420\n"
        f'        or, away from Wi-Fi, join "{access.hotspot}" with the key and open http://{HOTSPOT_ADDRESS}:8420'
    )
    return (
        f"{bootfile.NAME} was accepted.\n\n"
        f"Node:   {config.node}\n"
        f"Counts: kept on this card{f', and sent to {config.broker}' if config.broker else ''}\n"
        f"Wi-Fi:  {access.network or 'none'}\n"
        f"SSH:    {f'ssh installer@{access.host}.local' if access.ssh_keys else 'off'}\n"
        f"Aiming: {aiming if access.aim_key else 'off; set a key under [aim] to open it'}\n\n"
        f'Secrets have been moved off this partition. Leave each "{KEPT}" as it is, or type a new value over it.\n'
    )
