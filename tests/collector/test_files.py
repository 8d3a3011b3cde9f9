import json
import shutil

import pytest

from roadtally.cameras.frame import Frame
from roadtally.messages import coverage_path
from roadtally.outputs.video import write_video
from tests.fleet import event, query, stored
from tests.support import LINE_OPTION, LINE_TOML, SHORT_STREET, SHORT_TRUTH, call, read_events, refused, seen

START = "--start=2027-03-01T08:00Z"
COVERED = "SELECT min(time_ms), sum(length_ms) FROM coverage WHERE lost IS NULL"


@pytest.fixture(scope="module")
def counts(clip, tmp_path_factory):
    """The same video, counted twice."""
    paths = [tmp_path_factory.mktemp("counts") / "events.jsonl" for _ in range(2)]
    for path in paths:
        call("roadtally", "count", clip, LINE_OPTION, START, "--node=Mill Lane", "--events", path)
    return paths


def test_a_count_is_loaded_once_with_its_coverage_and_exported_as_it_was(counts, db, tmp_path):
    said = call("roadtally-collect", "import", counts[0], counts[0], "--db", db).stdout.splitlines()
    assert [line.split(": ")[1] for line in said] == ["3 events, of which 3 are new", "3 events, of which 0 are new"]
    assert query(db, COVERED) == [(1_803_888_000_000, 6400)]
    assert query(db, "SELECT * FROM gaps") == []
    call("roadtally-collect", "export", "--db", db, "--events", out := tmp_path / "out.jsonl")
    assert read_events(out) == read_events(counts[0])
    assert read_events(coverage_path(out)) == read_events(coverage_path(counts[0]))


def test_a_video_that_was_counted_again_does_not_double(counts, db):
    call("roadtally-collect", "import", counts[0], "--db", db)
    assert "--replace" in refused("roadtally-collect", "import", counts[1], "--db", db)
    call("roadtally-collect", "import", counts[1], "--replace", "--db", db)
    assert stored(db) == query(db, "SELECT value FROM counters WHERE name = 'events'")[0][0] == 3
    assert query(db, "SELECT DISTINCT stream FROM coverage") == [(read_events(counts[1])[0]["id"][:16],)]


def test_events_without_their_coverage_are_stored_and_claim_none(counts, tmp_path):
    db = str(tmp_path / "db")
    assert "not covered" in call("roadtally-collect", "import", shutil.copy(counts[0], tmp_path), "--db", db).stderr
    assert (stored(db), query(db, "SELECT * FROM coverage")) == (3, [])


def test_a_road_user_who_crosses_where_two_files_join_counts_once_at_the_right_time(counts, tmp_path):
    frames = list(SHORT_STREET.frames(15))
    for name, part in (("a.mp4", frames[:48]), ("b.mp4", frames[48:])):  # the van is on the line
        write_video(tmp_path / name, (Frame.of(each.picture, each.offset_s - part[0].offset_s) for each in part), 15)
    out = tmp_path / "events.jsonl"
    call("roadtally", "count", tmp_path / "a.mp4", tmp_path / "b.mp4", LINE_OPTION, START, "--events", out)
    assert seen(joined := read_events(out)) == SHORT_TRUTH
    assert [each["offset_s"] for each in joined] == pytest.approx(
        [each["offset_s"] for each in read_events(counts[0])], abs=0.1
    )
    assert read_events(coverage_path(out))[-1]["to"] == "2027-03-01T08:00:06.400Z"
    assert "twice" in refused("roadtally", "count", tmp_path / "a.mp4", tmp_path / "a.mp4")


def test_a_journal_is_carried_from_a_node_with_no_network(clip, tmp_path):
    (config := tmp_path / "node.toml").write_text(f'state_dir = "state"\n[camera]\nsource = "{clip}"\n{LINE_TOML}')
    assert "holds no journal" in refused("roadtally", "export", "--config", config, tmp_path / "none.jsonl")
    printed = call("roadtally", "run", "--config", config).stdout.splitlines()
    call("roadtally", "export", "--config", config, out := tmp_path / "journal.jsonl")
    assert "exists" in refused("roadtally", "export", "--state", tmp_path / "state", out)
    call("roadtally-collect", "import", out, out, "--db", db := str(tmp_path / "db"))
    assert stored(db) == len(printed) == 3
    assert query(db, "SELECT * FROM gaps") == []
    assert query(db, "SELECT sum(length_ms) FROM coverage")[0][0] > 6000


def test_a_file_from_windows_loads_and_a_bad_line_is_named_without_costing_the_rest(tmp_path):
    rows = [
        json.dumps(event(1)),
        "",
        '{"id": "cut sho',
        "x" * 200_000,
        json.dumps(event(2, line="Straße"), ensure_ascii=False),
    ]
    (path := tmp_path / "events.jsonl").write_bytes("\r\n".join(rows).encode("utf-8-sig"))
    said = refused("roadtally-collect", "import", path, "--db", db := str(tmp_path / "db"))
    assert "line 3: it is not JSON" in said
    assert "line 4: it is over the limit" in said
    assert query(db, "SELECT line FROM events ORDER BY seq") == [("main",), ("Straße",)]


def test_wrong_files_and_databases_are_refused_in_a_line_that_holds_no_password(clip, counts, tmp_path):
    assert "no record follows" in refused("roadtally-collect", "import", clip, "--db", tmp_path / "db")
    assert "is not a database" in refused("roadtally-collect", "import", counts[0], "--db", clip)
    assert "no such database" in refused(
        "roadtally-collect", "export", "--events", tmp_path / "x", "--db", tmp_path / "y"
    )
    for url, status in (
        ("me:s3cret@127.0.0.1:1/x", 1),
        ("me:s3cret@s3cret@127.0.0.1/x", 2),
        ("me:s3cret/s3cret@h/x", 2),
        ("me:%s3cret@h/x", 2),
    ):
        assert "s3cret" not in refused(
            "roadtally-collect", "import", counts[0], "--db", f"postgresql://{url}", status=status
        )
