from dataclasses import replace

import cv2
import numpy as np
import pytest

from benchmarks.scenes import SHARED, each_picture
from benchmarks.watch import SUBJECTS, grow, pair_scores, ranked_first
from roadtally.cameras.frame import Frame
from roadtally.counting.tracks import Track
from roadtally.errors import InputError
from roadtally.recognise import growth as growing
from roadtally.recognise import sightings
from roadtally.recognise.enrolment import Enrolment
from roadtally.recognise.features import describe
from roadtally.recognise.growth import Growth, inside
from roadtally.recognise.search import search
from roadtally.recognise.sightings import Sighting, follow
from roadtally.recognise.trajectory import fit_trajectory, moved, turning_residual
from roadtally.recognise.vehicle import MOST_VIEW_FEATURES, THRESHOLD, Vehicle, View
from tests.recognise.streets import AT_S, BOX, FPS, NEXT_DAY
from tests.support import needs_shared

POINTS = np.random.default_rng(0).uniform(-0.4, 0.4, (40, 2)).astype(np.float32)


def test_matches_off_the_trajectory_are_left_out():
    affine = np.array([[1.1, 0.2, 0.05], [-0.1, 0.9, 0]])
    after = moved(POINTS, affine).astype(np.float32)
    after[:10] += np.random.default_rng(1).uniform(0.1, 0.3, (10, 2))
    found, follows = fit_trajectory(POINTS, after)
    assert follows.tolist() == [False] * 10 + [True] * 30
    assert found == pytest.approx(affine, abs=1e-4)


def test_a_mirror_image_follows_no_trajectory():
    assert fit_trajectory(POINTS, POINTS * np.float32([-1, 1])) is None


def test_turning_leaves_a_residual_and_receding_does_not():
    assert turning_residual(POINTS, moved(POINTS, cv2.getRotationMatrix2D((0.1, 0), 15, 0.6))) < 1e-6
    assert turning_residual(POINTS, POINTS * (0.6, 1)) > 0.05


def test_a_view_is_known_smaller_and_darker_but_not_in_other_paint(enrolment):
    crop, vehicle = enrolment.run[enrolment.start].crop, Vehicle((enrolment.seed,))
    dim = cv2.convertScaleAbs(cv2.resize(crop, None, fx=0.6, fy=0.6, interpolation=cv2.INTER_AREA), alpha=0.8)
    assert vehicle.recognise(describe(dim))
    assert not vehicle.recognise(describe(cv2.multiply(crop, (0.4, 1, 0.4, 0))))
    assert not vehicle.recognise(describe(np.full_like(crop, 90)))


def test_features_out_of_their_places_are_not_the_vehicle(enrolment):
    seen = enrolment.run[enrolment.start].features
    jumbled = seen.at(seen.points + np.random.default_rng(0).uniform(-0.25, 0.25, seen.points.shape))
    assert Vehicle((enrolment.seed,)).score(jumbled) < THRESHOLD < Vehicle((enrolment.seed,)).score(seen)


def test_rescanning_reaches_frames_that_the_one_view_cannot(enrolment, growth):
    alone = [each for each in enrolment.run if Vehicle((enrolment.seed,)).recognise(each.features)]
    assert len(growth.recognised) >= max(len(alone) + 5, 0.9 * len(enrolment.run))
    views = growth.vehicle.views
    assert len(views) > 2 and all(view.parent in growth.vehicle.linked(n) for n, view in enumerate(views) if n)
    assert max(len(view.features) for view in views) <= MOST_VIEW_FEATURES


def test_views_stop_at_their_limit(enrolment, monkeypatch):
    monkeypatch.setattr(growing, "MOST_NEW_VIEWS", 1)
    assert len(enrolment.growth().finish(enrolment.start).vehicle.views) == 2


