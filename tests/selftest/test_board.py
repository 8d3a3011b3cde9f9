import json
import subprocess
import sys
from datetime import UTC, datetime

import pytest

from roadtally.config import Config
from roadtally.device.clock import BOARD, SET_MARK
from roadtally.device.identity import THERMAL_FILE
from roadtally.selftest import board, card
from tests.selftest.rig import assert_fails, by_name
from tests.support import program

NOW_S = datetime(2027, 3, 1, tzinfo=UTC).timestamp()
CARD_CHECK = """
import json, pathlib, sys
from roadtally.config import Config
from roadtally.selftest import card
print(json.dumps({each.name: vars(each) for each in card.check(Config(state_dir=pathlib.Path(sys.argv[1])))}))
"""


def write(root, name, text):
    (path := root / name).parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def pi(root, millidegrees=48000, flags=0, alarm=0):
    write(root, THERMAL_FILE, f"{millidegrees}\n")
    write(root, "sys/class/hwmon/hwmon0/name", "cpu_thermal\n")
    write(root, "sys/class/hwmon/hwmon1/name", "rpi_volt\n")
    write(root, "sys/class/hwmon/hwmon1/in0_lcrit_alarm", f"{alarm}\n")
    if flags is not None:
        script = f'#!/bin/sh\n[ "$1" = get_throttled ] && echo throttled={flags:#x}\n'
        write(root, "usr/bin/vcgencmd", script).chmod(0o755)
    return by_name(board.check(root))


def test_a_cool_well_fed_pi_passes_and_a_missing_sensor_is_said_to_be_missing(tmp_path):
    assert all("not measured" in each.measured for each in board.check(tmp_path))
    assert [(each["status"], each["measured"]) for each in pi(tmp_path).values()] == [
        ("pass", "48 C"),
        ("pass", "not slowed down"),
        ("pass", "not too low"),
    ]


@pytest.mark.parametrize(
    ("state", "name", "advice"),
    [
        ({"millidegrees": 83000}, "temperature", "shade the case"),
        ({"flags": 0x60006}, "throttling", "heat or low voltage"),
        ({"flags": 0x10001}, "voltage", "power supply"),
        ({"flags": None, "alarm": 1}, "voltage", "power supply"),
    ],
)
def test_heat_throttling_and_low_voltage_fail(tmp_path, state, name, advice):
    assert_fails(pi(tmp_path, **state), name, advice)


def test_warmth_and_past_trouble_are_warnings(tmp_path):
    assert [each["status"] for each in pi(tmp_path, 74000, 0x50000).values()] == ["warn"] * 3


def test_a_clock_passes_once_set_and_fails_if_it_is_wrong_with_nothing_to_mend_it(tmp_path):
    (tmp_path / BOARD).mkdir(parents=True)
    assert board.clock(NOW_S, False, tmp_path).status == "warn"
    assert "time server" in board.clock(3600, True, tmp_path).advice
    assert_fails(by_name([board.clock(3600, False, tmp_path)]), "clock", "battery clock", "1970-01-01 01:00")
    write(tmp_path, SET_MARK, "")
    assert board.clock(NOW_S, False, tmp_path).status == "pass"
    assert board.clock(3600, True, tmp_path).status == "fail"


def on_card(folder, options, then="true"):
    """A real file system, seen only by the check."""
    script = f'mount -t tmpfs -o {options} card "$1" && {then} && exec "$2" -c "$3" "$1/state"'
    command = [program("unshare", "util-linux"), "-rm", "sh", "-c", script, "sh", folder, sys.executable, CARD_CHECK]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def test_a_small_card_is_a_warning_and_a_full_one_fails(tmp_path):
    assert "lower journal_mb" in on_card(tmp_path, "size=100m")["space"]["advice"]
    found = on_card(tmp_path, "size=1m", 'head -c 1M /dev/zero >"$1/clip.mp4"')
    assert [(each["status"], "delete recordings" in each["advice"]) for each in found.values()] == [("fail", True)] * 2


def test_a_card_that_has_gone_read_only_fails(tmp_path):
    assert_fails(on_card(tmp_path, "size=2g,ro"), "writing", "replace it", "Read-only")


def test_a_file_in_the_state_folders_place_fails(tmp_path):
    found = by_name(card.check(Config(state_dir=write(tmp_path, "state", ""))))
    assert_fails(found, "writing", "must name a folder")
