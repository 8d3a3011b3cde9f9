"""`make demo`: a collector, its broker and its dashboard, and a node that plays the video given."""

import json
import logging
import subprocess
import sys
import tempfile
import threading
from collections import Counter
from contextlib import closing
from pathlib import Path

from roadtally.device.notify import stop_signal
from roadtally_collect.broker import start_broker
from roadtally_collect.dashboard.server import serve
from roadtally_collect.ingest.subscriber import Subscriber
from roadtally_collect.store.database import open_database


def main(video: Path, folder: Path) -> int:
    logging.basicConfig(level=logging.WARNING, format="%(message)s")
    broker, location, stop, ended = start_broker(0), str(folder / "demo.sqlite"), stop_signal(), threading.Event()
    collector = threading.Thread(target=Subscriber(broker, location).run, args=(ended,))
    url = serve(location, "127.0.0.1:0", None)
    collector.start()
    try:
        print(f"A node is counting {video}. Watch it at {url}", flush=True)
        if (status := _count(video, folder, f"mqtt://{broker}")) or stop.is_set():
            return status
        with closing(open_database(location)) as database:
            counts = Counter(dict(database.rows("SELECT class, count(*) FROM events GROUP BY class")))
        classes = ", ".join(f"{count} {name}" for name, count in counts.most_common())
        print(f"The collector has stored {counts.total()} road users: {classes}", flush=True)
        if sys.stdin.isatty():  # a script has nobody to look at it
            print(f"The dashboard stays at {url} until you press Ctrl-C.", flush=True)
            stop.wait()
        return 0
    finally:
        ended.set()
        collector.join()


def _count(video: Path, folder: Path, broker_url: str) -> int:
    config, source = folder / "demo.toml", json.dumps(str(video.resolve()), ensure_ascii=False)
    config.write_text(
        f'node = "demo"\nstate_dir = "state"\n[camera]\nsource = {source}\n[mqtt]\nurl = "{broker_url}"\n', "utf-8"
    )
    with subprocess.Popen(
        [sys.executable, "-m", "roadtally", "run", "--config", config], stdout=subprocess.PIPE
    ) as node:
        for count, event in enumerate(map(json.loads, node.stdout or ()), 1):
            print(
                f"{event['offset_s']:7.1f} s  {event['class']:<11}{event['direction']:<7}{count:4} so far", flush=True
            )
    return node.returncode


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(sys.argv[1]), Path(scratch)))
