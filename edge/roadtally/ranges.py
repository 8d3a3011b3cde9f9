"""Sets of whole numbers as sorted, disjoint ranges that include both ends."""

from collections.abc import Iterable, Sequence

Ranges = list[tuple[int, int]]


def union(ranges: Iterable[Sequence[int]]) -> Ranges:
    merged: Ranges = []
    for first, last in sorted((each[0], each[1]) for each in ranges if each[0] <= each[1]):
        if merged and first <= merged[-1][1] + 1:
            merged[-1] = (merged[-1][0], max(last, merged[-1][1]))
        else:
            merged.append((first, last))
    return merged


def without(ranges: Ranges, holes: Ranges) -> Ranges:
    left, index = [], 0
    for first, last in ranges:
        while index < len(holes) and holes[index][0] <= last:
            if first < holes[index][0]:
                left.append((first, holes[index][0] - 1))
            first = max(first, holes[index][1] + 1)
            if holes[index][1] > last:
                break
            index += 1
        if first <= last:
            left.append((first, last))
    return left


def shared(ranges: Ranges, others: Ranges) -> Ranges:
    return without(ranges, without(ranges, others))


def size(ranges: Ranges) -> int:
    return sum(last - first + 1 for first, last in ranges)


def lowest(ranges: Ranges, count: int) -> Ranges:
    """The first `count` numbers."""
    taken = []
    for first, last in ranges:
        if count <= 0:
            break
        taken.append((first, min(last, first + count - 1)))
        count -= last - first + 1
    return taken
