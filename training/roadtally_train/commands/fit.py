"""`roadtally-train fit`."""

from argparse import Namespace
from collections import Counter

from roadtally.errors import InputError
from roadtally_export.writer import Draft, check_destination
from roadtally_train.anchors import add_anchors
from roadtally_train.base import fit_on_base
from roadtally_train.catalogue import FOR_MAKES, METHODS, check_method
from roadtally_train.datasets import read_dataset
from roadtally_train.fitting import choose_best, export_classifier, fit
from roadtally_train.makes import LEAST_MODELS, make_model_entry, rehearse


def run(arguments: Namespace) -> None:
    name = check_method(arguments.method, also=["best"])
    if arguments.base and name != "default":
        raise InputError("--base works with the default method only, whose features the factory model shares")
    if arguments.base and arguments.make_model:
        raise InputError("--base adds to the factory model, which knows no makes; leave out --base or --make-model")
    check_destination(arguments.out)
    data = read_dataset(arguments.dataset)
    card = {"images": dict(Counter(data.names.tolist())), "base": arguments.base}
    draft = Draft()
    if arguments.base:
        spec = fit_on_base(data, draft)
        outcome = "added to the factory model's"
    else:
        data.check_size()
        if arguments.make_model and len(data.classes) < LEAST_MODELS:
            raise InputError(f"it takes {LEAST_MODELS} models to learn what a stranger looks like; add folders")
        if name == "best":
            name = choose_best(data, "fronts" if arguments.make_model else None)
        features = (method := METHODS[name](data.classes)).features.transform(data.crops)
        fitted, trial = fit(method, features, data.names)
        spec = export_classifier(name, fitted, trial.temperature, data.crops, draft)
        if spec["features"]["kind"] == "embedding":  # pixels are pictures, and do not go into a bundle
            spec["anchors"] = add_anchors(fitted, trial.temperature, features, data.names, draft)
        card["validation_accuracy"] = round(trial.accuracy, 4)
        outcome = f"{trial.accuracy:.1%} right on {len(trial.truth)} held out for validation"
        if arguments.make_model or (name in FOR_MAKES and len(data.classes) >= LEAST_MODELS):
            rehearsal = rehearse(method.scorer, features, data.names)
            spec["make_model"] = make_model_entry(rehearsal, data, draft)
            outcome += f"; {rehearsal.known_named:.1%} still named once strangers are refused"
    draft.write(arguments.out, {"classifier": spec}, card)
    print(f"{arguments.out}: {name}, {len(spec['classes'])} classes, {len(data.crops)} images, {outcome}")
