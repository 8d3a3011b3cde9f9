import time

import pytest

from roadtally.device.clock import BOARD, RTC, SYNC_MARKS, Clock, is_synced

DAY_S = 86_400


def lay(root, name, text=""):
    (root / name).parent.mkdir(parents=True, exist_ok=True)
    (root / name).write_text(text)


class Times:
    def __init__(self, root):
        self.since_boot_s, self.boot_unix_s = 20.0, 1.8e9
        self.clock = Clock(root, lambda: self.boot_unix_s + self.since_boot_s, lambda: self.since_boot_s)


@pytest.mark.parametrize(
    ("name", "behind_s", "synced"),
    [(SYNC_MARKS[0], 0, True), (SYNC_MARKS[1], 0, True), (RTC, 0, True), (RTC, 1e9, False), ("other", 0, False)],
)
def test_a_board_needs_evidence_of_the_time(tmp_path, name, behind_s, synced):
    assert is_synced(tmp_path)
    lay(tmp_path, BOARD)
    lay(tmp_path, name, str(int(time.time() - behind_s)))
    assert is_synced(tmp_path) == synced


@pytest.mark.parametrize("step_s", [3 * DAY_S, 2, 0])
def test_a_boards_first_true_time_corrects_the_whole_run_however_late_and_small(tmp_path, step_s):
    lay(tmp_path, BOARD)
    times = Times(tmp_path)
    times.since_boot_s += 30 * DAY_S
    assert (times.clock.check(), times.clock.synced) == (None, False)
    before_s = times.clock.now()
    times.boot_unix_s += step_s
    assert times.clock.now() == before_s
    lay(tmp_path, SYNC_MARKS[0])
    assert (times.clock.check(), times.clock.synced, times.clock.now()) == (step_s, True, before_s + step_s)
    assert times.clock.check() is None


@pytest.mark.parametrize(("age_s", "step_s", "owed_s"), [(60, -DAY_S, -DAY_S), (60, 5, None), (DAY_S, 900, None)])
def test_a_believed_clock_is_followed_and_only_an_early_large_step_changes_the_past(tmp_path, age_s, step_s, owed_s):
    times = Times(tmp_path)
    times.since_boot_s += age_s
    times.boot_unix_s += step_s
    assert times.clock.check() == owed_s
    assert times.clock.now() == times.boot_unix_s + times.since_boot_s
