"""The bar chart of the commonest items."""

from typing import TYPE_CHECKING

from matplotlib.axes import Axes

from miners import labels as item_labels
from miners.core.display import counted, printable, shortened
from miners.errors import InputError
from miners.plots import style
from miners.thresholds import whole

if TYPE_CHECKING:
    from miners.core.transactions import Transactions

MOST_BARS = 500
_LONGEST_LABEL = 40
_INCHES_PER_BAR = 0.23


def figure_inches(n_bars: int) -> style.Inches:
    return 7.5, 1.4 + _INCHES_PER_BAR * min(max(n_bars, 4), MOST_BARS)


def item_frequencies(data: "Transactions", top: int = 20, *, ax: Axes | None = None) -> Axes:
    """A bar for the support of each of the `top` commonest items, with its count at the end."""
    n_bars = min(whole(top, "top"), data.n_items)
    if n_bars > MOST_BARS:
        raise InputError(f"a plot has room for {MOST_BARS} items, not {n_bars:,}")
    ax = style.axes_or_new(ax, figure_inches(n_bars))
    counts = data.item_counts[:n_bars]
    names = [shortened(printable(item_labels.text(label)), _LONGEST_LABEL) for label in data.labels[:n_bars]]
    bars = ax.barh(range(n_bars), counts / max(len(data), 1), height=0.75, color="#31688e")
    ax.bar_label(bars, [f"{count:,}" for count in counts], padding=3, fontsize="small", color="0.3")
    ax.set_yticks(range(n_bars), names, **style.LITERAL)
    ax.tick_params("y", length=0)
    ax.xaxis.set_major_formatter(style.tick_format("support"))
    ax.margins(x=0.1)
    commonest = f"The {n_bars:,} commonest of " if n_bars < data.n_items else ""
    title = f"{commonest}{counted(data.n_items, 'item')}, in {counted(len(data), 'row')}"
    ax.set(xlabel="Support", ylim=(max(n_bars, 1) - 0.4, -0.6), title=title)
    ax.spines[["top", "right"]].set_visible(False)
    return ax
