"""Recognising one vehicle: on pairs of pictures, on real vehicles as they turn or recede, and against the clock."""

import time
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from matplotlib.figure import Figure

from benchmarks.report import Row, show
from benchmarks.scenes import BUILD, SHARED
from benchmarks.speed import ROADTALLY, cost, long_scene
from roadtally.cameras.file import VideoFile
from roadtally.model import Model
from roadtally.recognise.enrolment import Enrolment
from roadtally.recognise.features import describe
from roadtally.recognise.search import search
from roadtally.recognise.sightings import Sighting, follow
from roadtally.recognise.vehicle import THRESHOLD, Vehicle, View
from roadtally.recognise.watchlist import Watchlist


@dataclass(frozen=True)
class Subject:
    name: str
    file: str
    at_s: float
    box: tuple[int, int, int, int]
    path: tuple[tuple[float, int, int], ...]  # seconds and its middle: model-labelled, from tracks checked in pictures

    @property
    def video(self) -> Path:
        return SHARED / f"{self.file}.mp4"

    def enrol(self) -> Enrolment:
        return Enrolment.at(VideoFile(self.video), Model.load().detector, self.at_s, np.array(self.box))

    def is_in(self, sighting: Sighting) -> bool:
        times, xs, ys = zip(*self.path, strict=True)
        middle = np.array([np.interp(sighting.time_s, times, xs), np.interp(sighting.time_s, times, ys)])
        return bool(np.linalg.norm(middle - (sighting.box[:2] + sighting.box[2:]) / 2) < sighting.size_px / 2)


# fmt: off
SUBJECTS = (
    Subject("white SUV", "footage/car-park-mixed", 0, (110, 203, 276, 423),
            ((0, 193, 313), (0.9, 180, 232), (1.8, 104, 181), (2.9, 54, 161), (3.8, 11, 166))),
    Subject("blue hatchback", "footage/car-park-mixed", 29.65, (90, 220, 289, 432),
            ((28, 150, 414), (29.7, 190, 326), (31, 209, 195), (32.5, 87, 107), (33.8, 10, 108))),
    Subject("green skip truck", "footage/corner-truck", 0, (122, 83, 248, 173),
            ((0, 185, 128), (0.8, 235, 133), (1.6, 283, 134), (2.4, 359, 137), (3, 437, 124))),
    Subject("blue estate", "footage/corner-truck", 0, (578, 141, 701, 210),
            ((0, 639, 175), (0.7, 609, 146), (1.4, 611, 117), (2.2, 642, 101), (3, 675, 85))),
    Subject("white coach", "footage/london-wellington", 4.44, (12, 157, 242, 288),
            ((3.4, 87, 245), (4.2, 121, 223), (5.3, 183, 195), (6.1, 214, 169), (7.3, 227, 143), (9.6, 225, 90))),
    Subject("green van", "footage/london-wellington", 1.92, (154, 176, 276, 277),
            ((0.8, 94, 262), (1.6, 178, 238), (3.1, 284, 186), (4.7, 295, 143), (6.4, 278, 113), (8.1, 257, 99))),
    Subject("white lorry", "scenes/slip-road/video", 18.48, (177, 70, 262, 191),
            ((16.7, 88, 221), (17.4, 118, 181), (18.5, 220, 130), (19.4, 250, 86), (20.3, 265, 68), (21.6, 280, 46),
             (24.8, 284, 21), (27.4, 263, 9))),
    Subject("yellow skip truck", "footage/london-5", 3.84, (175, 166, 255, 250),
            ((2.7, 299, 258), (3.8, 215, 208), (4.3, 190, 181), (5.9, 143, 130), (7.8, 119, 102), (9.7, 105, 86))),
    Subject("white hatchback", "scenes/car-park/video", 5.6, (263, 191, 473, 428),
            ((4.6, 374, 392), (5.7, 367, 298), (6.7, 347, 162), (7.7, 342, 60), (8.6, 342, 11))),
    Subject("red saloon", "scenes/car-park/video", 16.16, (308, 196, 492, 431),
            ((15.1, 413, 405), (15.9, 408, 341), (16.9, 383, 214), (17.8, 378, 88), (18.8, 350, 22))),
)
# fmt: on
PLOTTED = SUBJECTS[:5]


class Step(NamedTuple):
    """After one scan."""

    frames_learned: int
    features: int
    later_recognised: int
    cpu_s: float


class Outcome(NamedTuple):
    vehicle: Vehicle
    later: int
    steps: list[Step]  # the first is the one view, and the last is the stored vehicle
    strangers: int


def run() -> list[Row]:
    outcomes = {subject: grow(subject, curve=subject in PLOTTED) for subject in SUBJECTS}
    show(
        "Later frames recognised",
        ["vehicle", "frames", "one view", "grown", "views", "features", "frames of others"],
        [
            [s.name, o.later, o.steps[0].later_recognised, o.steps[-1].later_recognised]
            + [len(o.vehicle.views), o.vehicle.feature_count, o.strangers]
            for s, o in outcomes.items()
        ],
    )
    _plot({subject: outcomes[subject] for subject in PLOTTED})
    doubled = sum(o.steps[-1].later_recognised >= 2 * max(1, o.steps[0].later_recognised) for o in outcomes.values())
    return [
        *_pairs(SHARED / "crops" / "pairs" / "test"),
        Row.at_least(f"Vehicles, of {len(SUBJECTS)}, whose later frames growth doubles", doubled, 5, "{:.0f}"),
        Row.at_most("Frames of other vehicles taken in", sum(o.strangers for o in outcomes.values()), 0, "{:.0f}"),
        *_finding(outcomes),
        *_speed(max((each.vehicle for each in outcomes.values()), key=lambda vehicle: vehicle.feature_count)),
    ]


