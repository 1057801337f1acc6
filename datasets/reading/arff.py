"""Weka's ARFF. A row is dense, between commas, tabs or spaces, or sparse, as `{1 t, 4 high}`."""

import re

import numpy as np
import pyarrow as pa

from miners.datasets.reading.cells import Cells, matching, read_cells
from miners.datasets.reading.declared import DeclaredFile
from miners.datasets.reading.splitting import Dialect, Split
from miners.datasets.reading.text import PADDING, TextBlocks
from miners.errors import InputError
from miners.inputs.codes import MISSING
from miners.inputs.notes import listed
from miners.labels import to_arrow
from miners.runtime.arrays import Bytes
from miners.runtime.arrow import numpy_view
from miners.runtime.intrinsics import unsigned
from miners.runtime.jit import helper, kernel
from miners.runtime.memory import Budget

_WORD = r"""('(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|[^\s{},]+)"""
_ATTRIBUTE = re.compile(rf"\s*@attribute\s+{_WORD}\s*(?:\{{\s*{_WORD}|(\w+))", re.IGNORECASE)
_DATA = re.compile(r"^[ \t]*@data\b", re.IGNORECASE | re.MULTILINE)

_NEWLINE, _TAB, _SPACE, _COMMA, _QUOTE, _APOSTROPHE, _BACKSLASH, _PERCENT, _OPEN, _CLOSE = b"\n\t ,\"'\\%{}"
_BRACE_CELL = 1  # the character that stands for an opening brace, which a quoted value may hold too


def open_arff(text: TextBlocks) -> DeclaredFile:
    names, first_values = _read_attributes(text)
    cells = read_cells(text, Dialect(_COMMA, False), _split_rows)
    if (brace := np.flatnonzero(matching(cells.texts, rf"^\x{_BRACE_CELL:02x}$"))).size:
        _refuse_weights(cells, int(brace[0]))
        cells = _made_dense(cells, int(brace[0]), [value or "0" for value in first_values])
    return DeclaredFile.of_cells(cells, names, [value is not None for value in first_values])


def _read_attributes(text: TextBlocks) -> tuple[list[str], list[str | None]]:
    """Each attribute's name, and its first value if it is nominal. Moves `text` on to the data."""
    names, first_values, data = [], [], None
    while text.head and not data:
        head = text.head[: -len(PADDING)].decode()
        data = _DATA.search(head)
        lines = head[: data.start() if data else None].split("\n")[:-1]
        for number, line in enumerate(lines, text.first_line):
            if attribute := _ATTRIBUTE.match(line):
                if (attribute[3] or "").lower() == "relational":
                    raise InputError(f"line {number}: a relational attribute cannot be read")
                names.append(_unquoted(attribute[1]))
                first_values.append(attribute[2] and _unquoted(attribute[2]))
            elif line.lstrip().lower().startswith("@attribute"):
                raise InputError(f"line {number} does not give an attribute's name and type")
        text.skip(len(lines) + bool(data))
    if not data or not names:
        raise InputError("an ARFF file needs @attribute lines and then a line with @data")
    return names, first_values


def _unquoted(word: str) -> str:
    return re.sub(r"\\(.)", r"\1", word[1:-1]) if word[0] in "'\"" else word


def _refuse_weights(cells: Cells, brace: int) -> None:
    """A brace after a row's start opens its weight. Counts are whole rows, so a weight cannot be honoured."""
    opens_weight = cells.codes == brace
    opens_weight[cells.offsets[:-1]] = False
    if opens_weight.any():
        row = int(np.searchsorted(cells.offsets, opens_weight.argmax(), "right")) - 1
        raise InputError(
            f"line {cells.lines[row]} has the instance weight {{{cells.row_texts(row)[-1][:20]}}}, and weights "
            "cannot be read: remove them, or repeat each row as often as it counts"
        )


