"""The roadside node: camera, background, detection, tracks, crossing, class, MQTT."""

import os

__version__ = "0.1.0"

# ONNX Runtime starts its telemetry when it is imported, so its own switch comes too late.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
