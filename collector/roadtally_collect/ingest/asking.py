"""Which missing records to ask for now, and of whom."""

from roadtally.messages import MOST_ASKED_RANGES, MOST_ASKED_RECORDS, Message
from roadtally.ranges import lowest, union
from roadtally_collect.store.database import Database

GRACE_MS = 1500  # in which a record may still be on its way, to this collector or to another
FIRST_RETRY_MS, LONGEST_RETRY_MS = 2000, 3_600_000
MOST_AT_ONCE = 8  # their answers are what a live event may have to wait behind


def due_asks(database: Database, now_ms: int) -> list[tuple[str, Message]]:
    """Each with the node to send it to. They are marked as asked, so that no other collector repeats them."""
    due = f"""
        SELECT stream, holder, streams.hardware, tries FROM streams JOIN nodes ON nodes.node = holder
        WHERE available = 'online' AND (ask_ms <= ? OR ask_ms > ?)
          AND stream IN (SELECT stream FROM gaps WHERE gone = 0 AND (noticed_ms <= ? OR noticed_ms > ?))
        ORDER BY tries, ask_ms, stream LIMIT {MOST_AT_ONCE}"""
    # A mark in the far future was made before this computer's clock was set back.
    ripe = (now_ms - GRACE_MS, now_ms + LONGEST_RETRY_MS)
    times = (now_ms, now_ms + 2 * LONGEST_RETRY_MS, *ripe)
    if not database.rows(due, *times):
        return []
    asks = []
    with database.transaction(alone=True):
        for stream, holder, hardware, tries in database.rows(due, *times):
            gaps = database.rows(
                "SELECT first, last FROM gaps WHERE stream = ? AND gone = 0 AND (noticed_ms <= ? OR noticed_ms > ?)"
                f" ORDER BY first DESC LIMIT {MOST_ASKED_RANGES}",
                *(stream, *ripe),
            )
            # The newest first, so that today is whole before last week is.
            newest = lowest(union((-last, -first) for first, last in gaps), MOST_ASKED_RECORDS)
            ask = {"stream": stream, "ranges": union((-last, -first) for first, last in newest)}
            asks.append((holder, ask | ({"hardware": hardware} if hardware else {})))
            wait_ms = min(LONGEST_RETRY_MS, FIRST_RETRY_MS << min(tries, 20))
            database.rows(
                "UPDATE streams SET ask_ms = ?, tries = ? WHERE stream = ?", now_ms + wait_ms, tries + 1, stream
            )
    return asks
