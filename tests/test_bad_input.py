"""Across the whole product: names that look like code, and files past their limits."""

import csv
import json
import re
import resource
import shutil
import zipfile

import pytest

from roadtally.bundle import FACTORY
from tests.dashboard.browser import chromium, visit
from tests.fleet import collecting, query
from tests.support import LINE_OPTION, call, ffmpeg, rendered_crops, wait_for, write_dataset

NODE = "=1 <img src=x onerror=n()> '; DROP TABLE events;-- %s ?"
LINE, WAY = "+a/b/# <script>l()</script> {{7*7}} ../", '@"w", $1; %_\\'
CLASS = "-2 <svg onload=c()> & *"
MEMORY_CAP = 1 << 30


def test_names_stay_text_through_topics_sql_pages_and_spreadsheets(clip, tmp_path, mosquitto, db):
    crops, names = rendered_crops(("car", "van", "bicycle"), 8)
    dataset = write_dataset(tmp_path / "crops", crops, [name.replace("car", CLASS) for name in names])
    call("roadtally-train", "fit", dataset, "--out", tmp_path / "bundle")
    node, line, way = map(json.dumps, (NODE, LINE, WAY))
    (config := tmp_path / "node.toml").write_text(
        f'node = {node}\nmodel = "bundle"\n[camera]\nsource = "{clip}"\n[mqtt]\nurl = "{mosquitto.start().url}"\n'
        f"[[lines]]\nname = {line}\nfrom = [0.5, 0.2]\nto = [0.5, 1]\ndirections = {{ right = {way} }}\n"
        "[[lines]]\nfrom = [0.6, 0.2]\nto = [0.6, 1]\n"
    )
    with collecting(db, "--broker", mosquitto.url) as collector, chromium() as browser:
        call("roadtally", "run", "--config", config)
        wait_for(lambda: query(db, "SELECT available FROM nodes") == [("stopped",)])
        call("roadtally-collect", "report", "--db", db, "--out", tmp_path / "r.html", "--csv", tmp_path / "r.csv")
        for url in (re.search(r"http://\S+", collector.said)[0], (tmp_path / "r.html").as_uri()):
            with visit(browser, url) as page:  # which fails on a script's error, as each of these would be
                text = page.text_content("body")
                assert [name in text for name in (NODE, LINE, WAY, CLASS)] == [True] * 4
                assert page.locator("[onerror], [onload]").count() == 0
    assert (NODE, LINE, WAY, CLASS) in query(db, "SELECT node, line, direction, class FROM events")
    cells = {cell for row in csv.reader((tmp_path / "r.csv").read_text("utf-8-sig").splitlines()) for cell in row}
    assert {f"'{name}" for name in (NODE, LINE, WAY, CLASS)} <= cells


def sparse(path):
    with path.open("wb") as file:
        file.truncate(2 * MEMORY_CAP)
    return path


def bundle_with_a_huge(name):
    def lay(folder, clip):
        sparse(next(shutil.copytree(FACTORY, folder / "bundle").glob(name)))
        return "roadtally", "count", clip, LINE_OPTION, "--model", folder / "bundle"

    return lay


def huge_picture(folder, clip):
    ffmpeg("-f", "lavfi", "-i", "color=size=8200x4400", "-frames:v", 2, "-preset", "ultrafast", folder / "huge.mp4")
    return "roadtally", "count", folder / "huge.mp4", LINE_OPTION


def capped(*command, status):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))

    return call(*command, status=status, preexec_fn=cap).stderr


PAST_A_LIMIT = {
    "picture": huge_picture,
    "manifest": bundle_with_a_huge("manifest.json"),
    "graph": bundle_with_a_huge("detector-*.onnx"),
    "configuration": lambda folder, clip: ("roadtally", "run", "--config", sparse(folder / "node.toml")),
    "tally": lambda folder, clip: ("roadtally", "check", clip, sparse(folder / "tally.csv"), LINE_OPTION),
    "events": lambda folder, clip: ("roadtally-collect", "import", sparse(folder / "e.jsonl"), "--db", folder / "db"),
}


@pytest.mark.parametrize("what", PAST_A_LIMIT)
def test_what_is_past_a_limit_is_refused_in_little_memory(what, tmp_path, clip):
    (said,) = capped(*PAST_A_LIMIT[what](tmp_path, clip), status=2).splitlines()
    assert "limit" in said


def test_a_learned_state_that_would_unpack_hugely_is_set_aside(tmp_path, clip):
    (tmp_path / "learning").mkdir()
    with zipfile.ZipFile(tmp_path / "learning/state.npz", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("facts.npy", bytes(300 << 20))
    assert "unpack to more than" in capped("roadtally", "count", clip, LINE_OPTION, "--state", tmp_path, status=0)
