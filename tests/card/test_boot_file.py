import os
import random
import subprocess

import pytest

from benchmarks.scenes import ROOT
from roadtally.card import apply as applying
from roadtally.card import files
from roadtally.card.access import host_name
from roadtally.card.apply import apply
from roadtally.card.settings import KEPT
from roadtally.card.switch import with_lazytime
from roadtally.config import read_config
from roadtally.device.identity import default_name
from tests.support import program

GOOD = """node = "Mill Lane"  # by the school
[camera]
source = "rtsp://cam:lens-secret@192.0.2.9/live"
[wifi]
name = "Sam’s phone"
password = "wifi secret"
country = "gb"
[mqtt]
url = "mqtt://192.0.2.1"
password = "mqtt-secret"
[aim]
key = "purple tractor secret window"
[[lines]]
name = "main"
from = [0.1, 0.6]
to = [0.9, 0.6]
directions = { up = "north", down = "south" }
"""
AIMED = '[[lines]]\nname = "aimed"\nfrom = [0.3, 0.3]\nto = [0.3, 0.9]\n'
PROFILES = "etc/NetworkManager/system-connections"


class Card:
    def __init__(self, root):
        self.root, self.boot = root, root / "boot/firmware"
        self.file, self.live = self.boot / "roadtally.toml", root / "etc/roadtally/roadtally.toml"
        self.boot.mkdir(parents=True)
        self.live.parent.mkdir(parents=True)
        (root / "etc/hosts").write_text("127.0.0.1\tlocalhost\n127.0.1.1\traspberrypi\n")

    def start(self, content=None):
        """The note."""
        if content is not None:
            self.file.write_bytes(content.encode() if isinstance(content, str) else content)
        apply(self.root)
        return (self.boot / "roadtally-note.txt").read_text(encoding="utf-8-sig")

    def edit(self, old, new):
        assert old in (text := self.file.read_text(encoding="utf-8-sig"))
        return self.start(text.replace(old, new))

    def aim(self):
        self.live.write_text(self.live.read_text().partition("[[lines]]")[0] + AIMED)

    @property
    def config(self):
        return read_config(self.live)

    def contents(self, folder=""):
        paths = (self.root / folder).rglob("*")
        return {str(path.relative_to(self.root)): path.read_bytes() for path in paths if path.is_file()}


@pytest.fixture
def card(tmp_path):
    return Card(tmp_path / "card")


def test_the_file_as_it_comes_counts_with_the_camera_and_opens_no_door(card):
    assert "was accepted" in card.start((ROOT / "systemd/card/roadtally.toml").read_text())
    config = card.config
    assert (config.source, len(config.lines), config.broker, config.aim_key) == ("picamera", 1, None, None)
    assert (card.root / "etc/hostname").read_text() == f"{default_name()}\n"
    assert card.contents(PROFILES) == card.contents("etc/ssh") == {}


def test_secrets_move_off_the_boot_partition_and_last_through_later_edits(card):
    card.start(GOOD)
    assert not [name for name, content in card.contents("boot").items() if b"secret" in content]
    assert "# by the school" in card.file.read_text()
    assert "was accepted" in card.edit("Mill Lane", "Elm Street")
    config = card.config
    assert (config.node, config.broker.password) == ("Elm Street", "mqtt-secret")
    assert (config.source, config.aim_key) == ("rtsp://cam:lens-secret@192.0.2.9/live", "purple tractor secret window")
    assert r"psk=wifi\ssecret" in (card.root / PROFILES / "roadtally-wifi.nmconnection").read_text()
    assert "wifi" not in card.live.read_text()
    assert (card.root / "etc/hosts").read_text() == "127.0.0.1\tlocalhost\n127.0.1.1\telm-street\n"
    for name, content in card.contents().items():
        assert b"secret" not in content or (card.root / name).stat().st_mode & 0o077 == 0


def test_the_old_file_is_zeroed_where_it_lay(card):
    card.file.write_text(GOOD)
    with card.file.open("rb") as old:
        card.start()
        assert set(old.read()) == {0}


def test_a_boot_with_nothing_new_writes_nothing_and_keeps_edits_made_on_the_node(card):
    card.start(GOOD)
    card.live.write_text("journal_mb = 50\n" + card.live.read_text())
    for path in card.root.rglob("*"):
        os.utime(path, (1, 1))
    card.start()
    assert [path for path in card.root.rglob("*") if path.stat().st_mtime != 1] == []


