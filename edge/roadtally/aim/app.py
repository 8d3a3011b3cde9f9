"""The page's requests. A session travels in a header or a form, never a cookie, so no other site can use it."""

import itertools
import re
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import cv2
import flask
from werkzeug.exceptions import HTTPException

from roadtally.aim import chores
from roadtally.aim.advice import LEAST_JOURNEYS, advise
from roadtally.aim.door import GUESS_EVERY_S, Door, TooSoon
from roadtally.aim.lookout import Lookout
from roadtally.aim.plan import Plan, line_values
from roadtally.aim.rehearsal import Rehearsal
from roadtally.aim.saving import save
from roadtally.aim.survey import Survey
from roadtally.cameras.frame import Frame
from roadtally.config import read_config
from roadtally.delivery.ledger import read_journal
from roadtally.device.clock import is_synced
from roadtally.errors import InputError, JobError
from roadtally.messages import Message
from roadtally.model import Model
from roadtally.selftest import picture

MOST_REQUEST_BYTES = 128 << 10
WIDEST_PX, JPEG_QUALITY = 960, 70
PUBLIC = ("index", "static", "enter")
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; img-src blob: data:; frame-ancestors 'none'; form-action 'self'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class Page:
    def __init__(self, config_path: Path, door: Door, root: Path = Path("/")) -> None:
        self._path, self._door, self._root = config_path, door, root
        self._config = config = read_config(config_path)
        model = Model.load(config.model, config.detector)
        self._rehearsal = Rehearsal(model, Plan.of(config))
        # The network keeps nothing between looks, so two threads can share it. The other detectors name no class.
        self._survey = Survey((model if config.detector == "network" else Model.load(config.model)).detector)
        self._lookout = Lookout(config)
        self._saving, self._testing = threading.Lock(), threading.Lock()
        self._watchers = [
            threading.Thread(target=self._watch, args=(each.see,), daemon=True)
            for each in (self._rehearsal, self._survey)
        ]
        for watcher in self._watchers:
            watcher.start()
        self.app = app = flask.Flask(__name__)
        app.config["MAX_CONTENT_LENGTH"] = MOST_REQUEST_BYTES
        app.before_request(self._guard)
        app.after_request(_with_headers)
        for kind in (HTTPException, InputError, JobError, OSError):
            app.register_error_handler(kind, _refusal)
        app.get("/")(self.index)
        for view in (self.plan, self.picture, self.state, self.proposal):
            app.get(f"/{view.__name__}")(view)
        for view in (self.enter, self.draft, self.save, self.selftest, self.clock, self.journal, self.leave):
            app.post(f"/{view.__name__}")(view)

    def close(self) -> None:
        self._lookout.close()
        for watcher in self._watchers:
            watcher.join()

    def index(self) -> str:
        return flask.render_template("aim.html", by_key=not self._door.once)

    def enter(self) -> Message:
        try:
            session = self._door.enter(str(_body().get("secret")))
        except TooSoon:
            flask.abort(429, f"too many wrong tries; wait {GUESS_EVERY_S:g} seconds")
        used = "this link is wrong, or has been used; run roadtally aim again for a new one"
        return {"session": session or flask.abort(403, used if self._door.once else "that is not this node's key")}

    def plan(self) -> Message:
        self._rehearsal.plan = plan = Plan.of(read_config(self._path))
        return {"node": self._config.node, "plan": plan.values()}

    def picture(self) -> flask.Response:
        if not (frame := self._lookout.look()):
            return flask.Response(status=204)
        scale = min(1, WIDEST_PX / frame.picture.shape[1])
        small = cv2.resize(frame.picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        jpeg = cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1]
        return flask.Response(jpeg.tobytes(), mimetype="image/jpeg")

    def state(self) -> Message:
        lookout, lines, journeys, size = (
            self._lookout,
            self._rehearsal.plan.lines,
            self._survey.journeys,
            self._survey.size,
        )
        frame = lookout.look()
        faults = [each for each in picture.check([frame.picture], lines) if each.advice] if frame else []
        return {
            "left_s": round(self._door.left_s),
            "live": frame is not None,
            "trouble": lookout.trouble,
            "node_events": lookout.node_events if lookout.via_node else None,
            "trails": [(journey.path[:, :2] / size).round(3).tolist() for journey in journeys],
            "judged": len(journeys) >= LEAST_JOURNEYS,
            "advice": [f"The picture's {each.name}: {each.advice}." for each in faults]
            + list(advise(journeys, lines, size)),
            "crossings": self._rehearsal.crossings,
            "unix_s": time.time(),
            "clock_set": is_synced(self._root),
        }

    def proposal(self) -> Message:
        if not (line := self._survey.proposal("main")):
            flask.abort(409, "no traffic has passed yet; try again when some has")
        return line_values(line)

    def draft(self) -> Message:
        self._rehearsal.plan = Plan.read(_body())
        return {}

    def save(self) -> Message:
        self._rehearsal.plan = plan = Plan.read(_body())
        try:
            with self._saving:
                save(self._path, plan)
        except OSError as error:
            advice = "start the page with sudo" if isinstance(error, PermissionError) else "run the self-test"
            raise JobError(f"{self._path} cannot be replaced ({error.strerror}); {advice}") from None
        return {}

    def selftest(self) -> Message:
        if not self._testing.acquire(blocking=False):
            flask.abort(409, "a self-test is running already")
        try:
            with self._lookout.lend_camera():
                return chores.run_selftest(self._path)
        finally:
            self._testing.release()

    def clock(self) -> Message:
        chores.set_clock(_body().get("unix_s"), self._root)
        return {}

    def journal(self) -> flask.Response:
        response = flask.Response(_in_blocks(read_journal(self._config.journal_dir)), mimetype="application/jsonl")
        name = re.sub(r"[^\w-]", "_", self._config.node, flags=re.ASCII)
        response.headers.set("Content-Disposition", "attachment", filename=f"{name}-journal.jsonl")
        return response

    def leave(self) -> Message:
        self._door.close()
        return {}

    def _watch(self, see: Callable[[Frame], None]) -> None:
        for frame in self._lookout.frames():
            see(frame)

    def _guard(self) -> None:
        request = flask.request
        if request.endpoint not in PUBLIC and not self._door.admits(
            request.headers.get("X-Session") or request.form.get("session", "")
        ):
            flask.abort(401, "this page has closed, or was opened without its link or key")


def _body() -> dict[str, Any]:
    try:
        body = flask.request.get_json()
    except RecursionError:
        body = None
    return body if isinstance(body, dict) else flask.abort(400, "the request must be a JSON object")


def _in_blocks(records: Iterator[str]) -> Iterator[str]:
    while block := "".join(f"{record.rstrip()}\n" for record in itertools.islice(records, 500)):
        yield block


def _with_headers(response: flask.Response) -> flask.Response:
    response.headers.update(HEADERS)
    return response


def _refusal(error: Exception) -> tuple[Message, int]:
    if isinstance(error, HTTPException):
        return {"error": error.description}, error.code or 500
    return {"error": str(error)}, 400 if isinstance(error, InputError) else 500
