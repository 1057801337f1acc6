"""Numbering the distinct texts of a file's cells. For cells of a few bytes, Arrow's hash table is the slower by far."""

from typing import NamedTuple

import numpy as np

from miners.runtime.arrays import Bytes, Int32s, Int64s, Words
from miners.runtime.hashing import SPREAD
from miners.runtime.intrinsics import load_word
from miners.runtime.jit import helper, kernel

WORD_BYTES = 8  # texts are read a word at a time, so their arrays need this much room at the end


class Texts(NamedTuple):
    """Text `t` is `characters[ends[t]:ends[t + 1]]`, as in an Arrow array. None holds a NUL."""

    characters: Bytes
    ends: Int64s


class _Table(NamedTuple):
    """Open addressing, at most half full. A free slot's code is -1."""

    keys: Words
    codes: Int32s
    known: Texts


class Dictionary:
    """Gives each text the number of distinct texts that came before its first use."""

    _table: _Table
    _n_known: int

    def __init__(self) -> None:
        self._make_table(n_slots=1 << 12, n_bytes=1 << 16)

    @property
    def texts(self) -> Texts:
        return Texts(self._table.known.characters, self._table.known.ends[: self._n_known + 1])

    @property
    def n_bytes(self) -> int:
        return self._table.keys.nbytes + self._table.codes.nbytes + int(self.texts.ends[-1])

    def encode(self, cells: Texts) -> Int32s:
        codes, done = np.empty(len(cells.ends) - 1, np.int32), 0
        while True:
            done, self._n_known = _encode(cells, done, self._table, self._n_known, codes)
            if done == len(codes):
                return codes
            known = self.texts
            n_bytes = int(known.ends[-1] + cells.ends[done + 1] - cells.ends[done])
            self._make_table(n_slots=4 << (self._n_known + 2).bit_length(), n_bytes=8 * n_bytes + (1 << 16))
            self.encode(known)

    def _make_table(self, n_slots: int, n_bytes: int) -> None:
        known = Texts(np.empty(n_bytes, np.uint8), np.zeros(n_slots // 2, np.int64))
        self._table, self._n_known = _Table(np.zeros(n_slots, np.uint64), np.full(n_slots, -1, np.int32), known), 0


@kernel
def _encode(cells: Texts, first: int, table: _Table, n_known: int, codes: Int32s) -> tuple[int, int]:
    """Code the cells from `first` on, until the table is full. Returns where it stopped, and the new `n_known`."""
    for cell in range(first, len(codes)):
        start = cells.ends[np.uint64(cell)]
        length = cells.ends[np.uint64(cell + 1)] - start
        key = _key(cells.characters, start, length)
        slot = _find(table, key, cells.characters, start, length)
        if table.codes[slot] < 0:
            end = table.known.ends[n_known]
            if n_known + 1 == len(table.known.ends) or end + length + WORD_BYTES > len(table.known.characters):
                return cell, n_known
            for at in range(length):
                table.known.characters[end + at] = cells.characters[start + at]
            table.keys[slot], table.codes[slot], table.known.ends[n_known + 1] = key, n_known, end + length
            n_known += 1
        codes[np.uint64(cell)] = table.codes[slot]
    return len(codes), n_known


@helper
def _word(characters: Bytes, start: int, length: int) -> np.uint64:
    """The first bytes of a text, up to eight, with zeros after its end."""
    word: np.uint64 = load_word(characters, start)
    return word if length >= WORD_BYTES else word & ((np.uint64(1) << np.uint64(8 * length)) - np.uint64(1))


@helper
def _key(characters: Bytes, start: int, length: int) -> np.uint64:
    """A short text is its own key. A longer one's is a hash that reads as a NUL and more, which no short text does."""
    key = _word(characters, start, length)
    if length <= WORD_BYTES:
        return key
    for at in range(WORD_BYTES, length, WORD_BYTES):
        key = _mix(key) + _word(characters, start + at, length - at)
    return (_mix(key) | np.uint64(1)) << np.uint64(8)


@helper
def _mix(word: np.uint64) -> np.uint64:
    word = (word ^ (word >> np.uint64(29))) * SPREAD
    return word ^ (word >> np.uint64(32))


@helper
def _find(table: _Table, key: np.uint64, characters: Bytes, start: int, length: int) -> np.uint64:
    """The slot that holds the text, or the free one where it belongs."""
    mask = np.uint64(len(table.keys) - 1)
    slot = _mix(_mix(key)) & mask
    while table.codes[slot] >= 0:
        if table.keys[slot] == key and (
            length <= WORD_BYTES or _is_known_as(table.codes[slot], table.known, characters, start, length)
        ):
            break
        slot = (slot + np.uint64(1)) & mask
    return slot


@helper
def _is_known_as(code: int, known: Texts, characters: Bytes, start: int, length: int) -> bool:
    own_start = known.ends[code]
    if known.ends[code + 1] - own_start != length:
        return False
    difference = np.uint64(0)
    for at in range(0, length, WORD_BYTES):
        difference |= _word(known.characters, own_start + at, length - at) ^ _word(characters, start + at, length - at)
    return bool(difference == 0)
