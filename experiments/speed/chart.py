"""The chart of `miners speed`."""

import matplotlib.style
import numpy as np
from matplotlib import ticker
from matplotlib.figure import Figure

from miners.experiments.report import plots
from miners.experiments.report.panels import plain
from miners.experiments.speed.ratios import Ratio

_BAR = 0.4


@matplotlib.style.context(plots.STYLE)
def draw(panels: dict[str, dict[str, list[Ratio]]]) -> Figure:
    """A panel for each title, a row for each workload, a bar for each thread count. A loss points left."""
    workloads = [
        list(dict.fromkeys(each.workload for bars in panel.values() for each in bars)) for panel in panels.values()
    ]
    heights = [len(names) for names in workloads]
    figure = Figure(figsize=(8.6, 1.1 + 0.32 * sum(heights) + 0.4 * len(panels)))
    grid = figure.subplots(len(panels), sharex=True, squeeze=False, height_ratios=heights)[:, 0]
    for axes, (title, panel), names in zip(grid, panels.items(), workloads, strict=True):
        for index, (label, found) in enumerate(panel.items()):
            ended = [ratio for ratio in found if ratio.value]
            offset = (index - 0.5) * _BAR if all(panel.values()) else 0
            places = np.array([names.index(ratio.workload) for ratio in ended]) + offset
            colour = plots.COLOURS[0 if index == 0 else 5]
            bars = axes.barh(places, [ratio.value - 1 for ratio in ended], _BAR, left=1, color=colour, label=label)
            axes.bar_label(bars, [ratio.text for ratio in ended], padding=3, fontsize=8)
        axes.set(title=title, xscale="log", ylim=(len(names) - 0.4, -0.6))
        axes.set_yticks(range(len(names)), names, fontsize=9)
        axes.axvline(1, color="black", lw=0.9)
        axes.grid(visible=False, axis="y")
    values = [ratio.value for panel in panels.values() for found in panel.values() for ratio in found if ratio.value]
    lowest = min(values, default=1)
    grid[-1].set(xlim=(0.9 if lowest >= 1 else lowest / 2.5, 1.6 * max([2, *values])))
    grid[-1].set_xlabel("Times faster than the closest peer")
    grid[-1].xaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
    grid[-1].xaxis.set_major_formatter(lambda value, _: f"{plain(value)}×")
    grid[-1].xaxis.set_minor_locator(ticker.NullLocator())
    figure.legend(*grid[0].get_legend_handles_labels(), loc="outside lower right", ncols=2)
    return figure
