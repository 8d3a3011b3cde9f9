"""Sites, and which lines counted for each of them when."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import NamedTuple
from zoneinfo import ZoneInfo

from roadtally.errors import InputError
from roadtally_collect.store.database import Database

ALWAYS_MS, FOREVER_MS = -(2**60), 2**60


class Assignment(NamedTuple):
    site: str
    node: str
    line: str | None = None  # None for all of the node's
    alias: str | None = None
    from_ms: int = ALWAYS_MS
    until_ms: int = FOREVER_MS


@dataclass(frozen=True)
class Source:
    """A stretch in which one assignment held."""

    node: str
    line: str | None
    alias: str | None
    from_ms: int
    until_ms: int
    but: frozenset[str] = frozenset()  # with no `line`, the lines that have sources of their own

    def holds(self, line: str) -> bool:
        return line == self.line if self.line else line not in self.but


@dataclass
class Site:
    name: str
    zone: ZoneInfo
    latitude: float | None = None
    longitude: float | None = None
    sources: list[Source] = field(default_factory=list)

    @property
    def nodes(self) -> list[str]:
        return list(dict.fromkeys(source.node for source in self.sources))

    def nodes_at(self, time_ms: int) -> list[str]:
        return list(dict.fromkeys(each.node for each in self.sources if each.from_ms <= time_ms < each.until_ms))


def load_sites(database: Database) -> dict[str, Site]:
    """By name. Whatever of a node is not assigned belongs to the site of its own name."""
    sites = {
        name: Site(name, ZoneInfo(zone), *place)
        for name, zone, *place in database.rows("SELECT name, zone, latitude, longitude FROM sites")
    }
    by_node: dict[str, list[Assignment]] = defaultdict(list)
    for each in assignments(database).values():
        by_node[each.node].append(each)
    for node in sorted({node for (node,) in database.rows("SELECT node FROM nodes")} | by_node.keys()):
        zones = [sites[name].zone for name in (node, *(rule.site for rule in by_node[node])) if name in sites]
        for name, source in _resolve(node, by_node[node]):
            if name not in sites:
                sites[name] = Site(name, zones[-1] if zones else local_zone())
            sites[name].sources.append(source)
    for site in sites.values():
        site.sources.sort(key=lambda source: (source.from_ms, source.node, source.line or ""))
    return dict(sorted(sites.items()))


def local_zone() -> ZoneInfo:
    """The zone in which `roadtally count --start` takes a time, and in which its owner thinks."""
    from tzlocal import get_localzone_name

    try:
        return ZoneInfo(get_localzone_name() or "UTC")
    except (LookupError, ValueError):
        raise InputError("this computer's time zone has no name; set TZ to one such as Europe/London") from None


def assignments(database: Database) -> dict[int, Assignment]:
    rows = database.rows(f"SELECT id, {', '.join(Assignment._fields)} FROM assignments ORDER BY id")
    return {number: Assignment(*rest) for number, *rest in rows}


def save_site(database: Database, site: Site) -> None:
    database.rows(
        "INSERT INTO sites VALUES (?, ?, ?, ?) ON CONFLICT (name) DO UPDATE"
        " SET zone = excluded.zone, latitude = excluded.latitude, longitude = excluded.longitude",
        *(site.name, site.zone.key, site.latitude, site.longitude),
    )


def assign(database: Database, *new: Assignment) -> None:
    database.many(f"INSERT INTO assignments ({', '.join(Assignment._fields)}) VALUES ...", new)


def unassign(database: Database, number: int) -> None:
    if number not in assignments(database):
        raise InputError(f"there is no assignment {number}; 'site list' shows their numbers")
    database.rows("DELETE FROM assignments WHERE id = ?", number)


def swap(database: Database, old: str, new: str, at_ms: int, spare_site: str) -> None:
    """`new` takes over what `old` was counting for. Whatever `old` counts afterwards goes to `spare_site`."""
    rules = [each for each in assignments(database).values() if each.node == old]
    taken = [
        Assignment(site, new, source.line, source.alias, at_ms)
        for site, source in _resolve(old, rules)
        if source.from_ms <= at_ms < source.until_ms
    ]
    if any(each.site == spare_site for each in taken):
        raise InputError(f"{old} has been swapped out already; to correct that, use 'site unassign' first")
    assign(database, *taken, Assignment(spare_site, old, from_ms=at_ms))


def _resolve(node: str, rules: list[Assignment]) -> list[tuple[str, Source]]:
    named = frozenset(rule.line for rule in rules if rule.line)
    found: list[tuple[str, Source]] = []
    for line in (None, *sorted(named)):
        # A later start wins, then a named line, then the newer rule.
        ranked = [Assignment(node, node), *(rule for rule in rules if rule.line in (None, line))]
        ranked.sort(key=lambda rule: (rule.from_ms, rule.line is not None))
        own: list[tuple[str, Source]] = []
        for start, end in pairwise(sorted({time for rule in ranked for time in (rule.from_ms, rule.until_ms)})):
            rule = next(rule for rule in reversed(ranked) if rule.from_ms <= start < rule.until_ms)
            if own and (own[-1][0], own[-1][1].alias) == (rule.site, rule.alias):
                own[-1] = (rule.site, replace(own[-1][1], until_ms=end))
            else:
                own.append((rule.site, Source(node, line, rule.alias, start, end, frozenset() if line else named)))
        found += own
    return found
