"""When a site has records at all."""

from roadtally.errors import InputError
from roadtally_collect.figures.calendar import FIRST_DAY, LAST_DAY
from roadtally_collect.figures.summing import node_labels
from roadtally_collect.store.database import Database
from roadtally_collect.store.records import HOUR_MS
from roadtally_collect.store.sites import ALWAYS_MS, FOREVER_MS, Site, Source, load_sites

LATEST_MS = (LAST_DAY - FIRST_DAY).days * 24 * HOUR_MS


def extent(database: Database, site: Site, from_ms: int = 0, to_ms: int = LATEST_MS) -> tuple[int, int] | None:
    """The start of its first record in that time, and the end of its last."""
    times = []
    for source in site.sources:
        start, end = max(from_ms, source.from_ms), min(to_ms, source.until_ms)
        for table, length in (("events", 1), ("coverage", "length_ms")):
            rows = f"FROM {table} WHERE node = ? AND time_ms >= ? AND time_ms < ? AND time_ms + {length} > ?"
            values = (source.node, start - HOUR_MS * (table == "coverage"), end, start)
            for order in ("", "DESC"):
                query = f"SELECT time_ms, time_ms + {length} {rows} ORDER BY time_ms {order} LIMIT 1"
                times += [min(max(time, start), end) for row in database.rows(query, *values) for time in row]
    return (min(times), max(times)) if times and min(times) < max(times) else None


def sites_in_use(database: Database) -> dict[str, Site]:
    """Leaves out what assignments have emptied, such as a node's own site once all its counts belong elsewhere."""
    declared = {name for (name,) in database.rows("SELECT name FROM sites")}
    sites = {}
    for name, site in load_sites(database).items():
        site.sources = [source for source in site.sources if not source.but or _has_other_lines(database, source)]
        plain = any((source.from_ms, source.until_ms) == (ALWAYS_MS, FOREVER_MS) for source in site.sources)
        if plain or (name in declared and site.sources) or extent(database, site):
            sites[name] = site
    return sites


def named_site(sites: dict[str, Site], name: str) -> Site:
    alike = [site for site in sites.values() if site.name.casefold() == name.strip().casefold()]
    if name not in sites and len(alike) != 1:
        raise InputError(f"there is no site {name[:64]!r}; known sites: {', '.join(list(sites)[:10]) or 'none'}")
    return sites.get(name) or alike[0]


def _has_other_lines(database: Database, source: Source) -> bool:
    lines = {label[1] for label in node_labels(database, source.node).values()}
    newest = "SELECT line FROM events WHERE node = ? ORDER BY time_ms DESC LIMIT 100"  # which may not be summed yet
    return any(map(source.holds, lines | {line for (line,) in database.rows(newest, source.node)}))
