import json
import subprocess

import pytest

from roadtally.selftest import checks, configuration
from tests.selftest.rig import assert_fails, by_name, configure, failures, selftest
from tests.support import LINE_TOML, SHORT_TRUTH, call, installed, refused, seen, wait_for

ALL = ["configuration", "checksums", "known answers", "scene", "speed", "temperature", "throttling", "voltage", "clock"]
ALL += ["space", "writing", "service", "frames", "rate", "exposure", "focus", "obstruction"]
ALL += ["broker name", "connection", "TLS", "login", "message"]


def test_a_healthy_node_passes_and_nothing_is_left_behind(clip, tmp_path, mosquitto):
    subscriber = mosquitto.start().subscribe()
    config = configure(tmp_path, clip, rest=f'[mqtt]\nurl = "{mosquitto.url}"\n{LINE_TOML}')
    before = set(tmp_path.iterdir())
    found = selftest(config)
    assert list(found) == ALL
    assert {name for name, check in found.items() if check["status"] != "pass"} <= {"service", "clock", "temperature"}
    assert all(check["measured"] and bool(check["advice"]) == (check["status"] != "pass") for check in found.values())
    assert found["rate"]["measured"] == "15.0 frames a second"
    assert set(tmp_path.iterdir()) == before
    assert [(each.topic, each.retain) for each in wait_for(lambda: subscriber.messages)] == [
        ("roadtally/elm/selftest", False)
    ]


def test_beside_a_running_node_it_changes_no_count_and_evicts_nobody(clip, tmp_path, mosquitto):
    subscriber = mosquitto.start().subscribe()
    config = configure(tmp_path, clip, rest=f'[mqtt]\nurl = "{mosquitto.url}"\n{LINE_TOML}')
    with subprocess.Popen([installed("roadtally"), "run", "--config", config], stdout=subprocess.DEVNULL) as node:
        wait_for(lambda: (tmp_path / "state/peek.sock").exists() and subscriber.of("available"))
        found = by_name(checks.run_checks(config))
    assert node.returncode == 0
    assert (failures(found), found["service"]["status"]) == ([], "pass")
    wait_for(lambda: "stopped" in subscriber.of("available"))
    assert subscriber.of("available") == ["online", "stopped"]
    assert seen(subscriber.of("event")) == SHORT_TRUTH


def test_a_misspelt_key_fails_with_the_right_one_and_the_rest_is_still_checked(clip, tmp_path):
    result = call("roadtally", "selftest", "--config", configure(tmp_path, clip, 'modle = "x"'), status=1)
    assert result.stdout.startswith("FAIL  configuration")
    assert "-> did you mean 'model'?\npass  checksums" in result.stdout
    assert result.stderr == "roadtally: the self-test failed: configuration\n"


def test_a_file_that_is_named_must_exist(tmp_path):
    assert "No such file" in refused("roadtally", "selftest", "--config", tmp_path / "absent.toml")


def test_with_no_configuration_it_checks_what_it_can(tmp_path, monkeypatch):
    monkeypatch.setattr(configuration, "SYSTEM_CONFIG", tmp_path / "absent.toml")
    found = by_name(checks.run_checks(None, tmp_path))
    assert (list(found), failures(found), found["configuration"]["status"]) == (ALL[:9], [], "warn")


@pytest.mark.parametrize(
    ("text", "status", "advice"),
    [
        (LINE_TOML, "fail", "add [camera]"),
        ('[camera]\nsource = "picamera"', "fail", "roadtally aim"),
        ('[camera]\nsource = "clip.mp4"', "warn", "roadtally aim"),
        (f'[camera]\nsource = "picamera"\n[aim]\nkey = "1234"\n{LINE_TOML}', "warn", "three unrelated words"),
    ],
)
def test_a_configuration_that_reads_well_may_still_lack_something(tmp_path, text, status, advice):
    (path := tmp_path / "node.toml").write_text(text)
    result, _ = configuration.check(path)
    assert result.status == status
    assert advice in result.advice


def test_no_password_is_shown(tmp_path, mosquitto):
    url = mosquitto.url.replace("//", "//elm:s3cret@")
    config = configure(tmp_path, "absent.mp4", rest=f'[mqtt]\nurl = "{url}"\n{LINE_TOML}')
    found = selftest(config, status=1)
    assert failures(found) == ["frames", "connection"]
    assert "s3cret" not in json.dumps(found)


def test_a_check_that_hangs_or_crashes_fails(monkeypatch):
    monkeypatch.setattr(checks, "MOST_WAIT_S", 0.05)
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as silent:
        assert_fails(by_name(checks._Aside("frames", iter(silent.stdout))), "frames", "restart", "never finished")
        silent.stdin.close()
    monkeypatch.undo()
    assert_fails(by_name(checks._Aside("frames", (1 / each for each in [0]))), "frames", "restart", "ZeroDivision")
