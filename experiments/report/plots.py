"""Curves of any measured number against the swept value."""

import textwrap
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Literal

import matplotlib.style
import numpy as np
import pandas as pd
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import offset_copy

from miners.datasets.files import atomic_write
from miners.experiments.harness.checking import DISAGREES
from miners.experiments.harness.jobs import THRESHOLDS, Status

STYLE = Path(__file__).with_name("figures.mplstyle")
FORMATS = ("png", "svg", "pdf")
# Okabe and Ito's colours, which stay apart for colour-blind readers; markers and dashes repeat the distinction.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#333333"]
_MARKERS = "osD^vP<>h"
_DASHES = ["-", "--", "-.", ":"]
_ALARM = "#C00000"

Y_LABELS = {
    "seconds": "Time (s)",
    "peak_bytes": "Peak memory (MB)",
    "candidates": "Candidates",
    "size": "Result size",
    "tree_bytes": "Tree size (MB)",
    "tree_seconds": "Time to build the tree (s)",
}
_STOP_MARKERS = {Status.TIMED_OUT: "^", Status.OUT_OF_MEMORY: "s", Status.FAILED: "X"}
_HOLLOW: dict[str, Any] = {"ms": 7, "mfc": "white", "mew": 1.3, "ls": "none"}
_WRONG: dict[str, Any] = {"marker": "o", "ms": 13, "mfc": "none", "mec": _ALARM, "mew": 2, "ls": "none"}
_NO_DATES: dict[str, Any] = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}  # equal figures, equal files

Scale = Literal["linear", "log", "even"]


@matplotlib.style.context(STYLE)
def draw(
    measurements: pd.DataFrame,
    y: str = "seconds",
    *,
    title: str = "",
    x_label: str | None = None,
    y_label: str | None = None,
    x_scale: Scale = "even",
    log_y: bool = True,
    style_order: Sequence[str] = (),
) -> Figure:
    """One line for each curve in the measurements, with the spread of its times and its capped and wrong points.

    An "even" axis sets the swept values equally far apart. Supports are shown in percent, falling to the right.
    A curve named in `style_order` looks the same in every figure that is given that order.
    """
    curves = list(dict.fromkeys(measurements["curve"]))
    styles = list(dict.fromkeys([*style_order, *curves]))
    columns = 1 + len(curves) // 24
    figure = Figure(figsize=(6.2 + 1.6 * columns, max(4.4, 1.6 + 0.19 * len(curves) / columns)))
    axes = figure.subplots()
    points = measurements.assign(place=_lay_out_x(axes, measurements, x_scale, x_label), value=measurements[y])
    if y.endswith("bytes"):
        points["value"] /= 1e6
    if log_y := log_y and bool((points["value"] > 0).any()):
        points["value"] = points["value"].where(points["value"] > 0)
    _lay_out_y(axes, y_label or Y_LABELS.get(y, y), log_y)

    handles = [_draw_curve(axes, points[points["curve"] == name], _style(styles.index(name)), y) for name in curves]
    labels = [textwrap.fill(name, 30) for name in curves]
    for label, handle in _mark_exceptions(axes, points, styles, y).items():
        labels.append(label)
        handles.append(handle)
    if not log_y:
        axes.set_ylim(bottom=0)
    figure.legend(handles, labels, loc="outside right center", ncols=columns)
    axes.set_title(textwrap.fill(title, 62))
    if len(machines := measurements["machine"].unique()) > 1:
        figure.supxlabel("Measured on unlike machines:\n" + "\n".join(machines), color=_ALARM, fontsize="small")
    return figure


@matplotlib.style.context(STYLE)
def save(figure: Figure, stem: Path, formats: Iterable[str] = ("png", "pdf")) -> Path:
    """Write `stem.png`, which reports show, and the other formats. Returns the PNG's path."""
    for extension in {"png", *formats}:
        with atomic_write(f"{stem}.{extension}") as draft, warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph")  # a character that the font lacks is a box, except in SVG
            figure.savefig(draft, metadata=_NO_DATES.get(extension))
    return Path(f"{stem}.png")


def plain(value: float, _position: object = None) -> str:
    """A tick's number, without an exponent."""
    return f"{value:,.0f}" if value >= 1000 else np.format_float_positional(value, 6, fractional=False, trim="-")


def swept_label(swept: str) -> str:
    return {"support": "Minimum support (%)", "min_count": "Minimum count"}.get(swept, swept[:1].upper() + swept[1:])


