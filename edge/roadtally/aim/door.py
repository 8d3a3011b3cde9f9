"""Who may use the page, and until when. All times are monotonic, since the page can set the clock."""

import hmac
import secrets
import threading
import time
import unicodedata
from collections import deque

FREE_GUESSES, GUESS_EVERY_S = 5, 5.0
MOST_SESSIONS = 16


class TooSoon(Exception):
    """There have been too many wrong guesses."""


class Door:
    def __init__(self, secret: str, open_s: float, once: bool) -> None:
        """With `once`, the secret admits only the first to bring it."""
        self.once = once
        self._secret: bytes | None = _as_typed(secret)
        self._closes_s = time.monotonic() + open_s
        self._sessions: deque[bytes] = deque(maxlen=MOST_SESSIONS)
        self._next_guess_s, self._lock = float("-inf"), threading.Lock()

    @property
    def left_s(self) -> float:
        return max(0, self._closes_s - time.monotonic())

    def close(self) -> None:
        self._closes_s = time.monotonic()

    def enter(self, secret: str) -> str | None:
        """A session, if the secret is right. All visitors share one allowance of guesses: addresses are cheap."""
        with self._lock:
            if (now_s := time.monotonic()) < self._next_guess_s:
                raise TooSoon
            if not (self.left_s and self._secret and hmac.compare_digest(_as_typed(secret), self._secret)):
                self._next_guess_s = max(self._next_guess_s, now_s - (FREE_GUESSES - 1) * GUESS_EVERY_S) + GUESS_EVERY_S
                return None
            if self.once:
                self._secret = None
            self._sessions.append((session := secrets.token_urlsafe()).encode())
            return session

    def admits(self, session: str) -> bool:
        return self.left_s > 0 and any(hmac.compare_digest(_as_typed(session), each) for each in tuple(self._sessions))


def _as_typed(secret: str) -> bytes:
    """A phone may add a space, and compose an accent in its own way."""
    return unicodedata.normalize("NFKC", secret).strip().encode(errors="replace")
