"""The scatter plot of rules."""

import textwrap
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis

from miners.core.display import counted, shortened
from miners.errors import InputError
from miners.plots import style
from miners.rules.display import side_texts
from miners.rules.measures import is_lowest_first
from miners.runtime.arrays import Floats, Ints
from miners.thresholds import whole

if TYPE_CHECKING:
    from miners.rules.result import Rules

FIGURE_INCHES = (7.5, 6.0)
MOST_NUMBERED = 100
_GRID = 250  # cells along each axis; a cell is smaller than a marker
_LABEL_SPACING = 0.05  # of the height of the axes
_KEY_WIDTH = 78  # characters of a fixed-width font; a key wider than the axes would squeeze them
_LONGEST_SIDE = 110


def scatter(
    rules: "Rules",
    label: int = 5,
    by: str = "lift",
    ascending: bool | None = None,
    ax: Axes | None = None,
    *,
    x: str = "support",
    y: str = "confidence",
    color: str = "lift",
) -> Axes:
    """Plot one measure against another, coloured by a third, and number the `label` best rules `by` a measure.

    Where rules fall on the same spot, the one with the best colour is drawn, so millions of them plot quickly.
    """
    across, up, shades = (rules.measure(name).astype(np.float64, copy=False) for name in (x, y, color))
    has_place = np.isfinite(across) & np.isfinite(up)
    title = counted(len(rules), "rule")
    if not has_place.all():
        title += f"; {np.count_nonzero(~has_place):,} with an infinite or missing value are not shown"
        rules, across, up, shades = rules.select(has_place), across[has_place], up[has_place], shades[has_place]
    best = rules.top(whole(label, "label"), by, ascending) if label else None
    if best is not None and len(best) > MOST_NUMBERED:
        raise InputError(f"a plot has room to number {MOST_NUMBERED} rules, not {len(best):,}")

    ax = style.axes_or_new(ax, FIGURE_INCHES)
    ax.set(xlabel=style.heading(x), ylabel=style.heading(y), title=title)
    ax.spines[["top", "right"]].set_visible(False)
    if not len(rules):
        return ax
    ax.set(xscale=_scale_of(x, across), yscale=_scale_of(y, up))
    is_lowest_best = is_lowest_first(color, None)
    merits = np.nan_to_num(-shades if is_lowest_best else shades, nan=-np.inf)
    drawn = _highest_in_each_cell(_ticked(ax.xaxis, x, across), _ticked(ax.yaxis, y, up), merits)
    scale = style.colour_scale(ax, color, shades[drawn], is_lowest_best)
    size = float(np.clip(600 / len(drawn) ** 0.5, 8, 45))
    colouring: dict[str, Any] = {"norm": scale.norm, "cmap": scale.get_cmap(), "plotnonfinite": True}
    points = ax.scatter(across[drawn], up[drawn], size, style.within(scale, shades[drawn]), linewidths=0, **colouring)
    points.set_rasterized(len(drawn) > 5000)
    ax.margins(0.06, 0.1)
    if y.lower() == "confidence":
        ax.set_ylim(top=min(ax.get_ylim()[1], 1.05))
    if best is not None:
        _number(ax, np.column_stack([best.measure(x), best.measure(y)]))
        _add_key(ax, best, by)
    return ax


def _scale_of(measure: str, values: Floats) -> str:
    return "log" if style.is_wide(values) and measure.lower() != "confidence" else "linear"


def _ticked(axis: Axis, measure: str, values: Floats) -> Floats:
    """Give an axis its ticks. Returns the values as they are spaced along it."""
    axis.set_major_formatter(style.tick_format(measure))
    if axis.get_scale() == "linear":
        return values
    axis.set_major_locator(style.round_numbers(values))
    axis.set_minor_formatter(ticker.NullFormatter())
    return np.log(values)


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
    ax.autoscale_view()  # the limits, which are worked out lazily, place the spots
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
        sides = (shortened(side, _LONGEST_SIDE) for side in (antecedent, consequent))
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
        **style.LITERAL,
    )
