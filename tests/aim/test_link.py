import re
import socket
import sys

import cv2
import numpy as np

from roadtally.aim.server import addresses
from roadtally.commands.aim import _show

LINK = "http://127.0.0.1:8420/#abcdefghjkmnpq"


def test_a_terminal_shows_the_link_as_a_code_that_can_be_scanned(capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    _show([LINK], 15)
    rows = re.findall(r"107m(.*)\033", capsys.readouterr().out)
    dark = np.array([[each in inked for each in row] for row in rows for inked in ("▀█", "▄█")])
    picture = np.kron(255 * ~dark, np.ones((8, 8))).astype(np.uint8)
    assert cv2.QRCodeDetector().detectAndDecode(picture)[0] == LINK


def test_for_every_interface_the_link_names_addresses_that_a_phone_can_use():
    with socket.socket() as unbound:  # it reads as 0.0.0.0, and listens nowhere
        links = addresses(unbound)
    assert links and all(re.fullmatch(r"http://[1-9]\d*(\.\d+){3}:0/", link) for link in links)
