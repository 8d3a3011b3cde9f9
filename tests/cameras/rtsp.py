"""A network camera on loopback: a real mediamtx, to which FFmpeg plays a clip."""

import json
import shutil
import socket
import subprocess
from functools import cache

from benchmarks.scenes import BUILD
from roadtally_collect.broker import LOOPBACK, free_port
from tests.support import program, wait_for

PASSWORD = "s3cret@1"


@cache
def mediamtx():
    built = BUILD / "mediamtx" / "bin" / "mediamtx"
    if not (found := shutil.which("mediamtx")) and not built.exists():
        install = [program("micromamba"), "create", "-qy", "-p", BUILD / "mediamtx", "-c", "conda-forge", "mediamtx"]
        subprocess.run(install, check=True, timeout=600)
    return found or built


class NetworkCamera:
    def __init__(self, folder):
        self.folder, self.port, self.server, self.player = folder, free_port(), None, None
        self.url = f"rtsp://admin:{PASSWORD.replace('@', '%40')}@{LOOPBACK}:{self.port}/live"

    def start(self, *playing):
        """`playing` is FFmpeg's input and codec."""
        login = {"user": "admin", "pass": PASSWORD, "permissions": [{"action": "read"}, {"action": "publish"}]}
        settings = {
            **dict.fromkeys(("rtmp", "hls", "webrtc", "srt"), False),
            "rtspAddress": f"{LOOPBACK}:{self.port}",
            "rtspTransports": ["tcp"],
            "readTimeout": "5m",  # so that the player outlasts a pause
            "authInternalUsers": [login],
            "paths": {"live": {}},
        }
        (config := self.folder / "mediamtx.yml").write_text(json.dumps(settings))
        with (self.folder / "mediamtx.log").open("w") as log:
            self.server = subprocess.Popen([mediamtx(), config], stdout=log, cwd=self.folder)
        wait_for(self._listens)
        play = [program("ffmpeg"), "-v", "quiet", "-re", *playing, "-f", "rtsp", "-rtsp_transport", "tcp", self.url]
        self.player = subprocess.Popen(play, stdin=subprocess.DEVNULL)
        wait_for(lambda: "is publishing" in (self.folder / "mediamtx.log").read_text())
        return self

    def close(self):
        for process in filter(None, (self.player, self.server)):
            process.kill()
            process.wait()

    def _listens(self):
        with socket.socket() as probe:
            return probe.connect_ex((LOOPBACK, self.port)) == 0
