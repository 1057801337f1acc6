"""Signs that rows are not plain baskets. Any text reads as baskets, so a mistake would otherwise go unnoticed."""

import numpy as np

from miners.datasets.reading.cells import Cells, as_values, matching
from miners.datasets.reading.header import Top
from miners.datasets.reading.options import unclear_layout
from miners.inputs.codes import MISSING

_FEWEST_TELLING_ROWS = 5


def require_plain_baskets(sample: Cells, top: Top) -> None:
    """Refuse to take rows for baskets where they may as well be something else."""
    may_be_header = top.is_like_names and _is_unique(sample, top.row)
    body = sample.rows(top.row) if may_be_header else sample
    is_filled = sample.codes != MISSING
    lengths = body.count_per_row(body.codes != MISSING)
    usual_width, usual_length = np.bincount(body.widths).argmax(), np.bincount(lengths).argmax()
    require_single_items(body)
    if len(sample) > 1 and usual_length > 1 and np.mean(lengths == usual_length) >= 0.9:
        raise unclear_layout(f"{'all' if (lengths == usual_length).all() else 'most'} rows have {usual_length} cells")
    if len(body) > 1 and usual_width > 1 and np.mean(body.widths == usual_width) >= 0.75:
        follows_gap = np.append(False, is_filled[1:] & ~is_filled[:-1])
        follows_gap[sample.offsets[:-1]] = False
        if follows_gap.any():
            raise unclear_layout(f"its rows have {usual_width} columns with empty cells among them")
        if may_be_header and lengths[0] == lengths.max():
            raise unclear_layout(f"line {sample.lines[top.row]} may be the header of {usual_width} columns")
    if len(sample) >= _FEWEST_TELLING_ROWS and lengths.max() > 1:
        _require_items_in_first_column(sample)


def require_single_items(rows: Cells) -> None:
    """A whole basket may stand in one cell, perhaps after its ID."""
    is_filled = rows.codes != MISSING
    n_lists = matching(rows.texts_of(rows.codes[is_filled]), "[,;]").sum()
    if rows.count_per_row(is_filled).max() <= 2 and 3 * n_lists > len(rows):
        raise unclear_layout("a cell may list several items (if so, name or number its column with --item)")


def _is_unique(sample: Cells, row: int) -> bool:
    """Whether no other row has any of this row's texts."""
    own = sample.rows(row, row + 1).codes
    own = own[own != MISSING]
    return int(np.isin(sample.codes, own).sum()) == len(own)


def _require_items_in_first_column(sample: Cells) -> None:
    """A first column that shares nothing with the others may hold IDs, counts or a table's first attribute."""
    body = sample.rows(1)
    first, others = body.column(0), np.delete(body.codes, body.offsets[:-1])
    others = np.unique(others[others != MISSING])
    first_texts = body.texts_of(first[first != MISSING])
    values = as_values(first_texts)
    counts_up = values.dtype != object and bool((np.diff(values) == 1).all())
    stands_apart = not np.isin(first, others).any() and np.mean(body.count_per_row(body.codes != MISSING) > 1) > 0.9
    is_varied = len(body) >= 20 and (2 * len(np.unique(first)) > len(body) or np.ptp(body.widths) == 0)
    if counts_up or (stands_apart and (is_varied or matching(first_texts, r"\d").all())):
        raise unclear_layout("the first column may hold IDs and not items (if so, add --ignore 1)")
