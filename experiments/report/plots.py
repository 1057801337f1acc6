"""Curves of any measured number against the swept value, in a panel for each data set."""

import contextlib
import math
import tempfile
import textwrap
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import matplotlib.style
import pandas as pd
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.rcsetup import cycler

from miners.datasets.files import atomic_write
from miners.experiments.harness.checking import DISAGREES
from miners.experiments.harness.jobs import THRESHOLDS, Status
from miners.experiments.report.panels import over_seeds, panels_of, plain, swept_text, swept_values

STYLE = Path(__file__).with_name("figures.mplstyle")
FORMATS = ("png", "svg", "pdf")
# Okabe and Ito's colours, which stay apart for colour-blind readers; markers and dashes repeat the distinction.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#333333"]
_MARKERS = "osDv<>*ph"
_DASHES = ["-", (0, (5, 2)), (0, (6, 1.5, 1, 1.5)), (0, (2, 1.5)), (0, (9, 2)), (0, (4, 1.2, 1, 1.2, 1, 1.2))]
_DASHES += [(0, (1, 3))]
_MARKER_SCALES = [1.7, 1.35, 1.0, 1.5, 1.15]  # hollow and of unlike sizes, markers show where curves coincide
_AXIS_INCHES = 0.65  # of a panel's width, taken by its y axis
_ALARM = "#C00000"
_FOR_PRINT = {"font.size": 8, "axes.titlesize": 8, "legend.fontsize": 7, "lines.linewidth": 1, "lines.markersize": 3.2}

Y_LABELS = {
    "seconds": "Time (s)",
    "peak_bytes": "Peak memory (MB)",
    "candidates": "Candidates",
    "size": "Result size",
    "tree_bytes": "Tree size (MB)",
    "tree_seconds": "Time to build the tree (s)",
    "updates": "Updates",
    "nodes_visited": "Nodes visited",
}
_X_LABELS = {"support": "Minimum support (%)", "min_count": "Minimum count", "data": ""}
_STOP_MARKERS = {Status.TIMED_OUT: "^", Status.OUT_OF_MEMORY: "P", Status.FAILED: "X", Status.SKIPPED: "^"}
_NO_DATES: dict[str, Any] = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}  # equal figures, equal files

Scale = Literal["linear", "log", "even"]


@contextlib.contextmanager
def styled(wishes: Mapping[str, Any] | None = None) -> Iterator[None]:
    """Our style, with a study's `[figure]` table laid over it. Draw and save within it."""
    wishes = wishes or {}
    layers: list[Any] = [STYLE, {"axes.prop_cycle": cycler(color=COLOURS)}]
    layers += [_FOR_PRINT | {"savefig.dpi": 300}] if "width" in wishes else []
    if ":" in (own := wishes.get("style", "")):  # the lines of a style file
        with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
            print(own, file=file, flush=True)
            layers.append(matplotlib.rc_params_from_file(file.name, use_default_template=False))
    elif own:
        layers.append(own)
    layers += [{"axes.prop_cycle": cycler(color=["black"])}] if wishes.get("black_and_white") else []
    with matplotlib.style.context([*layers, {"text.parse_math": False, "text.usetex": False}]):  # labels are text
        yield


def draw(
    rows: pd.DataFrame,
    y: str = "seconds",
    *,
    title: str | None = None,
    wishes: Mapping[str, Any] | None = None,
    style_order: Sequence[str] = (),
    **options: Any,
) -> Figure:
    """A figure with a panel for each data set, and one legend. The `options` are those of `draw_curves`."""
    wishes, panels = wishes or {}, panels_of(rows)
    order, n_curves = list(dict.fromkeys([*style_order, *rows["curve"]])), rows["curve"].nunique()
    is_narrow = wishes.get("width", math.inf) < 2.5
    columns = min(len(panels), wishes.get("columns") or (1 if is_narrow else 3 if len(panels) > 4 else 2))
    width = wishes.get("width") or (7.8 if len(panels) == 1 else 0.6 + 3.8 * columns)
    panel_height = min(4.2, max(1.55, 0.66 * width / columns))
    with styled(wishes):
        figure = Figure(figsize=(width, panel_height * math.ceil(len(panels) / columns)), layout="constrained")
        grid = figure.subplots(math.ceil(len(panels) / columns), columns, squeeze=False).ravel()
        legend: dict[str, Line2D] = {}
        options = {"log_y": wishes.get("log", True), "style_order": order} | options
        for at, (axes, (name, panel)) in enumerate(zip(grid, panels.items(), strict=False)):
            legend |= draw_curves(axes, panel, y, **options)
            heading = title if title is not None and not grid[1:].size else name
            axes.set_title(textwrap.fill(heading, _chars(width / columns - _AXIS_INCHES)))
            axes.set_ylabel("" if at % columns else axes.get_ylabel())
        for unused in grid[len(panels) :]:
            unused.remove()
        labels = sorted(legend, key=lambda label: order.index(label) if label in order else n_curves + len(order))
        add_legend(figure, {label: legend[label] for label in labels})
        if len(machines := rows["machine"].dropna().unique()) > 1:
            figure.suptitle("Measured on unlike machines:\n" + "\n".join(machines), color=_ALARM, fontsize="small")
    return figure


