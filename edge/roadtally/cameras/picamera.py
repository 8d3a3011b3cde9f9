"""The Raspberry Pi's own camera."""

import atexit
import threading
import weakref
from collections.abc import Callable, Generator
from functools import partial
from typing import Any

import cv2
import numpy as np

from roadtally.cameras.live import Shot

SMALL_WIDTH_PX = 640
FRAME_US = 33_333  # no exposure can outlast a frame, so the sensor runs twice as fast as we need
LEAST_STEP_S = 0.05
TIMEOUT_S = 3.0
BUFFERS, MOST_HELD = 8, 3


def picamera_shots(picamera2: Any, libcamera: Any, detail: bool = False) -> Generator[Shot, None, None]:
    """The first two are those libraries' modules."""
    if not picamera2.Picamera2.global_camera_info():  # opening would leak a pipe at each try
        raise OSError("none is found; switch off, and check both ends of its ribbon cable")
    try:
        camera = picamera2.Picamera2()
    except RuntimeError:
        raise OSError("it cannot be opened; stop any other program that uses it") from None
    atexit.unregister(camera.close)  # which would hang the exit, if the camera has hung
    held: list[Held] = []
    try:
        _configure(camera, libcamera)
        camera.start()
        taken_s = 0.0
        while True:
            request = camera.capture_request(wait=TIMEOUT_S)  # without a limit, an unplugged camera waits for ever
            held.append(newest := Held(request))
            time_s = request.get_metadata()["SensorTimestamp"] / 1e9
            if not 0 < time_s - taken_s < LEAST_STEP_S:
                taken_s, picture = time_s, _colour(request.make_array("lores"), SMALL_WIDTH_PX)
                yield Shot(time_s, partial(np.asarray, picture), newest.lend(picture) if detail else None)
            keep = [each for each in held if each.wanted()][-MOST_HELD:]
            for each in set(held) - set(keep):
                each.release()
            held = keep
    except TimeoutError:
        raise OSError("its frames stopped") from None
    finally:
        for each in held:
            each.release()
        camera.cancel_all_and_flush()  # or closing hangs after a timeout
        camera.close()


def _configure(camera: Any, libcamera: Any) -> None:
    """The lens's whole view, in two sizes."""
    width, height = camera.sensor_resolution
    small = (SMALL_WIDTH_PX, 4 * round(SMALL_WIDTH_PX * height / width / 4))
    wanted = {
        "FrameDurationLimits": (FRAME_US, FRAME_US),
        "AeExposureMode": libcamera.controls.AeExposureModeEnum.Short,
        "AfMode": libcamera.controls.AfModeEnum.Manual,
        "LensPosition": 0.0,  # far away, and not the drops on the window
    }
    camera.configure(
        camera.create_video_configuration(
            main={"size": (2 * small[0], 2 * small[1]), "format": "YUV420"},
            lores={"size": small, "format": "YUV420"},
            sensor={"output_size": (width // 2, height // 2)},  # the smaller modes show only the middle
            colour_space=libcamera.ColorSpace.Smpte170m(),  # as OpenCV assumes
            buffer_count=BUFFERS,
            controls={name: value for name, value in wanted.items() if name in camera.camera_controls},
        )
    )


class Held:
    """A request kept back from the camera while its frame lives, so that the large picture is copied only on demand."""

    def __init__(self, request: Any) -> None:
        self._request, self._lock = request, threading.Lock()
        self.wanted: Callable[[], object] = lambda: None

    def lend(self, small: np.ndarray) -> Callable[[], np.ndarray]:
        def fetch_detail() -> np.ndarray:
            with self._lock:
                return _colour(self._request.make_array("main"), 2 * SMALL_WIDTH_PX) if self._request else small

        self.wanted = weakref.ref(fetch_detail)
        return fetch_detail

    def release(self) -> None:
        with self._lock:
            request, self._request = self._request, None
            request.release()


def _colour(planes: np.ndarray, width_px: int) -> np.ndarray:
    """Rows are padded, and the padding can be cut off only after conversion."""
    return cv2.cvtColor(planes, cv2.COLOR_YUV2BGR_I420)[:, :width_px]
