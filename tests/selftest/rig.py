import itertools
import json
import threading
import time
from contextlib import closing, contextmanager

from roadtally.cameras.frame import Frame
from roadtally.device.peek import Peephole
from roadtally.selftest.results import as_message
from tests.support import LINE_TOML, call


def configure(folder, source, top="", rest=LINE_TOML):
    path = folder / "node.toml"
    path.write_text(f'node = "elm"\nstate_dir = "state"\n{top}\n[camera]\nsource = "{source}"\n{rest}')
    return path


def by_name(results):
    return {check["name"]: check for check in as_message(list(results))["checks"]}


def selftest(config, status=0):
    report = json.loads(call("roadtally", "selftest", "--config", config, "--json", status=status).stdout)
    assert report["ok"] == (status == 0)
    return {check["name"]: check for check in report["checks"]}


def failures(checks):
    return [name for name, check in checks.items() if check["status"] == "fail"]


def assert_fails(checks, name, advice, measured=""):
    """That check alone."""
    assert failures(checks) == [name], checks
    assert advice in checks[name]["advice"]
    assert measured in checks[name]["measured"]


@contextmanager
def node_seeing(folder, picture, fps=15, frames=None):
    """A node's peephole, fed faster than real time. After `frames`, the camera is silent."""
    stop = threading.Event()

    def loop():
        for number in itertools.takewhile(lambda _: not stop.is_set(), itertools.count()):
            live = frames is None or number < frames
            peephole.see(Frame.of(picture(number / fps), number / fps) if live else None, [])
            time.sleep(0.005)

    with closing(Peephole(folder)) as peephole:
        (thread := threading.Thread(target=loop)).start()
        try:
            yield peephole
        finally:
            stop.set()
            thread.join()
