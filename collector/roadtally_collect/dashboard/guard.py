"""Who may see the dashboard."""

import hmac
import ipaddress
import re
import time
from collections import Counter

from flask import Response, request

MOST_WRONG, WINDOW_S = 10, 60


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Guard:
    """Called before each request. Returns the refusal, if there is one."""

    def __init__(self, password: str | None) -> None:
        self._password = password
        self._wrong: Counter[str | None] = Counter()
        self._since_s = time.monotonic()

    def __call__(self) -> Response | None:
        if not self._password:
            # A web page elsewhere can point a name of its own at loopback, and so can a proxy.
            if is_loopback(re.sub(r":\d+$", "", request.host).strip("[]")):
                return None
            return _refusal(403, "Open this page as localhost, or give the collector a --password-file.")
        if time.monotonic() - self._since_s > WINDOW_S:
            self._wrong, self._since_s = Counter(), time.monotonic()
        if self._wrong[request.remote_addr] >= MOST_WRONG:
            return _refusal(429, "Too many wrong passwords; wait a minute.", {"Retry-After": str(WINDOW_S)})
        if login := request.authorization:
            if hmac.compare_digest((login.password or "").encode(), self._password.encode()):
                return None
            self._wrong[request.remote_addr] += 1
        challenge = {"WWW-Authenticate": 'Basic realm="roadtally", charset="UTF-8"'}
        return _refusal(401, "Give the dashboard's password, with any user name.", challenge)


def _refusal(status: int, text: str, headers: dict[str, str] | None = None) -> Response:
    return Response(f"{text}\n", status, headers, "text/plain")
