"""The baskets layout: each row lists its items."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from miners.core.transactions import Transactions
from miners.datasets.reading.body import data_rows
from miners.datasets.reading.cells import CELLS_PER_STEP, Cells, as_values, matching
from miners.datasets.reading.edges import check_edges
from miners.datasets.reading.header import Top
from miners.datasets.reading.options import Reading, ReadOptions
from miners.datasets.reading.separators import find_separator
from miners.inputs.codes import MISSING, keep_codes, recode
from miners.inputs.grid import Column, chosen_positions, listed
from miners.inputs.names import names_item, names_transaction
from miners.runtime.arrow import numpy_view
from miners.runtime.threads import spans

_SLOT = r"(?i)^(item|product|article|column|col|field|v)[ _.]?\d+$"
_STEM = re.compile(r"[\w .#]*")
_NO_ITEM = r"(?i)^(na|n/a|nan|none|null)$"
_GUARDED = r"^'('*[=+@-])"
_COUNT_OF_ITEMS = "item(s)"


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


def read_baskets(cells: Cells, top: Top, options: ReadOptions, is_layout_given: bool) -> Reading:
    options.require_fit("baskets")
    header = _find_header(cells.sample(), top, options.header)
    notes = [f"took line {cells.lines[header.row]} for a header"] if header else []
    header_row = cells.rows(header.row, header.row + 1) if header else None
    cells, left_out = data_rows(cells.rows(header.row + 1) if header else cells, header_row, has_columns=False)
    notes += left_out
    if header or options.columns is not None or options.ignore is not None:
        names = header.texts if header else []
        names = [*names, *map(str, range(len(names) + 1, int(cells.widths.max(initial=0)) + 1))]
        kept = _item_positions(names, options)
        if len(kept) < len(names):
            positions = np.arange(len(cells.codes)) - np.repeat(cells.offsets[:-1], cells.widths)
            cells = replace(cells, codes=np.where(np.isin(positions, kept), cells.codes, np.int32(MISSING)))
            notes.append(f"left out column {listed([names[at] for at in sorted(set(range(len(names))) - set(kept))])}")
    if (padding := _written_padding(cells)) is not None:
        cells = replace(cells, codes=np.where(cells.codes == padding, np.int32(MISSING), cells.codes))
        notes.append(f"took {cells.texts[padding].as_py()!r} for padding")
    data = transactions_of(_without_formula_guards(cells))
    return Reading(data, "baskets", notes + check_edges(cells, data, options, is_layout_given))


def _written_padding(cells: Cells) -> int | None:
    """The code of a text such as NA, if it only fills rows up to one width. Any but NaN must show it by repeating."""
    codes = np.flatnonzero(matching(cells.texts, _NO_ITEM)).tolist()
    if not codes or not len(cells) or np.ptp(cells.widths) or cells.widths[0] < 2:
        return None
    rows = cells.codes.reshape(len(cells), -1)
    for code in codes:
        is_it = rows == code
        is_last = (is_it[:, :-1] <= (is_it | (rows == MISSING))[:, 1:]).all()
        is_sure = (is_it.sum(axis=1) > 1).any() or cells.texts[code].as_py().casefold() == "nan"
        if is_it.any() and is_last and is_sure:
            return int(code)
    return None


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
    below = data_rows(sample.rows(top.row + 1), sample.rows(top.row, top.row + 1), has_columns=False)[0].codes
    texts_below = sample.texts_of(np.unique(below[below != MISSING]))
    if not names or not len(texts_below):
        return False
    if len(names) == 1 and names_item(names[0]):
        if not _names_no_item(top.texts[0]):
            return names[0] not in texts_below.to_pylist()
        keys = sample.column(0)  # "TID,Items" heads baskets only if rows run on and no key repeats
        return bool(sample.widths.max() > len(top.texts)) and len(np.unique(keys)) == len(keys)
    stem = names[0].rstrip("01")
    counts_up = names in ([f"{stem}{first + step}" for step in range(len(names))] for first in (0, 1))
    pattern = rf"^{re.escape(stem)}\d+$" if counts_up and len(names) > 1 and _STEM.fullmatch(stem) else _SLOT
    is_shared = matching(texts_below, pattern).any() and not _names_no_item(top.texts[0])
    return all(re.match(pattern, name) for name in names) and not is_shared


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
