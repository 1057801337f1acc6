"""Telling the layout from the first rows. Each test needs positive evidence; without any, the user is asked."""

import numpy as np

from miners.datasets.reading.layouts import PLAIN_FLAGS, holds_only, without_row_names
from miners.datasets.reading.options import ReadOptions
from miners.inputs.binning import numbers_in
from miners.inputs.codes import MISSING
from miners.inputs.grid import Column, Grid
from miners.inputs.names import names_item, names_transaction

_FEWEST_TABLE_COLUMNS, _FEWEST_TABLE_ROWS = 4, 10
_MOST_CATEGORIES = 50


def layout_of_grid(sample: Grid, options: ReadOptions) -> str | None:
    """The layout that named columns show beyond doubt, if any."""
    sample = sample.select(options.columns, options.ignore)
    items = without_row_names(sample, "onehot")
    are_flags = len(items.names) > 1 and all(holds_only(column, PLAIN_FLAGS) for column in items.columns())
    if are_flags and 2 * sum(column.n_values > 0 for column in items.columns()) > len(items.names):
        return "onehot"
    keys = [sample.column_at(at) for at, name in enumerate(sample.names) if names_transaction(name)]
    has_items = options.item is not None or any(map(names_item, sample.names))
    if keys and has_items:
        # Where no key repeats, each row may hold a whole basket, or be a record of a table.
        return "long" if any(key.n_values < sample.n_rows for key in keys) else None
    return "table" if not has_items and _is_table(without_row_names(sample, "table")) else None


def _is_table(sample: Grid) -> bool:
    if len(sample.names) < _FEWEST_TABLE_COLUMNS or sample.n_rows < _FEWEST_TABLE_ROWS:
        return False
    columns = list(sample.columns())
    if any(column.n_values > min(_MOST_CATEGORIES, sample.n_rows / 2) or _is_like_key(column) for column in columns):
        return False
    words = [column for column in columns if numbers_in(column) is None and not holds_only(column, PLAIN_FLAGS)]
    # Numbers may be quantities bought, and a handful of words may be yes and no in some language.
    vocabulary = {str(value).casefold() for column in words for value in column.values}
    return 2 * len(words) > len(columns) and len(vocabulary) > 4 and not _is_padded(columns)


def _is_like_key(column: Column) -> bool:
    """Whether the rows of each value stand together, as those of a transaction do."""
    n_runs = 1 + np.count_nonzero(np.diff(column.codes))
    return names_transaction(column.name) or (column.n_values > 3 and n_runs == column.n_values)


def _is_padded(columns: list[Column]) -> bool:
    """Whether there are gaps, and only at the ends of rows, as in baskets under a header."""
    is_filled = np.array([column.codes != MISSING for column in columns])
    return bool(not is_filled[-2].all() and (is_filled[1:] <= is_filled[:-1]).all())