def test_a_part_grows_into_the_rest_of_the_vehicle_and_not_into_the_road_or_a_neighbour():
    rng, run = np.random.default_rng(0), []
    road, body, neighbour = (
        cv2.resize(rng.integers(0, 256, (height // 6, width // 6, 3), np.uint8), (width, height))
        for width, height in ((400, 200), (130, 70), (400, 24))
    )
    for step in range(10):
        picture, left = road.copy(), 40 + 14 * step
        picture[60:130, left : left + 130] = body
        picture[130:154] = np.roll(neighbour, -14 * step, axis=1)
        track = Track(1, step / FPS, (left + 65, 95, 130, 120), 1, np.ones(1))
        run.append(Sighting.of(track, picture, key=not step))
    origin = run[0]
    seed = origin.features[inside(origin.in_picture(origin.features.points), np.array([40, 60, 100, 130]))]
    grown = Growth(Vehicle((View(seed),)), run).finish(0).vehicle
    points = np.concatenate([origin.in_picture(view.features.points) for view in grown.views])
    assert (points[:, 0] > 140).sum() >= 10
    assert inside(points, np.array([35, 55, 175, 135])).all()


def test_most_of_a_caption_over_the_vehicle_is_left_out(frames, detector):
    x, y = ((BOX[:2] + BOX[2:]) / 2).astype(int)

    def captioned(picture):
        picture = cv2.rectangle(picture.copy(), (x - 70, y + 10), (x + 70, y + 40), (0, 255, 0), -1)
        return cv2.putText(picture, "ELM ST N4", (x - 66, y + 34), cv2.FONT_HERSHEY_SIMPLEX, 0.8, (0, 90, 0), 2)

    def green(features):
        return (features.colours[:, 1] < 80).sum()

    enrolment = Enrolment.at(each_picture(captioned)(frames), detector, AT_S, BOX)
    assert green(enrolment.seed.features) < 0.4 * green(enrolment.run[enrolment.start].features)


def test_what_lay_in_the_region_and_did_not_go_along_is_forgotten(enrolment):
    stranger = replace(describe(NEXT_DAY.picture(1))[:20], weights=np.full(20, 0.125, np.float32))
    mixed = replace(enrolment, seed=View(enrolment.seed.features + stranger))
    kept = mixed.purified(mixed.growth().finish(mixed.start))
    assert not any((view.features.weights == 0.125).any() for view in kept.views)


def test_a_track_that_jumps_to_another_vehicle_is_not_followed_onto_it(enrolment, detector):
    other = max(follow(replace(NEXT_DAY, duration_s=2).frames(FPS), detector), key=len)
    run = enrolment.run[: enrolment.start + 3] + other[8:]
    recognised = Growth(Vehicle((enrolment.seed,)), run).finish(enrolment.start).recognised
    assert len(other) > 14 and recognised[-1] is enrolment.run[enrolment.start + 2]


def test_a_vehicle_that_waits_is_one_appearance(frames, detector, growth, monkeypatch):
    monkeypatch.setattr(sightings, "LONGEST_RUN_S", 1.0)
    shown = [*frames[8:16], *[frames[15]] * 60, *frames[16:24]]
    runs = list(follow((Frame.of(frame.picture, number / FPS) for number, frame in enumerate(shown)), detector))
    (appearance,) = search(growth.vehicle, runs)
    assert len(runs) > 1 and appearance.from_s < 0.5 and appearance.to_s > 7


def test_a_vehicle_too_small_to_tell_from_others_is_refused(frames, detector):
    small = each_picture(lambda picture: cv2.resize(picture, None, fx=0.2, fy=0.2, interpolation=cv2.INTER_AREA))
    with pytest.raises(InputError, match="all look alike"):
        Enrolment.at(small(frames), detector, AT_S, BOX / 5)


def test_two_tracks_at_once_are_one_appearance_and_two_passages_are_two(enrolment, growth):
    echo = [replace(each, track=100) for each in enrolment.run[8:14]]
    again = [replace(each, track=101, time_s=each.time_s + 60) for each in enrolment.run]
    first, second = search(growth.vehicle, [again, echo, enrolment.run])
    assert second.from_s == pytest.approx(first.from_s + 60) and second.frames == first.frames


@needs_shared
def test_real_vehicles_are_matched_between_two_cameras():
    scores = pair_scores(SHARED / "crops" / "pairs" / "train", every=5)
    assert ranked_first(scores) >= 0.9
    assert np.mean(scores.diagonal() >= THRESHOLD) > 0.7
    assert np.mean(scores[~np.eye(len(scores), dtype=bool)] >= THRESHOLD) <= 0.001


@needs_shared
@pytest.mark.parametrize("subject", [SUBJECTS[2], SUBJECTS[4]], ids=lambda subject: subject.name)
def test_growth_follows_a_real_vehicle_round_a_corner(subject):
    outcome = grow(subject)
    assert outcome.steps[-1].later_recognised >= 2 * outcome.steps[0].later_recognised > 0
    assert outcome.strangers == 0
