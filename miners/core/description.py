"""What a data set looks like, before anything is mined in it."""

import html
from collections.abc import Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from miners import labels as item_labels
from miners.core.display import counted, printable, shortened
from miners.thresholds import whole

if TYPE_CHECKING:
    from miners.core.transactions import Transactions

_LONGEST_LABEL = 60


@dataclass(frozen=True, repr=False)
class Description:
    """The size and shape of a data set. A row's length is its number of items.

    >>> from miners import Transactions
    >>> describe(Transactions.from_baskets([["tea", "milk"], ["tea"], ["jam", "tea", "milk"], []]), top=2)
    Rows         4, of which 1 empty
    Items        3
    Density      50% (6 of 12 cells)
    Row lengths  0 to 3, mean 1.5, median 1.5
    <BLANKLINE>
    Commonest items  rows  support
    tea                 3     0.75
    milk                2      0.5
    """

    n_rows: int
    n_items: int
    n_entries: int  # the sum of the rows' lengths
    min_length: int
    median_length: float
    max_length: int
    lengths: dict[int, int]  # how many rows have each length
    commonest: dict[Hashable, int]  # how many rows hold each of the commonest items

    @property
    def mean_length(self) -> float:
        return self.n_entries / max(self.n_rows, 1)

    @property
    def density(self) -> float:
        """The share of ones in the matrix of rows and items."""
        return self.n_entries / max(self.n_rows * self.n_items, 1)

    def __repr__(self) -> str:
        lines = [f"{name:<13}{value}" for name, value in self._facts()]
        if self.commonest:
            table = self._item_table()
            label_width, count_width, support_width = (max(map(len, column)) for column in zip(*table, strict=True))
            lines.append("")
            for label, count, support in table:
                lines.append(f"{label:<{label_width}}  {count:>{count_width}}  {support:>{support_width}}")
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        headings, *items = self._item_table()
        facts = "".join(_html_row("td", fact) for fact in self._facts())
        commonest = _html_row("th", headings) + "".join(_html_row("td", item) for item in items)
        return f'<div class="tex2jax_ignore mathjax_ignore"><table>{facts}</table><table>{commonest}</table></div>'

    def _facts(self) -> list[tuple[str, str]]:
        empty = f", of which {self.lengths[0]:,} empty" if 0 in self.lengths else ""
        cells = counted(self.n_rows * self.n_items, "cell")
        middle = f"mean {round(self.mean_length, 2):,g}, median {self.median_length:,g}"
        return [
            ("Rows", f"{self.n_rows:,}{empty}"),
            ("Items", f"{self.n_items:,}"),
            ("Density", f"{100 * self.density:.3g}% ({self.n_entries:,} of {cells})"),
            ("Row lengths", f"{self.min_length:,} to {self.max_length:,}, {middle}"),
        ]

    def _item_table(self) -> list[tuple[str, str, str]]:
        table = [("Commonest items", "rows", "support")]
        for label, count in self.commonest.items():
            name = shortened(printable(item_labels.text(label)), _LONGEST_LABEL)
            table.append((name, f"{count:,}", f"{count / self.n_rows:.3g}"))
        return table


def describe(data: "Transactions", top: int = 10) -> Description:
    """The rows, items, density and row lengths of `data`, and its `top` commonest items."""
    top = whole(top, "top")
    rows_by_length = np.bincount(np.diff(data.offsets))
    lengths = np.flatnonzero(rows_by_length)
    middle_rows = [(len(data) - 1) // 2, len(data) // 2]
    return Description(
        n_rows=len(data),
        n_items=data.n_items,
        n_entries=len(data.items),
        min_length=int(lengths[0]) if len(data) else 0,
        median_length=float(np.searchsorted(rows_by_length.cumsum(), middle_rows, side="right").mean()),
        max_length=int(lengths.max(initial=0)),
        lengths=dict(zip(lengths.tolist(), rows_by_length[lengths].tolist(), strict=True)),
        commonest=dict(zip(data.labels[:top], data.item_counts[:top].tolist(), strict=True)),
    )


def _html_row(tag: str, cells: tuple[str, ...]) -> str:
    name, *values = map(html.escape, cells)
    others = "".join(f"<{tag}>{value}</{tag}>" for value in values)
    return f'<tr><{tag} style="text-align: left">{name}</{tag}>{others}</tr>'
