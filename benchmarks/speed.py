"""CPU time and peak memory of whole processes, side by side with the peer."""

import cProfile
import json
import os
import pstats
import statistics
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from benchmarks.report import Row, show
from benchmarks.scenes import BUILD, SHARED, Scene, count
from roadtally.cameras.file import VideoFile
from roadtally.model import Model
from roadtally.pipeline import Pipeline

LONG = BUILD / "footage" / "long" / "video.mp4"
LINE = "--line=0,0.7,1,0.7"
PEER_MODEL = Path(os.environ.get("PEER_MODEL", BUILD / "yolox_nano.onnx"))
ROADTALLY = Path(sys.executable).with_name("roadtally")
DECODE = "import cv2, sys\nvideo = cv2.VideoCapture(sys.argv[1], cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])\n"
DECODE += "while video.grab(): pass"
# Linux starts a child's peak memory at its parent's size, so the measuring parent must be small.
MEASURE = "import resource, subprocess, sys\nsubprocess.run(sys.argv[1:], check=True)\n"
MEASURE += (
    "use = resource.getrusage(resource.RUSAGE_CHILDREN)\nprint(use.ru_utime + use.ru_stime, use.ru_maxrss / 1024)"
)
# Each stage, and the file and function whose time, with all that it calls, stands for it.
STAGES = {
    "decoding": ("file.py", "__iter__"),
    "colour conversion": ("file.py", "_retrieve"),
    "sway": ("sway.py", "steadied"),
    "background": ("background.py", "look"),
    "detection": ("detector.py", "__call__"),
    "tracking": ("tracks.py", "update"),
    "crossings and crops": ("roster.py", "follow"),
    "classification": ("judge.py", "decide"),
}


class Cost(NamedTuple):
    cpu_s: float
    peak_mb: float
    output: str


def cost(*command: str | Path, runs: int = 1) -> Cost:
    """The run of median CPU time."""
    environment, costs = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}, []
    for _ in range(runs):
        output = subprocess.check_output([sys.executable, "-S", "-c", MEASURE, *command], text=True, env=environment)
        output, _, last = output.rstrip().rpartition("\n")
        cpu_s, peak_mb = map(float, last.split())
        costs.append(Cost(cpu_s, peak_mb, output))
    return sorted(costs)[runs // 2]


def long_scene() -> Path:
    if not LONG.exists():
        subprocess.run(["bash", SHARED / "tools/long-scene.sh", LONG.parent.parent], check=True)
    return LONG


def run() -> list[Row]:
    state = BUILD / "bench-state"
    cases: dict[str, list[str | Path]] = {
        "long scene": [long_scene(), LINE],
        "long scene, learning": [LONG, LINE, "--state", state],
        "long scene, four lines": [LONG, *(f"--line=0,{y},1,{y}" for y in (0.55, 0.62, 0.7, 0.78))],
        "long scene, ten times": [
            _derived("ten-times", "-stream_loop", "9", "-i", LONG, "-c", "copy"),
            LINE,
            "--state",
            state,
        ],
        "first minute, 720p": [_derived("720p", "-i", LONG, "-t", "60", "-s", "1280x720", "-preset", "fast"), LINE],
        "first minute, 1080p": [_derived("1080p", "-i", LONG, "-t", "60", "-s", "1920x1080", "-preset", "fast"), LINE],
        "empty street": [_empty_street(), LINE],
    }
    ours = {
        name: cost(ROADTALLY, "count", *case, runs=3 if name == "long scene" else 1) for name, case in cases.items()
    }
    decoding = {
        video: cost(sys.executable, "-c", DECODE, video).cpu_s for video in {case[0] for case in cases.values()}
    }
    show(
        "roadtally count",
        ["footage", "CPU, s", "decoding alone, s", "peak, MB", "counted"],
        [
            [name, f"{c.cpu_s:.2f}", f"{decoding[cases[name][0]]:.2f}", f"{c.peak_mb:.0f}", c.output.split()[-1]]
            for name, c in ours.items()
        ],
    )
    show("Stages on the long scene, under a profiler", ["stage", "s"], _stages())
    learning = learning_cost(state)
    return [
        *_against_peer(learning),
        Row.at_most("CPU that learning adds", learning, 0.1),
        Row.at_most(
            "CPU on an empty street, over decoding",
            ours["empty street"].cpu_s / decoding[_empty_street()],
            1.5,
            "{:.2f} x",
        ),
        Row.at_most("Peak memory of all those runs", max(each.peak_mb for each in ours.values()), 150, "{:.0f} MB"),
    ]


def learning_cost(state: Path) -> float:
    """The median over pairs of runs, taken in turn: the machine drifts by more than the difference."""
    plain = (ROADTALLY, "count", LONG, LINE)
    return statistics.median(cost(*plain, "--state", state).cpu_s / cost(*plain).cpu_s for _ in range(7)) - 1


def _against_peer(learning_share: float) -> list[Row]:
    """Ours is the median of three runs just before the peer's and three just after, since the machine drifts."""
    if not PEER_MODEL.exists():
        return [Row(f"The peer ({PEER_MODEL.name} is absent: see docs/accuracy.md)", "not measured")]
    python = BUILD / "peer" / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", BUILD / "peer"], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", "supervision", "trackers", "onnxruntime"], check=True)
    ours_s = [cost(ROADTALLY, "count", LONG, LINE).cpu_s for _ in range(3)]
    peer = cost(python, SHARED / "tools/peer.py", PEER_MODEL, LONG.parent.parent, BUILD / "peer-events")
    plain_s = statistics.median(ours_s + [cost(ROADTALLY, "count", LONG, LINE).cpu_s for _ in range(3)])
    peer_s = json.loads(peer.output.splitlines()[-1])["cpu_s"]
    counted = len((BUILD / "peer-events" / "long.jsonl").read_text().splitlines())
    return [
        Row(
            f"The peer on the long scene, less its start-up ({counted} counted, {peer.peak_mb:.0f} MB)",
            f"{peer_s:.1f} s",
        ),
        Row("Ours, with its start-up", f"{plain_s:.2f} s"),
        Row.at_least("The peer's CPU over ours", peer_s / plain_s, 10, "{:.1f} x"),
        Row("The same, with the peer's start-up counted as ours is", f"{peer.cpu_s / plain_s:.1f} x"),
        Row.at_least("With learning on", peer_s / plain_s / (1 + learning_share), 10, "{:.1f} x"),
    ]


def _derived(name: str, *options: str | Path) -> Path:
    if not (path := BUILD / f"{name}.mp4").exists():
        subprocess.run(["ffmpeg", "-v", "error", *options, path], check=True)
    return path


def _empty_street() -> Path:
    """Four minutes of one still, the median of a scene, with sensor noise."""
    still = BUILD / "empty.png"
    pictures = [frame.picture for frame in VideoFile(Scene("a13-0810-1116").video)]
    cv2.imwrite(str(still), np.median(pictures[::10], axis=0).astype(np.uint8))
    noisy = ["-vf", "noise=alls=8:allf=t,format=yuv420p", "-preset", "fast"]
    return _derived("empty", "-loop", "1", "-i", still, "-t", "240", *noisy)


def _stages() -> list[list[str]]:
    with cProfile.Profile() as profile:
        count(VideoFile(LONG), Pipeline(Model.load(), Scene("a13-0810-1116").lines))
    seconds = {(Path(key[0]).name, key[2]): value[3] for key, value in pstats.Stats(profile).stats.items()}  # type: ignore[attr-defined]
    return [[stage, f"{seconds[place]:.2f}"] for stage, place in STAGES.items()]
