import json
import os
import re
import shutil

import cv2
import numpy as np
import pytest

from roadtally.bundle import pack_arrays, read_arrays
from roadtally.commands.watch import clock, parse_box, parse_moment
from roadtally.errors import InputError
from roadtally.recognise.sheet import CAPTION_PX, TILE_PX
from roadtally.recognise.watchlist import Watchlist, tidy_name
from tests.recognise.streets import AGAIN_S, AT_S, BOX
from tests.support import call, ffmpeg, refused

WHERE = ("--at", AT_S, "--box", ",".join(f"{side:.0f}" for side in BOX))


@pytest.fixture
def watchlist(tmp_path, enrolment, growth):
    watchlist = Watchlist(tmp_path)
    watchlist.save("truck", enrolment.purified(growth))
    return watchlist


def test_a_truck_added_on_one_day_is_found_on_the_next_and_then_forgotten(days, tmp_path):
    def watch(*arguments):
        return call("roadtally", "watch", *arguments, cwd=tmp_path, env={**os.environ, "XDG_DATA_HOME": str(tmp_path)})

    watch("add", "Refuse truck", days[0], *WHERE, "--sheet", "learned.png")
    (stored,) = (tmp_path / "roadtally" / "watch").iterdir()
    content = stored.read_bytes()
    assert set(read_arrays(content)) == {"format", "points", "descriptors", "colours", "weights", "counts", "parents"}
    assert re.search(r"refuse truck +\d+ +\d+", watch("list").stdout)

    (found,) = json.loads(watch("find", "refuse truck", days[1], "--json").stdout)
    assert AGAIN_S - 1.5 < found["from_s"] < AGAIN_S < found["to_s"] and found["frames"] > 15
    for sheet in ("learned.png", "refuse truck-found.jpg"):
        assert len(cv2.imread(tmp_path / sheet)) == 2 * CAPTION_PX + TILE_PX
    assert stored.read_bytes() == content  # a search teaches it nothing

    watch("remove", "refuse truck")
    assert not stored.exists() and "no vehicle" in watch("list").stdout


def test_a_known_name_takes_another_passage_only_when_asked(days, watchlist, tmp_path):
    before, add = watchlist.load("truck"), ("watch", "add", "truck", days[0], *WHERE, "--state", tmp_path)
    assert "--more" in refused("roadtally", *add)
    call("roadtally", *add, "--more")
    added = watchlist.load("truck").views[len(before.views) :]
    assert added[0].parent is None and min(view.parent for view in added[1:]) == len(before.views)


def test_a_video_that_breaks_off_is_searched_and_named(days, watchlist, tmp_path):
    ffmpeg("-i", days[0], "-c", "copy", "-movflags", "faststart", cut := tmp_path / "cut.mp4")
    cut.write_bytes(cut.read_bytes()[: int(0.8 * cut.stat().st_size)])
    result = call("roadtally", "watch", "find", "truck", cut, "--state", tmp_path, cwd=tmp_path, status=1)
    assert re.search(r"cut.mp4 +0:00:0", result.stdout) and "breaks off" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("add", "bus", "VIDEO", "--at", "1.5", "--box", "0,0,0.1,0.1"), "no vehicle is seen"),
        (("add", "bus", "VIDEO", "--at", "1:00", "--box", "0,0,1,1"), "past the end"),
        (("find", "bus", "VIDEO"), "it holds: truck"),
        (("find", "truck", "VIDEO", "missing.mp4"), "no such file"),
        (("find", "truck", "VIDEO", "--sheet", "VIDEO"), "cannot be the contact sheet"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_nothing(days, watchlist, tmp_path, arguments, cause):
    arguments = [days[0] if each == "VIDEO" else each for each in arguments]
    assert cause in refused("roadtally", "watch", *arguments, "--state", tmp_path)
    assert watchlist.names() == ["truck"]


def test_a_stored_vehicle_scores_as_it_did(watchlist, enrolment, growth):
    seen, before, after = enrolment.run[-5].features, enrolment.purified(growth), watchlist.load("truck")
    assert after.score(seen) == pytest.approx(before.score(seen), rel=0.15)
    assert [view.parent for view in after.views] == [view.parent for view in before.views]


@pytest.mark.parametrize(
    ("key", "change", "cause"),
    [
        ("format", lambda value: value + 1, "upgrade"),
        ("points", lambda value: value * np.nan, "damaged"),
        ("descriptors", lambda value: value[1:], "damaged"),
        ("parents", lambda value: value + 50, "damaged"),
        ("counts", lambda value: value.sum(keepdims=True), "damaged"),
    ],
)
def test_a_file_that_is_not_a_vehicle_is_refused(watchlist, key, change, cause):
    arrays = read_arrays((path := watchlist.folder / "truck.npz").read_bytes())
    path.write_bytes(pack_arrays(arrays | {key: change(arrays[key])}))
    with pytest.raises(InputError, match=cause):
        watchlist.load("truck")


def test_a_damaged_file_hides_no_other_and_can_be_removed(watchlist, tmp_path):
    os.truncate(shutil.copy(watchlist.folder / "truck.npz", watchlist.folder / "bus.npz"), 1000)
    result = call("roadtally", "watch", "list", "--state", tmp_path, status=1)
    assert "truck" in result.stdout and "bus.npz is damaged" in result.stderr
    watchlist.remove("bus")
    assert watchlist.names() == ["truck"]


def test_a_name_has_one_spelling_and_is_never_a_path():
    assert tidy_name(" Mu\u0308llwagen ") == "müllwagen"
    for name in ("../truck", "a/b", ".hidden", "", "x" * 49, "a\nb"):
        with pytest.raises(InputError):
            tidy_name(name)


def test_times_and_boxes_are_read_as_people_type_them():
    assert [parse_moment(text) for text in ("83.5", " 1:23.5", "0:01:23.5", "83.5s", clock(83.5))] == [83.5] * 5
    assert clock(3599.97) == "1:00:00.0"
    for text in ("0.25,0.1,0.5,1", "100, 20, 200, 200", "200,200,100,20"):
        assert parse_box(text, (400, 200)).tolist() == [100, 20, 200, 200]
    for text in ("-1", "nan", "1,5", "noon"):
        with pytest.raises(InputError):
            parse_moment(text)
    for text in ("1,2,3", "0.2,0.2,0.2,0.6", "0,0,500,100", "nan,0,1,1", "0.2,0.2,1.1,0.6", "0,2;0,4;0,5;0,7"):
        with pytest.raises(InputError):
            parse_box(text, (400, 200))
