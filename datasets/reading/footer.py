"""Totals and remarks below the data. A row is left out on proof that it is no record; otherwise the user is asked."""

import math
from collections.abc import Callable

import numpy as np

from miners.core.display import counted
from miners.datasets.reading.cells import Cells
from miners.datasets.reading.spellings import NUMBER, PLAIN_FLAGS, is_like_footer, names_total
from miners.inputs.binning import numbers_in
from miners.inputs.codes import MISSING
from miners.inputs.grid import Column
from miners.inputs.notes import Notes, listed
from miners.inputs.questions import AmbiguousError, Choice
from miners.runtime.arrays import Floats

_MOST_ROWS = 10
_FEWEST_TELLING_ROWS = 10
_MOST_ISOLATED = 0.02  # of the baskets: among more, an isolated last one is no surprise


def records_above_footer(rows: Cells, notes: Notes) -> Cells:
    """For rows that make columns."""
    width = int(rows.widths[0]) if len(rows) else 0

    def may_be_footer(row: int) -> bool:
        texts = rows.row_texts(row)
        if not is_like_footer(texts):
            return not texts[0] and row > 2 and _holds_totals(rows.rows(0, row), texts)
        label = _label_position(texts)
        return bool(np.count_nonzero(rows.column(label) == rows.row_codes(row)[label]) == 1)

    def is_no_record(row: int) -> bool:
        texts = rows.row_texts(row)
        if len(texts) < width or _holds_totals(records, texts):
            return True
        has_word_among_figures = _figures(records, _label_position(texts)) is not None
        return has_word_among_figures or (_is_set_apart(rows, len(records)) and sum(map(bool, texts)) == 1)

    if width < 2:
        return rows
    records = rows.rows(0, _first_of_last_rows(len(rows), may_be_footer))
    return _without_footer(rows, len(records), _first_of_last_rows(len(rows), is_no_record, len(records)), notes)


def baskets_above_footer(rows: Cells, notes: Notes, may_ask: bool) -> Cells:
    """Among baskets, a footer shows only by its words being in no other row."""

    def is_isolated(row: int) -> bool:
        words = [
            code
            for code, text in zip(rows.row_codes(row), rows.row_texts(row), strict=True)
            if any(map(str.isalpha, text))
        ]
        return bool(words) and all(np.count_nonzero(rows.codes == code) == 1 for code in words[:5])

    def counts_the_baskets(row: int) -> bool:
        label, *figures = filter(None, rows.row_texts(row))
        return names_total(label) and figures == [str(row)]

    start = _first_of_last_rows(len(rows), is_isolated)
    proved = _first_of_last_rows(len(rows), counts_the_baskets, start)
    if start < proved and len(rows) > 2:
        first = rows.rows(0, 2000)
        counts = np.append(np.bincount(rows.codes[rows.codes != MISSING], minlength=len(rows.texts)), 0)
        n_isolated = np.count_nonzero(np.maximum.reduceat(counts[first.codes], first.offsets[:-1])[:start] == 1)
        is_rare = start >= _FEWEST_TELLING_ROWS and n_isolated <= _MOST_ISOLATED * len(first)
        marked = [
            row for row in range(start, proved) if is_like_footer(rows.row_texts(row)) or _is_set_apart(rows, row)
        ]
        if marked and is_rare and may_ask and (_is_set_apart(rows, marked[0]) or not _may_be_item(rows, marked[0])):
            return _without_footer(rows, marked[0], proved, notes)
        if marked and (is_rare or (start < _FEWEST_TELLING_ROWS and n_isolated <= 1)):
            notes.add(f"{_described(rows, marked[0])} may be a footer: if so, add --footer {len(rows) - marked[0]}")
    return _without_footer(rows, proved, proved, notes)


def _may_be_item(rows: Cells, row: int) -> bool:
    """Whether a row is one cell of a word or two."""
    texts = list(filter(None, rows.row_texts(row)))
    return len(texts) == 1 and len(texts[0].split()) <= 2


def _first_of_last_rows(n_rows: int, is_so: Callable[[int], bool], least: int = 1) -> int:
    start = n_rows
    while start > max(least, n_rows - _MOST_ROWS) and is_so(start - 1):
        start -= 1
    return start


def _without_footer(rows: Cells, suspected: int, proved: int, notes: Notes) -> Cells:
    if suspected < proved:
        choices = [
            Choice({"footer": len(rows) - suspected}, f"without the last {counted(len(rows) - suspected, 'row')}"),
            Choice({"footer": len(rows) - proved}, f"with line {rows.lines[suspected]} as data"),
        ]
        raise AmbiguousError(f"{_described(rows, suspected)} may be a footer", choices)
    if proved < len(rows):
        notes.add(f"left out the totals or footer from line {rows.lines[proved]}")
    return rows.rows(0, proved)


def _described(rows: Cells, row: int) -> str:
    texts = list(filter(None, rows.row_texts(row))) or [""]
    return f"line {rows.lines[row]}, {listed([texts[_label_position(texts)]])},"


def _label_position(texts: list[str]) -> int:
    return next((at for at, text in enumerate(texts) if text and not NUMBER.fullmatch(text)), 0)


def _is_set_apart(rows: Cells, row: int) -> bool:
    """Whether a blank line comes before this row, and hardly anywhere else."""
    return bool(rows.lines[row] > rows.lines[row - 1] + 1 and np.count_nonzero(np.diff(rows.lines[:row]) > 1) <= 1)


def _holds_totals(records: Cells, texts: list[str]) -> bool:
    """Whether a row has figures, and each is the sum of its column or the number of records."""

    def is_total(position: int) -> bool:
        figures = _figures(records, position, [texts[position]])
        if figures is None:
            return texts[position] == str(len(records))
        return texts[position] == str(len(records)) or math.isclose(np.nansum(figures[:-1]), figures[-1], abs_tol=0.006)

    positions = [at for at, text in enumerate(texts) if NUMBER.fullmatch(text)]
    is_labelled = any(map(names_total, texts))
    if not positions or not all(map(is_total, positions)):
        return False
    # Without a label, a record with a gap could pass by chance, unless its column never has one.
    return is_labelled or (
        len(positions) == sum(map(bool, texts))
        and MISSING not in records.column(0)
        and any(texts[at] not in PLAIN_FLAGS for at in positions)
    )


def _figures(records: Cells, position: int, more: list[str] | None = None) -> Floats | None:
    """The cells of a column and then `more` as numbers, true being 1. None unless they all are."""
    codes, cells = np.unique(records.column(position), return_inverse=True)
    texts = [""] * int(codes[0] == MISSING) + records.texts_of(codes[codes != MISSING]).to_pylist() + (more or [])
    values = np.array(
        [str(int(PLAIN_FLAGS[text.casefold()])) if text.casefold() in PLAIN_FLAGS else text for text in texts], object
    )
    parsed = numbers_in(Column(None, np.arange(len(values)), len(values), lambda: values))
    if parsed is None or parsed[1]:
        return None
    return np.append(parsed[0][cells], parsed[0][len(codes) :])
