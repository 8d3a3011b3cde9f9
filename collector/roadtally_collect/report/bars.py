"""Bar charts. pygal lays them out; they are then restated in percentages, to fit any width with text of one size."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import pygal
from markupsafe import Markup, escape


class Bar(NamedTuple):
    start: float
    end: float
    height: float | None = None  # None for the chart's whole height
    tip: str = ""


def bar_chart(
    title: str, layers: list[tuple[str, list[Bar]]], ticks: Sequence[tuple[float, str]], whole: bool, most: float = 0
) -> Markup:
    """Each layer is a CSS class and its bars, from back to front. With `whole`, the scale has no fractions.

    The scale reaches `most` at least, so that two charts can share one.
    """
    layers = [layer for layer in layers if layer[1]]
    top = max((bar.height or 0 for _, bars in layers for bar in bars), default=0)
    top = max(top, most) * 1.08 or 1
    chart = pygal.Histogram(show_legend=False, min_scale=3, max_scale=7, order_min=0 if whole else None, js=(), css=())
    chart.value_formatter = lambda value: f"{value / 1000:,.10g}k" if top > 10_000 and value else f"{value:,.10g}"
    chart.x_labels = [{"value": place, "label": str(index)} for index, (place, _) in enumerate(ticks)]
    chart.show_x_labels = bool(ticks)
    chart.range = (0, top)
    for name, bars in layers:
        chart.add(name, [(top if bar.height is None else bar.height, bar.start, bar.end) for bar in bars])
    plot = _classed(chart.render_tree(), "plot")[0]
    width, height = (float(plot[0].get(size)) / 100 for size in ("width", "height"))

    parts = []
    for guide in _classed(_classed(plot, "y")[0], "guides"):
        y = f"{float(guide[0].get('d').split()[1]) / height:.2f}%"
        parts.append(f'<line x2="100%" y1="{y}" y2="{y}"/><text class="y" x="-2" y="{y}">{guide[1].text}</text>')
    for (name, bars), drawn in zip(layers, _classed(plot, "histbars"), strict=True):
        parts.append(f'<g class="{name}">')
        for bar, rect in zip(bars, drawn.iter("rect"), strict=True):
            left, upper, across, down = (float(rect.get(size)) for size in ("x", "y", "width", "height"))
            box = f'x="{left / width:.2f}%" y="{upper / height:.2f}%" height="{down / height:.2f}%"'
            box += f' width="{across / width + 0.02:.2f}%"'  # or rounding leaves slits that look like missing bins
            parts.append(f"<rect {box}><title>{escape(bar.tip)}</title></rect>" if bar.tip else f"<rect {box}/>")
        parts.append("</g>")
    labels = [text for axis in _classed(plot, "x") for text in axis.iter("text")]
    for index, ((_, label), text) in enumerate(zip(ticks, labels, strict=True)):
        x, kind = f"{float(text.get('x')) / width:.2f}%", "x spare" if index % 2 and len(ticks) > 5 else "x"
        parts.append(f'<line class="tick" x1="{x}" x2="{x}" y1="98%" y2="100%"/>')
        parts.append(f'<text class="{kind}" x="{x}" y="100%" dy="14">{escape(label)}</text>')
    return Markup(f'<div class="chart"><svg role="img" aria-label="{escape(title)}">{"".join(parts)}</svg></div>')


def _classed(tree: Any, name: str) -> list:
    return [group for group in tree.iter("g") if name in group.get("class", "").split()]
