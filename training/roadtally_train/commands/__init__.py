"""The `roadtally-train` command."""

from pathlib import Path

from roadtally.commands.parser import Parser


def main() -> int:
    parser = Parser("roadtally-train", "Train, export and compare roadtally's models.")

    fit = parser.command("fit", "fit a classifier to a folder of images for each class", "train")
    fit.add_argument("dataset", type=Path, metavar="DATASET")
    fit.add_argument("--method", default="default", metavar="NAME", help="a method in docs/methods.md, or best")
    fit.add_argument("--out", type=Path, required=True, metavar="DIR", help="where to write the bundle")
    fit.add_argument("--base", action="store_true", help="add these images to what the factory model knows")
    fit.add_argument("--make-model", action="store_true", help="the images are fronts, for count --make-model")

    evaluate = parser.command("evaluate", "score a bundle on a folder of images, through the node's code", "train")
    evaluate.add_argument("bundle", type=Path, metavar="DIR")
    evaluate.add_argument("dataset", type=Path, metavar="DATASET")
    evaluate.add_argument("--json", action="store_true", help="print every figure as JSON")

    compare = parser.command("compare", "fit every method on one split, and write a page that compares them", "train")
    compare.add_argument("dataset", type=Path, metavar="DATASET")
    compare.add_argument("--test", type=Path, metavar="DATASET", help="score on these (default: a fifth of DATASET)")
    compare.add_argument("--method", action="append", metavar="NAME", help="only this method; repeat for more")
    compare.add_argument("--out", type=Path, default=Path("compare.html"), metavar="PAGE.html")
    compare.add_argument("--json", type=Path, metavar="OUT.json", help="write the figures too")

    model = parser.command("model", "train the detector and the default classifier, as shipped", "detector")
    model.add_argument("sets", type=Path, nargs="+", metavar="SET", help="a folder of stills, or of clips")
    model.add_argument("--crops", type=Path, required=True, metavar="DATASET")
    model.add_argument("--work", type=Path, required=True, metavar="DIR", help="where finished stages are kept")
    model.add_argument("--out", type=Path, required=True, metavar="DIR")
    model.add_argument("--effort", type=float, default=1.0, help="a share of the full training, for a trial run")
    return parser.dispatch(__name__)
