import pytest

from roadtally.model import Model
from roadtally.outputs.video import write_video
from roadtally.recognise.enrolment import Enrolment
from tests.recognise.streets import AT_S, BOX, FIRST_DAY, FPS, NEXT_DAY


@pytest.fixture(scope="session")
def days(tmp_path_factory):
    """The two streets as MP4s."""
    paths = [tmp_path_factory.mktemp("days") / name for name in ("monday.mp4", "tuesday.mp4")]
    for path, street in zip(paths, (FIRST_DAY, NEXT_DAY), strict=True):
        write_video(path, street.frames(FPS), FPS)
    return paths


@pytest.fixture(scope="session")
def detector():
    return Model.load().detector


@pytest.fixture(scope="session")
def frames():
    return list(FIRST_DAY.frames(FPS))


@pytest.fixture(scope="session")
def enrolment(frames, detector):
    return Enrolment.at(frames, detector, AT_S, BOX)


@pytest.fixture(scope="session")
def growth(enrolment):
    return enrolment.growth().finish(enrolment.start)