def draw_curves(
    axes: Axes,
    rows: pd.DataFrame,
    y: str = "seconds",
    *,
    x_label: str | None = None,
    y_label: str | None = None,
    x_scale: Scale | None = None,
    log_y: bool = True,
    style_order: Sequence[str] = (),
    mark_last_point: bool = False,
) -> dict[str, Line2D]:
    """Draw a line for each curve, with the spread of its times and its capped and wrong points. Call it in `styled`.

    An "even" axis sets the swept values equally far apart. Supports are shown in percent, falling to the right.
    A curve named in `style_order` looks the same in every figure that is given that order. A run that passed a cap is
    marked at its own swept value or, with `mark_last_point`, on its curve's last point that ended.
    Returns the entries for a legend.
    """
    points = over_seeds(rows)
    points = points.assign(place=_lay_out_x(axes, points, x_scale, x_label), value=points[y].astype(float))
    if y.endswith("bytes"):
        points["value"] /= 1e6
    if log_y := log_y and bool((points["value"] > 0).any()):
        points["value"] = points["value"].where(points["value"] > 0)
    _lay_out_y(axes, y_label or Y_LABELS.get(y, y), log_y)

    order = list(dict.fromkeys([*style_order, *points["curve"]]))
    curves = {str(name): own for name, own in points.groupby("curve", sort=False)}
    legend = {name: _draw_curve(axes, own, _style(order.index(name)), y) for name, own in curves.items()}
    if len(wrong := points[points["check"] == DISAGREES]):
        ring: dict[str, Any] = _mark("o", _ALARM, 3) | {"mew": 2}
        legend["wrong answer"] = axes.plot(wrong["place"], wrong["value"], **ring, zorder=5)[0]
    axes.autoscale_view()
    top, marked = axes.get_ylim()[1], Counter[Any]()
    for name, own in curves.items():
        colour = _style(order.index(name))["color"]
        for place, height, status in _stops(axes, own, y, top, colour, mark_last_point):
            marked[place, height] += 1  # marks at one place are nested: moved aside, they would claim another value
            axes.plot([place], [height], **_mark(_STOP_MARKERS[status], colour, 1.2 + 0.8 * marked[place, height]))
            label = "last point below the cap" if mark_last_point and _STOP_MARKERS[status] == "^" else str(status)
            legend[label] = Line2D([], [], **_mark(_STOP_MARKERS[status], "grey", 2))
    if not log_y:
        axes.set_ylim(bottom=0)
    return legend


