"""How the columns of a public table become `column=value` items."""

import bisect
from collections.abc import Callable
from typing import NamedTuple


class ColumnRecipe(NamedTuple):
    """`describe` turns a cell's text into the item's value. Without it, the column gives no items."""

    name: str
    describe: Callable[[str], str] | None = str


def plain(names: str) -> list[ColumnRecipe]:
    """Columns whose cells are their values."""
    return [ColumnRecipe(name) for name in names.split()]


def coded(name: str, meanings: str) -> ColumnRecipe:
    """A column of short codes, with `meanings` as in "b=bell c=conical"."""
    return ColumnRecipe(name, dict(pair.split("=") for pair in meanings.split()).__getitem__)


def even_bins(name: str, width: int) -> ColumnRecipe:
    """A column of whole numbers, in bins such as 0-9 and 10-19."""

    def describe(cell: str) -> str:
        low = int(cell) // width * width
        return f"{low}-{low + width - 1}"

    return ColumnRecipe(name, describe)


def named_bins(name: str, starts: dict[int, str]) -> ColumnRecipe:
    """A column of whole numbers. `starts` maps the lowest number of each bin, in rising order, to its name."""
    lows = list(starts)
    return ColumnRecipe(name, lambda cell: starts[lows[bisect.bisect_right(lows, int(cell)) - 1]])
