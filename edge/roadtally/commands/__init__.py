"""The `roadtally` command. Each subcommand is a module with a `run`, imported only when it is called."""

import ctypes
import logging
import os
from pathlib import Path

from roadtally.commands.parser import Parser

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3


def main() -> int:
    # One thread costs the least CPU. FFmpeg's own log could show a camera's password.
    os.environ.update(OPENBLAS_NUM_THREADS="1", OPENCV_FOR_THREADS_NUM="1")
    os.environ.update(OPENCV_FFMPEG_LOGLEVEL="-8", OPENCV_LOG_LEVEL="SILENT")
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):  # or glibc's heap keeps a spare 1080p frame
        mallopt(M_MMAP_THRESHOLD, 4 << 20)
        mallopt(M_TRIM_THRESHOLD, 8 << 20)
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    parser = Parser("roadtally", "Count and classify the road users that pass a camera.")

    count = parser.command("count", "count the road users in a video file")
    check = parser.command("check", "compare the count of a video with your own tally of it")
    count.add_argument("videos", type=Path, nargs="+", metavar="VIDEO", help="one file, or consecutive ones in order")
    check.add_argument("videos", type=Path, nargs=1, metavar="VIDEO")
    for command in (count, check):
        command.add_argument(
            "--line",
            action="append",
            default=[],
            metavar="[NAME=]X1,Y1,X2,Y2",
            help="a line to count on, in fractions of the picture; repeat for more (default: one is proposed)",
        )
        command.add_argument("--config", type=Path, metavar="FILE", help="take lines, road and model from this file")
        command.add_argument("--model", type=Path, metavar="DIR", help="a bundle to use in place of the factory's")
        command.add_argument(
            "--detector", metavar="NAME", help="network (the default), or blobs or blocks for no neural network"
        )
        command.add_argument("--state", type=Path, metavar="DIR", help="use what a node has learned, from this folder")
    count.add_argument("--no-learn", action="store_true", help="use the state without adding to it")
    count.add_argument("--crops", type=Path, metavar="DIR", help="save a picture of each road user, by its class")
    count.add_argument(
        "--events",
        type=Path,
        metavar="OUT.jsonl",
        help="write one JSON event for each crossing, and the coverage beside it",
    )
    count.add_argument("--csv", type=Path, metavar="OUT.csv", help="write the same for a spreadsheet")
    count.add_argument("--annotated", type=Path, metavar="OUT.mp4", help="write the video with its tracks and counts")
    count.add_argument("--make-model", type=Path, metavar="DIR", help="a bundle that names makes and models")
    count.add_argument("--node", metavar="NAME", help="the name to file the events under, such as the street's")
    count.add_argument("--start", metavar="TIME", help="when the video began, as 2027-03-01T08:00+01:00")
    check.set_defaults(no_learn=True, make_model=None)
    check.add_argument("tally", type=Path, metavar="TALLY.csv")
    check.add_argument("--json", action="store_true", help="print every figure as JSON")

    run = parser.command("run", "count from a camera and publish over MQTT")
    record = parser.command("record", "save a clip from the camera, to check the count against")
    for command in (run, record):
        command.add_argument("--config", type=Path, metavar="FILE", required=True)
    record.add_argument("out", type=Path, metavar="OUT.mp4")
    record.add_argument("--minutes", type=float, default=10, help="how long to record (default: 10)")

    selftest = parser.command("selftest", "check the model, the camera, the board, the card, the clock and the broker")
    aim = parser.command("aim", "serve a page on which to aim the camera and draw the lines")
    for command in (selftest, aim):
        command.add_argument("--config", type=Path, metavar="FILE", help="default: /etc/roadtally/roadtally.toml")
    selftest.add_argument("--json", action="store_true", help="print the results as JSON")
    aim.add_argument("--listen", metavar="HOST:PORT", default="0.0.0.0:8420", help="default: %(default)s")
    aim.add_argument("--minutes", type=float, default=15, help="how long it stays open (default: 15)")
    aim.add_argument("--at-boot", action="store_true", help="open with the configuration's key, if it has one")

    export = parser.command("export", "copy a node's journal to a file, for 'roadtally-collect import'")
    export.add_argument("out", type=Path, metavar="OUT.jsonl")
    journal = export.add_mutually_exclusive_group()
    journal.add_argument("--config", type=Path, metavar="FILE", help="default: /etc/roadtally/roadtally.toml")
    journal.add_argument("--state", type=Path, metavar="DIR", help="the node's state folder")

    learning = parser.command("learning", "show what a node has learned; freeze, resume, reset or roll it back")
    learning.add_argument(
        "action", nargs="?", default="show", choices=("show", "freeze", "resume", "reset", "rollback")
    )
    place = learning.add_mutually_exclusive_group(required=True)
    place.add_argument("--state", type=Path, metavar="DIR")
    place.add_argument("--config", type=Path, metavar="FILE")
    learning.add_argument("--to", metavar="STATE", help="the checkpoint to roll back to (default: the newest)")

    watch = parser.command("watch", "find one particular vehicle in recorded video")
    actions = watch.add_subparsers(dest="action", metavar="ACTION", required=True)
    add = actions.add_parser("add", help="learn a vehicle from one region of one frame")
    find = actions.add_parser("find", help="list when it appears, with a contact sheet")
    listing = actions.add_parser("list", help="show the vehicles that are watched for")
    remove = actions.add_parser("remove", help="forget a vehicle")
    for command in (add, find, remove):
        command.add_argument("name", metavar="NAME")
    add.add_argument("video", type=Path, metavar="VIDEO")
    add.add_argument("--at", metavar="SECONDS", required=True, help="when it is near and whole, as 83.5 or 1:23.5")
    add.add_argument("--box", metavar="X1,Y1,X2,Y2", required=True, help="round it, in fractions or in pixels")
    add.add_argument("--more", action="store_true", help="add another passage of a vehicle that is already known")
    add.add_argument("--sheet", type=Path, metavar="OUT.jpg", help="write the pictures that it was learned from")
    find.add_argument("videos", type=Path, metavar="VIDEO", nargs="+")
    find.add_argument("--sheet", type=Path, metavar="OUT.jpg", help="the contact sheet (default: NAME-found.jpg)")
    find.add_argument("--json", action="store_true", help="print the appearances as JSON")
    for command in (add, find, listing, remove):
        command.add_argument("--state", type=Path, metavar="DIR", help="default: ~/.local/share/roadtally")

    render = parser.command("render", "make a video of a rendered street to try the other commands on")
    render.add_argument("out", type=Path, metavar="OUT.mp4")
    render.add_argument("--seconds", type=float, default=30, help="its length (default: 30)")
    render.add_argument("--tally", type=Path, metavar="OUT.csv", help="write its true crossings, as `check` reads them")
    return parser.dispatch(__name__)
