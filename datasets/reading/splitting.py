"""The kernel that splits delimited text into cells. Arrow's CSV reader takes only rows of one length."""

from typing import NamedTuple

from miners.runtime.arrays import Bytes, Int32s, Int64s
from miners.runtime.jit import helper, kernel

_NEWLINE, _TAB, _SPACE, _QUOTE, _APOSTROPHE, _BACKSLASH, _PERCENT = b"\n\t \"'\\%"
_UNCLOSED, _NOT_QUOTED = -1, -2


class Dialect(NamedTuple):
    separator: int  # a space stands for any run of spaces and tabs
    is_arff: bool  # also single quotes, backslash escapes and % comments


class Split(NamedTuple):
    """Where the kernel writes. `characters` and `cell_ends` make up a `Texts`."""

    characters: Bytes
    cell_ends: Int64s
    row_widths: Int32s
    row_lines: Int64s


@kernel
def split_block(block: Bytes, dialect: Dialect, line: int, out: Split) -> tuple[int, int, int, int]:
    """Split whole lines, leaving out rows with nothing in them. Stops before a row whose quote is not closed.

    Returns the numbers of rows and cells, and the position and line number at which it stopped.
    """
    n_rows = n_cells = at = 0
    out.cell_ends[0] = 0
    while at < len(block):
        end, width, n_lines = _split_row(block, at, dialect, out, n_cells)
        if end == _UNCLOSED:
            break
        if out.cell_ends[n_cells + width] > out.cell_ends[n_cells]:
            out.row_widths[n_rows], out.row_lines[n_rows] = width, line
            n_rows += 1
            n_cells += width
        at, line = end, line + n_lines
    return n_rows, n_cells, at, line


@helper
def _split_row(block: Bytes, at: int, dialect: Dialect, out: Split, first_cell: int) -> tuple[int, int, int]:
    """Returns the position after the row, its number of cells and its number of lines."""
    by_spaces = dialect.separator == _SPACE
    also_ends_cell = _other_end_of_cell(dialect)
    written = int(out.cell_ends[first_cell])
    width, n_lines = 0, 1
    while True:
        at = _skip_blanks(block, at, dialect)
        if by_spaces and block[at] == _NEWLINE:
            return at + 1, width, n_lines
        end = _NOT_QUOTED
        if block[at] == _QUOTE or (dialect.is_arff and block[at] == _APOSTROPHE):
            end, quoted_end, n_breaks = _copy_quoted(block, at, dialect, out.characters, written)
            if end == _UNCLOSED:
                return _UNCLOSED, 0, 0
            if end != _NOT_QUOTED:
                at, written, n_lines = end, quoted_end, n_lines + n_breaks
        if end == _NOT_QUOTED:
            byte = block[at]
            while byte != dialect.separator and byte != _NEWLINE and byte != also_ends_cell:
                out.characters[written] = byte
                written += 1
                at += 1
                byte = block[at]
        if block[at] == _PERCENT and dialect.is_arff:
            while block[at] != _NEWLINE:
                at += 1
        width += 1
        out.cell_ends[first_cell + width] = written
        if block[at] == _NEWLINE:
            return at + 1, width, n_lines
        at += 1


@helper
def _other_end_of_cell(dialect: Dialect) -> int:
    return _TAB if dialect.separator == _SPACE else _PERCENT if dialect.is_arff else _NEWLINE


@helper
def _skip_blanks(block: Bytes, at: int, dialect: Dialect) -> int:
    while block[at] == _SPACE or (block[at] == _TAB and dialect.separator != _TAB):
        at += 1
    return at


@helper
def _copy_quoted(block: Bytes, at: int, dialect: Dialect, characters: Bytes, written: int) -> tuple[int, int, int]:
    """Copy a quoted cell. Returns the position of what ends it, the end of the copy and its number of line breaks."""
    quote, n_breaks = block[at], 0
    at += 1
    while at < len(block) - 1:
        if block[at] == quote and block[at + 1] != quote:
            end = at + 1 if dialect.separator == _SPACE else _skip_blanks(block, at + 1, dialect)
            if block[end] in (dialect.separator, _NEWLINE, _other_end_of_cell(dialect)):
                return end, written, n_breaks
            # Text goes on after the quote. On one line that is a name such as `"Big" Mac`; over several, a slip.
            return _UNCLOSED if n_breaks else _NOT_QUOTED, 0, 0
        if block[at] == quote or (dialect.is_arff and block[at] == _BACKSLASH):
            at += 1
        n_breaks += block[at] == _NEWLINE
        characters[written] = block[at]
        written += 1
        at += 1
    return _UNCLOSED, 0, 0
