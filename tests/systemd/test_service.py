"""The units and the installer, under real systemd. Each test leaves the node running."""

import json
import re
from contextlib import contextmanager

import pytest

from tests.support import wait_for

pytestmark = pytest.mark.xdist_group("systemd")
CONFIG = "/etc/roadtally/roadtally.toml"
PYTHON = "/opt/roadtally/current/bin/python -I"
PATIENCE_S = 120
AIM_KEY = "purple tractor window"


def events(machine):
    machine.run(f"rm -f /tmp/journal.jsonl; roadtally export --config {CONFIG} /tmp/journal.jsonl")
    records = map(json.loads, machine.run("cat /tmp/journal.jsonl").splitlines())
    return [record for record in records if "class" in record]


def next_life(machine, before):
    """Until the node has started again."""
    wait_for(lambda: machine.show("InvocationID") != before and machine.show("SubState") == "running", PATIENCE_S)


@contextmanager
def watched(machine, setting=""):
    """Gives a function for the events that the node has printed, which the unit itself throws away."""
    folder, printed = "/run/systemd/system/roadtally.service.d", machine.root / "run/printed"
    machine.run(f"""
        mkdir -p {folder}; printf '[Service]\\nStandardOutput=append:/run/printed\\n{setting}\\n' > {folder}/test.conf
        rm -f /run/printed; systemctl daemon-reload; systemctl restart roadtally
    """)
    try:
        yield lambda: [json.loads(row) for row in printed.read_text().split("\n")[:-1]]
    finally:
        machine.run(f"rm -rf {folder} /srv/hang; systemctl daemon-reload; systemctl restart roadtally")


def copy_release(machine, name, module="__init__.py", more=""):
    """Another version, with `more` at the end of one module, and a unit that the installed one lacks."""
    release = f"/opt/roadtally/releases/{name}"
    machine.run(f"""
        cp -al /opt/roadtally/current/ {release}
        sed -i '$a {more or "pass"}' {release}/lib/python3*/site-packages/roadtally/{module}
        cp --remove-destination {release}/systemd/roadtally-rtc.service {release}/systemd/roadtally-{name}.service
    """)
    return release


def test_one_command_installs_a_node_that_counts_and_passes_its_self_test(machine):
    assert "The self-test passed" in machine.said
    assert machine.run(f"stat -c %U /proc/{machine.show('MainPID')}") == "roadtally"
    assert machine.run("systemctl is-enabled roadtally roadtally-aim roadtally-reload.path").split() == ["enabled"] * 3
    assert machine.run("cat /etc/fstab") == "/dev/card / ext4 defaults,noatime,lazytime 0 1"
    assert (
        machine.run("systemd-analyze verify --man=no /etc/systemd/system/roadtally{,-aim,-card,-reload}.service") == ""
    )
    event = wait_for(lambda: events(machine), PATIENCE_S)[0]
    assert event["id"] not in machine.run("journalctl")


def test_the_node_is_rated_as_hardened_and_can_write_only_its_state(machine):
    rating = re.search(
        r"exposure level for roadtally.service: ([\d.]+)", machine.run("systemd-analyze security roadtally")
    )
    assert float(rating[1]) <= 2.5
    as_node = f"nsenter --mount --target {machine.show('MainPID')} setpriv --reuid roadtally --clear-groups"
    machine.run(f"{as_node} touch /var/lib/roadtally/probe; {as_node} cat /proc/sys/kernel/random/boot_id")
    assert "Read-only" in machine.run(f"{as_node} touch {CONFIG}", status=1)


def test_a_stop_keeps_every_event(machine):
    with watched(machine) as printed:
        wait_for(printed, PATIENCE_S)
        machine.run("systemctl stop roadtally")
        assert (machine.show("Result"), machine.show("ExecMainStatus")) == ("success", "0")
        assert {event["id"] for event in printed()} <= {event["id"] for event in events(machine)}


def test_the_watchdog_restarts_a_node_whose_camera_hangs_for_good(machine):
    waits_s = [int(machine.show(name).removesuffix("s")) for name in ("WatchdogUSec", "TimeoutStopUSec", "RestartUSec")]
    assert sum(waits_s) <= 60 - 15  # which leaves that long to start in
    with watched(machine, "WatchdogSec=5\\nRestartSec=1") as printed:
        wait_for(printed, PATIENCE_S)
        life = machine.show("InvocationID")
        machine.run("touch /srv/hang")
        wait_for(lambda: machine.show("Result") == "watchdog", PATIENCE_S)
        machine.run("rm /srv/hang")
        next_life(machine, life)
        before = len(printed())
        wait_for(lambda: len(printed()) > before, PATIENCE_S)
        assert {event["id"] for event in printed()[:before]} <= {event["id"] for event in events(machine)}


