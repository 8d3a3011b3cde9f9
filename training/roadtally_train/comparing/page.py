"""The comparison as one HTML page that needs nothing else."""

import base64
import io
import warnings
from html import escape
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from roadtally.bundle import Spec
from roadtally_train.comparing import charts
from roadtally_train.datasets import Dataset
from roadtally_train.fitting import wilson_interval

STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; max-width: 62rem; margin: 2rem auto; padding: 0 1rem; color: #1c2430 }
img { max-width: 100% } figure { display: inline-block; margin: 0 1rem 1rem 0 } figcaption { font-weight: 600 }
table { border-collapse: collapse; display: block; overflow-x: auto; font-variant-numeric: tabular-nums }
th, td { padding: .25rem .7rem; text-align: right; border-bottom: 1px solid #d9dee5; white-space: nowrap }
tr > :first-child { text-align: left }
"""
HEADINGS = ("Method", "Accuracy", "95% interval", "In validation", "µs a crop", "Bundle, kB", "Fit, s")


def write_page(study: Spec, training: Dataset, path: Path) -> None:
    methods, sweeps = study["methods"], study["sweeps"]
    parts = [
        "<h1>Classifiers compared</h1>",
        f"<p>Fitted to {study['training_images']} images of {len(training.classes)} classes, and scored on "
        f"{study['test_images']} others. Accuracy and cost are those of each exported bundle, on one core of this "
        "computer. Choose by the validation column, which the test images played no part in.</p>",
        _table(methods),
        _figure("Accuracy, with 95% intervals", charts.accuracy(methods)),
        "<h2>With fewer images, and with part hidden</h2>",
        _figure(
            "Learning curves", charts.curves({n: m["curve"] for n, m in methods.items()}, "training images", "log")
        ),
        _figure("Occlusion", charts.curves({n: m["occluded"] for n, m in methods.items()}, "share hidden", "percent")),
        "<h2>The papers' sweeps</h2>" if sweeps else "",
    ]
    if spaces := {
        title.split()[0]: _along(sweeps[title], "eigenvectors") for title in sweeps if "eigenvectors" in title
    }:
        parts.append(_figure("Eigenvectors", charts.curves(spaces, "eigenvectors, at most", "log")))
    if "feature sets" in sweeps:
        chart = charts.curves({"fuzzy-svm": _along(sweeps["feature sets"], "sift_axes")}, "PCA-SIFT values added")
        parts.append(_figure("Feature sets: shape and texture alone, and with SIFT", chart))
        parts.append(_figure("fuzzy-svm: gamma and C", charts.sweep_grid(sweeps["gamma and C"])))
    parts += [_figure(title, charts.dictionary_sweep(sweeps[title])) for title in sweeps if "dictionary" in title]
    parts += [
        "<h2>Eigenvehicles</h2>",
        _figure("Each class's mean and first eigenvectors", charts.eigenvehicles(training)),
    ]
    parts += [
        "<h2>Confusion</h2>",
        *(_figure(name, charts.confusion(each["confusion"])) for name, each in methods.items()),
    ]
    path.write_text(
        '<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
        f"<title>Classifiers compared</title><style>{STYLE}</style>\n" + "\n".join(parts) + "\n</html>\n",
        encoding="utf-8",
    )


def _along(points: list[Spec], key: str) -> dict[float, float]:
    return {point[key]: point["accuracy"] for point in points}


def _table(methods: Spec) -> str:
    rows = ["<tr>" + "".join(f"<th>{heading}" for heading in HEADINGS)]
    for name, each in methods.items():
        low, high = wilson_interval(each["accuracy"], each["images"])
        rows.append(
            f"<tr><td>{name}<td>{each['accuracy']:.1%}<td>{low:.1%} to {high:.1%}<td>{each['validation_accuracy']:.1%}"
            f"<td>{each['crop_us']:,.0f}<td>{each['bundle_bytes'] / 1000:,.0f}<td>{each['fit_s']:.0f}"
        )
    return f"<table>{''.join(rows)}</table>"


def _figure(caption: str, figure: Figure) -> str:
    packed = io.BytesIO()
    # Text is left to the browser, which has fonts for any class's name.
    with (
        matplotlib.rc_context({"svg.fonttype": "none"}),
        warnings.catch_warnings(action="ignore", category=UserWarning),
    ):
        figure.savefig(packed, format="svg")
    source = f"data:image/svg+xml;base64,{base64.b64encode(packed.getvalue()).decode()}"
    return f'<figure><figcaption>{escape(caption)}</figcaption><img alt="{escape(caption)}" src="{source}"></figure>'
