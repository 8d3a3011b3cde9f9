import codecs
import os
import random
import stat
from dataclasses import replace

import pytest

from roadtally.aim import saving
from roadtally.aim.plan import Plan
from roadtally.aim.saving import save
from roadtally.config import read_config
from roadtally.errors import InputError
from roadtally.lines import Line
from roadtally.road import Road

FILE = """# Mill Lane, by the school
node = "mill-lane"

[camera]
source = "picamera"  # the wide one

# Across both lanes
[[lines]]
name = "main"
from = [0.1, 0.6]  # the near kerb
to = [0.9, 0.6]

[[lines]]
name = "path"
from = [0.2, 0.1]
to = [0.2, 0.5]
[lines.directions]
left = "in"

# Taped on Monday
[road]
points = [[0.2, 0.8], [0.85, 0.8], [0.7, 0.45], [0.33, 0.45]]
sides_m = [7, 12, 7, 12]

# The council's broker
[mqtt]
url = "mqtt://127.0.0.1:1883"
"""
FORMS = [
    FILE,
    'lines = [{ from = [0.1, 0.6], to = [0.9, 0.6] }]\n# the camera\n[camera]\nsource = "picamera"',
    "road.points = [[0.2, 0.8], [0.85, 0.8], [0.7, 0.45], [0.33, 0.45]]\nroad.sides_m = [7, 12, 7, 12]\n# end\n",
    "[[lines]]\nfrom = [0, 0]\nto = [1, 1]\n# between\n[aim]\n[[lines]]\nfrom = [0, 1]\nto = [1, 0]\n",
    '  [[ lines ]]\n  # first\n  from = [0, 0]\n  to = [1, 1]\n  directions.up = "n"\n  directions.down = "s"',
    "# only a comment",
]
MOVED = Line("main", (0.1, 0.6), (0.9, 0.7))
ROAD = Road(((0.2, 0.9), (0.8, 0.9), (0.7, 0.5), (0.3, 0.5)), (7.0, 10.0, 7.0, 10.0), 12.2)


@pytest.fixture
def path(tmp_path):
    (path := tmp_path / "roadtally.toml").write_text(FILE)
    return path


def moved(path):
    config = read_config(path)
    return Plan([MOVED, *config.lines[1:]], config.road)


def test_moving_one_end_changes_one_number(path):
    save(path, moved(path))
    assert path.read_text() == FILE.replace("to = [0.9, 0.6]", "to = [0.9, 0.7]")


@pytest.mark.parametrize("text", FORMS, ids=["headings", "inline", "dotted", "apart", "indented", "empty"])
def test_any_run_of_plans_reads_back_and_keeps_the_comments_and_other_settings(path, text):
    rng = random.Random(1)
    path.write_text(text)
    before, comments = read_config(path), [row.strip() for row in text.splitlines() if row.strip().startswith("#")]
    for _ in range(25):
        lines = [
            Line(name, (0, rng.random()), (1, 0.5), rng.choice([{}, {"up": 'to "town"'}, {"up": "n", "down": "s\\"}]))
            for name in rng.sample(
                ["main", "path", "école", '"]\u2003[mqtt] #', "removed-by-aim = 0"], rng.randint(1, 4)
            )
        ]
        save(path, plan := Plan(lines, rng.choice([None, ROAD, replace(ROAD, diagonal_m=None)])))
        after = read_config(path)
        assert (sorted(after.lines, key=str), after.road) == (sorted(lines, key=str), plan.road)
        assert replace(after, lines=before.lines, road=before.road) == before
        assert [comment for comment in comments if comment not in path.read_text()] == []
    assert len(path.read_text()) < len(text) + 1000


def test_notepads_marks_the_owner_the_mode_and_a_link_are_kept(path, tmp_path):
    path.write_text(FILE, encoding="utf-8-sig", newline="\r\n")
    path.chmod(0o640)
    owner = (1234, 1235) if os.geteuid() == 0 else (os.getuid(), os.getgid())
    os.chown(path, *owner)
    (link := tmp_path / "link.toml").symlink_to(path)
    save(link, Plan([MOVED, Line("new", (0, 0), (1, 1))], ROAD))
    content, status = path.read_bytes(), path.stat()
    assert content.startswith(codecs.BOM_UTF8) and content.count(b"\n") == content.count(b"\r\n")
    assert (stat.S_IMODE(status.st_mode), status.st_uid, status.st_gid) == (0o640, *owner)
    assert link.is_symlink() and read_config(path).road == ROAD


def test_an_unchanged_plan_does_not_touch_the_file(path):
    inode = path.stat().st_ino
    save(path, Plan.of(read_config(path)))
    assert path.stat().st_ino == inode


def test_the_file_stands_if_the_plan_is_empty_or_the_result_would_be_invalid_or_the_card_fails(path, monkeypatch):
    path.write_text(text := FILE + "#" * ((256 << 10) - len(FILE) - 20) + "\n")
    with pytest.raises(InputError, match="needs a line"):
        save(path, Plan([], None))
    with pytest.raises(InputError, match="over the limit"):
        save(path, Plan([replace(MOVED, name=f"line{number}") for number in range(9)], ROAD))
    monkeypatch.setattr(saving.os, "fsync", lambda _: os.close(-1))
    with pytest.raises(OSError):
        save(path, moved(path))
    assert (path.read_text(), list(path.parent.iterdir())) == (text, [path])