def test_a_changed_configuration_restarts_the_node_unless_it_is_wrong(machine):
    life = machine.show("InvocationID")
    machine.run(f"sed -i 's/^source/sauce/' {CONFIG}")
    wait_for(lambda: machine.show("Result", "roadtally-reload") == "exit-code", PATIENCE_S)
    assert "did you mean 'source'" in machine.run("journalctl -u roadtally-reload")
    assert machine.show("InvocationID") == life
    machine.run(f"sed -i 's/^sauce/source/' {CONFIG}")
    next_life(machine, life)


def test_an_upgrade_keeps_the_journal_and_what_was_learned(machine):
    machine.run("roadtally learning freeze --state /var/lib/roadtally")
    before, release = wait_for(lambda: events(machine), PATIENCE_S), copy_release(machine, "better")
    assert "The self-test passed" in machine.run(f"{release}/bin/python -I -m roadtally.card switch")
    assert machine.run("echo /opt/roadtally/releases/* /opt/roadtally/fallback*").split() == [
        machine.run("readlink /opt/roadtally/current"),
        "/opt/roadtally/fallback*",
    ]
    assert release in machine.run(f"cat /proc/{machine.show('MainPID')}/maps")
    assert events(machine)[: len(before)] == before
    assert "frozen" in machine.run("roadtally learning --state /var/lib/roadtally")
    assert machine.run("find /var/lib/roadtally ! -user roadtally") == ""


def test_an_upgrade_that_counts_nothing_is_undone(machine):
    good = machine.run("readlink /opt/roadtally/current")
    release = copy_release(machine, "blind", "pipeline.py", "Pipeline.step = lambda *_: []")
    said = machine.run(f"{release}/bin/python -I -m roadtally.card switch", status=1)
    assert "FAIL  scene" in said
    assert "the version before runs again" in said
    assert machine.run("readlink /opt/roadtally/current") == good
    assert good in machine.run(f"cat /proc/{machine.show('MainPID')}/maps")
    machine.run("test ! -e /etc/systemd/system/roadtally-blind.service")


def test_an_upgrade_cut_short_is_undone_at_the_next_boot(machine):
    good = machine.run("readlink /opt/roadtally/current")
    dies = "_start_and_test = lambda _: signal.raise_signal(signal.SIGKILL)"
    release = copy_release(machine, "cut", "card/switch.py", dies)
    machine.run(f"{release}/bin/python -I -m roadtally.card switch; exit", status=137)
    assert machine.run("readlink /opt/roadtally/current") == release
    machine.run("systemctl start multi-user.target")
    assert machine.run("readlink /opt/roadtally/current") == good


def test_the_collector_runs_hardened_with_options_from_its_file(machine):
    machine.run("""
        cp -al /opt/roadtally/current/ /opt/roadtally-collect && cd /opt/roadtally-collect
        sed -i '1s|.*|#!/opt/roadtally-collect/bin/python|' bin/roadtally-collect
        bin/python -m pip install --quiet --no-compile 'roadtally[collect]'
        echo ROADTALLY_LISTEN=127.0.0.1:8123 > /etc/roadtally-collect.env
        cp /srv/project/systemd/roadtally-collect.service /etc/systemd/system
        systemctl start roadtally-collect || { journalctl -u roadtally-collect; false; }
    """)
    page = "import urllib.request as r; print(r.urlopen('http://127.0.0.1:8123').status)"
    assert machine.run(f'{PYTHON} -c "{page}"') == "200"
    machine.run("systemctl stop roadtally-collect; test -s /var/lib/roadtally-collect/roadtally.sqlite")
    assert machine.show("Result", "roadtally-collect") == "success"


def test_the_aiming_unit_saves_lines_and_the_node_takes_them_up(machine):
    assert (
        machine.run("systemctl start --wait roadtally-aim; systemctl show --value -p Result roadtally-aim") == "success"
    )
    life = machine.show("InvocationID")
    machine.run(f"""printf '[aim]\\nkey = "{AIM_KEY}"\\n' >> {CONFIG}""")
    next_life(machine, life)
    life = machine.show("InvocationID")
    machine.run("systemctl start roadtally-aim")
    wait_for(lambda: "Open for 15 minutes" in machine.run("journalctl -u roadtally-aim"), PATIENCE_S)
    machine.run(f"python3 /srv/project/tests/systemd/phone.py 127.0.0.1 '{AIM_KEY}'")
    next_life(machine, life)
    wait_for(lambda: "aimed" in [event["line"] for event in events(machine)], PATIENCE_S)
    assert machine.run(f"systemctl stop roadtally-aim; stat -c '%U %a' {CONFIG}") == "roadtally 600"
