"""CSV and its kin, in any layout."""

import contextlib
import re
from dataclasses import replace

from miners.core.display import counted
from miners.core.transactions import Transactions
from miners.datasets.reading import baskets
from miners.datasets.reading.body import data_rows, grid_of
from miners.datasets.reading.cells import Cells, read_cells
from miners.datasets.reading.detection import layout_of_grid
from miners.datasets.reading.doubts import require_plain_baskets, require_single_items
from miners.datasets.reading.header import Top, find_top, has_header
from miners.datasets.reading.layouts import read_grid
from miners.datasets.reading.numbered import is_numbered, read_numbered
from miners.datasets.reading.options import Reading, ReadOptions, unclear_layout
from miners.datasets.reading.separators import find_separator
from miners.datasets.reading.streams import Text
from miners.errors import InputError

_EXCELS_HINT = re.compile(r'"?sep=([ -~\t])"?\n')
_JSON_OBJECT = re.compile(r'\[?\s*\{\s*"[^"]*"\s*:')
_PRINTED_LIST = re.compile(r"\s*[\[{][^\[\]{}]*[\]}]\s*")  # as ['tea', 'milk'] or {tea,milk}
_NO_SEPARATOR = "\0"  # which `Text` has removed
_SAMPLE_LINES = 200


def read_delimited(text: Text, format: str | None, layout: str | None, options: ReadOptions) -> Reading:
    separator = options.separator
    if hint := _EXCELS_HINT.match(text.head):
        text.skip(1)
        separator = separator or hint[1]
    lines = text.head_lines(_SAMPLE_LINES)
    if lines and lines[0].startswith("```"):
        raise InputError("the file starts with a Markdown code fence; remove the fences")
    if lines and separator is None and _JSON_OBJECT.match(lines[0]):
        raise InputError("this looks like JSON; if it has one object a line, give --format jsonl")
    if lines and separator is None and layout in (None, "baskets") and all(map(_PRINTED_LIST.fullmatch, lines)):
        options.require_fit("baskets")
        return baskets.read_listed_baskets(grid_of(read_cells(text, _NO_SEPARATOR), None).column_at(0))
    if is_numbered(lines, format):
        separator = separator or " "
    separator = separator or find_separator(lines, format)
    cells = read_cells(text, separator)
    if not len(cells):
        return Reading(Transactions.from_baskets([]), layout or "baskets")
    reading = read_numbered(cells, format, layout, options) if separator == " " else None
    reading = reading or _read_below_comments(cells, separator, layout, options)
    return replace(reading, separator=separator if len(cells.codes) > len(cells) else None)


def _read_below_comments(cells: Cells, separator: str, layout: str | None, options: ReadOptions) -> Reading:
    n_comments = _count_comments(cells, separator) if options.skip is None else 0
    reading = _read_cells(cells.rows(n_comments), layout, options)
    if n_comments:
        reading.notes.append(f"skipped {counted(n_comments, 'comment')}")
    if separator == " ":
        reading.notes.insert(0, "split at spaces")
    return reading


def _count_comments(cells: Cells, separator: str) -> int:
    """How many rows at the top are remarks such as "# Exported on Monday". "#1 seller" is an item."""

    def is_comment(row: int) -> bool:
        first, *others = cells.row_texts(row)
        return first == "#" if separator == " " else first.startswith("# ") and not any(others)

    return next((row for row in range(min(len(cells), _SAMPLE_LINES)) if not is_comment(row)), 0)


def _read_cells(cells: Cells, layout: str | None, options: ReadOptions) -> Reading:
    sample = cells.sample()
    top = find_top(sample, options)
    is_layout_given = layout is not None
    layout = layout or _detect_layout(sample, top, options)
    if layout == "baskets" and options.item is None:
        return baskets.read_baskets(cells, top, options, is_layout_given)

    header = top.texts if has_header(sample, top, layout, options) else None
    body, notes = _rows_below(cells, top) if header else data_rows(cells, None)
    grid = grid_of(body, header, question_mark_is_missing=layout in ("table", "onehot"))
    if layout == "baskets":
        options.require_fit(layout)
        reading = baskets.read_listed_baskets(grid.column(options.item))
    else:
        reading = read_grid(grid, layout, options)
    if not header:
        reading.notes.append("no header")
    elif top.row:
        reading.notes.append(f"skipped {counted(top.row, 'line')} above the header")
    reading.notes += notes
    return reading


def _rows_below(cells: Cells, top: Top) -> tuple[Cells, list[str]]:
    return data_rows(cells.rows(top.row + 1), cells.rows(top.row, top.row + 1))


def _detect_layout(sample: Cells, top: Top, options: ReadOptions) -> str:
    grid = None
    if options.header is not False and len(set(top.texts) - {""}) == sum(map(bool, top.texts)):
        with contextlib.suppress(InputError):  # rows of several widths
            grid = grid_of(_rows_below(sample, top)[0], top.texts)
    layout = layout_of_grid(grid, options) if grid else None
    if layout == "onehot" and top.texts != ["0", "1"][: len(top.texts)] and len(top.texts) > 1:
        return layout
    if options.item is not None and sample.widths.max() == 1:
        return "baskets"
    if baskets.is_basket_header(sample, top):
        require_single_items(sample.rows(top.row + 1))
        return "baskets"
    if layout in ("long", "table") and (top.is_like_names or options.header):
        return layout
    if top.names_long_columns or options.item is not None:
        if grid is None or not grid.n_rows:
            return "long"  # which then names any line that does not fit
        if options.item is not None:
            raise InputError("give --transaction for a long file, or --layout baskets if each cell lists a basket")
        raise unclear_layout("no transaction has a second row (if one column lists the items, name it with --item)")
    require_plain_baskets(sample, top)
    return "baskets"
