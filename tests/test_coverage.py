import itertools
import random

from roadtally.coverage import CoverageLog


def log_of(offsets, end_s, lost=lambda offset_s: ({}, 0), dropped=lambda offset_s: 0):
    """As the daemon keeps it: asked once a second, whether frames come or not. Like neighbours are joined."""
    log, stretches, offsets = CoverageLog(["a", "b"]), [], sorted(offsets, reverse=True)
    for second in range(1, end_s + 1):
        while offsets and offsets[-1] <= second:
            log.frame(offset_s := offsets.pop(), *lost(offset_s), dropped(offset_s))
        stretches += log.take(second, dropped(second))
    stretches += log.finish(end_s, dropped(end_s))
    assert [0, *(each.to_s for each in stretches)] == [*(each.from_s for each in stretches), end_s]
    assert all(0 < each.to_s - each.from_s <= 60.001 for each in stretches)
    groups = (list(same) for _, same in itertools.groupby(stretches, lambda each: each.lost))
    return [(same[0].from_s, same[-1].to_s, same[0].lost) for same in groups], len(stretches)


def frames(from_s, to_s):
    return [step / 4 for step in range(4 * from_s, 4 * to_s + 1)]


def test_a_steady_camera_makes_a_record_a_minute():
    assert log_of(frames(0, 3600), 3600) == ([(0, 3600, {})], 64)


def test_time_without_frames_is_off_and_is_recorded_while_it_lasts():
    off = {"a": "off", "b": "off"}
    assert log_of(frames(2, 100) + frames(400, 500), 600)[0] == [
        (0, 2, off),
        (2, 100, {}),
        (100, 400, off),
        (400, 500, {}),
        (500, 600, off),
    ]
    assert CoverageLog(["a"]).take(100)[-1].to_s == 80


def test_a_fault_is_dated_from_when_it_began_and_not_from_when_it_was_noticed():
    def lost(offset_s):
        return ({"b": "dark"}, 75) if 83 <= offset_s < 208 else ({}, 200 if offset_s >= 208 else 0)

    assert log_of(frames(0, 300), 300, lost)[0] == [(0, 75, {}), (75, 200, {"b": "dark"}), (200, 300, {})]


def test_a_node_that_stutters_is_overloaded_throughout_and_makes_few_records():
    stuttering = [offset_s for start in range(100, 700, 3) for offset_s in frames(start, start + 1)]
    joined, records = log_of(
        frames(0, 99)[:-1] + stuttering + frames(700, 800), 800, dropped=lambda s: int(min(s, 700))
    )
    assert joined == [(0, 98.75, {}), (98.75, 700, {"a": "overloaded", "b": "overloaded"}), (700, 800, {})]
    assert records < 20


def test_no_long_gap_is_ever_called_covered():
    rng = random.Random(0)
    for _ in range(50):
        offsets = list(itertools.accumulate(rng.choice([0.25] * 30 + [1, 4, 30]) for _ in range(300)))
        joined, _ = log_of(offsets, int(offsets[-1]) + 1)
        for before, after in itertools.pairwise(offsets):
            assert after - before < 1 or not any(a < after and before < b and not lost for a, b, lost in joined)
