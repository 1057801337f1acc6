"""Long files as shops export them: with returns, subtotals, and columns whose names can mislead."""

import re
from collections.abc import Hashable
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from miners.core.display import counted
from miners.core.transactions import Transactions
from miners.datasets.reading.body import TOTAL
from miners.datasets.reading.options import Reading, ReadOptions
from miners.errors import InputError
from miners.inputs.binning import numbers_in
from miners.inputs.codes import MISSING, keep_codes, recode
from miners.inputs.grid import Column, Grid, listed
from miners.inputs.long import bare_name, gather, long_columns, number_baskets
from miners.runtime.arrays import Bools, Int32s, Int64s

_QUANTITY = re.compile(r"(line)?(item|order)?(quantity|qty)(sold|ordered)?|menge|quantité|cantidad")
_DAY_OR_SHOP = re.compile(r"(order|invoice|transaction|receipt|sales?)?date|day|(store|shop|branch|till)(id|no)?")
_TIME_OF_DAY = re.compile(r"[ T]\d+:\d.*")
_FEWEST_TELLING_BASKETS = 5


def read_long(grid: Grid, options: ReadOptions) -> Reading:
    keys, item_at = long_columns(grid, options.transaction, options.item)
    others = grid.at([at for at in range(len(grid.names)) if at not in (*keys, item_at)])
    items = grid.column_at(item_at)
    baskets, n_baskets = number_baskets(grid, keys)
    if options.transaction is None:
        _require_whole_key(grid.names[keys[0]], others, baskets, n_baskets)
    notes = [f"transaction {listed([grid.names[key] for key in keys])}, item {listed([items.name])}"]

    is_kept = np.ones(grid.n_rows, bool)
    for is_left_out, what in [_subtotals(grid.at(keys), items), _returns(others)]:
        if is_left_out.any():
            is_kept &= ~is_left_out
            notes.append(f"left out {counted(int(is_left_out.sum()), 'row')} {what}")
    if not is_kept.all():
        items = replace(items, codes=items.codes[is_kept])
        is_in_use = np.bincount(baskets[is_kept], minlength=n_baskets) > 0
        baskets, n_baskets = keep_codes(baskets[is_kept], is_in_use), int(is_in_use.sum())
    data = Transactions.from_codes(*gather(items, baskets, n_baskets))
    if options.item is None and others.names:
        _require_real_items(data, items.name, others)

    def make_keys() -> object:
        rows = np.flatnonzero(is_kept)[_a_row_of_each(baskets, n_baskets)]
        parts = [pa.array(key.values).cast(pa.string()).take(key.codes[rows]) for key in grid.at(keys).columns()]
        return pc.binary_join_element_wise(*parts, "\0")

    used: list[Hashable] = [str(grid.names[position]).casefold() for position in [*keys, item_at]]
    return Reading(data, "long", notes, columns=used, make_keys=make_keys)


def _a_row_of_each(baskets: Int32s, n_baskets: int) -> Int64s:
    rows = np.empty(n_baskets, np.int64)
    rows[baskets] = np.arange(len(baskets))
    return rows


def _named(grid: Grid, pattern: re.Pattern[str]) -> Grid:
    return grid.at([at for at, name in enumerate(grid.names) if pattern.fullmatch(bare_name(name))])


def _subtotals(keys: Grid, items: Column) -> tuple[Bools, str]:
    """Rows with no item and a key such as "1001 Total"."""
    is_subtotal = items.codes == MISSING
    if is_subtotal.any():
        key = keys.column_at(0)
        codes = np.unique(key.codes[is_subtotal]).tolist()
        totals = [code for code in codes if any(map(TOTAL.fullmatch, str(key.values[code]).split()))]
        is_subtotal &= np.isin(key.codes, totals)
    return is_subtotal, "of subtotals"


def _returns(others: Grid) -> tuple[Bools, str]:
    """Rows of what was returned, cancelled or not bought."""
    quantities = _named(others, _QUANTITY)
    if len(quantities.names) != 1 or (parsed := numbers_in(column := quantities.column_at(0))) is None:
        return np.zeros(others.n_rows, bool), ""
    if 2 * recode(column.codes, (parsed[0] < 0).astype(np.int32)).clip(0).sum() > others.n_rows:
        raise InputError(f"most of column {column.name!r} is negative, as for returns: --ignore it if those are sales")
    what = f"with a {listed([column.name])} of 0 or less (--ignore that column to keep them)"
    return recode(column.codes, (parsed[0] <= 0).astype(np.int32)) > 0, what


def _require_whole_key(key: Hashable, others: Grid, baskets: Int32s, n_baskets: int) -> None:
    """Receipts are often numbered afresh each day, or in each shop."""

    def varies_within_baskets(codes: Int32s) -> bool:
        own = codes[_a_row_of_each(baskets, n_baskets)][baskets]
        return 5 * int(((own != codes) & (own != MISSING) & (codes != MISSING)).sum()) > len(codes)

    for column in _named(others, _DAY_OR_SHOP).columns():
        if not varies_within_baskets(column.codes.astype(np.int32, copy=False)):
            continue
        days = np.unique([_TIME_OF_DAY.sub("", str(value)) for value in column.values], return_inverse=True)[1]
        if varies_within_baskets(recode(column.codes, days)):
            raise InputError(
                f"the same {key!r} comes with several values of {column.name!r}: give --transaction {key!r}, "
                f"and also --transaction {column.name!r} if those are different transactions"
            )


def _require_real_items(data: Transactions, name: Hashable, others: Grid) -> None:
    """A column such as "Item No" may only number the lines of each order, and "Description" may never change."""
    if len(data) < _FEWEST_TELLING_BASKETS or not data.n_items:
        return
    n_longer = len(data) - np.cumsum(np.bincount(np.diff(data.offsets)))[:-1]
    are_numbers = all(str(label).isdigit() for label in data.labels)
    if np.array_equal(n_longer, data.item_counts) and (are_numbers or data.n_items == 1):
        raise InputError(
            f"column {name!r} starts alike in every transaction, so it may hold no items: "
            f"name it, or one of {listed(others.names, 20)}, with --item (item= in Python)"
        )
