import json
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from benchmarks.health import FAULTS, HARMLESS, Clip, blurred, clips, leaf, lit, moved, story, taped
from benchmarks.rendered import LEVEL, STREETS
from roadtally.cameras import health
from roadtally.cameras.frame import Frame
from roadtally.cameras.health import Health
from roadtally.cameras.quality import measure
from roadtally.lines import Line
from roadtally.street.shapes import DAY, DUSK, NIGHT
from tests.support import needs_shared

PAN = FAULTS["panned by a fifth"][0]
TURNED = {"line1": "turned"}


def rendered(street, line, seconds=range(10, 18)):
    return Clip("rendered", [street.picture(second) for second in seconds], [line])


@pytest.fixture(scope="module")
def street():
    return rendered(*STREETS[0])


@pytest.fixture(scope="module")
def real():
    """Most of the clips are large, so only the short ones are kept whole."""
    kept = {}
    for clip in clips():
        kept[clip.name] = clip._replace(pictures=clip.pictures[:4]), story(Health(clip.lines), clip.frames(120))
    return kept


def joined(clips, lines, seconds):
    pictures = [clip.pictures[second % len(clip.pictures)] for clip in clips for second in range(seconds)]
    return story(Health(lines), Clip("joined", pictures, lines).frames(len(pictures)))


def assert_reported_and_cleared(clip, change, reason):
    (seen_s, began_s, lost), (cleared_s, ended_s, after) = story(
        Health(clip.lines), clip.frames(36, change, range(12, 24))
    )
    assert (lost, after) == ({"line1": reason}, {})
    assert 9 <= began_s <= 12 < seen_s <= began_s + 10
    assert 24 <= ended_s <= 27 < cleared_s <= ended_s + 10


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_named_dated_and_cleared(street, fault):
    assert_reported_and_cleared(street, *FAULTS[fault])


@needs_shared
@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("name", ["london-2", "a13-0914-1107", "london-7"])
def test_a_fault_laid_over_real_footage_is_named_dated_and_cleared(real, name, fault):
    assert_reported_and_cleared(real[name][0], *FAULTS[fault])


@needs_shared
def test_no_real_clip_is_called_lost(real):
    assert len(real) > 80
    assert {name: changes for name, (_, changes) in real.items() if changes} == {}


@needs_shared
@pytest.mark.parametrize("trouble", HARMLESS)
def test_harmless_trouble_in_real_footage_is_not_called_lost(real, trouble):
    for name in ("a13-0904-2131", "embankment-night-03", "shaking-pole", "london-7", "car-park"):
        clip = real[name][0]
        assert story(Health(clip.lines), clip.frames(26, HARMLESS[trouble], range(8, 26))) == [], name


@needs_shared
def test_one_camera_over_weeks_and_from_dawn_to_night_is_not_called_lost(real):
    weeks = [clip for name, (clip, _) in sorted(real.items()) if name.startswith("a13") and "0721" not in name]
    assert joined(weeks, weeks[1].lines, 12) == []
    hours = ("dawn", "morning", "evening", "dusk", "night")
    day = [clip for hour in hours for name, (clip, _) in real.items() if name.startswith(f"embankment-{hour}")]
    assert joined(day, day[0].lines, 12) == []


@pytest.mark.parametrize("index", [0, 3])
def test_a_rendered_street_is_seen_by_day_dusk_and_night(index):
    street, line = STREETS[index]
    lights = [rendered(replace(street, light=light), line, range(10, 14)) for light in (DAY, DUSK, NIGHT, DAY, NIGHT)]
    assert joined(lights, [line], 40) == []
    assert [measure(each.pictures[0], line).fault for each in lights] == [None] * 5


def test_a_queue_that_stands_on_the_line_and_leaves_is_not_called_lost(street):
    queue, empty = (rendered(each, LEVEL, [12]) for each in (STREETS[0][0], replace(STREETS[0][0], actors=[])))
    assert joined([queue, empty, street, queue, empty], [LEVEL], 90) == []


def test_only_the_line_behind_a_leaf_is_lost(street):
    lines = [Line("left", (0, 0.55), (0.3, 0.55)), Line("right", (0.6, 0.55), (1, 0.55))]
    changes = story(Health(lines), street.frames(30, partial(leaf, left=0.5), range(12, 30)))
    assert [lost for _, _, lost in changes] == [{"right": "blocked"}]


