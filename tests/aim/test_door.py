import pytest

from roadtally.aim import door as door_module
from roadtally.aim.door import FREE_GUESSES, GUESS_EVERY_S, Door, TooSoon
from roadtally.aim.keys import check_key
from roadtally.errors import InputError

KEY = "plum tractor café"


class Time:
    now_s = 100.0

    def monotonic(self):
        return self.now_s


@pytest.fixture
def time(monkeypatch):
    monkeypatch.setattr(door_module, "time", fake := Time())  # it has no time of day to be misled by
    return fake


def test_a_link_admits_one_visitor_until_the_page_closes(time):
    door = Door("link", 900, once=True)
    session = door.enter("link")
    assert (door.admits(session), door.admits("link"), door.admits(""), door.enter("link")) == (
        True,
        False,
        False,
        None,
    )
    time.now_s += 900
    assert not door.admits(session)


def test_a_key_admits_many_however_a_phone_types_it_and_none_after_closing(time):
    door = Door(KEY, 900, once=False)
    assert door.enter(KEY) and door.enter("plum tractor cafe\u0301 ")
    time.now_s += 900
    assert door.enter(KEY) is None


def test_a_quarter_of_an_hour_allows_under_two_hundred_guesses(time):
    door, guesses = Door(KEY, 900, once=False), []
    for tick in range(9000):
        time.now_s = 100 + tick / 10
        try:
            guesses.append((tick, door.enter("wrong")))
        except TooSoon:
            continue
    assert [tick for tick, _ in guesses[: FREE_GUESSES + 1]] == [*range(FREE_GUESSES), 10 * GUESS_EVERY_S]
    assert len(guesses) < 200


def test_even_the_right_key_must_wait_its_turn(time):
    door = Door(KEY, 900, once=False)
    for _ in range(FREE_GUESSES):
        door.enter("wrong")
    with pytest.raises(TooSoon):
        door.enter(KEY)
    time.now_s += GUESS_EVERY_S
    assert door.enter(KEY)


@pytest.mark.parametrize(
    "key",
    ["", "k7#x9q", "123456789012", "abcdefghijklmnop", "abcabcabcabcabc", "Password1234!", "roadtally2027", " " * 20],
)
def test_a_weak_key_is_refused(key):
    with pytest.raises(InputError, match="easy to guess"):
        check_key(key)


@pytest.mark.parametrize(
    "key", [KEY, "correct horse battery", "k7x9qm2vw4hz", "red-fox-moon", "自転車と歩行者を数える鍵です"]
)
def test_a_fair_key_is_accepted(key):
    check_key(key)
    assert Door(key, 900, once=False).enter(key)
