"""The few names of libcamera that the node uses."""

from enum import Enum
from types import SimpleNamespace

controls = SimpleNamespace(
    AeExposureModeEnum=Enum("AeExposureModeEnum", "Normal Short Long Custom", start=0),
    AfModeEnum=Enum("AfModeEnum", "Manual Auto Continuous", start=0),
)


class ColorSpace:
    def __init__(self, name):
        self.name = name

    @classmethod
    def Smpte170m(cls):  # noqa: N802
        return cls("Smpte170m")

    @classmethod
    def Rec709(cls):  # noqa: N802
        return cls("Rec709")
