"""The graph of the best rules: arrows run from a rule's antecedent to its circle, and on to its consequent."""

import textwrap
from collections.abc import Hashable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Ellipse, FancyArrowPatch, Patch, Rectangle
from matplotlib.text import Text
from matplotlib.transforms import ScaledTranslation

from miners import labels as item_labels
from miners.core.display import counted, printable, shortened
from miners.errors import InputError
from miners.plots import layout, style
from miners.rules.measures import is_lowest_first
from miners.runtime.arrays import Floats

if TYPE_CHECKING:
    from miners.rules.result import Rules

MOST_NODES = 400
_NODES_IN_USUAL_FIGURE = 50
_LONGEST_LABEL, _LINE_WIDTH = 48, 18  # characters
_SMALLEST_CIRCLE, _LARGEST_CIRCLE = 0.2, 0.38  # inches across
_LABEL_PADDING = 0.08  # inches
_DARK = 0.55  # a circle below this brightness gets a white number


class _Network(NamedTuple):
    """The nodes are the rules, in their order, and then the items."""

    items: list[Hashable]
    links: list[tuple[int, int]]

    @classmethod
    def of(cls, rules: "Rules") -> "_Network":
        nodes: dict[Hashable, int] = {}
        links = []
        for rule in range(min(len(rules), MOST_NODES)):
            antecedent, consequent = rules.sides(rule)
            links += [(nodes.setdefault(item, len(rules) + len(nodes)), rule) for item in antecedent]
            links += [(rule, nodes.setdefault(item, len(rules) + len(nodes))) for item in consequent]
        if len(rules) + len(nodes) > MOST_NODES:
            raise InputError(f"a graph has room for {MOST_NODES} rules and items together: draw fewer rules")
        return cls(list(nodes), links)


def figure_inches(best: "Rules") -> style.Inches:
    """The area grows with the number of nodes."""
    scale = max((len(best) + len(_Network.of(best).items)) / _NODES_IN_USUAL_FIGURE, 1) ** 0.5
    return 10 * scale, 7.5 * scale


def graph(
    rules: "Rules", top: int = 20, by: str = "lift", ascending: bool | None = None, ax: Axes | None = None
) -> Axes:
    """Draw the `top` best rules `by` a measure. A circle shows a rule's rank, its support and that measure."""
    best = rules.top(top, by, ascending)
    network = _Network.of(best)
    ax = style.axes_or_new(ax, figure_inches(best))
    ax.set_axis_off()
    chosen = f"The best {len(best):,} of " if len(best) < len(rules) else ""
    ax.set_title(f"{chosen}{counted(len(rules), 'rule')}, by {style.heading(by).lower()}", pad=12)
    if not len(best):
        return ax
    ax.annotate(
        "Each circle is a rule, with its rank. Arrows lead in from its antecedent and out to its consequent.\n"
        "A larger circle has more support.",
        (0.5, 0),
        (0, -6),
        xycoords="axes fraction",
        textcoords="offset points",
        horizontalalignment="center",
        verticalalignment="top",
        fontsize="small",
        color="0.3",
    )
    values = best.measure(by).astype(np.float64)
    scale = style.colour_scale(ax, by, values, is_lowest_first(by, ascending), shrink=0.5)
    ax.figure.draw_without_rendering()  # type: ignore[union-attr]  # settles the size of the axes
    room = np.array(ax.get_window_extent().size) / ax.figure.dpi
    ax.set(xlim=(0, room[0]), ylim=(0, room[1]))

    names = [_item_name(ax, item) for item in network.items]
    diameters = _diameters(best.measure("support"))
    name_sizes = np.array([name.get_window_extent().size for name in names]) / ax.figure.dpi + _LABEL_PADDING
    sizes = np.vstack([np.column_stack([diameters, diameters]), name_sizes])
    centres = layout.place(sizes, network.links, room)

    for name, centre in zip(names, centres[len(best) :], strict=True):
        name.set_position(tuple(centre))
    _draw_rules(ax, centres[: len(best)], diameters, scale.to_rgba(style.within(scale, values)))
    outlines = [_outline(ax, centres[node], sizes[node], node < len(best)) for node in range(len(sizes))]
    for source, target in network.links:
        is_outward = source < len(best)
        arrow = FancyArrowPatch(
            tuple(centres[source]),
            tuple(centres[target]),
            patchA=outlines[source],
            patchB=outlines[target],
            shrinkA=0,
            shrinkB=1,
            arrowstyle="-|>",
            mutation_scale=11 if is_outward else 8,
            color="#b03a2e" if is_outward else "0.55",
            linewidth=1.0 if is_outward else 0.7,
            clip_on=False,
            in_layout=False,
        )
        ax.add_artist(arrow)
    return ax


def _item_name(ax: Axes, item: Hashable) -> Text:
    name = textwrap.fill(shortened(printable(item_labels.text(item)), _LONGEST_LABEL), _LINE_WIDTH)
    box = {"boxstyle": "round,pad=0.25", "facecolor": "#f4f6f8", "edgecolor": "0.7", "linewidth": 0.6}
    return ax.text(0, 0, name, ha="center", va="center", fontsize=9, bbox=box, in_layout=False, **style.LITERAL)


def _diameters(supports: Floats) -> Floats:
    return _SMALLEST_CIRCLE + (_LARGEST_CIRCLE - _SMALLEST_CIRCLE) * supports / (supports.max() or 1)


def _draw_rules(ax: Axes, centres: Floats, diameters: Floats, colours: Floats) -> None:
    ax.scatter(centres[:, 0], centres[:, 1], s=(72 * diameters) ** 2, c=colours, linewidths=0, zorder=2, clip_on=False)
    for rank, ((x, y), colour) in enumerate(zip(centres, colours, strict=True), 1):
        ink = "white" if colour[:3] @ [0.3, 0.59, 0.11] < _DARK else "black"
        ax.text(x, y, str(rank), ha="center", va="center_baseline", fontsize=8, color=ink, in_layout=False)


def _outline(ax: Axes, centre: Floats, size: Floats, is_round: bool) -> Patch:
    """Where arrows end. Like the node, it keeps its size in inches if the figure is resized."""
    transform = ax.figure.dpi_scale_trans + ScaledTranslation(centre[0], centre[1], ax.transData)  # type: ignore[arg-type]
    width, height = size
    if is_round:
        return Ellipse((0, 0), width, height, transform=transform)
    return Rectangle((-width / 2, -height / 2), width, height, transform=transform)
