import os
from contextlib import closing

import cv2
import pytest
from threadpoolctl import threadpool_limits

from roadtally.outputs.video import write_video
from tests.broker import Mosquitto
from tests.postgres import Postgres
from tests.support import NO_SHARED, SHORT_STREET

cv2.setNumThreads(1)
threadpool_limits(1)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.skipped and os.environ.get("NO_SKIPS") and NO_SHARED not in str(report.longrepr):
        report.outcome, report.longrepr = "failed", f"skipped, which CI does not allow: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    """SHORT_STREET as an MP4."""
    path = tmp_path_factory.mktemp("clip") / "street.mp4"
    write_video(path, SHORT_STREET.frames(15), 15)
    return path


@pytest.fixture
def mosquitto(tmp_path):
    with closing(Mosquitto(tmp_path)) as broker:
        yield broker


@pytest.fixture(scope="session")
def postgres():
    with closing(Postgres()) as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def db(request, tmp_path):
    """What --db takes, for an empty database of each kind."""
    if request.param == "sqlite":
        return str(tmp_path / "counts.sqlite")
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture(autouse=True)
def _journals_stay_out_of_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "xdg-state"))
