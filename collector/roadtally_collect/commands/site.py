"""`roadtally-collect site`: naming sites, and saying which node counted where."""

import re
from argparse import Namespace
from contextlib import closing
from zoneinfo import ZoneInfo

from roadtally.errors import InputError
from roadtally.lines import check_name
from roadtally.outputs.text import columns
from roadtally_collect.figures.calendar import local, parse_quarter, parse_zone
from roadtally_collect.figures.extent import named_site, sites_in_use
from roadtally_collect.figures.summing import node_labels, sum_node
from roadtally_collect.store import sites as store
from roadtally_collect.store.database import Database, open_database
from roadtally_collect.store.settle import now_ms, settle
from roadtally_collect.store.sites import ALWAYS_MS, FOREVER_MS, Assignment, Site

PLACE = re.compile(r"\s*([-+]?\d+(?:\.\d+)?)\s*[, ]\s*([-+]?\d+(?:\.\d+)?)\s*")


def run(arguments: Namespace) -> None:
    with closing(open_database(arguments.db)) as database:
        settle(database)
        if arguments.action != "list":
            if getattr(arguments, "line", None):
                sum_node(database, arguments.node)  # so that its lines are known
            with database.transaction(alone=True):
                ACTIONS[arguments.action](database, arguments)
        _show(database)


def _set(database: Database, arguments: Namespace) -> None:
    site = _site(database, arguments.name, arguments.zone, store.local_zone())
    if arguments.at is not None:
        place = PLACE.fullmatch(arguments.at)
        if not place or abs(float(place[1])) > 90 or abs(float(place[2])) > 180:
            raise InputError(
                f"--at {arguments.at[:40]!r} is not a latitude and a longitude; write it as 51.5072,-0.1276"
            )
        site.latitude, site.longitude = float(place[1]), float(place[2])
    store.save_site(database, site)


def _assign(database: Database, arguments: Namespace) -> None:
    node, line = arguments.node, arguments.line
    _check_node(database, node)
    site = _site(database, arguments.name, arguments.zone, _zone_of(database, node))
    if line and (lines := sorted({label[1] for label in node_labels(database, node).values()})) and line not in lines:
        raise InputError(f"{node} has no line {line[:64]!r}; choose from {', '.join(lines)}")
    if arguments.alias is not None:
        check_name(arguments.alias, "line")
        if not line:
            raise InputError("--as renames one line; say which with --line")
    from_ms = parse_quarter(arguments.first, site.zone) if arguments.first else ALWAYS_MS
    until_ms = parse_quarter(arguments.until, site.zone) if arguments.until else FOREVER_MS
    if until_ms <= from_ms:
        raise InputError("--until must be later than --from")
    store.save_site(database, site)
    store.assign(database, Assignment(site.name, node, line, arguments.alias, from_ms, until_ms))
    if others := [other for other in site.nodes_at(min(max(from_ms, now_ms()), until_ms - 1)) if other != node]:
        print(f"{site.name} now needs {', '.join(others)} and {node} together. To replace a node, use 'site swap'.\n")


def _swap(database: Database, arguments: Namespace) -> None:
    old, new = arguments.old, arguments.new
    _check_node(database, old)
    _check_node(database, new)
    if old == new:
        raise InputError("a node that keeps its name keeps its site, and needs no swap")
    store.swap(database, old, new, parse_quarter(arguments.at, _zone_of(database, old)), f"{old[:50]} (swapped out)")


def _unassign(database: Database, arguments: Namespace) -> None:
    store.unassign(database, arguments.number)


def _site(database: Database, name: str, zone: str | None, zone_if_new: ZoneInfo) -> Site:
    """The one of that name, or a new one."""
    check_name(name := name.strip(), "site")
    sites = store.load_sites(database)
    site = named_site(sites, name) if name.casefold() in map(str.casefold, sites) else Site(name, zone_if_new)
    site.zone = parse_zone(zone) if zone else site.zone
    return site


def _zone_of(database: Database, node: str) -> ZoneInfo:
    """That of the site which it went to last."""
    served = [
        (each, site) for site in store.load_sites(database).values() for each in site.sources if each.node == node
    ]
    return max(served, key=lambda pair: pair[0].from_ms)[1].zone


def _check_node(database: Database, node: str) -> None:
    if node not in (nodes := [name for (name,) in database.rows("SELECT node FROM nodes ORDER BY node")]):
        raise InputError(f"no node named {node[:64]!r} has reported; known nodes: {', '.join(nodes[:10]) or 'none'}")


def _show(database: Database) -> None:
    def when(time_ms: int, site: Site) -> str:
        return "" if time_ms in (ALWAYS_MS, FOREVER_MS) else f"{local(time_ms, site.zone):%Y-%m-%d %H:%M}"

    every, rows = store.load_sites(database), [["site", "zone", "node", "line", "from", "until"]]
    for site in sites_in_use(database).values():
        for each in site.sources:
            line = f"{each.line} as {each.alias}" if each.alias else each.line or ("others" if each.but else "all")
            rows.append(
                [site.name, site.zone.key, each.node, line, when(each.from_ms, site), when(each.until_ms, site)]
            )
    rows += [[site.name, site.zone.key, "none", "", "", ""] for site in every.values() if not site.sources]
    print(columns(rows, left=6))
    if rules := store.assignments(database):
        rows = [["assignment", "site", "node", "line", "from", "until"]]
        for number, rule in rules.items():
            times = (when(time, every.get(rule.site) or Site("", store.local_zone())) for time in rule[4:])
            rows.append([str(number), rule.site, rule.node, rule.line or "all", *times])
        print(f"\n{columns(rows, left=6)}")


ACTIONS = {"set": _set, "assign": _assign, "swap": _swap, "unassign": _unassign}
