"""The database's side of the collector's loop."""

import logging
import time

from roadtally.messages import Message
from roadtally_collect.ingest.asking import due_asks
from roadtally_collect.ingest.inbox import Delivery, Inbox
from roadtally_collect.store.database import Database, Unavailable, open_database
from roadtally_collect.store.settle import now_ms, settle

SETTLE_EVERY_S, MOST_SETTLING_SHARE = 0.5, 0.1
log = logging.getLogger(__name__)


class Writer:
    def __init__(self, location: str) -> None:
        self._location, self._inbox, self._complaint = location, Inbox(), ""
        self._database: Database | None = open_database(location, create=True)
        self.name, self.settle_s = self._database.name, 0.0

    def write(self, deliveries: list[Delivery], may_ask: bool) -> list[tuple[str, Message]] | None:
        """Commit these, and return the requests to send. None if the database is away; they may be given again."""
        asks = []
        try:
            database = self._database = self._database or open_database(self._location, create=True)
            if deliveries:
                self._inbox.store(database, deliveries)
            if (began_s := time.monotonic()) >= self.settle_s:
                settle(database)
                asks = due_asks(database, now_ms()) if may_ask else []
                self.settle_s = began_s + max(SETTLE_EVERY_S, (time.monotonic() - began_s) / MOST_SETTLING_SHARE)
        except Unavailable as error:
            if str(error) != self._complaint:
                log.warning("%s; trying on", error)
            self._complaint = str(error)
            self.close()
            return None
        if self._complaint:
            log.info("the database is back")
        self._complaint = ""
        return asks

    def close(self) -> None:
        if self._database:
            self._database.close()
        self._database = None
