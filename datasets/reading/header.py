"""Finding the header of delimited text."""

import re
from typing import NamedTuple

import numpy as np

from miners.datasets.reading.body import copies_of
from miners.datasets.reading.cells import Cells
from miners.datasets.reading.layouts import FLAGS
from miners.datasets.reading.options import ReadOptions
from miners.errors import InputError
from miners.inputs.codes import MISSING
from miners.inputs.grid import as_list
from miners.inputs.names import names_item, names_transaction

MOST_TITLE_ROWS = 10
_NUMBER = re.compile(r"[-+]?[\d.,]+(e[-+]?\d+)?", re.IGNORECASE)
_FEW_VALUES = 0.25  # of the rows: a column with fewer distinct values than this repeats itself


class Top(NamedTuple):
    """The row that is the header if there is one. Rows above it are then a title."""

    row: int
    texts: list[str]
    n_recurring: int  # how many of its cells come again in their own column

    @property
    def names_long_columns(self) -> bool:
        return _names_long_columns(self.texts) and not self.n_recurring

    @property
    def is_like_names(self) -> bool:
        filled = list(filter(None, self.texts))
        return not self.n_recurring and 2 * sum(map(_is_number, filled)) <= len(filled)


def find_top(sample: Cells, options: ReadOptions) -> Top:
    """The first row that names a long file's columns, or else the first that is about as full as the rest are wide."""
    rows = [sample.row_texts(row) for row in range(min(len(sample), MOST_TITLE_ROWS if options.skip is None else 1))]
    usual_width = int(np.bincount(sample.widths).argmax())
    used = sum(bool((sample.column(at) != MISSING).any()) for at in range(min(usual_width, 50)))
    full = used - 1 if used > 2 else used  # an index column has no name
    given = {str(name).casefold() for name in [*as_list(options.transaction), *as_list(options.item)]}
    named = [
        row
        for row, texts in enumerate(rows)
        if _names_long_columns(texts) or (len(given) > 1 and given <= set(map(str.casefold, filter(_is_word, texts))))
    ]
    filled = [row for row, texts in enumerate(rows) if len(texts) >= usual_width - 1 and sum(map(bool, texts)) >= full]
    row = next(iter(named + filled), 0)
    return Top(row, rows[row], _count_recurring(sample.rows(row)))


def _count_recurring(cells: Cells) -> int:
    """How many cells of the first row come again in their own column, other than in a few copies of the row."""
    cells = cells.where(np.append(True, ~copies_of(cells.rows(0, 1), cells.rows(1))))
    first = cells.codes[: cells.offsets[1]]
    positions = np.arange(len(cells.codes)) - np.repeat(cells.offsets[:-1], cells.widths)
    again = (cells.codes == np.append(first, MISSING).take(positions, mode="clip")) & (cells.codes != MISSING)
    return len(np.unique(positions[len(first) :][again[len(first) :]]))


def _names_long_columns(texts: list[str]) -> bool:
    return any(map(names_transaction, texts)) and any(map(names_item, texts))


def _is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text))


def _is_word(text: str) -> bool:
    return not _is_number(text)


def has_header(sample: Cells, top: Top, layout: str, options: ReadOptions) -> bool:
    """Whether the top row names the columns, in a file of known layout."""
    if options.header is not None:
        return options.header
    filled = list(filter(None, top.texts))
    if layout == "onehot":
        if not all(text.casefold() in FLAGS for text in filled[1:] or filled):
            return True
        if len(set(filled)) < len(filled):
            return False
    elif layout == "table":
        if top.is_like_names:
            _require_one_header_row(sample.rows(top.row + 1))
            return True
        if 2 * top.n_recurring >= len(filled):
            return False
    else:
        given = [*as_list(options.transaction), *as_list(options.item)]
        if top.names_long_columns or any(_is_word(str(name)) for name in given):
            return True
        if top.n_recurring or any(map(_is_number, filled)):
            return False
        below = sample.row_texts(min(top.row + 1, len(sample) - 1))
        if any(map(_is_number, below)) or any(names_transaction(text) or names_item(text) for text in filled):
            return True
    raise InputError(
        f"cannot tell whether line {sample.lines[top.row]} names the columns: give --header or --no-header"
    )


def _require_one_header_row(body: Cells) -> None:
    """A row of units or of further names would pass for a row of rare categories."""
    if len(body) < 10:
        return
    columns = [body.column(position) for position in range(int(body.widths[0]))]
    repeating = [codes for codes in columns if codes[0] != MISSING and len(np.unique(codes)) < _FEW_VALUES * len(body)]
    is_new = len(repeating) > 1 and not any((codes[1:] == codes[0]).any() for codes in repeating)
    lacks_numbers = any(map(_is_number, body.row_texts(1))) and not any(map(_is_number, body.row_texts(0)))
    if is_new or (lacks_numbers and not _count_recurring(body)):
        raise InputError(
            f"line {body.lines[0]} looks like a second header, as none of its values comes again: "
            "remove it, --skip the lines above it, or give --header if it is data"
        )
