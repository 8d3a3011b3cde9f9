"""`make image-test`: two boots of the image on an emulated Pi 3B. The tests are one story, and run in order."""

import json
import re
from collections import defaultdict
from contextlib import closing
from operator import itemgetter
from types import SimpleNamespace

import pytest

from benchmarks.scenes import ROOT
from tests.broker import Mosquitto
from tests.card.board import HOST, Board, run
from tests.support import LINE_OPTION, call, count_file, ffmpeg, program

IMAGE = ROOT / "build/card/roadtally.img"
CONFIG = "/etc/roadtally/roadtally.toml"
PASSWORD, AIM_KEY, WIFI_NAME, WIFI_PASSWORD = "s3cret #word", "purple tractor window", "Café; Sam’s", r" back\slash; 9"
SURE = 0.8
# The second simulated radio, in a network of its own.
PHONE = """
ip netns add phone
iw phy "$(cat /sys/class/net/wlan1/phy80211/name)" set netns name phone
"""
VISIT = (ROOT / "tests/systemd/phone.py").read_text()


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    folder = tmp_path_factory.mktemp("qemu")
    call("roadtally", "render", folder / "street.mp4", "--seconds=16")
    # In RGB both machines get the same pixels; from YUV, FFmpeg's colours differ between them by up to two levels.
    ffmpeg("-i", folder / "street.mp4", "-c:v", "libx264rgb", "-crf", 18, "-preset", "veryfast", folder / "clip.mp4")
    run(program("mosquitto_passwd", "mosquitto"), "-c", "-b", folder / "passwords", "elm", PASSWORD)
    board = Board(IMAGE, folder)
    with closing(Mosquitto(folder)) as broker:
        broker.start(f"password_file {folder}/passwords")
        yield SimpleNamespace(
            board=board,
            broker=broker,
            heard=broker.subscribe(("elm", PASSWORD)),
            on_x86=count_file(folder / "clip.mp4", folder, LINE_OPTION, "--state", folder / "state"),
        )
    board.cut_power()


def edit(board, *changes):
    """As a user would, in the file that the card came with."""
    text = board.read("roadtally.toml").decode()
    for old, new in changes:
        assert old in text
        text = text.replace(old, new, 1)
    board.write("roadtally.toml", text.encode())


def by_run(events):
    runs = defaultdict(list)
    for event in events:
        runs[event["id"].rpartition("-")[0]].append(event)
    return list(runs.values())


def in_image(request):
    return run(program("debugfs", "e2fsprogs"), "-R", request, f"{IMAGE}?offset={136 << 20}").decode()


def test_the_image_has_no_password_key_or_identity():
    assert {row.split(":")[1] for row in in_image("cat /etc/shadow").splitlines()} == {"*"}
    assert "sshd_config" in (ssh := in_image("ls /etc/ssh"))
    assert "key" not in ssh
    assert in_image("cat /etc/machine-id") == "uninitialized\n"


def test_it_counts_at_first_boot_with_no_network_and_publishes_later(story):
    board = story.board
    board.write("clip.mp4", (board.folder / "clip.mp4").read_bytes())
    edit(
        board,
        ('# node = "mill-lane"', "node = “elm”"),
        ('"picamera"', '"clip.mp4"'),
        ('# url = "mqtt://192.168.1.10:1883"', f'url = "mqtt://{HOST}:{story.broker.port}"\r\npassword = “{PASSWORD}”'),
        ('# key = "ssh-ed25519 AAAA..."', f'key = "{board.key.with_suffix(".pub").read_text().strip()}"'),
    )
    board.power_on()
    board.wait_for_console("roadtally.service: Deactivated successfully")
    assert story.heard.messages == []
    board.plug_in()
    board.ssh("systemctl start roadtally")
    board.wait(lambda: [len(events) >= 2 for events in by_run(story.heard.of("event"))] == [True, True])
    board.cut_power()
    story.before_cut = {event["id"]: event for event in story.heard.of("event")}
    offline, cut_short = by_run(story.before_cut.values())
    assert len(cut_short) < len(offline)


def test_its_crossings_on_arm64_match_those_on_x86(story):
    """OpenCV rounds a resized picture differently on each, which can tip a doubtful class."""
    on_arm, on_x86 = (
        sorted(events, key=itemgetter("direction", "offset_s"))
        for events in (by_run(story.before_cut.values())[0], story.on_x86)
    )
    assert [event["direction"] for event in on_arm] == [event["direction"] for event in on_x86]
    pairs = list(zip(on_arm, on_x86, strict=True))
    apart_s = max(abs(arm["offset_s"] - x86["offset_s"]) for arm, x86 in pairs)
    alike = sum(arm["class"] == x86["class"] for arm, x86 in pairs)
    print(f"{len(pairs)} crossings on each, at most {apart_s:.2f} s apart; {alike} have the same class")
    assert apart_s < 0.5
    sure = [(arm["class"], x86["class"]) for arm, x86 in pairs if max(arm["confidence"], x86["confidence"]) >= SURE]
    assert len(sure) >= 10
    assert [pair for pair in sure if pair[0] != pair[1]] == []


