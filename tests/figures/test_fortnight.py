"""The scripted fortnight, against figures worked out by hand from its description."""

import csv
import io
from contextlib import closing

import pytest

from roadtally_collect.dashboard.app import create_app
from roadtally_collect.figures.extent import sites_in_use
from roadtally_collect.store.database import open_database
from tests.figures.script import at, figures, fortnight

SITE, QUERY = "Elm Street", "name=Elm+Street&from=2024-10-21&to=2024-11-03"
DAYS = [240, 240 - 16 * 4 + 1, 240 - 8, 240 - 24 + 23, 240, 144, 148, 192, 192, 192, 192, 192 + 59, 144, 144]


@pytest.fixture(scope="module")
def both(tmp_path_factory, postgres):
    sqlite = str(tmp_path_factory.mktemp("fortnight") / "counts.sqlite")
    return {"sqlite": fortnight(sqlite), "postgresql": fortnight(postgres.new_database())}


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def location(request, both):
    return both[request.param]


@pytest.fixture(scope="module")
def found(location):
    return figures(location, SITE)


def sheet(location, interval):
    text = create_app(location, None).test_client().get(f"/counts.csv?{QUERY}&bin={interval}").data.decode("utf-8-sig")
    return list(csv.DictReader(io.StringIO(text)))


def test_sqlite_and_postgresql_agree_on_everything(both):
    query = f"{QUERY}&before=2024-10-21..2024-10-27&after=2024-10-28..2024-11-03"
    clients = [create_app(location, None).test_client() for location in both.values()]
    for path in (f"/api/v1/site?{query}", f"/report?{query}", f"/counts.csv?{QUERY}&bin=15min", "/api/v1/sites"):
        first, second = (client.get(path) for client in clients)
        assert first.status_code == 200
        assert first.text.split(",") == second.text.split(",")


def test_days_are_local_and_carry_their_coverage(found):
    assert [day["count"] for day in found["days"]] == DAYS
    assert [(day["end_ms"] - day["start_ms"]) / 3_600_000 for day in found["days"]] == [24] * 6 + [25] + [24] * 7
    assert [day["coverage"] for day in found["days"]] == [1, 0.836, 0.916, 0.75] + [1] * 10
    assert {index: day["reasons"] for index, day in enumerate(found["days"]) if day["state"] != "complete"} == {
        1: ("under 90% covered",),
        3: ("under 90% covered",),
        11: ("events missing",),
    }


def test_totals_hold_every_stored_count_of_the_site_and_no_other(found, location):
    volumes, cars, bicycles = found["volumes"], 14 * 96 + 4 - 15 - 32, 14 * 48 - 16
    assert volumes["count"] == sum(DAYS)
    assert volumes["classes"] == {"car": cars, "van": sum(DAYS) - cars - bicycles, "bicycle": bicycles}
    assert [(way["direction"], way["count"]) for way in volumes["ways"]] == [
        ("north", cars),
        ("south", sum(DAYS) - cars),
    ]
    assert found["coverage"]["span_ms"] - found["coverage"]["covered_ms"] == (3 * 60 + 55 + 8 * 60) * 60_000
    assert found["coverage"]["lost"] == [{"line": "main", "why": "dark", "ms": 8 * 3_600_000}]
    assert figures(location, "workbench")["volumes"]["count"] == 1
    with closing(open_database(location)) as database:
        assert list(sites_in_use(database)) == [SITE, "workbench"]


def test_the_peak_hour_passes_over_a_busier_one_with_events_missing(found):
    expected = {"count": 39, "quarters": [9, 10, 12, 8], "factor": 0.81, "start_ms": at("2024-10-24T17:15") * 1000}
    assert found["peak_hour"] == expected
    assert [(way["direction"], way["count"]) for way in found["peak_hours"]] == [("north", 4), ("south", 35)]


