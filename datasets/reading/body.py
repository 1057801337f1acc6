"""The rows below the header, and the columns that they make."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np

from miners.core.display import counted
from miners.datasets.reading.cells import Cells, as_values
from miners.errors import InputError
from miners.inputs.codes import MISSING, number_column, recode
from miners.inputs.grid import Column, Grid
from miners.inputs.notes import Notes


def without_repeated_headers(body: Cells, header_row: Cells, notes: Notes) -> Cells:
    """Files that were joined repeat their header. Copies that are common, or numbers, are data."""
    if not len(body) or sum(any(map(str.isalpha, text)) for text in header_row.row_texts(0)[:20]) < 2:
        return body
    rows = np.flatnonzero(body.codes[body.offsets[:-1]] == header_row.codes[0])
    rows = rows[body.widths[rows] == len(header_row.codes)]
    for position, code in enumerate(header_row.codes if len(rows) else []):
        rows = rows[body.codes[body.offsets[rows] + position] == code]
    if not 0 < 5 * len(rows) <= len(body):
        return body
    notes.add(f"left out {counted(len(rows), 'repeated header')}")
    return body.where(~np.isin(np.arange(len(body)), rows))


def grid_of(body: Cells, header: Sequence[str] | None) -> Grid:
    """The columns of rows that are all of one width. Without a header they are named 1, 2, 3 and so on."""
    names: list[Hashable] = [*(header or map(str, range(1, int(np.bincount(body.widths, minlength=1).argmax()) + 1)))]
    while len(names) > 1 and not (header and names[-1]) and (body.column(len(names) - 1) == MISSING).all():
        names.pop()  # a separator at the end of each line
    _require_width(body, len(names))
    return Grid(names, len(body), lambda at: column_of(body, at, names[at]), lambda row: f"line {body.lines[row]}")


def column_of(body: Cells, position: int, name: Hashable) -> Column:
    """Every row must have a cell at that position."""
    codes, distinct = number_column(body.codes, body.offsets[:-1], position, len(body.texts))
    texts = body.texts_of(distinct)
    column = Column(name, codes, len(distinct), lambda: as_values(texts)[1])
    if b"." not in bytes(texts.buffers()[2] or b""):  # only 101 and 101.0 are merged, so the values can wait
        return column
    merged, values = as_values(texts)
    codes = codes if merged is None else recode(codes, merged)
    return replace(column, codes=codes, n_values=len(values), make_values=lambda: values)


def _require_width(body: Cells, width: int) -> None:
    widths = body.widths
    is_wrong = widths < width
    if (widths > width).any():
        n_filled = np.append(0, np.cumsum(body.codes != MISSING))
        is_wrong |= n_filled[body.offsets[1:]] > n_filled[np.minimum(body.offsets[:-1] + width, body.offsets[1:])]
    if is_wrong.any():
        row = int(is_wrong.argmax())
        raise InputError(f"line {body.lines[row]} does not fit the {width} columns: it has {widths[row]}")
