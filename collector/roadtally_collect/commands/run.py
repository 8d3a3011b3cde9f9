"""`roadtally-collect run`."""

import logging
from argparse import Namespace
from dataclasses import replace

from roadtally.broker import Broker, read_secret
from roadtally.device.notify import notify, stop_signal
from roadtally.errors import InputError
from roadtally_collect.dashboard.server import serve
from roadtally_collect.ingest.subscriber import Subscriber

log = logging.getLogger(__name__)


def run(arguments: Namespace) -> None:
    stop = stop_signal()
    password = read_secret(arguments.password_file) if arguments.password_file else None
    if arguments.broker:
        broker = replace(
            Broker.parse(arguments.broker, "--broker"),
            password_file=arguments.broker_password_file,
            ca_file=arguments.ca_file,
            cert_file=arguments.cert_file,
            key_file=arguments.key_file,
        )
    else:
        from roadtally_collect.broker import start_broker

        broker = start_broker(arguments.broker_port)
        log.info("nodes on this computer can publish to mqtt://%s", broker)
    subscriber = Subscriber(broker, arguments.db, arguments.share)
    try:
        url = serve(arguments.db, arguments.listen or "127.0.0.1:8080", password)
    except InputError:
        if arguments.listen:
            raise
        url = serve(arguments.db, "127.0.0.1:0", password)  # counts are not to be lost over a busy port
    log.info("the dashboard is at %s", url)
    notify("READY=1")
    subscriber.run(stop)
