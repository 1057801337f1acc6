"""The long layout: one row for each item of each transaction, as shops export it, with returns and subtotals."""

import re
from collections.abc import Hashable
from dataclasses import replace

import numpy as np

from miners.errors import InputError
from miners.inputs.binning import numbers_in
from miners.inputs.codes import MISSING, group_entries, keep_codes, recode
from miners.inputs.encoded import Conversion, Encoded
from miners.inputs.grid import NO_VALUE, Column, Grid, Names, as_list
from miners.inputs.names import DAY_OR_SHOP, ITEM, QUANTITY, TOTAL, TRANSACTION, is_named
from miners.inputs.notes import Notes, listed, n_rows, rounded_number
from miners.inputs.questions import AmbiguousError, Choice
from miners.runtime.arrays import Bools, Int32s, Int64s
from miners.runtime.arrow import numpy_view, wrap

_TIME_OF_DAY = re.compile(r"[ T]\d+:\d.*")
_FEWEST_TELLING_BASKETS = 5


def encode_long(
    grid: Grid,
    *,
    transaction: Names | None = None,
    item: Hashable | None = None,
    columns: Names | None = None,
    ignore: Names | None = None,
) -> Conversion:
    """Gather the rows that share a key into baskets. `Transactions.from_long` describes the options."""
    grid = grid.select(columns, ignore)
    key_positions, item_at = _key_and_item(grid, transaction, item)
    others = grid.at([at for at in range(len(grid.names)) if at not in (*key_positions, item_at)])
    keys, items = list(grid.at(key_positions).columns()), grid.column_at(item_at)
    baskets, n_baskets = _number_baskets(grid, keys)
    if transaction is None:
        _require_whole_key(keys[0].name, others, baskets, n_baskets)
    notes = Notes()
    notes.add(f"transaction {listed([key.name for key in keys])}, item {listed([items.name])}", is_surprise=False)

    is_kept = np.ones(grid.n_rows, bool)
    for is_left_out, what in [_subtotals(keys[0], items), _returns(others)]:
        if is_left_out.any():
            is_kept &= ~is_left_out
            notes.add(f"left out {n_rows(int(is_left_out.sum()))} {what}")
    rows = _a_row_of_each(baskets, n_baskets) if len(keys) > 1 else None
    ids = tuple(key.values if rows is None else key.values[key.codes[rows]] for key in keys)
    if not is_kept.all():
        items = replace(items, codes=items.codes[is_kept])
        is_in_use = np.bincount(baskets[is_kept], minlength=n_baskets) > 0
        baskets, n_baskets = keep_codes(baskets[is_kept], is_in_use), int(is_in_use.sum())
        ids = tuple(part[is_in_use] for part in ids)
    encoded = Encoded(*group_entries(baskets, items.codes.astype(np.int32), n_baskets), _labels_of(items))
    if item is None and others.names:
        _require_real_items(encoded, items.name, others)
    return Conversion(encoded, ids, notes, columns=[str(column.name).casefold() for column in [*keys, items]])


def _labels_of(items: Column) -> list[Hashable]:
    """One gap makes pandas hold whole numbers as floats; the items should not change with it."""
    values = items.values
    is_whole = values.dtype.kind == "f" and (np.abs(values) < 2**53).all() and (values == np.floor(values)).all()
    return (values.astype(np.int64) if is_whole and (items.codes == MISSING).any() else values).tolist()  # type: ignore[no-any-return]


def _key_and_item(grid: Grid, transaction: Names | None, item: Hashable | None) -> tuple[list[int], int]:
    """The positions of the key's columns and of the item's."""
    everything = range(len(grid.names))
    keys = [grid.position(name) for name in as_list(transaction)]
    items = [] if item is None else [grid.position(item)]
    if set(keys) & set(items):
        raise InputError(f"column {item!r} cannot be both the transaction and the item")
    named_keys = keys or [at for at in everything if at not in items and is_named(grid.names[at], TRANSACTION)]
    items = items or [at for at in everything if at not in keys and is_named(grid.names[at], ITEM)]
    others = [at for at in everything if at not in named_keys and at not in items]
    if len(others) == (not named_keys) + (not items):  # just enough columns are left for the open roles
        named_keys, items = named_keys or others[:1], items or others[-1:]
    for option, found in ("transaction", keys[:1] or named_keys), ("item", items):
        if len(found) != 1:
            names = [grid.names[at] for at in found or others]
            reason = f"cannot tell which column holds the {option}"
            if len(names) < 2:
                raise InputError(f"{reason}: there are only the columns {listed(grid.names)}")
            choices = [Choice({option: name}, f"with {listed([name])} as the {option}") for name in names]
            raise AmbiguousError(f"{reason}: {listed(names, 20)}", choices)
    return named_keys, items[0]


def _number_baskets(grid: Grid, keys: list[Column]) -> tuple[Int32s, int]:
    """The number of each row's basket, and how many baskets there are."""
    for key in keys:
        _require_keys(grid, key, is_whole_key=len(keys) == 1)
    baskets, n_baskets = keys[0].codes.astype(np.int32), keys[0].n_values
    for key in keys[1:]:
        pairs = wrap(baskets.astype(np.int64) * key.n_values + key.codes).dictionary_encode()
        baskets, n_baskets = numpy_view(pairs.indices, np.int32).copy(), len(pairs.dictionary)
    return baskets, n_baskets


