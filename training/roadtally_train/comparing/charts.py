"""The comparison's charts."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, PercentFormatter, ScalarFormatter

from roadtally.bundle import Spec
from roadtally_train.catalogue import PIXELS
from roadtally_train.datasets import Dataset
from roadtally_train.fitting import wilson_interval
from roadtally_train.methods.dfvs import Dfvs

BLUE = "#1f5fa8"
MOST_NAMED_CLASSES = 30


def _chart(width: float, height: float) -> tuple[Figure, Axes]:
    figure = Figure((width, height), layout="constrained")
    axes = figure.add_subplot()
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def accuracy(methods: Spec) -> Figure:
    figure, axes = _chart(8, 0.8 + 0.28 * len(methods))
    for row, each in enumerate(methods.values()):
        axes.plot(wilson_interval(each["accuracy"], each["images"]), (row, row), color=BLUE, alpha=0.45, linewidth=5)
        axes.plot(each["accuracy"], row, "o", color=BLUE)
    axes.set(yticks=range(len(methods)), yticklabels=list(methods), ylim=(len(methods) - 0.5, -0.5))
    axes.xaxis.set_major_formatter(PercentFormatter(1, 0))
    axes.grid(alpha=0.25)
    return figure


def curves(series: dict[str, dict[float, float]], across: str, scale: str = "linear") -> Figure:
    """Accuracy against something, a line for each name. `scale` is linear, log or percent."""
    figure, axes = _chart(8, 4.2)
    for index, (name, points) in enumerate(series.items()):
        style = ("o-", "s--")[index // 10 % 2]
        axes.plot(
            list(points), list(points.values()), style, color=colormaps["tab10"](index % 10), markersize=4, label=name
        )
    axes.set(xlabel=across, ylabel="accuracy", xscale="log" if scale == "log" else "linear")
    axes.set_xticks(sorted({place for points in series.values() for place in points}))
    axes.xaxis.set(
        major_formatter=PercentFormatter(1, 0) if scale == "percent" else ScalarFormatter(),
        minor_formatter=NullFormatter(),
    )
    axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
    axes.grid(alpha=0.25)
    figure.legend(loc="outside right upper", frameon=False)
    return figure


def grid(
    cells: np.ndarray, texts: list[list[str]], rows: list[str], columns: list[str], names: tuple[str, str]
) -> Figure:
    side = float(np.clip(1.8 + 0.33 * len(columns), 3.8, 11))
    figure, axes = _chart(side, side * 0.92)
    axes.imshow(cells, cmap="Blues", vmin=0, vmax=1)
    axes.set(ylabel=names[0], xlabel=names[1])
    if len(columns) <= MOST_NAMED_CLASSES:
        axes.set_yticks(range(len(rows)), rows, parse_math=False)
        axes.set_xticks(range(len(columns)), columns, rotation=40, ha="right", parse_math=False)
        for (row, column), cell in np.ndenumerate(cells):
            axes.text(
                column, row, texts[row][column], ha="center", va="center", size=8, color="w" if cell > 0.55 else "k"
            )
    return figure


def confusion(counts: dict[str, dict[str, int]]) -> Figure:
    table = np.array([list(row.values()) for row in counts.values()])
    texts = [[str(count or "") for count in row] for row in table]
    return grid(
        table / table.sum(axis=1, keepdims=True),
        texts,
        list(counts),
        list(next(iter(counts.values()))),
        ("true", "predicted"),
    )


def sweep_grid(points: list[Spec]) -> Figure:
    down, across = (key for key in points[0] if key != "accuracy")
    rows, columns = (
        [f"{value:g}" for value in dict.fromkeys(point[key] for point in points)] for key in (down, across)
    )
    cells = np.reshape([point["accuracy"] for point in points], (len(rows), len(columns)))
    return grid(cells, [[f"{cell:.0%}" for cell in row] for row in cells], rows, columns, (down, across))


def dictionary_sweep(points: list[Spec]) -> Figure:
    series: dict[str, dict[float, float]] = {}
    for point in points:
        series.setdefault(f"C = {point['C']:g}", {})[point["words"]] = point["accuracy"]
    return curves(series, "words in the dictionary, at most", "log")


def eigenvehicles(data: Dataset) -> Figure:
    fitted = Dfvs(7).fit(PIXELS.transform(data.crops), data.names)
    images = np.concatenate([fitted.means_[:, None], fitted.eigenvehicles_], axis=1)[:MOST_NAMED_CLASSES]
    images = (images - images.min(axis=2, keepdims=True)) / (np.ptp(images, axis=2, keepdims=True) + 1e-9)
    (width, height), (classes, count) = PIXELS.spec["size"], images.shape[:2]
    figure, axes = _chart(8, 0.6 + 0.85 * classes)
    tiles = images.reshape(classes, count, height, width).swapaxes(1, 2).reshape(classes * height, -1)
    axes.imshow(tiles, cmap="gray", extent=(-0.5, count - 0.5, classes - 0.5, -0.5))
    axes.set_xticks(range(count), ["mean", *map(str, range(1, count))])
    axes.set_yticks(range(classes), fitted.classes_[:classes], parse_math=False)
    return figure
