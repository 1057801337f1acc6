"""Titles and footers around baskets. They show only as strangers: rows whose items are in no other row."""

import numpy as np

from miners.core.transactions import Transactions
from miners.datasets.reading.cells import Cells
from miners.datasets.reading.header import MOST_TITLE_ROWS
from miners.datasets.reading.options import ReadOptions
from miners.errors import InputError
from miners.inputs.grid import listed

_FEWEST_TELLING_ROWS = 10
_MOST_STRANGERS = 0.02  # of the rows: among more, one at an end is no surprise


def check_edges(cells: Cells, data: Transactions, options: ReadOptions, is_layout_given: bool) -> list[str]:
    """Ask about strangers at either end if they are probably no baskets, and otherwise return a note on them."""
    if len(data) < 3 or not data.n_items or isinstance(data.labels[0], int):
        return []

    def is_stranger(row: int) -> bool:
        items = data.items[data.offsets[row] : data.offsets[row + 1]]
        return bool(len(items)) and data.item_counts[items[0]] == 1  # the commonest comes first

    def doubt(row: int, what: str, remedy: str) -> str:
        return f"line {cells.lines[row]}, {listed(cells.row_texts(row)[:1])}, may be a {what}: if so, {remedy}"

    edge = range(min(MOST_TITLE_ROWS, len(data) - 1))
    start = next((step for step in edge if not is_stranger(step)), 0)
    stop = len(data) - next((step for step in edge if not is_stranger(len(data) - 1 - step)), 0)
    if (start, stop) == (0, len(data)):
        return []
    between = range(start, min(len(cells.sample()), stop))
    is_odd = len(between) >= _FEWEST_TELLING_ROWS and sum(map(is_stranger, between)) <= _MOST_STRANGERS * len(between)
    # The row after the file's only blank line, if it has one.
    gaps = np.flatnonzero(np.diff(cells.lines) > 1) + 1
    gap = int(gaps[0]) if len(gaps) == 1 and len(between) > 2 else 0

    notes = []
    if start and options.skip is None and options.header is None:
        is_apart = 0 < gap <= start
        notes.append(doubt(0, "title or header", f"add --skip {cells.lines[gap if is_apart else start] - 1}"))
        if (is_odd and is_apart) if is_layout_given else (is_odd or is_apart):
            raise InputError(f"{notes[-1]}; if it is a basket, add --skip 0")
    if stop < len(data):
        is_apart = gap >= stop
        notes.append(doubt(gap if is_apart else stop, "footer", "remove it"))
        is_sentence = len(cells.row_texts(stop)[0].split()) > 3
        if is_odd and (is_apart or is_sentence) and not is_layout_given:
            raise InputError(f"{notes[-1]}; if it is a basket, give --layout baskets")
    return notes