def test_a_broken_live_configuration_is_rebuilt(card):
    card.start(GOOD)
    card.live.write_text("node = ")
    card.start()
    assert card.config.broker.password == "mqtt-secret"
    card.aim()
    card.live.write_text(card.live.read_text().replace("source", "sauce"))
    card.start()
    assert card.config.lines[0].name == "aimed"


def test_aimed_lines_stand_until_the_file_gives_other_lines(card):
    card.start(GOOD)
    card.aim()
    card.start()
    card.edit("Mill Lane", "Elm Street")
    assert (card.config.node, card.config.lines[0].name) == ("Elm Street", "aimed")
    card.edit("0.9, 0.6", "0.8, 0.6")
    assert card.config.lines[0].end == (0.8, 0.6)
    card.aim()
    card.start(card.file.read_bytes().partition(b"[[lines]]")[0])
    assert card.config.lines[0].name == "aimed"


def test_removing_a_table_closes_its_door(card):
    card.start(GOOD)
    card.start('node = "elm"')
    assert card.contents(PROFILES) == {}
    assert not [name for name, content in card.contents().items() if b"secret" in content]


def curled(text):
    return "".join(part + "“”"[number % 2] for number, part in enumerate(text.split('"')))[:-1]


@pytest.mark.parametrize(
    "saved",
    [
        GOOD.replace("\n", "\r\n").encode("utf-8-sig"),
        GOOD.replace("\n", "\r").rstrip(),
        curled(GOOD),
        curled(GOOD).replace("“", '"'),
        curled(GOOD).replace("“", "„").replace("”", "“"),
        curled(GOOD).replace("“", "«\xa0").replace("”", "\xa0»"),
        GOOD.replace('"wifi secret"', "‘wifi secret’"),
        GOOD.replace(" = ", "\xa0=\xa0"),
    ],
    ids=["notepad", "old-mac", "textedit", "half-curled", "german", "french", "single", "no-break-space"],
)
def test_what_editors_save_gives_the_same_node(card, tmp_path, saved):
    (clean := Card(tmp_path / "clean")).start(GOOD)
    assert "was accepted" in card.start(saved)
    assert card.contents("etc") == clean.contents("etc")
    assert 'node = "Mill Lane"  # by the school' in card.file.read_text()


def test_curly_quotes_inside_a_password_are_its_own(card):
    card.start(curled(GOOD).replace("“mqtt-secret”", '"a=“b”, c"'))
    assert card.config.broker.password == "a=“b”, c"


def test_a_file_saved_with_txt_added_takes_the_place_of_the_old_one(card):
    (card.boot / "roadtally.toml.txt").write_text(GOOD)
    card.start('node = "old"')
    assert card.config.node == "Mill Lane"
    assert sorted(path.name for path in card.boot.iterdir()) == ["roadtally-note.txt", "roadtally.toml"]
    assert KEPT in card.file.read_text()


@pytest.mark.parametrize(
    ("bad", "advice"),
    [
        (GOOD.encode("utf-16"), "UTF-8 as the encoding"),
        (r"{\rtf1\ansi node = 1}", "Make Plain Text"),
        (GOOD.replace('"wifi secret"', "wifi secret"), "line 6"),
        (GOOD.replace("wifi secret", r"wifi\secret"), "key = 'text'"),
        (GOOD.replace("wifi secret", r"wifi\nsecret"), "single quotes"),
        (GOOD.replace("wifi secret", "secret"), "8 to 63"),
        (GOOD.replace('"wifi secret"', "12345678"), "text in quotes"),
        (GOOD.replace("[wifi]", "[wi-fi]"), "did you mean 'wifi'"),
        (GOOD.replace('name = "Sam', 'ssid = "Sam'), "spelled name"),
        (GOOD.replace('country = "gb"', ""), "wifi.country"),
        (GOOD.replace("purple tractor secret window", "password1234"), "too easy to guess"),
        (GOOD.replace("purple", "pürple"), "no accents"),
        (GOOD.replace("mqtt://", "http://"), "mqtt.url"),
        (GOOD.replace("[0.1, 0.6]", "[100, 600]"), "not in pixels"),
        (GOOD.replace("mqtt-secret", f"x{KEPT}"), "type it again"),
        (GOOD.replace('password = "mqtt-secret"', 'password_file = "../../etc/hosts"'), "beside roadtally.toml"),
        (GOOD.replace('password = "mqtt-secret"', 'password_file = "absent"'), "copy it there"),
        (GOOD + '[ssh]\nkey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI"', "whole line"),
        ('[camera]\nsource = "absent.mp4"', "absent.mp4"),
        ('model = "absent"', "absent"),
        ('state_dir = "/home"', "remove that line"),
        ("", "it is empty"),
        ("lines = []", "at least one"),
        ("node = " + "[" * 5000, "nested too deeply"),
        ("#" * 70_000, "limit of 64 kB"),
    ],
    ids=lambda value: value[:20] if len(value) < 40 else "",
)
def test_a_bad_file_leaves_the_last_good_one_and_a_note_with_no_secret(card, caplog, bad, advice):
    program("ssh-keygen", "openssh-client")
    card.start(GOOD)
    before = card.contents("etc") | card.contents("var")
    note = card.start(bad)
    assert "NOT accepted" in note
    assert advice in note
    assert "secret" not in note + caplog.text
    assert card.contents("etc") | card.contents("var") == before
    assert card.file.read_bytes() == (bad.encode() if isinstance(bad, str) else bad)


