"""Sets as lines of FIMI's text: the items, then the count in brackets, as in `58 52 (3184)`.

>>> spelling, text = spell(["tea", "jam"]), np.empty(200, np.uint8)
>>> sets, counts = np.array([[1, 0]], np.int8), np.array([12], np.int64)
>>> n_sets, n_bytes = write_level(sets, counts, spelling, text, 0)
>>> bytes(text[:n_bytes])
b'jam tea (12)\\n'
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from miners.runtime.arrays import Bytes, Int64s, Ints, Words
from miners.runtime.intrinsics import load_word, lowest_bit, store_word, unsigned
from miners.runtime.jit import helper, kernel
from miners.structures.outline_kernels import fields

_SPARE_BYTES = 96  # after a line's items: for its count, and for copies that run over

_WORDS_AT_ONCE = 6
_ZEROS = np.uint64(0x3030303030303030)
_OPENING, _CLOSING = np.uint64(ord("(")), np.uint64(int.from_bytes(b")\n", "little"))


class Spelling(NamedTuple):
    """Item i and the space after it are `text[starts[i]:starts[i + 1]]`."""

    text: Bytes
    starts: Int64s
    longest: int


def spell(labels: Sequence[str]) -> Spelling:
    encoded = [label.encode() + b" " for label in labels]
    lengths = np.array([0, *map(len, encoded)], np.int64)
    return Spelling(np.frombuffer(b"".join([*encoded, bytes(8)]), np.uint8), lengths.cumsum(), int(lengths.max()))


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
def _eight_digits(number: int) -> np.uint64:
    """A number below 10^8 with a digit in each byte, the first one lowest. The halves are split side by side."""
    fours = number // 10_000 | number % 10_000 << 32
    hundreds = fours * 10_486 >> 20 & 0x0000007F0000007F
    twos = hundreds | fours - 100 * hundreds << 16
    tens = twos * 103 >> 10 & 0x000F000F000F000F
    return np.uint64(tens | twos - 10 * tens << 8)


@helper
def _put_count(count: int, text: Bytes, end: int) -> int:
    is_long = count >= 10**8
    digits = _eight_digits(count // 10**8 if is_long else count)
    n_zeros = lowest_bit(digits) >> 3
    store_word(text, end, _OPENING)
    store_word(text, end + 1, (digits | _ZEROS) >> np.uint64(8 * n_zeros))
    end += 9 - n_zeros
    if is_long:
        store_word(text, end, _eight_digits(count % 10**8) | _ZEROS)
        end += 8
    store_word(text, end, _CLOSING)
    return end + 2  # type: ignore[no-any-return]


@kernel
def write_level(sets: Ints, counts: Ints, spelling: Spelling, text: Bytes, end: int) -> tuple[int, int]:
    """Add as many sets of one length as fit to `text[:end]`. Return their number, and the new end."""
    for row in range(len(counts)):
        line_end = end
        for item in sets[row]:
            if line_end + spelling.longest + _SPARE_BYTES > len(text):
                return row, end
            line_end = _put_item(spelling, np.int64(item), text, line_end)  # type: ignore[arg-type]
        end = _put_count(counts[unsigned(row)], text, line_end)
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
            end = _put_count(count, text, _put_item(spelling, item, text, end + n_shared))
            n_written, highest = n_written + 1, max(highest, count)
    return len(listing), n_written, end, highest
