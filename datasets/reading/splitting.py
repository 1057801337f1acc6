"""The kernel that splits delimited text into cells. Arrow's CSV reader takes only rows of one length."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from miners.datasets.reading.text import PADDING
from miners.runtime.arrays import Bytes, Int32s
from miners.runtime.intrinsics import load_word, lowest_bit, store_word, unsigned
from miners.runtime.jit import helper, kernel

UNCLOSED = -1

_WORD_BYTES = 8
_NEWLINE, _TAB, _SPACE, _QUOTE = b'\n\t "'
_SQUARE, _CURLY, _ROUND, _ROUND_CLOSED = b"[{()"
_LOW_BITS, _HIGH_BITS = np.uint64(0x0101010101010101), np.uint64(0x8080808080808080)


class Dialect(NamedTuple):
    separator: int  # a space stands for any run of spaces and tabs
    has_lists: bool  # whether brackets hold a cell together, as quotes do


class Split(NamedTuple):
    """Cell `c` is `characters[cell_ends[c]:cell_ends[c + 1]]`, as in an Arrow array. Rows of nothing are left out.
    A word can be loaded from the start of any cell.

    >>> split, n_lines, rest = split_lines(b'tea,"a,b"\\n\\njam\\n' + PADDING, Dialect(ord(","), False))
    >>> split.characters[:9].tobytes(), split.cell_ends.tolist(), split.row_widths.tolist(), split.row_lines.tolist()
    (b'teaa,bjam', [0, 3, 6, 9], [2, 1], [0, 2])
    """

    characters: Bytes
    cell_ends: Int32s
    row_widths: Int32s
    row_lines: Int32s  # counted from the block's first

    @classmethod
    def with_room(cls, n_bytes: int) -> Self:
        """Enough for the worst case. Pages that the kernel does not reach take no memory."""
        return cls(np.empty(n_bytes, np.uint8), *(np.zeros(n_bytes, np.int32) for _ in range(3)))


# Splits `block[:size]`, and stops before a row whose quote is not closed. Returns the numbers of rows, cells and
# lines, and where it stopped.
SplitKernel = Callable[[Bytes, int, Dialect, Split], tuple[int, int, int, int]]


def split_lines(
    block: bytes, dialect: Dialect, room: Split | None = None, split_with: SplitKernel | None = None
) -> tuple[Split, int, bytes]:
    """The block's rows, how many lines they take, and the text of a last row whose quote is still open."""
    out, size = room or Split.with_room(len(block)), len(block) - len(PADDING)
    n_rows, n_cells, n_lines, stop = (split_with or _split_block)(np.frombuffer(block, np.uint8), size, dialect, out)
    ends = out.cell_ends[: n_cells + 1]
    split = Split(out.characters[: ends[-1] + _WORD_BYTES], ends, out.row_widths[:n_rows], out.row_lines[:n_rows])
    return split, n_lines, block[stop:size]


@kernel
def _split_block(block: Bytes, size: int, dialect: Dialect, out: Split) -> tuple[int, int, int, int]:
    separator, by_spaces = dialect.separator, dialect.separator == _SPACE
    other_separator = _TAB if by_spaces else separator
    n_rows = n_cells = n_lines = written = at = 0
    while at < size:
        row_start, row_written, width, n_breaks = at, written, 0, 0
        while True:
            at = _skip_blanks(block, at, separator)
            byte = block[unsigned(at)]
            if by_spaces and byte == _NEWLINE:
                break
            end = at  # of the cell, once it has been copied
            if byte == _QUOTE:
                end, quoted_end, n_inner_breaks = _copy_quoted(block, at, size, separator, out.characters, written)
                if end == UNCLOSED:
                    return n_rows, n_cells, n_lines, row_start
                written, n_breaks = quoted_end, n_breaks + n_inner_breaks
            elif dialect.has_lists and (byte == _SQUARE) | (byte == _CURLY) | (byte == _ROUND):
                end = _end_of_list(block, at, separator)
                for inner in range(at, end):
                    out.characters[written] = block[inner]
                    written += 1
            at = end
            while True:  # the rest of the cell, eight bytes at a time
                word = load_word(block, at)
                store_word(out.characters, written, word)
                ends = (
                    _bytes_equal(word, separator) | _bytes_equal(word, other_separator) | _bytes_equal(word, _NEWLINE)
                )
                length = lowest_bit(ends) >> 3 if ends else 8
                at, written = at + length, written + length
                if ends:
                    break
            width += 1
            out.cell_ends[unsigned(n_cells + width)] = written
            if block[unsigned(at)] == _NEWLINE:
                break
            at += 1
        at += 1
        if written > row_written:
            out.row_widths[unsigned(n_rows)], out.row_lines[unsigned(n_rows)] = width, n_lines
            n_rows, n_cells = n_rows + 1, n_cells + width
        n_lines += 1 + n_breaks
    return n_rows, n_cells, n_lines, at


@helper
def _bytes_equal(word: np.uint64, byte: int) -> np.uint64:
    """A word whose lowest set bit lies in the first byte of `word` that equals `byte`, or 0."""
    difference = word ^ (_LOW_BITS * np.uint64(byte))
    return (difference - _LOW_BITS) & ~difference & _HIGH_BITS


@helper
def _skip_blanks(block: Bytes, at: int, separator: int) -> int:
    while block[unsigned(at)] == _SPACE or (block[unsigned(at)] == _TAB and separator != _TAB):
        at += 1
    return at


@helper
def _end_of_cell(block: Bytes, at: int, separator: int) -> int:
    """Where the cell ends, if only blanks are left of it; otherwise 0."""
    end = at if separator == _SPACE else _skip_blanks(block, at, separator)
    byte = block[unsigned(end)]
    return end if (byte == separator) | (byte == _NEWLINE) | (byte == _TAB) else 0


@helper
def _end_of_list(block: Bytes, start: int, separator: int) -> int:
    """The end of a cell such as [tea, jam], or `start` if no bracket on this line ends a cell."""
    closer = _ROUND_CLOSED if block[start] == _ROUND else int(block[start]) + 2  # as ] comes two after [ in ASCII
    at, end = start, 0
    while not end and block[at] != _NEWLINE:
        end = _end_of_cell(block, at + 1, separator) if block[at] == closer else 0
        at += 1
    return end if end else start


@helper
def _copy_quoted(
    block: Bytes, start: int, size: int, separator: int, characters: Bytes, first: int
) -> tuple[int, int, int]:
    """Copy a quoted cell. Returns its end, the end of the copy and its number of line breaks."""
    at, written, n_breaks = start + 1, first, 0
    while at < size:
        byte = block[unsigned(at)]
        at += 1
        if byte == _QUOTE:
            if block[unsigned(at)] != _QUOTE:
                end = _end_of_cell(block, at, separator)
                if end:
                    return end, written, n_breaks
                # Text goes on after the quote. On one line that is a name such as `"Big" Mac`; over several, a slip.
                return UNCLOSED if n_breaks else start, first, 0
            at += 1
        n_breaks += int(byte == _NEWLINE)
        characters[unsigned(written)] = byte
        written += 1
    return UNCLOSED, first, 0
