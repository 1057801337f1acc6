"""Sets as lines of FIMI's text: the items, then the count in brackets, as in `58 52 (3184)`.

>>> spelling, text = spell(["tea", "jam"], n_rows=20), np.empty(200, np.uint8)
>>> sets, counts = np.array([[1, 0]], np.int8), np.array([12], np.int64)
>>> n_sets, n_bytes = write_level(sets, counts, spelling, text, 0)
>>> bytes(text[:n_bytes])
b'jam tea (12)\\n'
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from miners.runtime.arrays import Bytes, Int64s, Ints, Words
from miners.runtime.digits import append_integer
from miners.runtime.intrinsics import load_word, store_word, unsigned
from miners.runtime.jit import helper, kernel
from miners.structures.outline_kernels import fields

_SPARE_BYTES = 96  # after a line's items: for its count, and for copies that run over

_WORDS_AT_ONCE = 6
_TABLED_COUNTS = 10**5  # with its brackets and the line's end, a smaller count fits a word
_OPENING, _CLOSING, _NEWLINE = b"()\n"


class Spelling(NamedTuple):
    """Item i and the space after it are `text[starts[i]:starts[i + 1]]`."""

    text: Bytes
    starts: Int64s
    longest: int
    endings: Words  # by count: the rest of the line, in a word's first bytes
    ending_lengths: Bytes


def spell(labels: Sequence[str], n_rows: int) -> Spelling:
    encoded = [label.encode() + b" " for label in labels]
    lengths = np.array([0, *map(len, encoded)], np.int64)
    n_tabled = min(n_rows + 1, _TABLED_COUNTS)
    endings, ending_lengths = np.zeros(n_tabled, np.uint64), np.empty(n_tabled, np.uint8)
    _spell_endings(endings.view(np.uint8), ending_lengths)
    text = np.frombuffer(b"".join([*encoded, bytes(8)]), np.uint8)
    return Spelling(text, lengths.cumsum(), int(lengths.max()), endings, ending_lengths)


@kernel
def _spell_endings(endings: Bytes, lengths: Bytes) -> None:
    for count in range(len(lengths)):
        lengths[count] = _spell_ending(count, endings, 8 * count) - 8 * count


@helper
def _put_item(spelling: Spelling, item: int, text: Bytes, end: int) -> int:
    start = spelling.starts[unsigned(item)]
    length, offset = spelling.starts[unsigned(item + 1)] - start, 8
    store_word(text, end, load_word(spelling.text, start))
    while offset < length:
        store_word(text, end + offset, load_word(spelling.text, start + offset))
        offset += 8
    return end + length  # type: ignore[no-any-return]


@helper
def _spell_ending(count: int, text: Bytes, end: int) -> int:
    text[unsigned(end)] = _OPENING
    stop = append_integer(count, text, end + 1)
    text[unsigned(stop)], text[unsigned(stop + 1)] = _CLOSING, _NEWLINE
    return stop + 2


@helper
def _put_count(spelling: Spelling, count: int, text: Bytes, end: int) -> int:
    if count >= len(spelling.endings):
        return _spell_ending(count, text, end)
    store_word(text, end, spelling.endings[unsigned(count)])
    return end + np.int64(spelling.ending_lengths[unsigned(count)])  # type: ignore[return-value]


@kernel
def write_level(sets: Ints, counts: Ints, spelling: Spelling, text: Bytes, end: int) -> tuple[int, int]:
    """Add as many sets of one length as fit to `text[:end]`. Return their number, and the new end."""
    for row in range(len(counts)):
        line_end = end
        for item in sets[row]:
            if line_end + spelling.longest + _SPARE_BYTES > len(text):
                return row, end
            line_end = _put_item(spelling, np.int64(item), text, line_end)  # type: ignore[arg-type]
        end = _put_count(spelling, counts[unsigned(row)], text, line_end)
    return len(counts), end


def line_of(path: Int64s, spelling: Spelling) -> tuple[Bytes, Int64s]:
    """The `line` and `ends` with which `write_listing` continues from the set of these items."""
    line = np.empty(len(path) * spelling.longest + _SPARE_BYTES, np.uint8)
    ends = np.zeros(len(path) + 1, np.int64)
    _spell_path(path, spelling, line, ends)
    return line, ends


@kernel
def _spell_path(path: Int64s, spelling: Spelling, line: Bytes, ends: Int64s) -> None:
    for depth in range(len(path)):
        ends[depth + 1] = _put_item(spelling, path[depth], line, ends[depth])


@kernel
def write_listing(
    listing: Words, min_len: int, spelling: Spelling, line: Bytes, ends: Int64s, text: Bytes
) -> tuple[int, int, int, int]:
    """Write as much of a listing as fits. Return the records read, the sets and bytes written, and the highest count.

    `line[:ends[d]]` spells the first d items of the latest set, so each record adds just one.
    """
    end, n_written, highest = 0, 0, 0
    for position in range(len(listing)):
        depth, item, count = fields(listing[unsigned(position)])
        n_shared = ends[unsigned(depth - 1)]
        if end + n_shared + spelling.longest + _SPARE_BYTES > len(text):
            return position, n_written, end, highest
        # The copy comes first, since reading back what was only just written would stall.
        for word in range(_WORDS_AT_ONCE):
            store_word(text, end + 8 * word, load_word(line, 8 * word))
        offset = 8 * _WORDS_AT_ONCE
        while offset < n_shared:
            store_word(text, end + offset, load_word(line, offset))
            offset += 8
        ends[unsigned(depth)] = _put_item(spelling, item, line, n_shared)
        if depth >= min_len:
            end = _put_count(spelling, count, text, _put_item(spelling, item, text, end + n_shared))
            n_written, highest = n_written + 1, max(highest, count)
    return len(listing), n_written, end, highest
