"""The baskets layout: each row lists its items."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from miners.datasets.reading.cells import CELLS_PER_STEP, Cells, as_values, matching
from miners.datasets.reading.header import Top
from miners.datasets.reading.options import Reading, ReadOptions, unclear_layout
from miners.datasets.reading.separators import find_separator
from miners.inputs.codes import MISSING, keep_codes, recode
from miners.inputs.grid import Column, chosen_positions, listed, numpy_view
from miners.inputs.long import names_item, names_transaction
from miners.runtime.threads import spans
from miners.transactions import Transactions

_SLOT = r"(?i)^(item|product|article|column|col|field|v)[ _.]?\d+$"
_GUARDED = r"^'('*[=+@-])"
_COUNT_OF_ITEMS = "item(s)"
_FEWEST_TELLING_ROWS = 5


def transactions_of(cells: Cells) -> Transactions:
    """Every cell is an item. Only the texts in use decide whether the labels are integers, not a header's."""
    is_used = np.zeros(len(cells.texts) + 1, bool)
    for start, stop in spans(len(cells.codes), CELLS_PER_STEP):
        is_used[cells.codes[start:stop]] = True
    used = np.flatnonzero(is_used[:-1])
    codes = cells.codes if len(used) == len(cells.texts) else keep_codes(cells.codes, is_used[:-1])
    return Transactions.from_codes(cells.offsets, codes, as_values(cells.texts_of(used)).tolist())


def _without_formula_guards(cells: Cells) -> Cells:
    """An apostrophe before =, +, - or @ tells a spreadsheet that a cell is text. It is no part of the item."""
    if not matching(cells.texts, _GUARDED).any():
        return cells
    merged = pc.replace_substring_regex(cells.texts, _GUARDED, r"\1", max_replacements=1).dictionary_encode()
    return replace(cells, codes=recode(cells.codes, numpy_view(merged.indices, np.int32)), texts=merged.dictionary)


def read_baskets(cells: Cells, top: Top, options: ReadOptions) -> Reading:
    options.require_fit("baskets")
    header = _find_header(cells.sample(), top, options.header)
    notes = [f"took line {cells.lines[header.row]} for a header"] if header else []
    if header:
        cells = cells.rows(header.row + 1)
    if header or options.columns is not None or options.ignore is not None:
        names = header.texts if header else []
        names = [*names, *map(str, range(len(names) + 1, int(cells.widths.max(initial=0)) + 1))]
        kept = _item_positions(names, options)
        if len(kept) < len(names):
            positions = np.arange(len(cells.codes)) - np.repeat(cells.offsets[:-1], cells.widths)
            cells = replace(cells, codes=np.where(np.isin(positions, kept), cells.codes, np.int32(MISSING)))
            notes.append(f"left out column {listed([names[at] for at in sorted(set(range(len(names))) - set(kept))])}")
    return Reading(transactions_of(_without_formula_guards(cells)), "baskets", notes)


def _find_header(sample: Cells, top: Top, has_header: bool | None) -> Top | None:
    """Above ragged rows, a header need not be the first full row."""
    first = Top(0, sample.row_texts(0), 0)
    if has_header is not None:
        return first if has_header else None
    return next((row for row in (top, first) if is_basket_header(sample, row)), None)


def _item_positions(names: list[str], options: ReadOptions) -> list[int]:
    kept = chosen_positions(names, options.columns, options.ignore)
    return [at for at in kept if at or options.columns is not None or not _names_no_item(names[0])]


def _names_no_item(name: str) -> bool:
    return name.casefold() in ("", "id", _COUNT_OF_ITEMS) or names_transaction(name)


def is_basket_header(sample: Cells, top: Top) -> bool:
    """Whether the top row only numbers the slots, as "Item 1,Item 2" or pandas' "0,1,2" do, or says "items"."""
    names = list(filter(None, top.texts[1:] if _names_no_item(top.texts[0]) else top.texts))
    below = sample.rows(top.row + 1).codes
    texts_below = sample.texts_of(np.unique(below[below != MISSING]))
    if not names or not len(texts_below):
        return False
    if len(names) == 1 and names_item(names[0]):
        if not _names_no_item(top.texts[0]):
            return names[0] not in texts_below.to_pylist()
        keys = sample.column(0)  # "TID,Items" heads baskets only if rows run on and no key repeats
        return bool(sample.widths.max() > len(top.texts)) and len(np.unique(keys)) == len(keys)
    counts_up = names in ([str(first + step) for step in range(len(names))] for first in (0, 1))
    pattern = r"^\d+$" if counts_up and len(names) > 1 else _SLOT
    is_shared = matching(texts_below, pattern).any() and not _names_no_item(top.texts[0])
    return all(re.match(pattern, name) for name in names) and not is_shared


def require_plain_baskets(sample: Cells, top: Top) -> None:
    """Refuse to take rows for baskets where they may as well be something else."""
    may_be_header = top.is_like_names and _is_unique(sample, top.row)
    body = sample.rows(top.row) if may_be_header else sample
    is_filled = sample.codes != MISSING
    lengths = body.count_per_row(body.codes != MISSING)
    usual_width, usual_length = np.bincount(body.widths).argmax(), np.bincount(lengths).argmax()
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
    gaps = np.flatnonzero(np.diff(sample.lines) > 1)
    if (
        len(gaps) == 1
        and gaps[0] < min(10, len(sample) // 3)
        and all(_is_unique(sample, row) for row in range(gaps[0] + 1))
    ):
        line = sample.lines[gaps[0] + 1]
        raise unclear_layout(
            f"what stands above line {line} may be a title (if so, add --skip {line - 1})", ["baskets"]
        )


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


def read_listed_baskets(column: Column) -> Reading:
    """Each cell of one column lists a basket, as "tea, milk" or "['tea', 'milk']"."""
    texts = pc.utf8_trim(pa.array(column.values).cast(pa.string()), "[]{} ")
    separator = find_separator([text.replace('"', "") for text in texts[:1000].to_pylist() if text], "csv")
    quoted_or_bare = rf"""\s*(?:'([^']*)'|"([^"]*)"|([^{re.escape(separator)}]*))\s*(?:{re.escape(separator)}|$)"""
    lists = pc.split_pattern(pc.replace_substring_regex(texts, quoted_or_bare, "\\1\\2\\3\0"), "\0")
    lists = lists.take(pa.array(column.codes, mask=column.codes == MISSING)).fill_null([])
    entries = pc.utf8_trim_whitespace(lists.flatten())
    items = pc.if_else(pc.equal(entries, ""), None, entries).dictionary_encode()
    codes = items.indices.fill_null(MISSING).to_numpy()
    data = Transactions.from_codes(lists.offsets.to_numpy(), codes, as_values(items.dictionary).tolist())
    return Reading(data, "baskets", [f"items from the lists in column {listed([column.name])}"])
