import hashlib
import subprocess
import sys
import tempfile
import tomllib
from contextlib import closing, suppress
from pathlib import Path

import pytest

from benchmarks.scenes import ROOT
from tests.systemd.machine import Machine

# The stand-in for picamera2, looping over the clip. A file is all that it takes to make it hang for good.
CAMERA = """
import os, threading
import cv2, numpy as np
from . import stand_in
from .stand_in import Picamera2

video, pictures = cv2.VideoCapture("/srv/street.mp4"), []
while (read := video.read())[0]:
    pictures.append(cv2.imencode(".jpg", read[1])[1])

def scene(size, time_s):
    if os.path.exists("/srv/hang"):
        Picamera2.global_camera_info = staticmethod(threading.Event().wait)
        threading.Event().wait()
    return cv2.resize(cv2.imdecode(pictures[int(time_s * 15) % len(pictures)], cv2.IMREAD_COLOR), size)

stand_in.BOARD.scene, stand_in.BOARD.sensor = scene, "imx708"
"""


def download_wheels():
    """For the container's Python; they are kept until the project's requirements change."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    wanted = project["project"]["dependencies"] + project["project"]["optional-dependencies"]["collect"]
    wanted += project["build-system"]["requires"]
    folder = ROOT / "build/systemd" / f"wheels-{hashlib.sha256(repr(wanted).encode()).hexdigest()[:8]}"
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        part = Path(tempfile.mkdtemp(dir=folder.parent))
        options = ["--quiet", "--only-binary=:all:", "--python-version=3.13", f"--dest={part}"]
        subprocess.run([sys.executable, "-m", "pip", "download", *options, *wanted], check=True)
        with suppress(OSError):  # another worker was quicker
            part.rename(folder)
    return folder


@pytest.fixture(scope="session")
def machine(tmp_path_factory, clip):
    """With the node installed by the real installer, which has said `machine.said`."""
    shared = {"/srv/project": ROOT, "/srv/wheels": download_wheels(), "/srv/clip": clip.parent}
    with closing(Machine(tmp_path_factory.mktemp("machine"), shared)) as machine:
        machine.run("""
            install -m 644 /srv/clip/street.mp4 /srv
            printf '[global]\\nno-index = true\\nfind-links = /srv/wheels\\n' > /etc/pip.conf
            echo '/dev/card / ext4 defaults,noatime 0 1' > /etc/fstab
            cd /usr/lib/python3/dist-packages && mkdir picamera2
            cp /srv/project/tests/cameras/fake/libcamera.py .
            cp /srv/project/tests/cameras/fake/picamera2.py picamera2/stand_in.py
        """)
        (machine.root / "usr/lib/python3/dist-packages/picamera2/__init__.py").write_text(CAMERA)
        machine.said = machine.run("/srv/project/systemd/install")
        yield machine
