"""The key that opens the page at boot."""

import itertools
import re

from roadtally.errors import InputError

LEAST_CHARACTERS, MOST_CHARACTERS, LEAST_VARIETY = 12, 200, 8
OBVIOUS = re.compile("road-?tally|raspberry|passw[o0]rd|change-?me|example|secret|qwerty(uiop)?|azerty|asdf(gh)?|admin")


def check_key(key: str) -> None:
    """Obvious words, runs such as 1234, and repeats count for little."""
    rest = OBVIOUS.sub("", key.strip().lower())
    leaps = {pair for pair in itertools.pairwise(rest) if abs(ord(pair[0]) - ord(pair[1])) > 1}
    if len(key) > MOST_CHARACTERS:
        raise InputError(f"aim.key is too long; use at most {MOST_CHARACTERS} characters")
    if len(key.strip()) < LEAST_CHARACTERS or len(leaps) < LEAST_VARIETY:
        raise InputError(
            f"aim.key is too easy to guess; use {LEAST_CHARACTERS} characters or more, such as three unrelated words"
        )