def swept_text(swept: str, x: float | str) -> str:
    return x if isinstance(x, str) else plain(100 * x if swept == "support" else x)


def _lay_out_x(axes: Axes, measurements: pd.DataFrame, scale: Scale, label: str | None) -> "pd.Series[float]":
    """Set up the swept axis, and return each point's place on it."""
    swept = measurements["swept"].iloc[0]
    values = sorted(set(measurements["x"]))
    places = dict(zip(values, range(len(values)) if scale == "even" else values, strict=True))
    axes.set_xscale("log" if scale == "log" else "linear")
    axes.set_xticks(list(places.values()), [swept_text(swept, x) for x in values])
    axes.xaxis.set_minor_locator(ticker.NullLocator())
    axes.xaxis.set_inverted(swept in THRESHOLDS)
    axes.set_xlabel(label or swept_label(swept))
    return measurements["x"].map(places)


def _lay_out_y(axes: Axes, label: str, log: bool) -> None:
    def between_powers(value: float, _: object) -> str:
        low, high = axes.get_ylim()
        digits = "123456789" if high < 3 * low else "25" if high < 60 * low else ""
        return plain(value) if f"{value:e}"[0] in digits else ""

    if log:
        axes.set_yscale("log")
        axes.yaxis.set_minor_formatter(between_powers)
    axes.yaxis.set_major_formatter(plain)
    axes.set_ylabel(label)


def _style(index: int) -> dict[str, Any]:
    colour, dash = COLOURS[index % len(COLOURS)], _DASHES[index // len(COLOURS) % len(_DASHES)]
    return {"color": colour, "marker": _MARKERS[index % len(_MARKERS)], "linestyle": dash}


def _draw_curve(axes: Axes, points: pd.DataFrame, style: dict[str, Any], y: str) -> Line2D:
    points = points.sort_values("place")
    if y == "seconds":
        axes.vlines(points["place"], points["seconds_min"], points["seconds_max"], color=style["color"], lw=1)
    return axes.plot(points["place"], points["value"], **style)[0]


def _mark_exceptions(axes: Axes, points: pd.DataFrame, styles: list[str], y: str) -> dict[str, Line2D]:
    """Ring the wrong answers, and mark the runs that did not end, above the curves. Returns entries for the legend."""
    legend = {}
    if len(wrong := points[points["check"] == DISAGREES]):
        legend["wrong answer"] = axes.plot(wrong["place"], wrong["value"], **_WRONG, zorder=5)[0]
    stopped = points[points["status"] != Status.OK]
    if stopped.empty:
        return legend
    axes.update_datalim([(place, 1) for place in stopped["place"]], updatey=False)
    axes.autoscale_view()
    timed_out = stopped["time_cap"][(stopped["status"] == Status.TIMED_OUT) & (y == "seconds")]
    if len(timed_out):
        top = float(timed_out.max())
        axes.axhline(top, color="grey", lw=0.8, ls=":")
    else:
        top = axes.get_ylim()[1]
    for place in stopped["place"].unique():
        group = stopped[stopped["place"] == place]
        for rank, (curve, status) in enumerate(zip(group["curve"], group["status"], strict=True)):
            colour = _style(styles.index(curve))["color"]
            hollow: dict[str, Any] = _HOLLOW | {"marker": _STOP_MARKERS[status]}
            (mark,) = axes.plot([place], [top], color=colour, **hollow, zorder=4)
            axes.autoscale_view()
            # In points, so that marks at one place stay visible, and inside the frame.
            aside = min(8, 26 / len(group)) * (rank - (len(group) - 1) / 2)
            mark.set_transform(offset_copy(axes.transData, axes.get_figure(root=True), x=aside, units="points"))
            legend[status] = Line2D([], [], color="grey", **hollow)
    if len(timed_out):
        _lead_up_to_cap(axes, points, styles, top)
    return legend


def _lead_up_to_cap(axes: Axes, points: pd.DataFrame, styles: list[str], cap: float) -> None:
    """Join each curve's last time to its first time-out, by a dotted line: the true time lies above it."""
    for curve, group in points.groupby("curve"):
        for before, row in zip(group.iloc[:-1].itertuples(), group.iloc[1:].itertuples(), strict=True):
            if before.status == Status.OK and row.status == Status.TIMED_OUT:
                ends: Any = [before.place, row.place], [before.value, cap]
                axes.plot(*ends, color=_style(styles.index(str(curve)))["color"], ls=":", lw=1.1)