def _made_dense(cells: Cells, brace: int, defaults: list[str]) -> Cells:
    """Fill in the sparse rows. What they leave out is 0, or a nominal attribute's first value."""
    width, is_sparse = len(defaults), cells.column(0) == brace
    Budget().require(12 * len(cells) * width, f"a table of {len(cells) * width:,} cells", "save the data as baskets")
    if (is_wrong := np.where(is_sparse, cells.widths % 2 == 0, cells.widths != width)).any():
        raise InputError(f"line {cells.lines[is_wrong.argmax()]} does not fit the {width} columns")
    dense = np.tile(len(cells.texts) + np.arange(width, dtype=np.int32), (len(cells), 1))
    dense[~is_sparse] = cells.where(~is_sparse).codes.reshape(-1, width)

    sparse = cells.where(is_sparse)
    rows = np.repeat(np.flatnonzero(is_sparse), sparse.widths // 2)
    numbers, values = np.delete(sparse.codes, sparse.offsets[:-1]).reshape(-1, 2).T
    position_of = np.full(len(cells.texts) + 1, width)
    is_number = np.flatnonzero(matching(cells.texts, r"^\d{1,9}$"))
    position_of[is_number] = numpy_view(cells.texts_of(is_number).cast(pa.int64()), np.int64)
    if (is_wrong := position_of[numbers] >= width).any():
        number = "" if (code := numbers[is_wrong.argmax()]) == MISSING else cells.texts[code].as_py()
        raise InputError(f"line {cells.lines[rows[is_wrong.argmax()]]}: {listed([number])} is no attribute's number")
    dense[rows, position_of[numbers]] = values
    texts = pa.concat_arrays([cells.texts, to_arrow([*defaults])])
    return Cells(np.arange(len(cells) + 1) * width, dense.ravel(), cells.lines, texts).with_texts(texts)


@kernel
def _split_rows(block: Bytes, size: int, dialect: Dialect, out: Split) -> tuple[int, int, int, int]:
    """A `SplitKernel`. A sparse row becomes a brace, and then each number and value as a cell of its own."""
    n_rows = n_cells = n_lines = written = at = 0
    while at < size:
        row_start, width, follows_value = at, 0, False
        keeps_spaces = _has_comma_or_tab(block, at)  # Weka would part `light rain,3`, but other writers mean one value
        while block[unsigned(at)] != _NEWLINE and block[unsigned(at)] != _PERCENT:
            byte = block[unsigned(at)]
            at += 1
            if byte in (_SPACE, _TAB, _CLOSE) or (byte == _COMMA and follows_value):
                follows_value = follows_value and byte != _COMMA
                continue
            if byte == _OPEN:
                out.characters[written] = _BRACE_CELL
                written, keeps_spaces = written + 1, False
            elif byte in (_QUOTE, _APOSTROPHE):
                while block[unsigned(at)] != byte:
                    at += int(block[unsigned(at)] == _BACKSLASH)
                    if block[unsigned(at)] == _NEWLINE:
                        return n_rows, n_cells, n_lines, row_start
                    out.characters[unsigned(written)] = block[unsigned(at)]
                    written, at = written + 1, at + 1
                at += 1
            elif byte != _COMMA:
                at -= 1
                while not _ends_value(block[unsigned(at)], keeps_spaces):
                    out.characters[unsigned(written)] = block[unsigned(at)]
                    written, at = written + 1, at + 1
            width, follows_value = width + 1, byte != _COMMA
            out.cell_ends[unsigned(n_cells + width)] = written
        while block[unsigned(at)] != _NEWLINE:
            at += 1
        if width:
            out.row_widths[n_rows], out.row_lines[n_rows] = width, n_lines
            n_rows, n_cells = n_rows + 1, n_cells + width
        at, n_lines = at + 1, n_lines + 1
    return n_rows, n_cells, n_lines, at


@helper
def _has_comma_or_tab(block: Bytes, at: int) -> bool:
    """Whether one comes before the line's end, a comment or a quote."""
    while block[at] not in (_COMMA, _TAB, _NEWLINE, _PERCENT, _QUOTE, _APOSTROPHE):
        at += 1
    return block[at] in (_COMMA, _TAB)


@helper
def _ends_value(byte: int, keeps_spaces: bool) -> bool:
    return byte in (_COMMA, _TAB, _NEWLINE, _PERCENT, _OPEN, _CLOSE) or (byte == _SPACE and not keeps_spaces)
