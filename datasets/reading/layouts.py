"""From named columns to transactions, in each layout."""

import json
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from miners.core.display import counted
from miners.datasets.reading.cells import as_values, distinct_texts
from miners.datasets.reading.options import NO_LISTS, Reading, ReadOptions
from miners.datasets.reading.spellings import FLAGS, LIST_BRACKETS, ListStyle, is_nested, list_style
from miners.errors import InputError
from miners.inputs.binning import numbers_in
from miners.inputs.codes import MISSING, group_entries, keep_codes, recode
from miners.inputs.encoded import Conversion, Encoded, IdColumns
from miners.inputs.grid import NO_VALUE, Column, Grid, as_list
from miners.inputs.long import encode_long
from miners.inputs.notes import Notes, listed
from miners.inputs.questions import AmbiguousError, Choice
from miners.inputs.table import encode_table
from miners.labels import to_arrow
from miners.runtime.arrays import Int32s
from miners.runtime.arrow import numpy_view, wrap

_PROBED_LISTS = 1000
_JSON_ESCAPES = re.compile(r"(?<!\\)(\\u[0-9a-fA-F]{4})+")


def read_grid(grid: Grid, options: ReadOptions, notes: Notes) -> Reading:
    """`notes` are those on the way from the file to the grid."""
    chosen = {"columns": options.columns, "ignore": options.ignore, "transaction": options.transaction}
    if options.layout == "long":
        made = encode_long(grid, item=options.item, **chosen | {"columns": options.wanted_columns()})
    elif options.layout == "table":
        like = None if options.like is None else options.like.scheme
        made = encode_table(grid, bins=None if like else options.bins, missing=options.missing, like=like, **chosen)
    elif options.layout == "onehot":
        made = _encode_onehot(grid, options)
    else:
        made = Conversion(_encode_lists(grid.column(options.item), options.list_separator), ids_in(grid, options))
        made.notes.add(f"items from the lists in column {listed([grid.names[grid.position(options.item)]])}", False)
    made.notes.extend(notes)
    return Reading.of(made, str(options.layout))


def ids_in(grid: Grid, options: ReadOptions) -> IdColumns:
    return tuple(grid.column(name).cells() for name in as_list(options.transaction))


def _encode_lists(column: Column, separator: str | None) -> Encoded:
    """Each cell of one column lists a basket, as "tea, milk" or "['tea', 'milk']"."""
    cells = list(map(str, column.values.tolist()))
    style = list_style(cells[:_PROBED_LISTS]) or list_style(cells) or ListStyle(",", False)
    if style.has_brackets and separator != NO_LISTS and cells and is_nested(cells[0]):
        raise InputError(
            f"column {column.name!r} holds lists within lists, as {listed(cells[:1])}: save one list a cell"
        )
    if separator is not None:
        style = style._replace(separator="\0" if separator == NO_LISTS else separator)
    if style.has_brackets:
        cells = [_JSON_ESCAPES.sub(_unescaped, text) if "\\u" in text else text for text in cells]
    texts = to_arrow([*cells, ""])  # the last stands for an empty cell
    if style.has_brackets:
        texts = pc.replace_substring_regex(texts, LIST_BRACKETS, r"\1\2\3\4")
    if style.has_brackets or any('"' in text or "'" in text for text in cells):
        texts = pc.replace_substring_regex(texts, style.entry, "\\1\\2\\3\0")
        lists = pc.split_pattern(pc.replace_substring_regex(texts, r"""\\(['"\\])""", r"\1"), "\0")
    else:
        lists = pc.utf8_split_whitespace(texts) if style.separator == " " else pc.split_pattern(texts, style.separator)
    lists = lists.cast(pa.large_list(pa.large_string()))
    codes, items = distinct_texts(lists.flatten())
    merged, labels = as_values(items)
    coded = pa.LargeListArray.from_arrays(lists.offsets, wrap(codes if merged is None else recode(codes, merged)))
    rows = coded.take(wrap(column.codes % len(texts)))
    return Encoded(numpy_view(rows.offsets, np.int64), numpy_view(rows.flatten(), np.int32), labels.tolist())