def test_a_lens_that_is_covered_from_the_start_is_lost_from_the_start(street):
    assert story(Health([LEVEL]), street.frames(10, taped, range(10))) == [(6, 0, {"line1": "blocked"})]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda picture, second: blurred(picture, 0.001 + second / 40_000), "fogged"),
        (lambda picture, second: lit(picture, 1 - second / 810), "dark"),
        (lambda picture, second: moved(picture, across=max(0, second - 200) / 3000), "turned"),
    ],
)
def test_a_fault_that_creeps_in_is_not_taken_for_the_usual_view(street, change, reason):
    frames = (frame for frame in street.frames(800, change, range(800)) if frame.offset_s % 3 == 0)
    noticed_s, _, lost = story(Health([LEVEL]), frames)[0]
    assert noticed_s > 200
    assert lost == {"line1": reason}


def test_a_camera_that_swings_from_its_cable_is_turned(street):
    swing = lambda picture, second: moved(picture, degrees=40 + second * 37 % 200)  # noqa: E731
    assert story(Health([LEVEL]), street.frames(70, swing, range(12, 70)))[-1][2] == TURNED


def test_a_file_whose_view_jumps_is_counted_again_if_there_is_traffic(street):
    changes = story(Health([LEVEL]), street.frames(70, PAN, range(12, 70)))
    assert [lost for _, _, lost in changes] == [TURNED, {}]
    wall = lambda *_: PAN(street.pictures[0], 0)  # noqa: E731
    assert [lost for _, _, lost in story(Health([LEVEL]), street.frames(120, wall, range(12, 120)))] == [TURNED]


@pytest.fixture
def settled(street, tmp_path):
    story(Health([LEVEL], tmp_path), street.frames(800))
    return tmp_path


def test_a_settled_node_stays_turned_over_restarts_until_it_is_turned_back(street, settled):
    for _ in range(2):
        assert story(Health([LEVEL], settled), street.frames(70, PAN, range(70))) == [(6, 0, TURNED)]
    assert story(Health([LEVEL], settled), street.frames(30)) == []


def test_a_redrawn_line_accepts_the_new_view_and_a_renamed_one_does_not(street, settled):
    assert story(Health([replace(LEVEL, name="high")], settled), street.frames(10, PAN, range(10)))
    assert not story(Health([replace(LEVEL, end=(1, 0.56))], settled), street.frames(20, PAN, range(20)))


def test_a_leaf_is_still_missed_after_a_restart(street, settled):
    story(Health([LEVEL], settled), street.frames(70, leaf, range(12, 70)))
    assert story(Health([LEVEL], settled), street.frames(10, leaf, range(10))) == [(6, 0, {"line1": "blocked"})]


@pytest.mark.parametrize("content", ["", "[]", '{"format": 2}', "\0" * 100_000], ids=len)
def test_a_damaged_view_file_is_reported_and_replaced(street, tmp_path, caplog, content):
    (path := tmp_path / "view.json").write_text(content)
    assert story(Health([LEVEL], tmp_path), street.frames(10)) == []
    assert "cannot be read" in caplog.text
    assert json.loads(path.read_text())["format"] == 1


def test_a_card_that_cannot_be_written_is_reported_once(street, tmp_path, caplog):
    (tmp_path / ".view.json.unfinished").mkdir()
    assert story(Health([LEVEL], tmp_path), street.frames(200)) == []
    assert caplog.text.count("cannot be written") == 1


def test_it_looks_seldom_and_at_frames_that_were_fetched_anyway(street, monkeypatch):
    looks, glance = [], health.Glance
    monkeypatch.setattr(health, "Glance", lambda picture: looks.append(picture) or glance(picture))
    watch = Health([LEVEL])
    for number in range(500):
        frame = Frame(number / 25, street.pictures[0].view)
        if number % 4 == 0:
            frame.picture  # noqa: B018
        watch.look(frame)
        assert frame.fetched == (number % 4 == 0)
    assert len(looks) == 8


def test_a_pictures_measures_follow_its_light_and_focus(street):
    plain = measure(picture := street.pictures[0])
    assert measure(lit(picture, 0.5)).brightness == pytest.approx(plain.brightness / 2, abs=1)
    assert plain.clipped < 0.05 < 0.5 < measure(lit(picture, 3)).clipped
    assert plain.sharpness > measure(blurred(picture, 0.008)).sharpness > measure(blurred(picture, 0.02)).sharpness
    assert measure(np.zeros((32, 32, 3), np.uint8), Line("corner", (0, 0), (0.02, 0))).fault == "dark"