def test_averages_are_built_by_time_of_day(found):
    # Two weeks give 216. On one of five weekdays each: 16 quarters rest on the second week alone, half a van lower;
    # 23 more vans come in one of the two weeks; and the quarter from 15:00 rests on the first week, half a van higher.
    weekday = 216 + (-16 / 2 + 23 / 2 + 1 / 2) / 5
    means = found["averages"]
    assert means["all"]["weekday_24h"] == pytest.approx(weekday, abs=0.051)
    assert means["all"]["weekday_12h"] == pytest.approx(weekday - 48, abs=0.051)
    assert means["all"]["weekend_24h"] == 144
    assert means["all"]["seven_day_24h"] == pytest.approx((5 * weekday + 2 * 144) / 7, abs=0.051)
    assert means["classes"]["car"]["seven_day_24h"] == 96
    assert means["classes"]["bicycle"]["weekday_24h"] == 48
    assert means["weekday_pm_peak"] == {"start": "17:15", "count": 14 + 2.3}
    assert means["week_by_hour"][6][1] == 4  # the Sunday hour that came twice is not twice as busy


def test_speeds_are_of_motor_vehicles_and_give_their_sample(found):
    fast, slow, speeds = 7 * 96 + 4 - 15 - 32, 7 * 96, found["speeds"]
    assert speeds["all"] == {
        "sample": fast + slow,
        "counted": sum(DAYS) - (14 * 48 - 16),
        "small_sample": False,
        "mean_kmh": round((50 * fast + 40 * slow) / (fast + slow), 1),
        "median_kmh": 40,
        "v85_kmh": 50,
    }
    assert speeds["bands"] == [0] * 8 + [slow, 0, fast]
    assert speeds["classes"]["bicycle"]["v85_kmh"] == 20


def test_the_new_model_and_the_swap_are_marked(found):
    assert [(each["time_ms"] / 1000, each["kind"], each["old"], each["new"]) for each in found["changes"]] == [
        (at("2024-10-29T09:00"), "model", "m1", "m2"),
        (at("2024-10-30T12:00"), "node", "old", "new"),
    ]


def test_before_and_after_are_compared_without_the_days_left_out(location):
    found = figures(
        location, SITE, leave_out=["2024-10-24"], before="2024-10-21..2024-10-27", after="2024-10-28..2024-11-03"
    )
    compared = found["comparison"]
    assert compared["all"]["weekday_24h"] == {"before": 240, "after": 192, "change": -48, "share": -0.2}
    assert compared["all"]["weekend_24h"]["change"] == 0
    assert compared["classes"]["van"]["weekday_24h"]["share"] == -0.5
    assert compared["v85_kmh"]["change"] == -10
    assert compared["differences"] == ["node", "model"]
    assert [period["whole_weekdays"] for period in compared["periods"]] == [2, 4]
    assert compared["weekday_margin"] is None
    assert found["volumes"]["count"] == sum(DAYS) - DAYS[3]
    assert found["peak_hour"]["count"] == 16
    assert found["speeds"]["all"]["sample"] == 14 * 96 + 4 - 15 - 32 - 72
    assert (found["days"][3]["state"], found["days"][3]["count"]) == ("left out", None)


@pytest.mark.parametrize(("interval", "bins"), [("15min", 14 * 96 + 4), ("hour", 14 * 24 + 1), ("day", 14)])
def test_every_sheet_adds_up(location, interval, bins):
    rows = sheet(location, interval)
    assert len(rows) == 2 * bins
    assert sum(int(row["total"] or 0) for row in rows) == sum(DAYS)
    assert sum(int(row[name] or 0) for row in rows for name in ("car", "van", "bicycle")) == sum(DAYS)


def test_the_sheet_leaves_blind_bins_empty_and_tells_a_repeated_hour_apart(location):
    rows = {tuple(row[key] for key in ("date", "start", "zone", "direction")): row for row in sheet(location, "hour")}

    def cells(*key):
        return [rows[key][name] for name in ("status", "coverage_percent", "total", "car")]

    assert cells("2024-10-22", "10:00", "UTC+01:00", "north") == ["incomplete: under 90% covered", "8", "1", "1"]
    assert cells("2024-10-22", "11:00", "UTC+01:00", "north") == ["blind", "0", "", ""]
    assert cells("2024-10-24", "02:00", "UTC+01:00", "south") == ["blind", "0", "", ""]
    assert cells("2024-10-25", "02:00", "UTC+01:00", "south") == ["complete", "100", "0", "0"]
    assert cells("2024-11-01", "15:00", "UTC+00:00", "south") == ["incomplete: events missing", "100", "67", "0"]
    for zone in ("UTC+01:00", "UTC+00:00"):
        assert cells("2024-10-27", "01:00", zone, "north") == ["complete", "100", "4", "4"]
