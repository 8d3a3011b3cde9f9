"""A Debian system under real systemd, in a container with no network, whose changes are thrown away."""

import os
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from benchmarks.scenes import ROOT
from tests.support import program, wait_for

DEBIAN = ROOT / "build/systemd/root"
# systemd needs a cgroup of its own, in the unified hierarchy, whatever this computer's layout.
BOOT = """
mount -t cgroup2 none /sys/fs/cgroup
mkdir "$GROUP" && echo $$ > "$GROUP/cgroup.procs"
mount -t tmpfs none /run
mount -t tmpfs none layers && mkdir layers/upper layers/work layers/root
mount -t overlay -o "lowerdir=$DEBIAN,upperdir=layers/upper,workdir=layers/work" none layers/root
exec "$@" --register=no --keep-unit --private-network --console=passive --boot --directory layers/root
"""


class Machine:
    def __init__(self, folder, shared):
        """`shared` gives the folders that it can read, by their paths inside."""
        if os.getuid():
            pytest.skip("needs root, to boot a container")
        nspawn, self._group = program("systemd-nspawn", "systemd-container"), f"/sys/fs/cgroup/roadtally-{os.getpid()}"
        program("mmdebstrap")
        subprocess.run(
            [ROOT / "tests/systemd/debian-root", "amd64" if os.uname().machine == "x86_64" else "arm64", DEBIAN],
            check=True,
        )
        (folder / "layers").mkdir()
        binds = [f"--bind-ro={outside}:{inside}" for inside, outside in shared.items()]
        self._process = subprocess.Popen(
            ["unshare", "--mount", "sh", "-ec", BOOT, "boot", nspawn, *binds],
            cwd=folder,
            stdout=subprocess.DEVNULL,
            env=os.environ | {"DEBIAN": str(DEBIAN), "GROUP": self._group},
        )
        self._pid = wait_for(self._find_systemd, 120)
        self.root = Path(f"/proc/{self._pid}/root")
        wait_for((self.root / "run/systemd/private").exists, 120)
        self.run("systemctl is-system-running --wait || true")

    def run(self, script, status=0):
        """Standard output and standard error together."""
        result = subprocess.run(
            ["nsenter", "--all", f"--target={self._pid}", "bash", "-ec", script],
            env={"PATH": "/usr/local/bin:/usr/sbin:/usr/bin", "LANG": "C.UTF-8", "HOME": "/root"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=900,
        )
        assert result.returncode == status, result.stdout
        return result.stdout.strip()

    def show(self, name, unit="roadtally"):
        return self.run(f"systemctl show --value --property={name} {unit}")

    def close(self):
        os.kill(self._pid, 9)
        self._process.wait()
        tidy = f"mount -t cgroup2 none /sys/fs/cgroup && find {self._group} -depth -type d -delete"
        subprocess.run(["unshare", "--mount", "sh", "-c", tidy], check=True)

    def _find_systemd(self):
        assert self._process.poll() is None, "the container did not start"
        for child in Path(f"/proc/{self._process.pid}/task/{self._process.pid}/children").read_text().split():
            with suppress(OSError):
                if Path(f"/proc/{child}/comm").read_text() == "systemd\n":
                    return int(child)
        return None
