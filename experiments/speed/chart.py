"""The chart of `miners speed`."""

import textwrap
from typing import Any

import matplotlib.style
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from miners.experiments.report import plots
from miners.experiments.report.panels import plain
from miners.experiments.report.tables import number
from miners.experiments.speed.parts import SpeedPart
from miners.experiments.speed.ratios import Ratio, mean_of, ratios

_OURS, _LOSS, _ONE_THREAD = plots.COLOURS[0], plots.COLOURS[1], "0.55"
_MARKS: dict[str, dict[str, Any]] = {
    "a workload": {"marker": "o", "color": _OURS, "ms": 6, "alpha": 0.65},
    "at least: the peer passed the time cap": {"marker": ">", "color": _OURS, "ms": 7, "alpha": 0.65},
    "geometric mean": {"marker": "|", "color": "black", "ms": 16, "mew": 2},
    "each on one thread": {"marker": "o", "color": _ONE_THREAD, "ms": 4, "mfc": "none"},
}
_EXACT, _BOUND, _MEAN, _SINGLE = _MARKS.values()


@matplotlib.style.context(plots.STYLE)
def draw(parts: list[SpeedPart]) -> Figure:
    """A row for each part, with a mark for each workload on which we ended. A loss lies left of the line."""
    figure = Figure(figsize=(9.5, 1.5 + 0.42 * len(parts)), layout="constrained")
    axes = figure.subplots()
    for row, part in enumerate(parts):
        _draw_row(axes, row, ratios(part.rows), ratios(part.rows, one_thread=True))
    axes.text(1.01, 1, "Mean", transform=axes.transAxes, fontsize=9, weight="bold")
    axes.axvline(1, color="black", lw=0.9)
    axes.set(xscale="log", ylim=(len(parts) - 0.4, -0.6), xlabel="Times faster than the closest peer")
    left, right = axes.get_xlim()
    axes.set_xlim(min(left, 0.7), max(right, 3))
    axes.axvspan(axes.get_xlim()[0], 1, color=_LOSS, alpha=0.08, lw=0)
    axes.set_yticks(range(len(parts)), [textwrap.fill(part.title, 44) for part in parts], fontsize=9)
    axes.xaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter(lambda value, _: f"{plain(value)}×")
    axes.xaxis.set_minor_locator(ticker.NullLocator())
    handles = [Line2D([], [], linestyle="none", **mark) for mark in _MARKS.values()]
    figure.legend(handles, list(_MARKS), loc="outside lower center", ncols=len(_MARKS), fontsize=9)
    return figure


def _draw_row(axes: Axes, row: float, found: list[Ratio], on_one_thread: list[Ratio]) -> None:
    marks = [(each.value, row, _BOUND if each.is_lower_bound else _EXACT) for each in found]
    marks += [(each.value, row + 0.3, _SINGLE) for each in on_one_thread]
    for value, height, mark in [*marks, (mean := mean_of(found), row, _MEAN)]:
        if value:
            axes.plot([value], [height], linestyle="none", **mark)
    text = f"{'> ' * any(each.is_lower_bound for each in found)}{number(mean)}×" if mean else "ours did not end"
    axes.text(1.01, row, text, transform=axes.get_yaxis_transform(), va="center", fontsize=9)
