"""`python -m tests.formats.make_samples FOLDER`: one of each stored format, from a rendered street.

Run it for a release that changes a format. The samples of earlier releases stay as they are.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from benchmarks.rendered import UPRIGHT
from roadtally.cameras.file import VideoFile
from roadtally.cameras.health import Health
from tests.formats.readings import read_bundle, read_database, read_state
from tests.postgres import Postgres
from tests.support import LINE_TOML, call, program, rendered_crops, write_dataset


def make(out, work):
    state, video = out / "state", work / "street.mp4"
    call("roadtally", "render", video, "--seconds", 30)
    call("roadtally", "count", video, "--line=0.5,0.2,0.5,1", "--state", state)
    (work / "node.toml").write_text(f'node = "elm"\nstate_dir = "{state}"\n[camera]\nsource = "{video}"\n{LINE_TOML}')
    call("roadtally", "run", "--config", work / "node.toml")
    call("roadtally", "export", "--state", state, journal := work / "journal.jsonl")
    call(
        "roadtally",
        "watch",
        "add",
        "truck",
        video,
        "--at=22.1",
        "--box=0.57,0.19,0.98,0.55",
        "--state",
        state,
        cwd=work,
    )
    health = Health([UPRIGHT], state)
    for frame in VideoFile(video):
        health.look(frame)
    for path in (state / "journal.reserve", *state.glob("journal.sqlite-*"), *state.glob("learning/checkpoint-*")):
        path.unlink()

    crops = write_dataset(work / "crops", *rendered_crops(("car", "bus", "bicycle"), 6))
    call("roadtally-train", "fit", crops, "--method", "pixels", "--out", out / "bundle")

    with closing(Postgres()) as server:
        for db in (out / "counts.sqlite", url := server.new_database()):
            call("roadtally-collect", "import", journal, "--db", db)
            call("roadtally-collect", "site", "assign", "Elm Street", "elm", "--zone", "Europe/London", "--db", db)
        dump = subprocess.check_output([program("pg_dump"), "--inserts", "--no-owner", url], text=True)
    kept = (line for line in dump.splitlines() if line and not line.startswith(("--", "\\")))
    (out / "counts.postgresql.sql").write_text("".join(f"{line}\n" for line in kept))

    copy = shutil.copytree(out, work / "copy")
    expected = {
        "state": read_state(copy / "state"),
        "bundle": read_bundle(copy / "bundle"),
        "database": read_database(str(copy / "counts.sqlite"), work),
    }
    (out / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")


if __name__ == "__main__":
    (folder := Path(sys.argv[1]).resolve()).mkdir()
    with tempfile.TemporaryDirectory() as scratch:
        make(folder, Path(scratch))
