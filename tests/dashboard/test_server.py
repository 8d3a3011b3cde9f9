import socket
import time
import urllib.request
from contextlib import closing

import psycopg
import pytest
from prometheus_client.parser import text_string_to_metric_families

from roadtally.errors import InputError
from roadtally_collect.dashboard import server
from roadtally_collect.dashboard.app import create_app
from roadtally_collect.store.database import open_database
from tests.figures.script import Node, announce, at, store
from tests.support import wait_for

EIGHT = at("2024-06-03T08:00")
PATHS = ["/", "/fleet", "/sites", "/metrics", "/api/v1/fleet", "/api/v1/sites", "/static/refresh.js"]
PATHS += [f"{path}?name=elm" for path in ("/site", "/report", "/counts.csv", "/api/v1/site", "/api/v1/bins")]


@pytest.fixture
def file(tmp_path):
    store(location := str(tmp_path / "counts.sqlite"), Node().quarters(EIGHT, [1, 2]))
    return location


@pytest.mark.parametrize(
    ("listen", "message"),
    [
        ("0.0.0.0:0", "needs a password"),
        ("[::]:0", "needs a password"),
        ("8080", "not an address"),
        ("127.0.0.1:99999", "not an address"),
    ],
)
def test_an_open_or_unusable_address_is_refused(file, listen, message):
    with pytest.raises(InputError, match=message):
        server.serve(file, listen, None)


def test_a_taken_port_is_refused(file):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="already in use; choose"):
        server.serve(file, f"127.0.0.1:{taken.getsockname()[1]}", None)


def test_the_password_guards_every_path_and_guessing_is_cut_short(file):
    client = create_app(file, "sésame").test_client()
    assert {client.get(path).status_code for path in PATHS} == {401}
    assert {client.get(path, auth=("anyone", "sésame")).status_code for path in PATHS} == {200}
    assert [client.get("/", auth=("", str(guess))).status_code for guess in range(11)] == [401] * 10 + [429]


def test_with_no_password_only_loopbacks_own_names_are_served(file):
    client = create_app(file, None).test_client()
    hosts = {"localhost:8080": 200, "127.0.0.1": 200, "[::1]:8080": 200, "localhost.example:8080": 403}
    assert {host: client.get("/sites", headers={"Host": host}).status_code for host in hosts} == hosts


@pytest.mark.parametrize(
    ("query", "status", "message"),
    [
        ("name=oak", 404, "no site named 'oak'"),
        ("name=elm&from=3/6/2024", 400, "write the year first"),
        ("name=elm&from=2024-06-04&to=2024-06-03", 400, "backwards"),
        ("name=elm&from=1970-01-01", 400, "longer than 1,100 days"),
        ("name=elm&days=0", 400, "from 1 to"),
        ("name=elm&class=lorry", 400, "choose from car"),
        ("name=elm&before=2024-06-03", 400, "two periods"),
        ("name=elm&bin=week", 400, "15min, hour, day"),
    ],
)
def test_a_wrong_question_gets_its_reason(file, query, status, message):
    answer = create_app(file, None).test_client().get(f"/api/v1/bins?{query}")
    assert (answer.status_code, message in answer.json["error"]) == (status, True)


@pytest.mark.parametrize(
    "query",
    [
        "",
        "days=1",
        "days=1100",
        "from=2999-12-31",
        "to=1970-01-01",
        "leave_out=2024-06-03",
        "class=bus",
        "from=&class=",
    ],
)
def test_every_page_is_drawn_for_a_period_with_nothing_in_it_and_for_a_node_with_no_counts(file, query):
    announce(file, {"new": {}})
    client = create_app(file, None).test_client()
    for name in ("elm", "new"):
        for path in ("site", "report", "counts.csv"):
            assert client.get(f"/{path}?name={name}&{query}").status_code == 200


def test_a_node_that_is_away_has_no_live_count_rather_than_zero(file):
    live = create_app(file, None).test_client().get("/api/v1/site?name=elm").json["live"]
    assert [live[name]["count"] for name in ("quarter", "hour", "today")] == [None] * 3


def test_prometheus_reads_the_fleet(db):
    node = Node('a"b')
    node.event(time.time() - 1000)
    node.event(time.time())
    store(db, node)
    announce(db, {'a"b': {"temperature_c": 85}})
    announce(db, {"away": {}}, "offline")
    text = create_app(db, None).test_client().get("/metrics").text
    samples = (sample for family in text_string_to_metric_families(text) for sample in family.samples)
    found = {(each.name.removeprefix("roadtally_"), *sorted(each.labels.values())): each.value for each in samples}
    assert (found["events_total",], found["node_events_15_min", 'a"b']) == (2, 1)
    assert (found["node_online", 'a"b'], found["node_online", "away"]) == (1, 0)
    assert (found["node_alarm", 'a"b', "hot"], found["node_temperature_celsius", 'a"b']) == (1, 85)
    assert ("node_temperature_celsius", "away") not in found


def test_pages_and_summing_carry_on_when_the_database_comes_back(postgres, monkeypatch):
    def status():
        try:
            return urllib.request.urlopen(f"{url}api/v1/fleet").status
        except urllib.error.HTTPError as error:
            return error.code

    def summed():
        with closing(open_database(location)) as database:
            return database.value("SELECT count(*) FROM hours")

    monkeypatch.setattr(server, "IDLE_S", 0.1)
    store(location := postgres.new_database(), Node().quarters(EIGHT, [1]))
    url = server.serve(location, "127.0.0.1:0", None)
    wait_for(lambda: summed() == 1)
    address, name = location.rsplit("/", 1)
    with psycopg.connect(f"{address}/postgres", autocommit=True) as owner:
        owner.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        owner.execute("SELECT pg_terminate_backend(pid, 30000) FROM pg_stat_activity WHERE datname = %s", [name])
        assert status() == 503
        owner.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
    assert status() == 200
    store(location, Node().quarters(EIGHT + 3600, [1]))
    wait_for(lambda: summed() == 2)
