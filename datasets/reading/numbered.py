"""What the field's formats of numbers between spaces have beside baskets: SPMF's comments and names, IBM's columns."""

import re

import numpy as np

from miners.datasets.reading.baskets import encode_cells
from miners.datasets.reading.body import grid_of
from miners.datasets.reading.cells import Cells, as_values, matching
from miners.datasets.reading.options import Reading
from miners.errors import InputError
from miners.inputs.encoded import Conversion, Encoded
from miners.inputs.long import encode_long
from miners.inputs.notes import Notes, listed

_ITEM_NAME = re.compile(r"@ITEM=(\d+)=(.+)")


def part_comments(cells: Cells) -> tuple[Cells, Cells]:
    """The rows of data, and the comments."""
    is_comment = np.append(matching(cells.texts, "^[#%@]"), False)
    if not is_comment.any():
        return cells, cells.rows(0, 0)
    is_comment = is_comment[cells.column(0)]
    return cells.where(~is_comment), cells.where(is_comment)


def require_numbers(cells: Cells) -> None:
    """-1 parts a sequence and a colon a utility. Such files must be refused, not read as words."""
    if word := cells.first_use(~matching(cells.texts, r"^\d+$")):
        raise InputError(
            f"line {word[0]}: {listed([word[1]])} is no item number; sequences and utilities cannot be read, "
            "a title needs --skip, and --layout baskets takes any word for an item"
        )


def with_names(rows: Encoded, comments: Cells) -> Encoded:
    """Apply SPMF's lines of the form @ITEM=1=apple."""
    lines = (" ".join(comments.row_texts(row)) for row in range(len(comments)))
    names = {match[1]: match[2] for line in lines if (match := _ITEM_NAME.fullmatch(line))}
    if not names:
        return rows
    labels = [names.get(str(label), str(label)) for label in rows.labels]
    if len(set(labels)) < len(labels):
        raise InputError("its @ITEM lines give two items the same name")
    return rows._replace(labels=labels)


def read_ibm(cells: Cells) -> Reading:
    """A line has a customer and a transaction, and then either one item, or the number of items and the items."""
    if word := cells.first_use(~matching(cells.texts, r"^\d{1,18}$")):
        raise InputError(f"line {word[0]}: {listed([word[1]])} is not a number, as all that IBM's generator writes is")
    notes = Notes(["from IBM's generator"])
    if cells.widths.min() > 3 and np.array_equal(as_values(cells.texts_of(cells.column(2)))[1], cells.widths - 3):
        items = cells.without((cells.offsets[:-1, None] + np.arange(3)).ravel())
        return Reading.of(Conversion(encode_cells(items), notes=notes), "baskets")
    grid = grid_of(cells, ["customer", "transaction", "item"])
    made = encode_long(grid, transaction=["customer", "transaction"], item="item")
    made.notes = notes
    return Reading.of(made, "long")
