"""What a release has stored opens whole in every later one. Mend the code, never a sample."""

import json
import shutil
from pathlib import Path

import psycopg
import pytest

from tests.formats.readings import read_bundle, read_database, read_state

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/expected.json"))


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def samples(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "samples")


def expected(samples, name):
    return json.loads((samples / "expected.json").read_text())[name]


def test_a_nodes_state_opens(samples):
    assert read_state(samples / "state") == expected(samples, "state")


def test_a_bundle_gives_its_known_answers(samples):
    assert read_bundle(samples / "bundle") == expected(samples, "bundle")


def test_a_sqlite_database_gives_its_records_and_figures(samples, tmp_path):
    assert read_database(str(samples / "counts.sqlite"), tmp_path) == expected(samples, "database")


def test_a_postgresql_database_gives_the_same(samples, tmp_path, postgres):
    with psycopg.connect(url := postgres.new_database()) as connection:
        connection.execute((samples / "counts.postgresql.sql").read_text())
    assert read_database(url, tmp_path) == expected(samples, "database")
