"""A stand-in for picamera2 0.3 on a Pi 4, after its source. It refuses what that refuses, and fails where that hangs.

With this folder on the path, `source = "picamera"` shows whatever `BOARD.scene` draws.
"""

import atexit
import threading
import time
from dataclasses import dataclass, field

import cv2
import libcamera
import numpy as np

# Each sensor's modes, and whether a mode shows the lens's whole view.
SENSORS = {
    "imx219": {(640, 480): False, (1640, 1232): True, (1920, 1080): False, (3280, 2464): True},
    "imx708": {(1536, 864): False, (2304, 1296): True, (4608, 2592): True},
    "imx296": {(1456, 1088): True},
}


def grey_scene(size, time_s):
    return np.full((size[1], size[0], 3), 100 + round(time_s * 30) % 50, np.uint8)


@dataclass
class Board:
    """What a test can do to the hardware, and see of it."""

    sensor: str | None = "imx219"
    scene: object = grey_scene
    unplugged: bool = False
    hangs: bool = False
    owner: object = None
    leaked_pipes: int = 0
    copies: list = field(default_factory=list)
    misuses: list = field(default_factory=list)


BOARD = Board()


def require(condition, otherwise):
    """Kept as well as raised, since the node survives any exception."""
    if not condition:
        BOARD.misuses.append(otherwise)
        raise RuntimeError(otherwise)


class Picamera2:
    @staticmethod
    def global_camera_info():
        return [{"Model": BOARD.sensor, "Num": 0}] if BOARD.sensor else []

    def __init__(self):
        BOARD.leaked_pipes += 1
        self._modes = SENSORS[self.global_camera_info()[0]["Model"]]
        if BOARD.owner:
            raise RuntimeError("Camera __init__ sequence did not complete.")
        BOARD.owner, self.sensor_resolution = self, max(self._modes)
        self.camera_controls = dict.fromkeys(["FrameDurationLimits", "AeExposureMode", "ExposureTime"])
        if BOARD.sensor == "imx708":
            self.camera_controls |= dict.fromkeys(["AfMode", "LensPosition"])
        self.config, self.started, self.lent, self._job_waits = None, False, 0, False
        atexit.register(self.close)

    def create_video_configuration(
        self, main=None, lores=None, colour_space=None, buffer_count=6, controls=None, sensor=None
    ):
        for stream in filter(None, (main, lores)):
            require(set(stream) <= {"format", "size", "stride", "preserve_ar"}, "Bad key")
        main = {"format": "XBGR8888", "size": (1280, 720)} | (main or {})
        return {
            "main": main,
            "lores": lores and {"format": "YUV420", "size": main["size"]} | lores,
            "colour_space": colour_space or libcamera.ColorSpace.Rec709(),
            "buffer_count": buffer_count,
            "controls": {"FrameDurationLimits": (33333, 33333)} | (controls or {}),
            "sensor": sensor or {},
        }

    def configure(self, config):
        main, lores = config["main"], config["lores"]
        require(not self.started, "Camera must be stopped before configuring")
        require(isinstance(config["colour_space"], libcamera.ColorSpace), "Colour space has incorrect type")
        require(set(config["sensor"]) <= {"bit_depth", "output_size"}, "Unexpected keys in sensor configuration")
        for size in (main["size"], lores["size"]):
            require(type(size) is tuple and not size[0] % 2 and not size[1] % 2, "width and height should be even")
        require(np.less_equal(lores["size"], main["size"]).all(), "lores stream dimensions may not exceed main stream")
        require(lores["format"] == "YUV420", "lores stream must be YUV")
        for name in config["controls"]:
            require(name in self.camera_controls, f"Control {name} is not advertised by libcamera")
        wanted = config["sensor"].get("output_size", main["size"])
        mode = min((mode for mode in self._modes if np.greater_equal(mode, wanted).all()), default=max(self._modes))
        self.whole_view = self._modes[mode] and abs(main["size"][0] / main["size"][1] - mode[0] / mode[1]) < 0.02
        self.config = config

    def start(self):
        require(self.config, "Camera has not been configured")
        self.started, self._due_s = True, time.monotonic()

    def capture_request(self, wait=None):
        require(self.started and type(wait) in (int, float) and wait > 0, "it would wait for ever")
        require(self.lent < self.config["buffer_count"] - 3, "the sensor would run out of buffers")
        if BOARD.unplugged:
            self._job_waits = True
            time.sleep(wait)
            raise TimeoutError
        step_s = self.config["controls"]["FrameDurationLimits"][1] / 1e6
        self._due_s += step_s * max(1, (time.monotonic() - self._due_s) // step_s)
        time.sleep(max(0, self._due_s - time.monotonic()))
        self.lent += 1
        return CompletedRequest(self, self._due_s)

    def cancel_all_and_flush(self):
        self._job_waits = False

    def close(self):
        atexit.unregister(self.close)
        if BOARD.hangs:
            threading.Event().wait()
        require(not self._job_waits, "stop() would hang behind the job that timed out")
        require(not self.lent, "a buffer would stay mapped")
        BOARD.owner, self.started = None, False
        BOARD.leaked_pipes -= 1


class CompletedRequest:
    def __init__(self, camera, time_s):
        self._camera, self._time_s, self._released = camera, time_s, False

    def get_metadata(self):
        require(not self._released, "the request has been released")
        return {"SensorTimestamp": round(self._time_s * 1e9)}

    def make_array(self, name):
        require(not self._released, f"Stream {name!r} is not defined")
        stream = self._camera.config[name]
        assert stream["format"] == "YUV420", "this stand-in draws no other"
        BOARD.copies.append(name)
        padded = cv2.copyMakeBorder(BOARD.scene(stream["size"], self._time_s), 0, 0, 0, 64, cv2.BORDER_CONSTANT)
        return cv2.cvtColor(padded, cv2.COLOR_BGR2YUV_I420)

    def release(self):
        require(not self._released, "CompletedRequest: lock now has negative ref_count")
        self._released = True
        self._camera.lent -= 1
