"""What a node writes to its card and sends over its link, by the kernel's own counters.

It needs root: the card is ext4 on a loop device, and the link a network of its own, with every header counted.
"""

import json
import os
import subprocess
import sys
import tempfile
import threading
from contextlib import closing, redirect_stdout
from pathlib import Path

from benchmarks.report import Row
from benchmarks.scenes import ROOT
from benchmarks.scripted import Script
from roadtally.broker import Broker
from roadtally.config import JOURNAL_MB, Config
from roadtally.delivery import courier, home_assistant, ledger
from roadtally_collect.broker import LOOPBACK
from tests.broker import Mosquitto
from tests.fleet import MORNING_S, certify

DAY_S, USERS_A_DAY = 86_400, 20_000
WARM_S, MEASURED_S, SPEED = 3600, 3 * 3600, 400
ETHERNET_BYTES = 14


def run() -> list[Row]:
    if os.geteuid():
        return [Row("Bytes to the card and the link", "not measured: it needs root")]
    command = ["unshare", "--net", "--mount", sys.executable, "-m", __name__]
    card_mb, link_mb, journal_mb = json.loads(subprocess.check_output(command, cwd=ROOT))
    days = JOURNAL_MB / journal_mb
    return [
        Row.at_most(f"Written to the card in a day of {USERS_A_DAY} road users", card_mb, 200, "{:.0f} MB"),
        Row.at_most("Sent and received in that day, with TLS", link_mb, 20, "{:.1f} MB"),
        Row.at_least(f"Such days in the journal's {JOURNAL_MB} MB", days, 90, "{:.0f}"),
    ]


def _measure(folder: Path) -> list[float]:
    (card := folder / "card").mkdir()
    for command in (
        "ip link set lo up",
        "mkfs.ext4 -q -b 4096 -E lazy_itable_init=0,lazy_journal_init=0 card.img 256M",
        "mount -o loop,noatime,lazytime card.img card",
    ):
        subprocess.run(command.split(), cwd=folder, check=True, stdout=subprocess.DEVNULL)
    device = card.stat().st_dev
    certify(folder, "ca")
    certify(folder, "broker", "ca", LOOPBACK)

    def counters() -> list[float]:
        os.sync()
        sectors = Path(f"/sys/dev/block/{os.major(device)}:{os.minor(device)}/stat").read_text().split()[6]
        link = next(line for line in Path("/proc/self/net/dev").read_text().splitlines() if "lo:" in line).split()
        return [512 * int(sectors), int(link[1]) + ETHERNET_BYTES * int(link[2])]

    # The node's own intervals shrink with the day, so that it batches no more than it would in life.
    courier.COMMIT_EVERY_S /= SPEED
    home_assistant.EVERY_S /= SPEED
    script, readings = Script(WARM_S + MEASURED_S, USERS_A_DAY / DAY_S, SPEED, MORNING_S), []
    marks_s = [WARM_S + MEASURED_S, WARM_S]
    script.before_frame = lambda: (
        readings.append((marks_s.pop(), counters())) if marks_s and script.offset_s >= marks_s[-1] else None
    )
    settings = f"allow_anonymous true\ncertfile {folder}/broker.crt\nkeyfile {folder}/broker.key"
    with closing(Mosquitto(folder)) as mosquitto, Path(os.devnull).open("w") as nowhere, redirect_stdout(nowhere):
        broker = Broker(LOOPBACK, mosquitto.start(settings).port, tls=True, ca_file=folder / "ca.crt")
        script.play(Config(state_dir=card, broker=broker), threading.Event())
    kept_bytes = (card / ledger.FILE).stat().st_size
    subprocess.run(["umount", card], check=True)
    (_, before), (_, after) = readings
    grown = [(after[index] - before[index]) / MEASURED_S for index in (0, 1)] + [kept_bytes / (WARM_S + MEASURED_S)]
    return [each * DAY_S / 1e6 for each in grown]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print(json.dumps(_measure(Path(scratch))))