def _require_keys(grid: Grid, column: Column, is_whole_key: bool) -> None:
    """Rows without a key, or with "n/a" for one, or with a rounded one, would make one basket of unrelated items."""
    no_keys = [MISSING]
    if is_whole_key and column.values.dtype == object:
        spellings = {spell(text) for text in NO_VALUE for spell in (str.lower, str.upper, str.title)} | {"NaN"}
        values = column.values.tolist()
        no_keys += map(values.index, spellings.intersection(values))
        if rounded := rounded_number(values):
            raise InputError(
                f"{grid.place(column.first_row_with(values.index(rounded)))}: a spreadsheet has rounded the "
                f"transaction to {rounded}, which can merge several; save column {column.name!r} as text"
            )
    if (lacks_key := np.isin(column.codes, no_keys)).any():
        raise InputError(
            f"{grid.place(int(lacks_key.argmax()))} has no value in the transaction column {column.name!r}"
        )


def _a_row_of_each(baskets: Int32s, n_baskets: int) -> Int64s:
    rows = np.empty(n_baskets, np.int64)
    rows[baskets] = np.arange(len(baskets))
    return rows


def _named(grid: Grid, pattern: re.Pattern[str]) -> Grid:
    return grid.at([at for at, name in enumerate(grid.names) if is_named(name, pattern)])


def _subtotals(key: Column, items: Column) -> tuple[Bools, str]:
    """Rows with no item, and a key such as "1001 Total" that names another key."""

    def is_label(words: list[str]) -> bool:
        return (
            any(map(TOTAL.fullmatch, words)) and " ".join(word for word in words if not TOTAL.fullmatch(word)) in keys
        )

    is_subtotal = items.codes == MISSING
    if not is_subtotal.any() or key.values.dtype != object:
        return np.zeros_like(is_subtotal), ""
    keys = {"", "Grand", *map(str, key.values)}
    labels = [code for code in np.unique(key.codes[is_subtotal]).tolist() if is_label(str(key.values[code]).split())]
    return is_subtotal & np.isin(key.codes, labels), "of subtotals"


def _returns(others: Grid) -> tuple[Bools, str]:
    """Rows of what was returned, cancelled or not bought."""
    quantities = _named(others, QUANTITY)
    if len(quantities.names) != 1 or (parsed := numbers_in(column := quantities.column_at(0))) is None:
        return np.zeros(others.n_rows, bool), ""
    if 2 * recode(column.codes, (parsed[0] < 0).astype(np.int32)).clip(0).sum() > others.n_rows:
        as_sales = Choice({"ignore": [column.name]}, "with every row as a sale")
        raise AmbiguousError(f"most of column {column.name!r} is negative, as for returns", [as_sales])
    what = f"with a {listed([column.name])} of 0 or less (ignore that column to keep them)"
    return recode(column.codes, (parsed[0] <= 0).astype(np.int32)) > 0, what


def _require_whole_key(key: Hashable, others: Grid, baskets: Int32s, n_baskets: int) -> None:
    """Receipts are often numbered afresh each day, or in each shop."""

    def varies_within_baskets(codes: Int32s) -> bool:
        own = codes[_a_row_of_each(baskets, n_baskets)][baskets]
        return 5 * int(((own != codes) & (own != MISSING) & (codes != MISSING)).sum()) > len(codes)

    def parts_baskets(column: Column) -> bool:
        if not varies_within_baskets(column.codes.astype(np.int32, copy=False)):
            return False
        days = np.unique([_TIME_OF_DAY.sub("", str(value)) for value in column.values], return_inverse=True)[1]
        return varies_within_baskets(recode(column.codes, days))

    if parting := [column.name for column in _named(others, DAY_OR_SHOP).columns() if parts_baskets(column)]:
        raise AmbiguousError(
            f"the same {key!r} comes with several values of {listed(parting)}",
            [
                Choice({"transaction": [key, *parting]}, "with those as different transactions"),
                Choice({"transaction": key}, "with those as one transaction"),
            ],
        )


def _require_real_items(rows: Encoded, name: Hashable, others: Grid) -> None:
    """A column such as "Item No" may only number the lines of each order, and "Description" may never change."""
    lengths = np.diff(rows.offsets)
    if len(lengths) < _FEWEST_TELLING_BASKETS or not rows.labels or len(rows.labels) > lengths.max():
        return
    n_longer = len(lengths) - np.cumsum(np.bincount(lengths))[:-1]
    counts = np.sort(np.bincount(rows.codes[rows.codes != MISSING]))[::-1]
    numbers_lines = all(str(label).isdigit() for label in rows.labels) and np.array_equal(n_longer, counts)
    if numbers_lines or len(rows.labels) == 1:
        choices = [Choice({"item": each}, f"with {listed([each])} as the item") for each in [*others.names[:3], name]]
        raise AmbiguousError(f"column {name!r} starts alike in every transaction, so it may hold no items", choices)
