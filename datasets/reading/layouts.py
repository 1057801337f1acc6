"""From named columns to transactions, for the three layouts that have columns."""

import re

import numpy as np

from miners.core.display import counted
from miners.core.transactions import Transactions
from miners.datasets.reading.long import read_long
from miners.datasets.reading.options import Reading, ReadOptions
from miners.errors import InputError
from miners.inputs.codes import MISSING, group_entries, recode
from miners.inputs.grid import Column, Grid, listed
from miners.inputs.names import names_transaction
from miners.inputs.table import encode_table

# A spreadsheet saves true and false in its own language.
_TRUE = ["1", "1.0", "1,0", "true", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar"]
_FALSE = ["0", "0.0", "0,0", "false", "falsch", "faux", "falso", "onwaar"]
PLAIN_FLAGS = dict.fromkeys(_TRUE, True) | dict.fromkeys(_FALSE, False)
# These may as well be a table's categories, so they count only where the layout is given.
FLAGS = PLAIN_FLAGS | {"no": False, "yes": True, "n": False, "y": True, "f": False, "t": True, "x": True}

_UNNAMED = re.compile(r"|Unnamed: \d+")


def read_grid(grid: Grid, layout: str, options: ReadOptions) -> Reading:
    options.require_fit(layout)
    if layout == "long":
        return read_long(grid.select(options.columns, options.ignore), options)
    chosen = grid.select(options.columns, options.ignore)
    kept = chosen if options.columns is not None else without_row_names(chosen, layout)
    reading = _read_onehot(kept, options.missing) if layout == "onehot" else _read_table(kept, options)
    if left_out := sorted(set(chosen.names) - set(kept.names), key=str):
        reading.notes.append(f"left out the row names in column {listed(left_out)}")
    return reading


def without_row_names(grid: Grid, layout: str) -> Grid:
    """Leave out the columns that tell rows apart: a saved index, an ID, or the names before a one-hot matrix."""

    def names_rows(position: int) -> bool:
        name = str(grid.names[position])
        is_unnamed = bool(_UNNAMED.fullmatch(name))
        is_id = name.casefold() == "id" or names_transaction(name)
        is_at_edge = position in (0, len(grid.names) - 1)
        if not (is_unnamed or is_id or (layout == "onehot" and is_at_edge)):
            return False
        column = grid.column_at(position)
        if is_unnamed or (is_id and layout != "onehot"):
            return column.n_values in (0, grid.n_rows)
        # A few distinct numbers under an item's name are more likely quantities, which must be refused.
        is_telling = is_id or grid.n_rows >= 10 or column.values.dtype == object
        return is_telling and column.n_values == grid.n_rows and not holds_only(column, FLAGS)

    return grid.at([position for position in range(len(grid.names)) if not names_rows(position)])


def holds_only(column: Column, flags: dict[str, bool]) -> bool:
    return all(str(value).casefold() in flags for value in column.values)


def _read_table(grid: Grid, options: ReadOptions) -> Reading:
    like = None if options.like is None else options.like.scheme
    made = encode_table(grid, bins=options.bins, missing=options.missing, like=like)
    data = Transactions.of_conversion(made)
    return Reading(data, "table", list(data.notes), columns=made.columns, cut_by_count=made.cut_by_count)


def _read_onehot(grid: Grid, missing: str | None) -> Reading:
    if missing == "item":
        raise InputError("in a one-hot file, --missing is absent or drop")
    grid.require_distinct_names()
    rows_of_item, is_complete = [np.zeros(0, np.int32)], np.ones(grid.n_rows, bool)
    for column in grid.columns():
        flags = [FLAGS.get(str(value).casefold()) for value in column.values]
        if None in flags:
            code = flags.index(None)
            raise InputError(
                f"{grid.place(column.first_row_with(code))}: column {column.name!r} holds "
                f"{listed(column.values[code : code + 1].tolist())}, not 0, 1, true or false; "
                "correct it, --ignore the column, or give --layout table"
            )
        is_complete &= column.codes != MISSING
        if missing is None and not is_complete.all():
            raise InputError(
                f"{grid.place(column.first_row_with(MISSING))}: column {column.name!r} has no value; "
                "give --missing absent to take that as false, or --missing drop to leave out such rows"
            )
        rows_of_item.append(np.flatnonzero(recode(column.codes, np.array(flags)) > 0).astype(np.int32))
    items = np.repeat(np.arange(len(grid.names), dtype=np.int32), [len(rows) for rows in rows_of_item[1:]])
    data = Transactions.from_codes(*group_entries(np.concatenate(rows_of_item), items, grid.n_rows), grid.names)
    if missing == "drop":
        data = data.take(np.flatnonzero(is_complete))
    return Reading(data, "onehot", _note_on_dropped(grid, data))


def _note_on_dropped(grid: Grid, data: Transactions) -> list[str]:
    n_dropped = grid.n_rows - len(data)
    return [f"dropped {counted(n_dropped, 'row')} with missing values"] if n_dropped else []
