"""`roadtally watch`."""

import json
import os
import re
import sys
from argparse import Namespace
from pathlib import Path

import numpy as np

from roadtally.cameras.file import VideoFile
from roadtally.commands.footage import with_progress
from roadtally.commands.parser import check_writable
from roadtally.errors import InputError, JobError
from roadtally.model import Model
from roadtally.outputs.text import columns
from roadtally.recognise.enrolment import Enrolment
from roadtally.recognise.search import PICTURES, Appearance, identify, search, spread
from roadtally.recognise.sheet import SUFFIXES, write_sheet
from roadtally.recognise.sightings import follow
from roadtally.recognise.vehicle import MOST_VIEWS
from roadtally.recognise.watchlist import Watchlist, tidy_name

MOMENT = re.compile(r"(?:(?:(\d+):)?(\d+):)?(\d*\.?\d+)s?")


def run(arguments: Namespace) -> None:
    data_home = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share")
    watchlist = Watchlist(arguments.state or data_home / "roadtally")
    {"add": _add, "find": _find, "list": _list, "remove": _remove}[arguments.action](watchlist, arguments)


def _add(watchlist: Watchlist, arguments: Namespace) -> None:
    name, at_s = tidy_name(arguments.name), parse_moment(arguments.at)
    if name in watchlist and not arguments.more:
        raise InputError(f"{name!r} is already known; give --more if this is the same vehicle, or use another name")
    known = watchlist.load(name) if arguments.more else None
    if arguments.sheet:
        _check_sheet(arguments.sheet, [arguments.video])
    video = VideoFile(arguments.video)
    region = parse_box(arguments.box, video.size)
    if 0 < video.duration_s <= at_s:
        raise InputError(f"--at {arguments.at} is past the end of {video.path}, which lasts {video.duration_s:.1f} s")
    enrolment = Enrolment.at(with_progress(video, "reading"), Model.load().detector, at_s, region)
    growth = enrolment.growth().finish(enrolment.start)
    vehicle, seen = enrolment.purified(growth), growth.recognised
    if not identify(vehicle, enrolment.run):
        raise InputError(
            f"the vehicle at {at_s:g} s is not seen clearly for long enough to be found again; "
            "choose a moment when it is near and whole, and nothing hides it"
        )
    if len((vehicle := known + vehicle if known else vehicle).views) > MOST_VIEWS:
        raise InputError(f"{name!r} would pass the limit of {MOST_VIEWS} views; remove it and add its best passages")
    watchlist.save(name, vehicle)
    span = f"{clock(seen[0].time_s)} to {clock(seen[-1].time_s)}"
    print(
        f"Learned {name} from {len(seen)} frames, {span}: {len(vehicle.views)} views, {vehicle.feature_count} features"
    )
    if arguments.sheet:
        write_sheet(arguments.sheet, name, [(span, [each.crop for each in spread(seen, PICTURES)])])


def _find(watchlist: Watchlist, arguments: Namespace) -> None:
    name = tidy_name(arguments.name)
    vehicle, sheet = watchlist.load(name), arguments.sheet or Path(f"{name}-found.jpg")
    _check_sheet(sheet, arguments.videos)
    paths = [VideoFile(path).path for path in dict.fromkeys(arguments.videos)]  # a wrong one is refused before any work
    detector, found, faults = Model.load().detector, list[tuple[str, Appearance]](), []
    for path in paths:
        video, shown = VideoFile(path), os.fsencode(path).decode(errors="replace")
        try:
            found += [(shown, each) for each in search(vehicle, follow(with_progress(video, shown), detector))]
        except InputError as error:
            faults.append(str(error))
        else:
            if video.broke_off:
                faults.append(f"{path} breaks off at {video.read_s:.1f} s of {video.duration_s:.1f} s")
    title = f"{name}: {len(found) or 'no'} appearance{'s' * (len(found) != 1)}"
    _print_appearances(found, arguments.json)
    captions = [f"{clock(each.from_s)} to {clock(each.to_s)}   {each.strength}   {shown}" for shown, each in found]
    write_sheet(sheet, title, [(caption, each.pictures) for caption, (_, each) in zip(captions, found, strict=True)])
    print(f"{title}; the contact sheet is {sheet}", file=sys.stderr)
    if faults:
        raise JobError("; ".join([*faults, "the rest was searched"]))


def _print_appearances(found: list[tuple[str, Appearance]], as_json: bool) -> None:
    if as_json:
        keys = ("from_s", "to_s", "frames", "score")
        rows = [{"video": v, **{key: round(getattr(a, key), 2) for key in keys}, "match": a.strength} for v, a in found]
        print(json.dumps(rows))
    elif found:
        cells = [[v, clock(a.from_s), clock(a.to_s), a.frames, f"{a.score:.1f}", a.strength] for v, a in found]
        print(columns([["video", "from", "to", "frames", "score", "match"], *cells], left=1), flush=True)


def _list(watchlist: Watchlist, _: Namespace) -> None:
    rows, faults = [], []
    for name in watchlist.names():
        try:
            vehicle = watchlist.load(name)
            rows.append([name, len(vehicle.views), vehicle.feature_count])
        except InputError as error:
            faults.append(str(error))
    if rows:
        print(columns([["name", "views", "features"], *rows], left=1))
    elif not faults:
        print(f"There is no vehicle in {watchlist.folder}")
    if faults:
        raise JobError("; ".join(faults))


def _remove(watchlist: Watchlist, arguments: Namespace) -> None:
    watchlist.remove(arguments.name)
    print(f"Forgot {tidy_name(arguments.name)}")


def _check_sheet(path: Path, videos: list[Path]) -> None:
    if path.suffix.lower() not in SUFFIXES or path.resolve() in [video.resolve() for video in videos]:
        raise InputError(f"{path} cannot be the contact sheet; name a .jpg or .png file of its own")
    check_writable(path)


def parse_moment(text: str) -> float:
    if not (parts := MOMENT.fullmatch(text.strip())):
        raise InputError(f"--at {text[:80]!r} is not a time into the video; write it as 83.5 or 1:23.5")
    hours, minutes, seconds = map(float, parts.groups("0"))
    return round(3600 * hours + 60 * minutes + seconds, 6)


def parse_box(text: str, size: tuple[int, int]) -> np.ndarray:
    """Two opposite corners, as fractions of the picture or, if any number is 2 or more, as pixels."""
    try:
        corners = np.array([float(number) for number in text.split(",")]).reshape(2, 2)
    except ValueError:
        raise InputError(f"--box {text[:80]!r}: give four numbers, such as 0.2,0.4,0.5,0.7") from None
    corners = np.sort(corners * size if corners.max() < 2 else corners, axis=0)
    if not ((corners[0] >= 0) & (corners[0] < corners[1]) & (corners[1] <= size)).all():
        raise InputError(
            f"--box {text[:80]!r} must be two opposite corners inside the picture: "
            f"fractions from 0 to 1, or pixels up to {size[0]},{size[1]}"
        )
    return corners.ravel()


def clock(offset_s: float) -> str:
    minutes, tenths = divmod(round(offset_s * 10), 600)
    return f"{minutes // 60}:{minutes % 60:02}:{tenths / 10:04.1f}"
