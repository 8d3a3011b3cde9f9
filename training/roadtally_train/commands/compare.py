"""`roadtally-train compare`."""

import json
from argparse import Namespace

from roadtally.commands.parser import check_writable
from roadtally.outputs.text import columns
from roadtally_train.catalogue import check_method, installed_methods
from roadtally_train.comparing.page import write_page
from roadtally_train.comparing.study import run_study
from roadtally_train.datasets import LEAST_IMAGES, read_dataset
from roadtally_train.validation import split


def run(arguments: Namespace) -> None:
    names = list(dict.fromkeys(check_method(name) for name in arguments.method or installed_methods()))
    check_writable(arguments.out, arguments.json)
    data = read_dataset(arguments.dataset)
    data.check_size(LEAST_IMAGES + (arguments.test is None))
    training, test = (data, read_dataset(arguments.test)) if arguments.test else map(data.subset, split(data.names))
    test.check_known(training.classes)
    study = run_study(names, training, test)
    write_page(study, training, arguments.out)
    if arguments.json:
        arguments.json.write_text(json.dumps(study, indent=1), encoding="utf-8")
    rows = [[name, f"{each['accuracy']:.1%}", f"{each['crop_us']:.0f}"] for name, each in study["methods"].items()]
    print(
        columns([["method", "accuracy", "µs a crop"], *rows], left=1),
        f"\nThe comparison is in {arguments.out}",
        sep="\n",
    )
