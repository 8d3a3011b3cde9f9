"""The dashboard's two threads: the web server, and the summing that keeps its pages quick."""

import logging
import re
import socket
import threading
import time
from contextlib import closing

import waitress

from roadtally.errors import InputError, JobError
from roadtally_collect.dashboard.app import create_app
from roadtally_collect.dashboard.guard import is_loopback
from roadtally_collect.figures.summing import ALL_HOURS, sum_node
from roadtally_collect.store.database import Database, open_database
from roadtally_collect.store.records import HOUR_MS
from roadtally_collect.store.settle import now_ms, settle

IDLE_S, RETRY_S = 5.0, 10.0
REST_PER_WORK = 2
log = logging.getLogger(__name__)


def serve(location: str, listen: str, password: str | None) -> str:
    """Returns the URL. `listen` is HOST:PORT, and port 0 takes any that is free."""
    listener = _listen(listen, password)
    logging.getLogger("waitress").setLevel(logging.ERROR)
    server = waitress.create_server(
        create_app(location, password), sockets=[listener], ident="roadtally", max_request_body_size=4096
    )
    threading.Thread(target=server.run, name="dashboard", daemon=True).start()
    threading.Thread(target=_keep_summing, args=(location,), name="summing", daemon=True).start()
    host, port = listener.getsockname()[:2]
    host = socket.gethostname() if host in ("0.0.0.0", "::") else host
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


def _listen(listen: str, password: str | None) -> socket.socket:
    match = re.fullmatch(r"(?:\[([0-9a-fA-F:.]+)\]|([\w.-]+)):([0-9]{1,5})", listen.strip())
    if not match or int(match[3]) > 65535:
        raise InputError(f"--listen {listen!r} is not an address; write it as 127.0.0.1:8080")
    host = match[1] or match[2]
    if not password and not is_loopback(host):
        raise InputError(f"a dashboard on {host} can be reached by others, so it needs a password; add --password-file")
    try:
        return socket.create_server((host, int(match[3])), family=socket.AF_INET6 if match[1] else socket.AF_INET)
    except OSError as error:
        cause = (error.strerror or str(error)).split(" (")[0]
        raise InputError(f"the dashboard cannot listen on {listen}: {cause}; choose another with --listen") from None


def _keep_summing(location: str) -> None:
    while True:
        time.sleep(IDLE_S)
        try:
            with closing(open_database(location)) as database:
                while True:
                    if not _sum_past_hours(database):
                        time.sleep(IDLE_S)
        except (InputError, JobError) as error:
            log.debug("summing waits: %s", error)  # storing says so already
        except Exception:
            log.exception("summing failed, and will start again")
            time.sleep(RETRY_S)


def _sum_past_hours(database: Database) -> bool:
    """One turn for each node that has any. The present hour changes all the time, so it is left to the pages."""
    settle(database)
    last = now_ms() // HOUR_MS - 1
    nodes = database.rows("SELECT DISTINCT node FROM touched WHERE hour <= ?", last)
    for (node,) in nodes:
        started_s = time.monotonic()
        sum_node(database, node, (ALL_HOURS[0], last), deadline_s=0)
        time.sleep(min(REST_PER_WORK * (time.monotonic() - started_s), 1))
    return bool(nodes)
