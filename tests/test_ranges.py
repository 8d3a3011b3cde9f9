import random

from roadtally.ranges import lowest, shared, size, union, without


def numbers(ranges):
    return [number for first, last in ranges for number in range(first, last + 1)]


def test_ranges_behave_as_sets_do():
    rng = random.Random(0)
    for _ in range(2000):
        raw = [
            [(start := rng.randrange(40), start + rng.randrange(-1, 9)) for _ in range(rng.randrange(6))] for _ in "ab"
        ]
        (a, b), (set_a, set_b), count = map(union, raw), (set(numbers(each)) for each in raw), rng.randrange(20)
        assert a == union((number, number) for number in set_a)
        assert numbers(a) == sorted(set_a)
        assert numbers(without(a, b)) == sorted(set_a - set_b)
        assert numbers(shared(a, b)) == sorted(set_a & set_b)
        assert numbers(lowest(a, count)) == sorted(set_a)[:count]
        assert size(a) == len(set_a)
