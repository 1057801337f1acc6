"""Numbering the distinct texts among a block's cells.

Arrow's `dictionary_encode` does the same, and serves files of one block, for which compiling would cost more than it
saves. On blocks of cells of up to eight bytes (flags, a table's letters, stock codes), Arrow took 7 to 9 ns a cell and
this kernel 2 to 3, best of 15 on an AMD EPYC. On longer names both took 8 to 9. With Arrow alone, large files of short
cells were read 20% to 40% more slowly than with a table of our own.
"""

from typing import Any

import numpy as np
import pyarrow as pa

from miners.datasets.reading.splitting import Split
from miners.runtime.arrays import Bytes, Int32s, Words
from miners.runtime.arrow import numpy_view, wrap
from miners.runtime.hashing import SPREAD
from miners.runtime.intrinsics import load_word, lowest_bit, unsigned
from miners.runtime.jit import helper, kernel

_WORD_BYTES = 8
_SLOTS_PER_TEXT = 4  # a sparser table has fewer collisions to mispredict
_FULL = -1


class Dictionary:
    """Codes one block after another, each by its own texts. It keeps only the size of table that the last one needed.

    >>> from miners.datasets.reading.splitting import PADDING, Dialect, split_lines
    >>> split, _, _ = split_lines(b"tea,jam\\ntea\\n" + PADDING, Dialect(ord(","), False))
    >>> codes, texts = Dictionary(is_for_large_file=True).encode(split)
    >>> codes.tolist(), texts.to_pylist()
    ([0, 1, 0], ['tea', 'jam'])
    """

    def __init__(self, is_for_large_file: bool) -> None:
        self._is_for_large_file, self._most_texts = is_for_large_file, 1 << 10

    def encode(self, split: Split) -> tuple[Int32s, Any]:
        """Each cell's code, and an Arrow array of the distinct texts in the order of their first use."""
        n_cells = len(split.cell_ends) - 1
        cells = pa.StringArray.from_buffers(n_cells, pa.py_buffer(split.cell_ends), pa.py_buffer(split.characters))
        if not self._is_for_large_file:
            encoded = cells.dictionary_encode()
            return numpy_view(encoded.indices, np.int32), encoded.dictionary
        codes = np.empty(n_cells, np.int32)
        while True:
            slots = np.zeros(_SLOTS_PER_TEXT * self._most_texts, np.int32)
            keys, first_cells = np.empty(self._most_texts, np.uint64), np.empty(self._most_texts, np.int32)
            n_texts = _encode(split.characters, split.cell_ends, slots, keys, first_cells, codes)
            if n_texts != _FULL:
                return codes, cells.take(wrap(first_cells[:n_texts]))
            self._most_texts *= 4


@kernel
def _encode(characters: Bytes, ends: Int32s, slots: Int32s, keys: Words, first_cells: Int32s, codes: Int32s) -> int:
    """Open addressing: a slot holds a code plus one. Returns the number of codes, or _FULL if `keys` has too few."""
    n_texts, mask, shift = 0, np.uint64(len(slots) - 1), np.uint64(64 - lowest_bit(np.uint64(len(slots))))
    for cell in range(len(codes)):
        start, length = ends[unsigned(cell)], ends[unsigned(cell + 1)] - ends[unsigned(cell)]
        key = _key(characters, start, length)
        slot = np.uint64((_mixed(key) * SPREAD) >> shift)
        code: int = slots[slot] - 1
        while code >= 0:
            if keys[unsigned(code)] == key and (
                length <= _WORD_BYTES or _are_equal(characters, ends, cell, first_cells[unsigned(code)])
            ):
                break
            slot = (slot + np.uint64(1)) & mask
            code = slots[slot] - 1
        if code < 0:
            if n_texts == len(keys):
                return _FULL
            code, keys[n_texts], first_cells[n_texts] = n_texts, key, cell
            slots[slot] = code + 1
            n_texts += 1
        codes[unsigned(cell)] = code
    return n_texts


@helper
def _word(characters: Bytes, start: int, length: int) -> np.uint64:
    """The first bytes of a text, up to eight, with zeros after its end."""
    word: np.uint64 = load_word(characters, start)
    return word if length >= _WORD_BYTES else word & ((np.uint64(1) << np.uint64(8 * length)) - np.uint64(1))


@helper
def _key(characters: Bytes, start: int, length: int) -> np.uint64:
    """A short text is its own key. A longer one's is a hash that reads as a NUL and more, which no text has."""
    key = _word(characters, start, length)
    if length <= _WORD_BYTES:
        return key
    for at in range(_WORD_BYTES, length, _WORD_BYTES):
        key = _mixed(key) + _word(characters, start + at, length - at)
    return (_mixed(key) | np.uint64(1)) << np.uint64(8)


@helper
def _mixed(word: np.uint64) -> np.uint64:
    word = (word ^ (word >> np.uint64(29))) * SPREAD
    return word ^ (word >> np.uint64(32))


@helper
def _are_equal(characters: Bytes, ends: Int32s, cell: int, other: int) -> bool:
    start, other_start = ends[unsigned(cell)], ends[unsigned(other)]
    length = ends[unsigned(cell + 1)] - start
    if length != ends[unsigned(other + 1)] - other_start:
        return False
    difference = np.uint64(0)
    for at in range(0, length, _WORD_BYTES):
        difference |= _word(characters, start + at, length - at) ^ _word(characters, other_start + at, length - at)
    return bool(difference == 0)
