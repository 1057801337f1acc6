"""The compiled part of writing text: from columns to lines."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from miners.datasets.export.numbers import FRACTION_BITS, LONGEST_NUMBER, append_float
from miners.runtime.arrays import Bytes, Int32s, Int64s, Ints
from miners.runtime.digits import append_integer
from miners.runtime.hashing import SPREAD
from miners.runtime.intrinsics import load_word, store_word, unsigned
from miners.runtime.jit import helper, kernel

SETS, INTEGERS, FLOATS, WORDS = range(4)

_SPARE = 32  # texts are copied a word at a time, so buffers have bytes to spare at their end
_RECENT_BITS = 13
_INFINITY = 0x7FF << FRACTION_BITS
_NAN_TEXT, _INFINITY_TEXT, _MINUS_INFINITY_TEXT, _FIRST_JOINT = range(4)


class PackedTexts(NamedTuple):
    """Text `t` is `characters[starts[t]:starts[t + 1]]`, in UTF-8."""

    starts: Int64s
    characters: Bytes

    @classmethod
    def of(cls, texts: Sequence[str]) -> "PackedTexts":
        encoded = [text.encode() for text in texts]
        starts = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
        return cls(starts, np.frombuffer(b"".join([*encoded, bytes(_SPARE)]), np.uint8))


class TextColumn(NamedTuple):
    """The cells of one column. `values` are numbers, positions in `words`, or offsets of sets into `codes`."""

    kind: int
    values: Ints  # floats are viewed as integers
    codes: Ints = np.empty(0, np.int32)
    words: Sequence[str] = ()


def make_lines(
    columns: Sequence[TextColumn],
    joints: Sequence[str],
    labels: PackedTexts,
    separator_size: int,
    not_finite: Sequence[str],
) -> Bytes:
    """A line for each row: its cells, with one of the `joints` before each and the last one at the end.

    Each text in `labels` ends in a separator, which is taken off a set's last label. `not_finite` spells NaN and the
    two infinities.

    >>> sets = TextColumn(SETS, np.array([0, 1, 3]), codes=np.array([0, 1, 0]))
    >>> shares = TextColumn(FLOATS, np.array([0.75, np.inf]).view(np.int64))
    >>> bytes(make_lines([sets, shares], ["{", "} ", ";"], PackedTexts.of(["tea+", "jam+"]), 1, ["?", "all", "none"]))
    b'{tea} 0.75;{jam+tea} all;'
    """
    n_lines = len(columns[0].values) - (columns[0].kind == SETS)
    words, n_codes = [*not_finite, *joints], 0
    cells = np.empty((len(columns), n_lines + 1), np.int64)
    for row, column in zip(cells, columns, strict=True):
        first = {SETS: n_codes, WORDS: len(words)}.get(column.kind, 0)
        np.add(column.values, first, out=row[: len(column.values)], dtype=np.int64)
        words += column.words
        n_codes += len(column.codes)
    texts, kinds = PackedTexts.of(words), np.array([column.kind for column in columns], np.int64)
    codes = np.concatenate([column.codes for column in columns], dtype=np.int32)

    fixed_size = texts.starts[_FIRST_JOINT + len(joints)] + LONGEST_NUMBER * len(columns)
    word_size = np.diff(texts.starts)[cells[kinds == WORDS, :-1]].sum()
    lines = np.empty(n_lines * fixed_size + word_size + _total_size(labels, codes) + _SPARE, np.uint8)
    recent = np.zeros((1 << _RECENT_BITS, 3), np.int64)
    return lines[: _fill_lines(kinds, cells, codes, labels, separator_size, texts, recent, lines)]


@kernel
def _total_size(texts: PackedTexts, chosen: Int32s) -> int:
    total = 0
    for text in chosen:
        total += texts.starts[unsigned(text + 1)] - texts.starts[unsigned(text)]
    return total


@kernel
def _fill_lines(
    kinds: Int64s,
    cells: Int64s,
    codes: Int32s,
    labels: PackedTexts,
    separator_size: int,
    texts: PackedTexts,
    recent: Int64s,
    lines: Bytes,
) -> int:
    end = 0
    for line in range(cells.shape[1] - 1):
        for column in range(len(kinds)):
            end = _append_text(texts, _FIRST_JOINT + column, lines, end)
            value = cells[unsigned(column), unsigned(line)]
            if kinds[column] == FLOATS:
                end = _append_any_float(value, texts, recent, lines, end)
            elif kinds[column] == INTEGERS:
                end = append_integer(value, lines, end)
            elif kinds[column] == WORDS:
                end = _append_text(texts, value, lines, end)
            elif cells[column, line + 1] > value:
                for entry in range(value, cells[column, line + 1]):
                    end = _append_text(labels, np.int64(codes[unsigned(entry)]), lines, end)  # type: ignore[arg-type]
                end -= separator_size
        end = _append_text(texts, _FIRST_JOINT + len(kinds), lines, end)
    return end


@helper
def _append_any_float(bits: int, texts: PackedTexts, recent: Int64s, lines: Bytes, end: int) -> int:
    """Most values recur. `recent` is a hash table of a float's bits, and the start and size of its text in `lines`."""
    if bits & _INFINITY == _INFINITY:
        is_nan = bits & ((1 << FRACTION_BITS) - 1) != 0
        text = _NAN_TEXT if is_nan else _INFINITY_TEXT if bits > 0 else _MINUS_INFINITY_TEXT
        return _append_text(texts, text, lines, end)
    slot = (np.uint64(unsigned(bits)) * SPREAD) >> np.uint64(64 - _RECENT_BITS)
    if recent[slot, 0] == bits and recent[slot, 2]:
        stop = _append_bytes(lines, recent[slot, 1], recent[slot, 2], lines, end)
    else:
        stop = append_float(bits, lines, end)
    recent[slot, 0], recent[slot, 1], recent[slot, 2] = bits, end, stop - end
    return stop


@helper
def _append_text(texts: PackedTexts, text: int, lines: Bytes, end: int) -> int:
    start = texts.starts[unsigned(text)]
    return _append_bytes(texts.characters, start, texts.starts[unsigned(text + 1)] - start, lines, end)


@helper
def _append_bytes(source: Bytes, start: int, size: int, lines: Bytes, end: int) -> int:
    """Copy to `lines[end:]`, and return the new end. What spills past it is overwritten by the next text."""
    copied = 0
    while True:
        for offset in range(copied, copied + 24, 8):
            store_word(lines, end + offset, load_word(source, start + offset))
        copied += 24
        if copied >= size:
            return end + size
