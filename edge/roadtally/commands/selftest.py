"""`roadtally selftest`."""

from argparse import Namespace

from roadtally.errors import JobError
from roadtally.messages import encode
from roadtally.selftest.checks import run_checks
from roadtally.selftest.results import FAIL, WARN, as_message


def run(arguments: Namespace) -> None:
    results = []
    for result in run_checks(arguments.config):
        results.append(result)
        if not arguments.json:
            print(result, flush=True)
    failed, warned = ([each.name for each in results if each.status == status] for status in (FAIL, WARN))
    if arguments.json:
        print(encode(as_message(results)), flush=True)
    if failed:
        raise JobError(f"the self-test failed: {', '.join(failed)}")
    if not arguments.json:
        print(f"\nThe self-test passed{', with warnings: ' * bool(warned)}{', '.join(warned)}.")
