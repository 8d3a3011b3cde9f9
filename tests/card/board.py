"""A Raspberry Pi 3B under QEMU, with a card in it."""

import os
import secrets
import socket
import subprocess
import time

from roadtally_collect.broker import LOOPBACK, free_port
from tests.support import program, wait_for

HOST = "10.0.2.2"  # this computer's loopback, as the board sees it
PATIENCE_S = 1800
DEVICE_TREE = "bcm2837-rpi-3-b.dtb"
# QEMU 7 starves cores when it counts instructions, so three of the four are sent to a loop that sleeps.
PARK_THREE_CORES = ["-device", "loader,addr=0x800,data=0x17ffffffd503207f,data-len=8"]
PARK_THREE_CORES += [word for core in (1, 2, 3) for word in ("-device", f"loader,addr=0x800,cpu-num={core}")]


def run(*command, **options):
    return subprocess.run(list(map(str, command)), check=True, capture_output=True, **options).stdout


class Board:
    def __init__(self, image, folder):
        self.folder, self.card, self.process, self.port = folder, folder / "card.img", None, free_port()
        self.key, self.console = folder / "key", folder / "console.log"
        run("cp", "--sparse=always", image, self.card)
        os.truncate(self.card, 1 << (self.card.stat().st_size - 1).bit_length())  # as QEMU demands
        run(program("ssh-keygen", "openssh-client"), "-t", "ed25519", "-N", "", "-f", self.key)

    def read(self, name):
        """From the boot partition, as a computer with a card reader would."""
        return run(program("mcopy", "mtools"), "-i", f"{self.card}@@8M", f"::{name}", "-")

    def write(self, name, content):
        run(program("mcopy", "mtools"), "-o", "-i", f"{self.card}@@8M", "-", f"::{name}", input=content)

    def power_on(self):
        """It does the firmware's part: it gives the kernel a serial number, random bytes and the command line."""
        for name in ("kernel8.img", "initramfs8", DEVICE_TREE):
            (self.folder / name).write_bytes(self.read(name))
        fdtput = (program("fdtput", "device-tree-compiler"), self.folder / DEVICE_TREE)
        run(*fdtput, "-ts", "/", "serial-number", "00000000c0ffee01")
        run(*fdtput, "-ts", "/chosen", "rng-seed", secrets.token_hex(64))
        command_line = (
            self.read("cmdline.txt").decode().strip() + " maxcpus=1 quiet systemd.journald.forward_to_console=1"
        )
        self.console.write_bytes(b"")
        self.process = subprocess.Popen(
            [
                *(program("qemu-system-aarch64", "qemu-system-arm"), "-M", "raspi3b", "-display", "none"),
                # The board's clock counts instructions, one a nanosecond, so a slow or busy host changes nothing.
                *("-icount", "shift=0", *PARK_THREE_CORES),
                *("-kernel", "kernel8.img", "-initrd", "initramfs8", "-dtb", DEVICE_TREE, "-append", command_line),
                *("-drive", "if=sd,format=raw,file=card.img", "-serial", "null", "-serial", "file:console.log"),
                *("-netdev", f"user,id=lan,hostfwd=tcp:{LOOPBACK}:{self.port}-:22"),
                *("-monitor", "unix:monitor,server,nowait"),
            ],
            cwd=self.folder,
        )

    def plug_in(self):
        """Until now it has had no network at all."""
        with socket.socket(socket.AF_UNIX) as monitor:
            monitor.connect(str(self.folder / "monitor"))
            monitor.sendall(b"device_add usb-net,netdev=lan\n")
            self.wait_for_console("address=10.0.2.15")
        self.wait_for_console("Server listening")

    def cut_power(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def ssh(self, script):
        options = ["BatchMode=yes", "StrictHostKeyChecking=accept-new", f"UserKnownHostsFile={self.folder}/hosts"]
        login = ["-F", "none", "-i", self.key, "-p", str(self.port), *(f"-o{each}" for each in options)]
        result = subprocess.run(
            [program("ssh", "openssh-client"), *login, f"installer@{LOOPBACK}", "sudo bash -e"],
            input=script,
            capture_output=True,
            text=True,
            timeout=PATIENCE_S,
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout.strip()

    def wait(self, condition):
        wait_for(lambda: time.sleep(0.5) or self.process.poll() is not None or condition(), PATIENCE_S)
        assert self.process.poll() is None, "QEMU has ended"

    def wait_for_console(self, text):
        self.wait(lambda: text.encode() in self.console.read_bytes())
