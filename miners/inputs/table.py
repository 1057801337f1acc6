"""Tables of categories: each cell becomes the item `column=value`."""

from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np

from miners.errors import InputError
from miners.inputs.binning import Cut, check_cut, cut, numbers_in
from miners.inputs.codes import MISSING, recode
from miners.inputs.encoded import Encoded
from miners.inputs.grid import Column, Grid, Names
from miners.runtime.arrays import Ints
from miners.runtime.memory import Budget

Bins = int | Mapping[Any, Cut]
MEANINGS_OF_MISSING = ("absent", "item", "drop")

_DEFAULT_BINS = 4
_MOST_CATEGORIES = 10  # a column with more distinct numbers than this is taken for a measurement


class EncodedTable(NamedTuple):
    encoded: Encoded
    cut_by_count: list[Hashable]  # columns whose edges depend on the data
    uncut: list[Hashable]  # columns of many whole numbers that stayed categories
    n_missing: int


def encode_table(
    frame: Any,
    *,
    columns: Names | None = None,
    ignore: Names | None = None,
    bins: Bins | None = None,
    missing: str = "absent",
) -> Encoded:
    """Turn each row into a basket of `column=value` items.

    `bins` is a number of bins of about equal counts for every numeric column, or maps columns to such a number or to
    edges. Otherwise only columns of more than ten distinct numbers with fractions are cut, in four: whole numbers may
    be codes. A missing value is `"absent"` (no item), an `"item"` of its own (`column=?`), or makes its row `"drop"`.
    """
    return encode_table_grid(Grid.of_frame(frame).select(columns, ignore), bins, missing).encoded


def check_missing(missing: str) -> None:
    if missing not in MEANINGS_OF_MISSING:
        raise InputError(f"missing must be one of {', '.join(MEANINGS_OF_MISSING)}, not {missing!r}")


def encode_table_grid(grid: Grid, bins: Bins | None, missing: str) -> EncodedTable:
    check_missing(missing)
    grid.require_distinct_names()
    named_cuts = {grid.position(name): how for name, how in bins.items()} if isinstance(bins, Mapping) else {}
    common_cut = None if isinstance(bins, Mapping) else bins
    for how in [*named_cuts.values(), *([] if common_cut is None else [common_cut])]:
        check_cut(how)
    if common_cut is not None and np.ndim(common_cut):
        raise InputError("edges need their column, as in bins={'age': [18, 65]}")
    n_cells = grid.n_rows * len(grid.names)
    Budget().require(8 * n_cells, f"a table of {n_cells:,} cells", "use fewer columns or rows")

    cells = np.empty((len(grid.names), grid.n_rows), np.int32)
    labels: dict[Hashable, int] = {}
    cut_by_count, uncut, n_missing = [], [], 0
    for position, column in enumerate(grid.columns()):
        categories = _categorise(grid, column, named_cuts.get(position), common_cut)
        cut_by_count += [column.name] * categories.cut_by_count
        uncut += [column.name] * categories.uncut
        codes = [labels.setdefault(f"{column.name}={name}", len(labels)) for name in categories.names]
        cells[position] = recode(column.codes, recode(categories.of_value, np.array(codes, np.int32)))
        gaps = cells[position] == MISSING
        n_missing += int(gaps.sum())
        if missing == "item":
            cells[position, gaps] = labels.setdefault(f"{column.name}=?", len(labels))
    rows = cells.T[(cells != MISSING).all(axis=0)] if missing == "drop" else cells.T
    offsets = np.arange(len(rows) + 1, dtype=np.int64) * len(grid.names)
    return EncodedTable(Encoded(offsets, rows.ravel(), list(labels)), cut_by_count, uncut, n_missing)


class _Categories(NamedTuple):
    of_value: Ints
    names: list[str]
    cut_by_count: bool = False
    uncut: bool = False


def _categorise(grid: Grid, column: Column, named_cut: Cut | None, common_cut: int | None) -> _Categories:
    parsed = None if column.is_categorical and named_cut is None else numbers_in(column)
    if parsed is None:
        if named_cut is not None and column.n_values:
            raise InputError(f"column {column.name!r} cannot be binned: it holds no numbers")
        return _Categories(np.arange(column.n_values), _value_names(column))

    numbers, strays = parsed
    is_measurement = column.n_values > _MOST_CATEGORIES
    how = named_cut
    if how is None and common_cut is not None:
        how = common_cut if column.n_values > common_cut else None
    elif how is None and is_measurement and (numbers > np.floor(numbers)).any():
        how = _DEFAULT_BINS
    if how is None:
        of_value = np.where(np.isnan(numbers), MISSING, np.arange(column.n_values))
        of_value[strays] = strays
        return _Categories(of_value, _value_names(column), uncut=is_measurement and common_cut is None)
    if strays:
        raise InputError(
            f"{grid.place(column.first_row_with(strays[0]))}: {column.values[strays[0]]!r} is not a plain number, so "
            f"column {column.name!r} cannot be binned; correct it or ignore the column"
        )
    return _Categories(*cut(column, numbers, how), cut_by_count=not np.ndim(how))


def _value_names(column: Column) -> list[str]:
    # One gap makes pandas hold a column of whole numbers as floats; their items should not change with it.
    return [
        str(value).removesuffix(".0") if isinstance(value, float | np.floating) else str(value)
        for value in column.values
    ]