def test_the_password_has_left_the_boot_partition(story):
    assert b"was accepted" in story.board.read("roadtally-note.txt")
    assert b'password = "(kept on the node)"' in story.board.read("roadtally.toml")
    with story.board.card.open("rb") as card:
        card.seek(8 << 20)
        assert b"(kept on the node)" in (partition := card.read(128 << 20))
    assert PASSWORD.encode() not in partition


def test_after_a_power_cut_it_boots_and_has_lost_nothing_committed(story):
    board = story.board
    edit(
        board,
        ('# key = ""', f'key = "{AIM_KEY}"'),
        ('# name = "My network"', f"name = \"{WIFI_NAME}\"\r\npassword = '{WIFI_PASSWORD}'\r\ncountry = 'GB'"),
    )
    board.power_on()
    board.wait_for_console("Started roadtally.service")
    board.plug_in()
    board.wait_for_console("roadtally.service: Deactivated successfully")
    rows = board.ssh(f"roadtally export --config {CONFIG} /run/journal.jsonl >&2; cat /run/journal.jsonl")
    kept = {record["id"]: record for record in map(json.loads, rows.splitlines()) if "class" in record}
    assert {name: kept.get(name) for name in story.before_cut} == story.before_cut
    assert len(by_run(kept.values())) == 3
    assert {event["id"] for event in story.heard.of("event")} == kept.keys()


def test_the_system_is_set_up_as_meant(story):
    assert story.board.ssh("systemctl is-system-running; hostname").split() == ["running", "elm"]
    assert "lazytime" in story.board.ssh("findmnt --noheadings --output OPTIONS /")
    assert story.board.ssh("find /var/log/journal -type f") == ""


def test_with_no_wifi_in_reach_a_phone_joins_the_hotspot_sets_the_clock_and_saves_a_line(story):
    story.board.wait_for_console("Connection successfully activated")
    story.board.ssh(f"""{PHONE}
        printf 'network={{\\nssid="roadtally-elm"\\npsk="{AIM_KEY}"\\nscan_freq=2437\\n}}\\n' > /run/phone.conf
        ip netns exec phone wpa_supplicant -B -P /run/phone.pid -i wlan1 -c /run/phone.conf
        printf '#!/bin/sh\\n[ $1 != bound ] || ip address add $ip/24 dev wlan1\\n' | install /dev/stdin /tmp/lease
        ip netns exec phone busybox udhcpc -i wlan1 -s /tmp/lease -t 30 -T 1 -n -q
        ip netns exec phone python3 - 10.42.0.1 '{AIM_KEY}' 1900000000 <<'END'\n{VISIT}\nEND
        kill "$(cat /run/phone.pid)"
    """)
    assert story.board.ssh("test -e /run/roadtally-clock-set; date -u +%Y") == "2030"
    assert story.board.ssh(f"grep -q aimed {CONFIG}; stat -c '%U %a' {CONFIG}") == "roadtally 600"


def test_when_the_page_closes_the_node_joins_its_own_wifi(story):
    network = (
        f'ssid={WIFI_NAME.encode().hex()}\npsk="{WIFI_PASSWORD}"\nmode=2\nfrequency=2412\nkey_mgmt=WPA-PSK\nproto=RSN'
    )
    story.board.ssh(f"""
        cat > /run/router.conf <<'END'\nnetwork={{\n{network}\n}}\nEND
        ip netns exec phone wpa_supplicant -B -i wlan1 -c /run/router.conf
        ip -n phone address add 10.7.0.1/24 dev wlan1
        ip netns exec phone dnsmasq --port=0 --dhcp-range=10.7.0.9,10.7.0.9 --dhcp-option=3 --no-ping --leasefile-ro
        systemctl stop roadtally-aim
    """)
    story.board.wait_for_console("address=10.7.0.9")


def test_it_passes_the_self_test(story):
    said = story.board.ssh("roadtally selftest")
    print(said)
    assert "The self-test passed" in said


def test_the_hardened_service_reads_a_v4l2_camera_within_its_memory_limit(story):
    life = story.board.ssh(f"""
        sed -i 's|^source = .*|source = "/dev/video0"|' {CONFIG}
        systemctl start roadtally-reload; systemctl restart roadtally
        systemctl show --value --property=InvocationID roadtally
    """)
    statuses = len(story.heard.of("status"))
    story.board.wait(lambda: len(story.heard.of("status")) > statuses)
    assert story.heard.of("status")[-1]["fps"] > 0, story.board.ssh(f"journalctl _SYSTEMD_INVOCATION_ID={life}")
    peak, most = map(
        int, story.board.ssh("cat /sys/fs/cgroup/system.slice/roadtally.service/memory.{peak,max}").split()
    )
    print(f"memory: {peak >> 20} of {most >> 20} MB")
    assert peak < most == 300 << 20
    story.board.ssh("systemctl stop roadtally")


def test_a_bad_file_leaves_the_aimed_configuration_and_a_note(story):
    before = story.board.ssh(f"cat {CONFIG}")
    note = story.board.ssh("""
        sed -i 's/^source/sauce/' /boot/firmware/roadtally.toml
        systemctl restart roadtally-card; cat /boot/firmware/roadtally-note.txt
    """)
    assert re.search("NOT accepted.*did you mean 'source'", note, re.DOTALL)
    assert story.board.ssh(f"cat {CONFIG}") == before
