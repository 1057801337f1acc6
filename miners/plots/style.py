"""What the plots of data and rules have in common."""

from typing import Any

import numpy as np
from matplotlib import colors, ticker
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable

from miners.errors import InputError
from miners.runtime.arrays import Floats

Inches = tuple[float, float]

LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}  # for the users' labels, which may hold dollar signs
_LOG_RATIO = 10  # values that span more than this factor get a logarithmic scale


def axes_or_new(ax: Axes | None, inches: Inches) -> Axes:
    if isinstance(ax, Axes):
        return ax
    if ax is not None:
        raise InputError(f"ax must be one of Matplotlib's axes, not {type(ax).__name__}")
    import matplotlib.pyplot as plt

    return plt.subplots(figsize=inches, layout="constrained")[1]


def heading(measure: str) -> str:
    """
    >>> heading("adjusted_p_value")
    'Adjusted p value'
    """
    return measure.replace("_", " ").capitalize()


def is_wide(values: Floats) -> bool:
    return bool(len(values) and values.max() > _LOG_RATIO * values.min() > 0)


def round_numbers(values: Floats) -> ticker.Locator:
    """Ticks for a logarithmic scale."""
    return ticker.LogLocator(subs=(1, 2, 5) if values.max() < 2000 * values.min() else (1,))


def tick_format(measure: str) -> ticker.Formatter:
    if measure.lower().endswith("support"):
        return ticker.FuncFormatter(lambda share, _: f"{100 * share:.4g}%")
    return ticker.FuncFormatter(lambda value, _: f"{value:,.0f}" if 1000 <= value < 1e9 else f"{value:g}")


def colour_scale(ax: Axes, measure: str, values: Floats, is_lowest_best: bool, shrink: float = 1) -> ScalarMappable:
    """Add a colour bar in which the best value is the brightest. An infinite one gets the colour at its end."""
    finite = values[np.isfinite(values)]
    if not len(finite):
        finite = np.ones(1)
    norm = (colors.LogNorm if is_wide(finite) else colors.Normalize)(finite.min(), finite.max())
    scale = ScalarMappable(norm, "viridis_r" if is_lowest_best else "viridis")
    scale.set_cmap(scale.get_cmap().with_extremes(bad="0.7"))
    bar = ax.figure.colorbar(
        scale,
        ax=ax,
        shrink=shrink,
        label=heading(measure),
        format=tick_format(measure),
        ticks=round_numbers(finite) if is_wide(finite) else None,
        extend="max" if np.isposinf(values).any() else "neither",
    )
    bar.minorticks_off()
    return scale


def within(scale: ScalarMappable, values: Floats) -> Floats:
    """Matplotlib would leave out a point whose colour is infinite."""
    return np.clip(values, *scale.get_clim())