def _unescaped(escapes: re.Match[str]) -> str:
    return str(json.loads(f'"{escapes[0]}"'))


def _encode_onehot(grid: Grid, options: ReadOptions) -> Conversion:
    if options.missing == "item":
        raise InputError("in a one-hot file, --missing is absent or drop")
    ids = ids_in(grid, options)
    grid = grid.select(options.columns, as_list(options.ignore) + as_list(options.transaction))
    grid.require_distinct_names()
    rows_of_item, is_complete = [np.zeros(0, np.int32)], np.ones(grid.n_rows, bool)
    unflagged: list[Column] = []
    first_gap, has_false, n_with_gaps = "", False, 0
    for column in grid.columns():
        flags = _flags_of(column, bool(options.amounts))
        if flags is None:
            unflagged.append(column)
            continue
        cells, has_false = recode(column.codes, flags), has_false or 0 in flags
        rows_of_item.append(np.flatnonzero(cells > 0).astype(np.int32))
        if cells.min(initial=0) == MISSING:
            first_gap = first_gap or f"{grid.place(int(cells.argmin()))}: column {column.name!r} has no value"
            is_complete &= cells != MISSING
            n_with_gaps += 1
    if unflagged:
        raise _question_on_unflagged(grid, unflagged, bool(options.amounts))
    marks_only_presence = not has_false and 2 * n_with_gaps > len(grid.names)  # so that an empty cell says false
    if first_gap and not marks_only_presence and options.missing is None and not options.amounts:
        choices = [Choice({"missing": "absent"}, "with an empty cell as false")]
        raise AmbiguousError(
            first_gap, choices + [Choice({"missing": "drop"}, "without such rows")] * bool(is_complete.any())
        )

    rows, notes = np.concatenate(rows_of_item), Notes()
    items = np.repeat(np.arange(len(grid.names), dtype=np.int32), [len(own) for own in rows_of_item[1:]])
    n_rows = grid.n_rows
    if first_gap and options.missing == "drop":
        n_rows, items = int(is_complete.sum()), items[is_complete[rows]]
        rows = keep_codes(rows[is_complete[rows]], is_complete)
        ids = tuple(part[is_complete] for part in ids) or (np.flatnonzero(is_complete),)
        notes.add(f"dropped {counted(grid.n_rows - n_rows, 'row')} with missing values", is_surprise=False)
    return Conversion(Encoded(*group_entries(rows, items, n_rows), grid.names), ids, notes)


def _flags_of(column: Column, takes_amounts: bool) -> Int32s | None:
    """1, 0 or MISSING for each of the column's values. None if one is something else."""
    flags = [_flag(value) for value in column.values[: len(FLAGS) * 4]]
    if None not in flags and len(flags) == column.n_values:
        return np.array(flags, np.int32)
    parsed = numbers_in(column) if takes_amounts else None
    return (
        None if parsed is None or parsed[1] else np.where(np.isnan(parsed[0]), MISSING, parsed[0] > 0).astype(np.int32)
    )


def _flag(value: object) -> int | None:
    text = str(value).casefold()
    return MISSING if text in NO_VALUE else FLAGS.get(text)


def _question_on_unflagged(grid: Grid, columns: list[Column], takes_amounts: bool) -> AmbiguousError:
    first, names = columns[0], [column.name for column in columns]
    code = next((code for code, value in enumerate(first.values) if _flag(value) is None), 0)
    words = [column.name for column in columns if _flags_of(column, takes_amounts=True) is None]
    choices = [Choice({"ignore": names}, f"without column {listed(names)}")] * (
        2 * len(names) < len(grid.names) or len(words) == len(names)
    )
    if len(words) < len(names) and not takes_amounts:
        choices.insert(0, Choice({"amounts": True}, "with an amount above 0 as present"))
    value = listed(first.values[code : code + 1].tolist())
    place = grid.place(first.first_row_with(code))
    return AmbiguousError(f"{place}: column {first.name!r} holds {value}, not 0, 1, true or false", choices)
