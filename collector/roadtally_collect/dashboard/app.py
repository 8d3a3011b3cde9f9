"""The routes."""

from contextlib import closing

from flask import Flask, Response, jsonify
from prometheus_client import CONTENT_TYPE_LATEST

from roadtally.errors import InputError, JobError
from roadtally_collect.dashboard.guard import Guard
from roadtally_collect.dashboard.metrics import exposition
from roadtally_collect.figures.fleet import fleet
from roadtally_collect.store.database import open_database
from roadtally_collect.store.settle import now_ms, settle


def create_app(location: str, password: str | None) -> Flask:
    app = Flask(__name__)
    app.before_request(Guard(password))

    def nodes() -> dict:
        with closing(open_database(location)) as database:
            settle(database)
            return fleet(database, now_ms())

    for kind in (InputError, JobError):
        app.register_error_handler(kind, lambda error: (jsonify(error=str(error)), 503))
    app.add_url_rule("/", "home", nodes)
    app.add_url_rule("/api/v1/fleet", "fleet", nodes)
    app.add_url_rule("/metrics", "metrics", lambda: Response(exposition(nodes()), content_type=CONTENT_TYPE_LATEST))
    return app
