from dataclasses import replace

import numpy as np
import pytest

from benchmarks.rendered import UPRIGHT
from roadtally.aim.advice import advise
from roadtally.aim.survey import Journey, Survey
from roadtally.cameras.frame import Frame
from roadtally.lines import Line
from roadtally.model import Model
from roadtally.street.scene import Street
from roadtally.street.traffic import passing
from roadtally.street.viewpoint import WINDOW, Viewpoint
from tests.support import count

MANY = [passing("car", 2 + 1.5 * each, (-1.75, 1.75)[each % 2], (9, -9)[each % 2], each) for each in range(14)]
CARS = MANY[:4]


def surveyed(view, cars=CARS):
    survey = Survey(Model.load().detector)
    for frame in Street(view, cars, 5 + 1.5 * len(cars)).frames(10):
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


@pytest.mark.parametrize(("position", "size"), [((0, -42, 38), (320, 180)), ((0, -76, 68), (640, 360))])
def test_cars_of_a_dozen_pixels_are_too_small(position, size):
    assert "too small" in advice(surveyed(Viewpoint(position, (0, 0, 0), 80, size), MANY), UPRIGHT)


def test_vehicles_that_fill_the_picture_are_too_large():
    lorry = Journey(np.array([(x, 180, 450, 250) for x in range(0, 641, 80)], float), is_vehicle=True)
    assert "fill the picture" in " ".join(advise([lorry] * 3, [UPRIGHT], WINDOW.size))


def test_trails_outlast_a_lorry_and_are_forgotten_when_the_camera_is_turned():
    survey, street = surveyed(replace(WINDOW, size=(320, 180))), Street(replace(WINDOW, size=(320, 180)), [], 1)
    still = street.picture(0)
    for step, picture in enumerate([still, np.full_like(still, 90), still, still, still]):
        survey.see(Frame.of(picture, 12 + step))
    assert survey.journeys
    for step in range(5):
        survey.see(Frame.of(np.roll(still, 20, axis=1), 20 + step))
    assert (survey.journeys, survey.proposal("main")) == ((), None)