def add_legend(figure: Figure, entries: Mapping[str, Line2D]) -> None:
    """Below the panels, in as many columns as fit. The figure grows by its height."""
    width, height = figure.get_size_inches()
    labels = [textwrap.fill(label, min(40, _chars(width) - 8)) for label in entries]
    longest = max(len(line) for label in labels for line in label.split("\n"))
    columns = max(1, min(len(labels), _chars(width) // (longest + 7)))
    n_lines = math.ceil(len(labels) / columns) + sum(label.count("\n") for label in labels)
    figure.set_size_inches(width, height + (0.6 + 1.4 * n_lines) * matplotlib.rcParams["font.size"] / 72)
    columns = math.ceil(len(labels) / math.ceil(len(labels) / columns))
    figure.legend(list(entries.values()), labels, loc="outside lower center", ncols=columns, columnspacing=1.2)


def save(
    figure: Figure, stem: Path, formats: Iterable[str] = ("png", "pdf"), wishes: Mapping[str, Any] | None = None
) -> Path:
    """Write `stem.png`, which reports show, and the other formats. Returns the PNG's path."""
    for extension in sorted({"png", *formats}, key=lambda each: (each != "png", each)):
        with styled(wishes), atomic_write(f"{stem}.{extension}") as draft, warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph")  # a character that the font lacks is a box, except in SVG
            figure.savefig(draft, metadata=_NO_DATES.get(extension))
        figure.set_layout_engine("none")  # laid out once: that is most of the time, and the formats then agree
    return Path(f"{stem}.png")


def _chars(inches: float) -> int:
    """About how many characters fit in a width."""
    return max(12, int(inches * 72 / (0.52 * matplotlib.rcParams["font.size"])))


def _lay_out_x(axes: Axes, points: pd.DataFrame, scale: Scale | None, label: str | None) -> "pd.Series[float]":
    """Set up the swept axis, and return each point's place on it."""
    swept, values = points["swept"].iloc[0], swept_values(points)
    if any(isinstance(value, str) for value in values) or (scale is None and swept in (*THRESHOLDS, "seed")):
        scale = "even"  # thresholds stand so in the papers; elsewhere the slope is what a reader looks for
    scale = scale or ("log" if 0 < 10 * min(values) <= max(values) else "linear")
    values = values[::-1] if swept in THRESHOLDS else values
    places = dict(zip(values, range(len(values)) if scale == "even" else values, strict=True))
    texts = [swept_text(swept, x) for x in values]
    inches = axes.get_position().width * axes.get_figure(root=True).get_figwidth()  # type: ignore[union-attr]
    is_crowded = len(texts) * (max(map(len, texts)) + 1) > _chars(inches)
    slant: dict[str, Any] = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
    axes.set_xscale("log" if scale == "log" else "linear")
    axes.set_xticks(list(places.values()), texts, **slant)
    axes.update_datalim([(place, 1) for place in places.values()], updatey=False)
    axes.xaxis.set_minor_locator(ticker.NullLocator())
    axes.xaxis.set_inverted(swept in THRESHOLDS)
    axes.set_xlabel(
        label or _X_LABELS.get(swept, swept.capitalize() if swept in ("rows", "threads", "seed") else swept)
    )
    axes.margins(0.07, 0.09)
    return points["x"].map(places)


def _lay_out_y(axes: Axes, label: str, log: bool) -> None:
    def between_powers(value: float, _: object) -> str:
        low, high = axes.get_ylim()
        digits = "123456789" if high < 3 * low else "25" if high < 100 * low else ""
        return plain(value) if f"{value:e}"[0] in digits or high < 1.5 * low else ""

    if log:
        axes.set_yscale("log")
        axes.yaxis.set_minor_formatter(between_powers)
    axes.yaxis.set_major_formatter(plain)
    axes.set_ylabel(label)


def _style(index: int) -> dict[str, Any]:
    colours = matplotlib.rcParams["axes.prop_cycle"].by_key().get("color", COLOURS)
    mark = _mark(
        _MARKERS[index % len(_MARKERS)], colours[index % len(colours)], _MARKER_SCALES[index % len(_MARKER_SCALES)]
    )
    return mark | {"linestyle": _DASHES[index % len(_DASHES)]}


def _mark(marker: str, colour: Any, scale: float) -> dict[str, Any]:
    size, line = matplotlib.rcParams["lines.markersize"] * scale, matplotlib.rcParams["lines.linewidth"]
    return {"marker": marker, "color": colour, "ms": size, "mfc": "none", "mew": 0.75 * line, "linestyle": "none"}


def _draw_curve(axes: Axes, points: pd.DataFrame, style: dict[str, Any], y: str) -> Line2D:
    points = points.sort_values("place")
    if y == "seconds":
        axes.vlines(points["place"], points["seconds_min"], points["seconds_max"], color=style["color"], lw=0.8)
    if points["swept"].iloc[0] in ("data", "seed"):  # nothing lies between them
        style = style | {"linestyle": "none"}
    return axes.plot(points["place"], points["value"], **style)[0]


def _stops(
    axes: Axes, curve: pd.DataFrame, y: str, top: float, colour: Any, on_last_point: bool
) -> Iterator[tuple[float, float, Status]]:
    """Where to mark a curve's runs that did not end: a time-out at its cap, and others above all the curves."""
    points = curve.set_index("x").loc[swept_values(curve)].to_dict("records")
    for before, point in zip([None, *points], points, strict=False):
        follows_value = before is not None and not pd.isna(before["value"])
        if point["status"] == Status.OK:
            continue
        if before and follows_value and on_last_point:
            yield before["place"], before["value"], point["status"]
        elif point["status"] == Status.TIMED_OUT and y == "seconds":
            if before and follows_value:  # dotted, as the true time lies above the cap
                axes.plot(
                    [before["place"], point["place"]], [before["value"], point["time_cap"]], c=colour, ls=":", lw=0.8
                )
            yield point["place"], point["time_cap"], point["status"]
        elif point["status"] != Status.SKIPPED:
            yield point["place"], top, point["status"]