def test_a_file_copied_from_another_node_asks_for_its_secrets(card, tmp_path):
    (other := Card(tmp_path / "other")).start(GOOD)
    assert "type it again" in card.start(other.file.read_bytes())
    assert (card.root / "etc/hostname").read_text() == f"{default_name()}\n"


def test_keys_and_certificates_are_taken_from_beside_the_file(card):
    make = "req -x509 -newkey ed25519 -nodes -subj /CN=elm -keyout elm.key -out elm.crt"
    subprocess.run([program("openssl"), *make.split()], cwd=card.boot, check=True, capture_output=True)
    subprocess.run([program("ssh-keygen", "openssh-client"), "-qt", "ed25519", "-N", "", "-f", card.root / "id"])
    key, public = (card.boot / "elm.key").read_bytes(), (card.root / "id.pub").read_text()
    tls = 'url = "mqtts://192.0.2.1"\nca_file = "elm.crt"\ncert_file = "elm.crt"\nkey_file = "elm.key"'
    assert "installer@elm.local" in card.start(f'node = "elm"\n[mqtt]\n{tls}\n[ssh]\nkey = "{public.strip()}"')
    assert not (card.boot / "elm.key").exists()
    assert "was accepted" in card.edit('"elm"', '"oak"')
    assert card.config.broker.key_file.read_bytes() == key
    assert (card.root / "etc/ssh/installer.keys").read_text() == public
    (card.boot / "elm.crt").write_text("not a certificate")
    assert "holds no certificate" in card.start()
    card.config.broker.tls_context()


def test_a_power_cut_at_any_write_loses_no_secret(card, tmp_path, monkeypatch):
    card.start(GOOD)
    put, cuts = files.put, 0
    while True:
        (cut := Card(tmp_path / str(cuts))).file.write_text(GOOD)
        writes = iter(range(cuts))
        with monkeypatch.context() as patch:
            for module in (files, applying):
                patch.setattr(module, "put", lambda *given, writes=writes: (next(writes), put(*given)))
            try:
                cut.start()
                break
            except StopIteration:
                cuts += 1
        cut.start()
        assert cut.contents() == card.contents()
    assert cuts > 10


def test_no_damage_to_the_file_gets_past_the_note(card):
    rng, rows = random.Random(1), GOOD.splitlines()
    keys = ["node", "camera", "wifi", "mqtt", "aim", "ssh", "lines", "road", "model", "source", "url", "key", "ca_file"]
    values = ["1", "[]", "{}", "[{}]", '""', '"\\u0000"', "2027-01-01", '"~x"', "true", '"."', f'"{"x" * 5000}"']
    card.start(GOOD)
    for _ in range(200):
        damaged = [row for row in rows if rng.random() > 0.1] if rng.random() > 0.3 else []
        damaged.insert(rng.randint(0, len(damaged)), f"{rng.choice(keys)} = {rng.choice(values)}")
        card.start("\n".join(damaged))
        assert card.config.lines


@pytest.mark.parametrize(("node", "host"), [("Rue de l'Été 4", "rue-de-l-ete-4"), ("東通り", default_name())])
def test_any_node_name_gives_a_host_name(node, host):
    assert host_name(node) == host


def test_lazytime_is_added_to_the_root_once():
    fstab = (
        "#x / ext4 defaults 0 1\nPARTUUID=1-01 /boot/firmware vfat defaults 0 2\nPARTUUID=1-02  /  ext4  noatime  0 1\n"
    )
    assert with_lazytime(with_lazytime(fstab)) == fstab.replace("noatime", "noatime,lazytime")
