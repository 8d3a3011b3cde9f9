"""`roadtally count`."""

import csv
import sys
from argparse import Namespace
from collections import Counter, defaultdict
from contextlib import ExitStack, closing
from datetime import datetime
from pathlib import Path

import cv2
import numpy as np

from roadtally.cameras.frame import Frame
from roadtally.cameras.health import Health
from roadtally.commands.footage import Footage
from roadtally.commands.parser import check_writable
from roadtally.config import check_node
from roadtally.coverage import CoverageLog, Stretch
from roadtally.errors import InputError
from roadtally.events import Stamper
from roadtally.messages import EVENT_FIELDS, coverage_path, encode
from roadtally.outputs.text import as_cell, count_table


def run(arguments: Namespace) -> None:
    check_writable(arguments.events, arguments.csv, arguments.annotated, inputs=[*arguments.videos, arguments.config])
    start_unix_s = parse_start(arguments.start) if arguments.start else None
    node = None if arguments.node is None else check_node(arguments.node)
    footage = Footage(arguments)
    video, pipeline, stamper = footage.video, footage.pipeline, Stamper(node or footage.config.node)
    if start_unix_s is None:
        start_unix_s = video.paths[-1].stat().st_mtime - video.duration_s  # a recording is last written as it ends
    counts: Counter[tuple[str, str, str]] = Counter()
    unseen_s: dict[tuple[str, str], float] = defaultdict(float)
    health, coverage = Health(pipeline.lines), CoverageLog(line.name for line in pipeline.lines)

    def stretches(frame: Frame | None) -> list[Stretch]:
        if frame is None:
            return coverage.finish(video.read_s)
        health.look(frame)
        coverage.frame(frame.offset_s, health.lost, health.since_s)
        return coverage.take(frame.offset_s)

    with ExitStack() as files:
        events = covered = sheet = annotated = None
        if arguments.events:
            events = files.enter_context(arguments.events.open("w", encoding="utf-8"))
            if arguments.events.is_file():
                covered = files.enter_context(coverage_path(arguments.events.resolve()).open("w", encoding="utf-8"))
        if arguments.csv:
            sheet = csv.writer(files.enter_context(arguments.csv.open("w", encoding="utf-8-sig", newline="")))
            sheet.writerow(EVENT_FIELDS)
        if arguments.annotated:
            from roadtally.outputs.annotated import AnnotatedVideo

            annotated = files.enter_context(closing(AnnotatedVideo(arguments.annotated, video.size, video.fps)))
        for frame, passages in footage:
            for passage in passages:
                event = stamper.event(passage, start_unix_s)
                counts[event["line"], event["direction"], event["class"]] += 1
                if events:
                    print(encode(event), file=events)
                if arguments.crops:
                    _save_crop(arguments.crops / event["class"] / f"{event['track']}.png", passage.crop)
                if sheet:
                    sheet.writerow(as_cell(event.get(name)) for name in EVENT_FIELDS)
            # Numbered among the events, so that a collector can tell when those of a shortened file are missing.
            for stretch in stretches(frame):
                for lost in stretch.lost.items():
                    unseen_s[lost] += stretch.to_s - stretch.from_s
                if covered:
                    record = stamper.coverage(stretch, start_unix_s, pipeline)
                    print(encode(record | {"video": video.digest(stretch.from_s)}), file=covered)
            if annotated and frame:
                annotated.add(frame, pipeline, passages)
    print(count_table(counts, footage.ways, pipeline.judge.classes))
    for (line, reason), seconds in unseen_s.items():
        print(f"{line} could not be seen for {seconds:.0f} s ({reason})", file=sys.stderr)
    footage.check_whole()


def _save_crop(path: Path, crop: np.ndarray) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(".png", crop)[1])


def parse_start(text: str) -> float:
    """A time with no offset is in this computer's zone."""
    try:
        start = datetime.fromisoformat(text.strip())
        if 1970 < start.year < 2200:
            return start.timestamp()
    except ValueError:
        pass
    raise InputError(f"--start {text!r} is not a time; write it as 2027-03-01T08:00+01:00")
