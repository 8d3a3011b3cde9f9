"""`python -m benchmarks [PART ...]`: every part by default; `baseline` rewrites the one that CI compares with."""

import logging
import sys
from importlib import import_module

import cv2

from benchmarks.accuracy import write_baseline
from benchmarks.report import show
from benchmarks.scenes import BUILD, SHARED

ON_SHARED_DATA = ("accuracy", "speed", "methods", "learning", "health", "makes", "watch")
PARTS = (*ON_SHARED_DATA, "delivery", "wear", "soak", "pages", "selftest", "growth")

parts = sys.argv[1:] or PARTS
if not set(parts) <= {*PARTS, "baseline"}:
    sys.exit(f"the parts are {', '.join(PARTS)} and baseline")
if set(parts) & {*ON_SHARED_DATA, "baseline"} and not (SHARED / "scenes").is_dir():
    sys.exit(f"{SHARED} holds no scenes; set SHARED to the data's folder (docs/training.md)")
cv2.setNumThreads(1)
logging.disable(logging.WARNING)
BUILD.mkdir(exist_ok=True)
for part in parts:
    if part == "baseline":
        write_baseline()
    else:
        show(part.title(), ["", "measured", "target", ""], import_module(f"benchmarks.{part}").run())
