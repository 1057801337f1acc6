"""The long layout: one row for each item of each transaction."""

import re
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from miners.errors import InputError
from miners.inputs.codes import MISSING, group_entries
from miners.inputs.encoded import Encoded
from miners.inputs.grid import NO_VALUE, Column, Grid, Names, as_list, listed
from miners.runtime.arrays import Int32s
from miners.runtime.arrow import numpy_view, wrap

_NUMBER = "(id|no|nr|num|number|key)"
_TRANSACTION = re.compile(f"tid|(transaction|trans|txn|tx|basket|order|invoice|receipt|bill|cart|session)s?{_NUMBER}?")
_ITEM = re.compile(f"(item|product|article|sku|stock)s?({_NUMBER}|name|code|description)?|description")
_ROUNDED = re.compile(r"\0(\d[.,]\d{1,6}E\+\d\d)\0")


def names_transaction(name: Hashable) -> bool:
    return bool(_TRANSACTION.fullmatch(bare_name(name)))


def names_item(name: Hashable) -> bool:
    return bool(_ITEM.fullmatch(bare_name(name)))


def bare_name(name: Hashable) -> str:
    return re.sub(r"[\W_]", "", str(name).casefold())


def rounded_number(values: Sequence[Hashable]) -> str | None:
    """The first text such as 4.00638E+12, which is what a spreadsheet makes of a long ID or bar code."""
    found = _ROUNDED.search("\0".join(["", *(value for value in values if isinstance(value, str)), ""]))
    return found[1] if found else None


def encode_long(frame: Any, transaction: Names | None = None, item: Hashable | None = None) -> Encoded:
    """Gather the rows that share a key into baskets, in the order in which the keys first appear.

    `transaction` names the key's column, or is a list of columns. Either may be left out where the frame has two
    columns, or where exactly one column has a telling name such as "order_id" or "product". A row with no item adds
    none, but its transaction counts.
    """
    grid = Grid.of_frame(frame)
    keys, item_at = long_columns(grid, transaction, item)
    return gather(grid.column_at(item_at), *number_baskets(grid, keys))


def long_columns(grid: Grid, transaction: Names | None, item: Hashable | None) -> tuple[list[int], int]:
    """The positions of the key's columns and of the item's."""
    everything = range(len(grid.names))
    keys = [grid.position(name) for name in as_list(transaction)]
    items = [] if item is None else [grid.position(item)]
    if set(keys) & set(items):
        raise InputError(f"column {item!r} cannot be both the transaction and the item")
    named_keys = keys or [at for at in everything if at not in items and names_transaction(grid.names[at])]
    items = items or [at for at in everything if at not in keys and names_item(grid.names[at])]
    others = [at for at in everything if at not in named_keys and at not in items]
    if len(others) == (not named_keys) + (not items):  # just enough columns are left for the open roles
        named_keys, items = named_keys or others[:1], items or others[-1:]
    for option, found in ("transaction", keys[:1] or named_keys), ("item", items):
        if len(found) != 1:
            raise InputError(
                f"cannot tell which column holds the {option}: name one of {listed(grid.names, 20)} "
                f"with --{option} ({option}= in Python)"
            )
    return named_keys, items[0]


def number_baskets(grid: Grid, keys: list[int]) -> tuple[Int32s, int]:
    """The number of each row's basket, and how many baskets there are."""
    baskets, n_baskets = np.zeros(grid.n_rows, np.int32), 0
    for column in map(grid.column_at, keys):
        _require_keys(grid, column, is_whole_key=len(keys) == 1)
        if n_baskets:
            pairs = wrap(baskets.astype(np.int64) * column.n_values + column.codes).dictionary_encode()
            baskets, n_baskets = numpy_view(pairs.indices, np.int32).copy(), len(pairs.dictionary)
        else:
            baskets, n_baskets = column.codes.astype(np.int32), column.n_values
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


def gather(items: Column, baskets: Int32s, n_baskets: int) -> Encoded:
    """Put each row's item into its basket."""
    labels = items.values.tolist()
    codes = items.codes.astype(np.int32)
    if "" in labels:
        codes[codes == labels.index("")] = MISSING
    return Encoded(*group_entries(baskets, codes, n_baskets), labels)
