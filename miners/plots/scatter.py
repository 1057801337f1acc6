"""The scatter plot of rules."""

import textwrap
from typing import TYPE_CHECKING

import numpy as np
from matplotlib import colors, ticker
from matplotlib.axes import Axes

from miners.core.display import counted
from miners.rules.display import side_texts
from miners.runtime.arrays import Floats, Ints

if TYPE_CHECKING:
    from miners.rules.result import Rules

FIGURE_INCHES = (7.5, 6.0)
_GRID = 250  # cells along each axis; a cell is smaller than a marker
_LOG_RATIO = 10  # values that span more than this factor get a logarithmic scale
_LABEL_SPACING = 0.05  # of the height of the axes
_KEY_WIDTH = 78  # characters of a fixed-width font; a key wider than the axes would squeeze them
_LONGEST_SIDE = 110


def scatter(rules: "Rules", label: int = 5, by: str = "lift", ascending: bool = False, ax: Axes | None = None) -> Axes:
    """Plot support against confidence, coloured by lift, and number the `label` best rules `by` a measure.

    Where rules fall on the same spot, the one with the highest lift is drawn, so millions of them plot quickly.
    """
    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.subplots(figsize=FIGURE_INCHES, layout="constrained")[1]
    ax.set(xlabel="Support", ylabel="Confidence", title=counted(len(rules), "rule"))
    ax.spines[["top", "right"]].set_visible(False)
    if not len(rules):
        return ax
    support, confidence, lift = map(rules.measure, ["support", "confidence", "lift"])
    if _is_wide(support):
        ax.set_xscale("log")
        ax.xaxis.set_major_locator(_round_numbers(support))
        ax.xaxis.set_minor_formatter(ticker.NullFormatter())
    ax.xaxis.set_major_formatter(ticker.FuncFormatter(lambda share, _: f"{100 * share:.4g}%"))
    drawn = _highest_in_each_cell(np.log(support), confidence, lift)
    shading = colors.LogNorm() if _is_wide(lift) else None
    size = float(np.clip(600 / len(drawn) ** 0.5, 8, 45))
    points = ax.scatter(support[drawn], confidence[drawn], size, lift[drawn], norm=shading, linewidths=0)
    points.set_rasterized(len(drawn) > 5000)
    ticks = _round_numbers(lift) if shading else None
    ax.figure.colorbar(points, ax=ax, label="Lift", format="%g", ticks=ticks).minorticks_off()
    ax.margins(0.06, 0.1)
    ax.set_ylim(top=min(ax.get_ylim()[1], 1.05))
    if label:
        best = rules.top(label, by, ascending)
        _number(ax, np.column_stack([best.measure("support"), best.measure("confidence")]))
        _add_key(ax, best, by)
    return ax


def _is_wide(values: Floats) -> bool:
    return bool(values.max() > _LOG_RATIO * values.min())


def _round_numbers(values: Floats) -> ticker.Locator:
    return ticker.LogLocator(subs=(1, 2, 5) if values.max() < 2000 * values.min() else (1,))


def _highest_in_each_cell(x: Floats, y: Floats, height: Floats) -> Ints:
    """One position for each occupied cell of the grid, the highest last, so that it is drawn on top."""
    column, row = (((values - values.min()) * (_GRID / (np.ptp(values) or 1))).astype(np.int32) for values in (x, y))
    cells = column * (_GRID + 1) + row
    highest, position = np.full((_GRID + 1) ** 2, -np.inf), np.full((_GRID + 1) ** 2, -1)
    np.maximum.at(highest, cells, height)
    winners = np.flatnonzero(height == highest[cells])
    position[cells[winners]] = winners
    kept = position[position >= 0]
    return kept[np.argsort(height[kept], kind="stable")]


def _number(ax: Axes, points: Floats) -> None:
    """Ring the points and write their ranks beside them, one below the other, each with a line to its point."""
    ax.scatter(points[:, 0], points[:, 1], 80, facecolors="none", edgecolors="black", linewidths=0.9)
    ranks_at: dict[tuple[float, float], list[str]] = {}
    for rank, (x, y) in enumerate(points, 1):
        ranks_at.setdefault((x, y), []).append(str(rank))
    spots = sorted(ranks_at, key=lambda spot: spot[1])
    across, up = (ax.transData + ax.transAxes.inverted()).transform(spots).T
    heights = np.linspace(0, min(_LABEL_SPACING * (len(spots) - 1), 0.9), len(spots))
    heights += np.maximum.accumulate(up + _LABEL_SPACING - heights)
    heights -= max(heights[-1] - 0.98, 0)
    is_left = across < 0.5
    columns = np.where(is_left, across[is_left].max(initial=0) + 0.1, across[~is_left].min(initial=1) - 0.1)
    for spot, column, height, leftward in zip(spots, columns, heights, is_left, strict=True):
        ax.annotate(
            ", ".join(ranks_at[spot]),
            spot,
            (column, height),
            textcoords="axes fraction",
            horizontalalignment="left" if leftward else "right",
            verticalalignment="center",
            fontsize="small",
            bbox={"boxstyle": "round,pad=0.2", "facecolor": "white", "edgecolor": "0.6", "linewidth": 0.5},
            arrowprops={"arrowstyle": "-", "linewidth": 0.7, "shrinkA": 0, "shrinkB": 4.5},
        )


def _add_key(ax: Axes, best: "Rules", by: str) -> None:
    lines = []
    for rank, ((antecedent, consequent), value) in enumerate(zip(side_texts(best), best.measure(by), strict=True), 1):
        sides = (
            side if len(side) <= _LONGEST_SIDE else side[:_LONGEST_SIDE] + "…" for side in (antecedent, consequent)
        )
        line = f"{rank}. {' → '.join(sides)}  ({by}\N{NO-BREAK SPACE}{value:.4g})"
        lines += textwrap.wrap(line, _KEY_WIDTH, subsequent_indent=" " * 3, break_on_hyphens=False)
    ax.annotate(
        "\n".join(lines),
        (0, 0),
        (0, -10),
        xycoords=("axes fraction", ax.xaxis.label),
        textcoords="offset points",
        verticalalignment="top",
        family="monospace",
        fontsize="small",
        linespacing=1.5,
        parse_math=False,  # a label may hold dollar signs
        usetex=False,
    )
