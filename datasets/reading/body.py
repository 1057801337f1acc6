"""The rows below the header: leaving out those that are no data, and making columns of the rest."""

import re
from collections.abc import Hashable

import numpy as np

from miners.core.display import counted
from miners.datasets.reading.cells import Cells, as_values, matching
from miners.errors import InputError
from miners.inputs.codes import MISSING, keep_codes, number_column
from miners.inputs.grid import Column, Grid
from miners.runtime.arrays import Bools

TOTAL = re.compile(r"(grand |sub-?)?(total[es]?|sum(me)?|totaal|gesamt(summe)?|(gesamt)?ergebnis):?", re.IGNORECASE)

_MOST_FOOTER_ROWS = 10


def data_rows(rows: Cells, header_row: Cells | None, has_columns: bool = True) -> tuple[Cells, list[str]]:
    """The rows without a footer and copies of the header, and a note on each."""
    body, notes = _without_footer(rows, has_columns)
    if header_row and (is_copy := copies_of(header_row, body)).any():
        body = body.where(~is_copy)
        notes.append(f"left out {counted(int(is_copy.sum()), 'repeated header')}")
    return body, notes


def copies_of(header_row: Cells, body: Cells) -> Bools:
    """The rows that repeat a header, as in files that were joined. Copies that are common, or numbers, are data."""
    is_copy = np.zeros(len(body), bool)
    if not len(body) or sum(any(map(str.isalpha, text)) for text in header_row.row_texts(0)) < 2:
        return is_copy
    rows = np.flatnonzero(body.widths == len(header_row.codes))
    for position, code in enumerate(header_row.codes):
        rows = rows[body.codes[body.offsets[rows] + position] == code]
    is_copy[rows] = 5 * len(rows) <= len(body)
    return is_copy


def _without_footer(rows: Cells, has_columns: bool) -> tuple[Cells, list[str]]:
    """Leave out the last rows if they are totals or, below columns, lone remarks such as "Exported on Monday"."""

    def is_footer(row: int) -> bool:
        texts = rows.row_texts(row)
        position, text = next(((at, text) for at, text in enumerate(texts) if text), (0, ""))
        is_remark = " " in texts[0] and not any(texts[1:]) and has_columns and len(rows.row_texts(0)) > 1
        # Among baskets the word may be an item, unless figures follow it.
        has_figures = any(texts[position + 1 :]) and not any(map(str.isalpha, "".join(texts[position + 1 :])))
        if not (is_remark or (TOTAL.fullmatch(text) and (has_columns or has_figures))):
            return False
        column = rows.column(position)
        return int((column == column[row]).sum()) == 1  # or else it is one of its column's values

    stop = len(rows)
    while stop > max(1, len(rows) - _MOST_FOOTER_ROWS) and is_footer(stop - 1):
        stop -= 1
    if stop == len(rows):
        return rows, []
    return rows.rows(0, stop), [f"left out the totals or footer from line {rows.lines[stop]}"]


def grid_of(body: Cells, header: list[str] | None, question_mark_is_missing: bool = False) -> Grid:
    """The columns of rows that are all of one width. Without a header they are named 1, 2, 3 and so on."""
    names: list[Hashable] = [*(header or map(str, range(1, int(np.bincount(body.widths).argmax()) + 1)))]
    while len(names) > 1 and not names[-1] and (body.column(len(names) - 1) == MISSING).all():
        names.pop()  # a separator at the end of each line
    _require_width(body, len(names))
    no_value = np.flatnonzero(matching(body.texts, r"^\?$")) if question_mark_is_missing else np.zeros(0, np.int64)

    def column_at(position: int) -> Column:
        codes, distinct = number_column(body.codes, body.offsets[:-1], position, len(body.texts))
        if not (is_value := ~np.isin(distinct, no_value)).all():
            codes, distinct = keep_codes(codes, is_value), distinct[is_value]
        return Column(names[position], codes, len(distinct), lambda: as_values(body.texts_of(distinct)))

    return Grid(names, len(body), column_at, lambda row: f"line {body.lines[row]}")


def _require_width(body: Cells, width: int) -> None:
    widths = body.widths
    is_wrong = widths < width
    if (widths > width).any():
        n_filled = np.append(0, np.cumsum(body.codes != MISSING))
        is_wrong |= n_filled[body.offsets[1:]] > n_filled[np.minimum(body.offsets[:-1] + width, body.offsets[1:])]
    if is_wrong.any():
        row = int(is_wrong.argmax())
        raise InputError(f"line {body.lines[row]} does not fit the {width} columns: it has {widths[row]}")
