"""`roadtally export`."""

from argparse import Namespace

from roadtally.commands.parser import check_writable
from roadtally.config import SYSTEM_CONFIG, read_config
from roadtally.delivery.ledger import read_journal
from roadtally.errors import InputError


def run(arguments: Namespace) -> None:
    folder = arguments.state or read_config(arguments.config or SYSTEM_CONFIG).journal_dir
    check_writable(arguments.out)
    if arguments.out.exists():  # it may hold records that the journal has since dropped
        raise InputError(f"{arguments.out} exists; name a new file")
    records, count = read_journal(folder), 0
    with arguments.out.open("w", encoding="utf-8") as file:
        for text in records:
            print(text, file=file)
            count += 1
    print(f"{arguments.out}: {count} records; load them with 'roadtally-collect import'")
