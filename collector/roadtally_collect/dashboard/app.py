"""The routes. Each page is drawn from the values that its twin under /api returns."""

import io
import time
from dataclasses import replace
from typing import Any

import orjson
from flask import Blueprint, Flask, Response, abort, current_app, g, request, send_file
from prometheus_client import CONTENT_TYPE_LATEST
from werkzeug.exceptions import HTTPException

from roadtally.errors import InputError, JobError
from roadtally_collect.dashboard.guard import Guard
from roadtally_collect.dashboard.metrics import exposition
from roadtally_collect.figures.calendar import MOST_DAYS, local
from roadtally_collect.figures.extent import sites_in_use
from roadtally_collect.figures.fleet import fleet
from roadtally_collect.figures.request import Request, parse_request
from roadtally_collect.figures.survey import INTERVALS, Survey, describe
from roadtally_collect.report.pages import render, report_page
from roadtally_collect.report.sheet import Sheet
from roadtally_collect.store.database import Database, open_database
from roadtally_collect.store.settle import now_ms, settle
from roadtally_collect.store.sites import Site, load_sites

PAGE_S, DOWNLOAD_S = 0.3, 30  # the most that is spent on hours that the background has not summed yet
LATEST_DAYS = 8  # today, and a whole week before it
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src data:; base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}
routes = Blueprint("routes", __name__)


def create_app(location: str, password: str | None) -> Flask:
    app = Flask(__name__)
    app.config["LOCATION"] = location
    app.before_request(Guard(password))
    app.register_blueprint(routes)
    return app


@routes.get("/")
def home() -> str:
    """Whoever has one site wants to see it."""
    sites = sites_in_use(_database())
    return _site_page(*sites.values()) if len(sites) == 1 else fleet_page()


@routes.get("/fleet")
def fleet_page() -> str:
    return render("fleet.html", title="Nodes", fleet=_fleet())


@routes.get("/sites")
def sites_page() -> str:
    return render("sites.html", title="Sites", sites=_sites())


@routes.get("/site")
def site_page() -> str:
    return _site_page(_site())


@routes.get("/report")
def report() -> str:
    return report_page([_survey(_site()).figures()], now_ms())


@routes.get("/counts.csv")
def sheet() -> Response:
    interval, survey, text = _interval(), _survey(_site()), io.StringIO()
    Sheet(text, survey.tally.classes).add(survey, interval)
    name = f"{survey.site.name} {survey.calendar.days[0]} {interval}.csv"
    return send_file(io.BytesIO(text.getvalue().encode()), "text/csv", as_attachment=True, download_name=name)


@routes.get("/api/v1/fleet")
def fleet_api() -> Response:
    return _json(_fleet())


@routes.get("/api/v1/sites")
def sites_api() -> Response:
    return _json({"sites": _sites()})


@routes.get("/api/v1/site")
def site_api() -> Response:
    return _json(_figures(_site()))


@routes.get("/api/v1/bins")
def bins_api() -> Response:
    interval, survey = _interval(), _survey(_site())
    return _json({"site": describe(survey.site), "bins": survey.bins(interval).listed(survey.tally)})


@routes.get("/metrics")
def metrics() -> Response:
    return Response(exposition(fleet(_database(), now_ms())), content_type=CONTENT_TYPE_LATEST)


@routes.after_app_request
def _add_headers(response: Response) -> Response:
    response.headers.update(HEADERS)
    return response


@routes.teardown_app_request
def _close(_: object) -> None:
    if database := g.pop("database", None):
        database.close()


@routes.app_errorhandler(HTTPException)
@routes.app_errorhandler(InputError)
@routes.app_errorhandler(JobError)
def _problem(error: Exception) -> tuple[Any, int]:
    status, title, text = 400, "That cannot be shown", str(error)
    if isinstance(error, HTTPException):
        status, title, text = error.code or 500, error.name, error.description or ""
    elif isinstance(error, JobError):
        status, title = 503, "The database is away"
    if request.path.startswith("/api/"):
        return _json({"error": text}), status
    return render("problem.html", title=title, text=text, passing=status == 503), status


def _database() -> Database:
    """Each request has its own connection, so none can be left over from before an outage."""
    if "database" not in g:
        try:
            g.database = open_database(current_app.config["LOCATION"])
        except InputError as error:
            raise JobError(error) from None
        settle(g.database)
    return g.database


def _json(value: Any) -> Response:
    return Response(orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY), mimetype="application/json")


def _fleet() -> dict[str, Any]:
    found = fleet(_database(), now := now_ms())
    sites: dict[str, list[str]] = {node["node"]: [] for node in found["nodes"]}
    for site in sites_in_use(_database()).values():
        for node in site.nodes_at(now):
            sites.get(node, []).append(site.name)
    return found | {"nodes": [node | {"sites": sites[node["node"]]} for node in found["nodes"]]}


def _sites() -> list[dict[str, Any]]:
    return [describe(site) for site in sites_in_use(_database()).values()]


def _site() -> Site:
    name = request.args.get("name", "")
    return load_sites(_database()).get(name) or abort(404, f"There is no site named {name[:64]!r}; see Sites.")


def _interval() -> str:
    if (interval := request.args.get("bin", "hour")) not in INTERVALS:
        raise InputError(f"bin must be one of {', '.join(INTERVALS)}")
    return interval


def _request(site: Site) -> Request:
    one, many = request.args.get, request.args.getlist
    asked = parse_request(
        one("from"), one("to"), many("leave_out"), many("line"), many("class"), one("before"), one("after")
    )
    if not (days := one("days")):
        return replace(asked, days=LATEST_DAYS)
    if not (days.isdecimal() and len(days) < 6 and 1 <= int(days) <= MOST_DAYS):
        raise InputError(f"days must be a number from 1 to {MOST_DAYS}")
    return replace(asked, days=int(days), last=asked.last or local(now_ms(), site.zone).date())


def _survey(site: Site, summing_s: float = DOWNLOAD_S) -> Survey:
    return Survey(_database(), site, _request(site), now_ms(), time.monotonic() + summing_s)


def _figures(site: Site) -> dict[str, Any]:
    survey = _survey(site, PAGE_S)
    return survey.figures() | {"live": survey.live()}


def _site_page(site: Site) -> str:
    asked = [(key, value) for key, value in request.args.items(multi=True) if value and key not in ("name", "bin")]
    nodes = fleet(_database(), now := now_ms(), site.nodes_at(now))["nodes"]
    values = {"f": _figures(site), "nodes": nodes, "now_ms": now, "asked": [("name", site.name), *asked]}
    return render("site.html", title=site.name, args=request.args, **values)
