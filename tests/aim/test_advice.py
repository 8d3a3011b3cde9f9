from dataclasses import replace

import numpy as np
import pytest

from benchmarks.rendered import UPRIGHT
from roadtally.aim.advice import advise
from roadtally.aim.survey import Survey
from roadtally.cameras.frame import Frame
from roadtally.lines import Line
from roadtally.model import Model
from roadtally.street.scene import Street
from roadtally.street.traffic import passing
from roadtally.street.viewpoint import WINDOW, Viewpoint
from tests.support import count

CARS = [passing("car", 2 + 1.5 * number, (-1.75, 1.75)[number % 2], (9, -9)[number % 2], number) for number in range(4)]


def surveyed(view):
    survey = Survey(Model.load().detector)
    for frame in Street(view, CARS, 11).frames(10):
        survey.see(frame)
    return survey


@pytest.fixture(scope="module")
def survey():
    return surveyed(WINDOW)


def advice(survey, line):
    return " ".join(advise(survey.journeys, [line], survey.size))


def test_the_proposed_line_counts_everyone_and_draws_no_advice(survey):
    line = survey.proposal("main")
    assert len(count(Street(WINDOW, CARS, 9).frames(10), line)) == len(CARS)
    assert (len(survey.journeys), advice(survey, line), advice(survey, UPRIGHT)) == (len(CARS), "", "")


@pytest.mark.parametrize(
    ("start", "end", "words"),
    [
        ((0.1, 0.1), (0.9, 0.1), "only 0 of 4 road users cross it"),
        ((0.5, 0.2), (0.5, 0.55), "2 of 4 road users pass beyond its ends"),
        ((0.1, 0.3), (0.9, 0.75), "runs nearly along the traffic"),
        ((0.08, 0), (0.08, 1), "away from the picture's edge"),
    ],
)
def test_a_badly_placed_line_is_told_why(survey, start, end, words):
    assert words in advice(survey, Line("main", start, end))


def test_vehicles_that_are_too_small_or_too_large_are_noticed():
    assert "too small" in advice(surveyed(replace(WINDOW, size=(144, 81), field_deg=100)), UPRIGHT)
    near = Viewpoint((0, -9.2, 4.6), (0, 0, 0.6), 88, (320, 180))
    survey = surveyed(near)
    survey.size = (90, 180)  # as if through a narrow lens
    assert "fill the picture" in advice(survey, Line("main", (1, 0), (1, 1)))


def test_trails_outlast_a_lorry_and_are_forgotten_when_the_camera_is_turned():
    survey, street = surveyed(replace(WINDOW, size=(320, 180))), Street(replace(WINDOW, size=(320, 180)), [], 1)
    still = street.picture(0)
    for step, picture in enumerate([still, np.full_like(still, 90), still, still, still]):
        survey.see(Frame.of(picture, 12 + step))
    assert survey.journeys
    for step in range(4):
        survey.see(Frame.of(np.roll(still, 20, axis=1), 20 + step))
    assert (survey.journeys, survey.proposal("main")) == ((), None)
