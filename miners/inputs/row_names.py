"""The columns of a table or a one-hot matrix that tell its rows apart. They give IDs, and no items."""

import numpy as np

from miners.inputs.binning import numbers_in
from miners.inputs.encoded import IdColumns
from miners.inputs.grid import Column, Grid, Names, as_list
from miners.inputs.names import PERSON, UNNAMED, is_named, names_an_id
from miners.inputs.notes import Notes, listed

_FEWEST_NAMES, _FEWEST_RUNNING_NUMBERS, _FEWEST_ROW_NUMBERS = 10, 20, 5


class RowNames:
    """Gathers such columns. The IDs are those of the `transaction` columns, a frame's index, or the best column."""

    def __init__(self, grid: Grid, transaction: Names | None) -> None:
        self._given = tuple(grid.column(name).cells() for name in as_list(transaction)) or grid.index
        self._found: list[Column] = []

    def add(self, column: Column) -> None:
        self._found.append(column)

    def add_note(self, notes: Notes) -> None:
        if self._found:
            is_surprise = not all(is_named(column.name, UNNAMED) for column in self._found)
            notes.add(f"left out the row names in column {listed([each.name for each in self._found])}", is_surprise)

    def ids(self) -> IdColumns:
        filled = [column for column in self._found if column.n_values]
        named = [column for column in filled if names_an_id(column.name)]
        return self._given or tuple(column.cells() for column in (named or filled)[:1])


def names_rows(column: Column, is_first: bool) -> bool:
    """Whether each row has a value of its own, and the name or the values say that it is no measure."""
    n_rows = len(column.codes)
    if is_named(column.name, UNNAMED):
        return column.n_values in (0, n_rows)
    if column.n_values < n_rows or not n_rows:
        return False
    if names_an_id(column.name) or (is_named(column.name, PERSON) and n_rows >= _FEWEST_NAMES):
        return True
    if column.values.dtype.kind in "iu":
        fewest = _FEWEST_ROW_NUMBERS if column.values[0] == 1 else _FEWEST_RUNNING_NUMBERS
        return is_first and n_rows >= fewest and bool((np.diff(column.cells()) == 1).all())
    return n_rows >= _FEWEST_NAMES and numbers_in(column) is None
