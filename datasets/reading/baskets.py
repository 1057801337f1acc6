"""The baskets layout: each row lists its items."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from miners.datasets.reading.body import column_of
from miners.datasets.reading.cells import Cells, as_values, distinct_texts, matching
from miners.datasets.reading.options import LAST_CELL, ReadOptions
from miners.errors import InputError
from miners.inputs.codes import MISSING, keep_codes, recode
from miners.inputs.encoded import Encoded, IdColumns
from miners.inputs.grid import as_list, chosen_positions, position_of
from miners.inputs.notes import Notes, listed
from miners.runtime.arrays import Bools
from miners.runtime.threads import spans

_NO_ITEM = r"(?i)^(na|n/a|nan|none|null|-|\?|\\N)$"
_GUARDED = r"^'('*[=+@-])"
_CELLS_PER_STEP = 1 << 18


def encode_cells(cells: Cells, may_have_unused_texts: bool = True) -> Encoded:
    """Every cell is an item. Only the texts in use decide whether the labels are integers, not a header's."""
    codes, texts = cells.codes, cells.texts
    if may_have_unused_texts and not (is_used := _used_texts(cells)).all():
        codes, texts = keep_codes(codes, is_used), cells.texts_of(np.flatnonzero(is_used))
    merged, labels = as_values(texts)
    return Encoded(cells.offsets, codes if merged is None else recode(codes, merged), labels.tolist())


def _used_texts(cells: Cells) -> Bools:
    is_used = np.zeros(len(cells.texts) + 1, bool)
    for start, stop in spans(len(cells.codes), _CELLS_PER_STEP):
        is_used[cells.codes[start:stop]] = True
    return is_used[:-1]


def items_and_ids(
    cells: Cells, header: list[str], options: ReadOptions, id_pattern: str | None
) -> tuple[Cells, IdColumns]:
    """Empty the cells that the options leave out. `id_pattern` parts an ID from an item that shares its cell."""
    if options.columns is None and options.ignore is None and options.transaction is None:
        return cells, ()
    names: list[Hashable] = [*header, *map(str, range(len(header) + 1, int(cells.widths.max(initial=0)) + 1))]
    ignored = [name for name in as_list(options.ignore) if name != LAST_CELL or name in names]
    if len(ignored) < len(as_list(options.ignore)):
        filled = np.flatnonzero(cells.codes != MISSING)
        cells = cells.without(filled[np.searchsorted(filled, cells.offsets[1:]) - 1])
    keys = [position_of(names, name) for name in as_list(options.transaction)]
    if keys == [0] and id_pattern:
        cells, ids = _parted_ids(cells, id_pattern)
        keys = []
    else:
        if len(cells) and keys and cells.widths.min() <= max(keys):
            raise InputError(f"line {cells.lines[cells.widths.argmin()]} has no column {listed([names[max(keys)]])}")
        ids = tuple(column_of(cells, key, names[key]).cells() for key in keys)
    kept = set(chosen_positions(names, options.columns, ignored)) - set(keys)
    left_out = [cells.offsets[:-1][cells.widths > at] + at for at in range(len(names)) if at not in kept]
    return cells.without(np.concatenate(left_out)) if left_out else cells, ids


def _parted_ids(cells: Cells, pattern: str) -> tuple[Cells, IdColumns]:
    firsts = cells.column(0)
    parts = pc.extract_regex(cells.texts_of(firsts.clip(0)), pattern)
    if parts.null_count or MISSING in firsts:
        row = np.flatnonzero(parts.is_null().to_numpy(zero_copy_only=False) | (firsts == MISSING))[0]
        raise InputError(f"line {cells.lines[row]} does not begin with an ID, as the others do")
    codes = cells.codes.copy()
    codes[cells.offsets[:-1]] = len(cells.texts) + np.arange(len(cells))
    id_codes, id_texts = distinct_texts(parts.field("id"))
    ids = column_of(Cells(np.arange(len(cells) + 1), id_codes.copy(), cells.lines, id_texts), 0, "id").cells()
    return replace(cells, codes=codes).with_texts(pa.concat_arrays([cells.texts, parts.field("item")])), (ids,)


def without_padding_and_guards(cells: Cells, notes: Notes) -> Cells:
    """An apostrophe before =, +, - or @ tells a spreadsheet that a cell is text. It is no part of the item."""
    if (padding := _written_padding(cells)) is not None:
        notes.add(f"took {cells.texts[padding].as_py()!r} for padding")
        cells = cells.without(cells.codes == padding)
    if b"'" in bytes(cells.texts.buffers()[2] or b"") and matching(cells.texts, _GUARDED).any():
        return cells.with_texts(pc.replace_substring_regex(cells.texts, _GUARDED, r"\1", max_replacements=1))
    return cells


def _written_padding(cells: Cells) -> int | None:
    """The code of a text such as NA, if it only fills rows up to one width. Any but NaN must show it by repeating."""
    if not len(cells) or np.ptp(cells.widths) or cells.widths[0] < 2:
        return None
    rows = cells.codes.reshape(len(cells), -1)
    for code in np.flatnonzero(matching(cells.texts, _NO_ITEM)).tolist():
        is_it = rows == code
        is_last = (is_it[:, :-1] <= (is_it | (rows == MISSING))[:, 1:]).all()
        is_sure = (is_it.sum(axis=1) > 1).any() or cells.texts[code].as_py().casefold() == "nan"
        if is_it.any() and is_last and is_sure:
            return int(code)
    return None