def grow(subject: Subject, curve: bool = False) -> Outcome:
    enrolment = subject.enrol()
    growth, later = enrolment.growth(), [each for each in enrolment.run[enrolment.start + 1 :] if subject.is_in(each)]
    started_s, states = time.process_time(), [(1, growth.vehicle, 0.0)]
    for _ in growth.scans(enrolment.start):
        states += [(len(growth.recognised), growth.vehicle, time.process_time() - started_s)] if curve else []
    states.append((len(growth.recognised), enrolment.purified(growth), time.process_time() - started_s))
    steps = [
        Step(frames, vehicle.feature_count, sum(bool(vehicle.recognise(each.features)) for each in later), cpu_s)
        for frames, vehicle, cpu_s in states
    ]
    return Outcome(states[-1][1], len(later), steps, sum(not subject.is_in(each) for each in growth.recognised))


def pair_scores(folder: Path, every: int = 1) -> np.ndarray:
    """Each vehicle enrolled from the first camera, against each picture from the second."""
    names = sorted(path.name for path in (folder / "cam1").iterdir())[::every]
    first, second = ([describe(cv2.imread(folder / camera / name)) for name in names] for camera in ("cam1", "cam2"))
    vehicles = [Vehicle((View(features),)) for features in first]
    return np.array([[vehicle.score(seen) for seen in second] for vehicle in vehicles])


def ranked_first(scores: np.ndarray) -> float:
    """A tie is a miss."""
    return float(np.mean((scores >= scores.diagonal()).sum(axis=0) == 1))


def _pairs(folder: Path) -> list[Row]:
    scores = pair_scores(folder)
    wrong = scores[~np.eye(len(scores), dtype=bool)] >= THRESHOLD
    return [
        Row.at_least("Pairs: the right vehicle ranks first", ranked_first(scores), 0.9),
        Row.at_most(
            f"Wrong pairs that match ({wrong.sum()} of {wrong.size}), in 1,000", 1000 * wrong.mean(), 1, "{:.2f}"
        ),
        Row("Right pairs that match", f"{np.mean(scores.diagonal() >= THRESHOLD):.1%}"),
    ]


def _finding(outcomes: dict[Subject, Outcome]) -> list[Row]:
    """Every vehicle, searched for in its own video, where others pass in the same light."""
    right = wrong = 0
    for video in {subject.video for subject in SUBJECTS}:
        runs = list(follow(VideoFile(video), Model.load().detector))
        for subject in (each for each in SUBJECTS if each.video == video):
            own = {run[0].track for run in runs if _mostly(subject, run)}
            tracks = [each.track in own for each in search(outcomes[subject].vehicle, runs)]
            right, wrong = right + any(tracks), wrong + tracks.count(False)
    return [Row(f"Vehicles, of {len(SUBJECTS)}, that find lists; and wrong appearances", f"{right}; {wrong}")]


def _mostly(subject: Subject, run: list[Sighting]) -> bool:
    during = [each for each in run if subject.path[0][0] <= each.time_s <= subject.path[-1][0]]
    return 2 * sum(map(subject.is_in, during)) > len(run)


def _speed(vehicle: Vehicle) -> list[Row]:
    Watchlist(state := BUILD / "bench-watch").save("largest", vehicle)
    taken = cost(ROADTALLY, "watch", "find", "largest", long_scene(), "--state", state, "--sheet", state / "sheet.jpg")
    what = f"watch find on the long scene ({taken.cpu_s:.1f} s, {taken.peak_mb:.0f} MB), over real time"
    return [Row.at_least(what, VideoFile(long_scene()).duration_s / taken.cpu_s, 5, "{:.0f} x")]


def _plot(outcomes: dict[Subject, Outcome]) -> None:
    """The paper's figures 7, 8 and 9."""
    figure = Figure((12, 3.6), layout="constrained")
    size, share, delay = figure.subplots(1, 3)
    for subject, outcome in outcomes.items():
        frames, features, recognised, cpu_s = np.array(outcome.steps[:-1]).T
        size.plot(frames, features, label=subject.name)
        share.plot(features, 100 * recognised / outcome.later, marker="*", markevery=[0], markersize=9)
        delay.plot(frames, cpu_s)
    size.set(xlabel="frames learned from", ylabel="features", yscale="log")
    share.set(
        xlabel="features (a star is the one view)", ylabel="later frames recognised, %", xscale="log", ylim=(0, 103)
    )
    delay.set(xlabel="frames learned from", ylabel="CPU, s")
    figure.legend(loc="outside right upper", frameon=False)
    figure.savefig(BUILD / "watch.png", dpi=90)
