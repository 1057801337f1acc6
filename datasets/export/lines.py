"""The compiled part of writing text: joining ready-made texts into lines."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from miners.runtime.arrays import Bytes, Int32s, Int64s
from miners.runtime.arrow import numpy_view
from miners.runtime.hashing import mix
from miners.runtime.intrinsics import load_word, store_word, unsigned
from miners.runtime.jit import helper, kernel

_STRIDE = 16  # texts are copied this many bytes at a time, so buffers have as many to spare at their end


class Texts(NamedTuple):
    """Text `t` is `characters[starts[t]:starts[t + 1]]`, in UTF-8."""

    starts: Int64s
    characters: Bytes

    @classmethod
    def of(cls, strings: Any) -> "Texts":
        """From an Arrow array of large strings."""
        _, offsets, data = strings.buffers()
        starts = np.frombuffer(offsets, np.int64)[strings.offset : strings.offset + len(strings) + 1].copy()
        return cls(starts, np.concatenate([np.frombuffer(data or b"", np.uint8), np.zeros(_STRIDE, np.uint8)]))


def join_lines(sets: Sequence[Any], labels: Texts, separator_size: int, joints: Texts, chosen: Int32s) -> Bytes:
    """Each line is a joint, the labels of its first set, a joint, the labels of its next set, ... and a last joint.

    `sets` are Arrow columns of lists of labels in a dictionary, and `chosen[j, line]` is a line's j-th joint. Each
    text in `labels` ends in a separator, which is taken off a set's last label.

    >>> from miners.core.frames import list_array
    >>> def texts(*strings):
    ...     return Texts.of(pa.array(strings, pa.large_string()))
    >>> sets = list_array(np.int32([0, 1, 3]), np.int8([0, 1, 0]), pa.array(["tea", "jam"]))
    >>> bytes(join_lines([sets], texts("tea+", "jam+"), 1, texts("{", "} 3;", "} 2;"), np.int32([[0, 0], [1, 2]])))
    b'{tea} 3;{jam+tea} 2;'
    """
    offsets, codes = _side_by_side(sets, chosen.shape[1])
    lines = np.empty(_total_size(labels, codes) + _total_size(joints, chosen.ravel()) + _STRIDE, np.uint8)
    return lines[: _fill_lines(offsets, codes, labels, separator_size, joints, chosen, lines)]


def distinct_rows(columns: Sequence[Any]) -> tuple[Int64s, Int32s]:
    """The first row of each distinct combination of values in Arrow columns, and each row's place among those.

    >>> [found.tolist() for found in distinct_rows([pa.array([7, 7, 7, 7]), pa.array(["a", "b", "a", "c"])])]
    [[0, 1, 3], [0, 1, 0, 2]]
    """
    keys = np.stack([_as_words(column) for column in columns], axis=1)
    slots = np.zeros(2 << len(keys).bit_length(), np.int32)
    firsts, places = np.empty(len(keys), np.int64), np.empty(len(keys), np.int32)
    return firsts[: _number_rows(keys, slots, firsts, places)], places


def _as_words(column: Any) -> Int64s:
    if column.type in (pa.int64(), pa.float64()) and not column.null_count:
        return numpy_view(column, np.int64)
    return numpy_view(column.dictionary_encode(null_encoding="encode").indices.cast(pa.int64()), np.int64)


def _side_by_side(sets: Sequence[Any], n_lines: int) -> tuple[Int64s, Int32s]:
    """The codes of all the columns in one array, and a row of offsets into it for each column."""
    offsets, codes = np.empty((len(sets), n_lines + 1), np.int64), [np.empty(0, np.int32)]
    for position, column in enumerate(sets):
        offsets[position] = numpy_view(column.offsets.cast(pa.int64()), np.int64) + sum(map(len, codes))
        codes.append(numpy_view(column.values.indices.cast(pa.int32()), np.int32))
    return offsets, np.concatenate(codes)


@kernel
def _number_rows(keys: Int64s, slots: Int32s, firsts: Int64s, places: Int32s) -> int:
    """`slots` is a hash table, of each distinct row's place plus one."""
    n_distinct, mask = 0, len(slots) - 1
    for row in range(len(keys)):
        hashed = np.uint64(0)
        for column in range(keys.shape[1]):
            hashed = mix(hashed ^ np.uint64(keys[row, column]))
        slot = np.int64(hashed >> np.uint64(1)) & mask
        while slots[slot] and not _rows_equal(keys, row, firsts[slots[slot] - 1]):
            slot = (slot + 1) & mask
        if not slots[slot]:
            firsts[n_distinct] = row
            n_distinct += 1
            slots[slot] = n_distinct
        places[row] = slots[slot] - 1
    return n_distinct


@helper
def _rows_equal(keys: Int64s, row: int, other: int) -> bool:
    are_equal = True
    for column in range(keys.shape[1]):
        are_equal &= keys[row, column] == keys[other, column]
    return are_equal


@kernel
def _total_size(texts: Texts, chosen: Int32s) -> int:
    total = 0
    for text in chosen:
        total += texts.starts[unsigned(text + 1)] - texts.starts[unsigned(text)]
    return total


@kernel
def _fill_lines(
    offsets: Int64s, codes: Int32s, labels: Texts, separator_size: int, joints: Texts, chosen: Int32s, lines: Bytes
) -> int:
    end, n_sets = 0, len(offsets)
    for line in range(chosen.shape[1]):
        for column in range(n_sets):
            end = _append(joints, chosen[column, line], lines, end)
            start, stop = offsets[column, line], offsets[column, line + 1]
            for entry in range(start, stop):
                end = _append(labels, codes[unsigned(entry)], lines, end)
            if stop > start:
                end -= separator_size
        end = _append(joints, chosen[n_sets, line], lines, end)
    return end


@helper
def _append(texts: Texts, text: int, lines: Bytes, end: int) -> int:
    """Copy a text to `lines[end:]`, and return the new end. What spills past it is overwritten by the next text."""
    start = texts.starts[unsigned(text)]
    size, copied = texts.starts[unsigned(text + 1)] - start, 0
    while True:
        store_word(lines, end + copied, load_word(texts.characters, start + copied))
        store_word(lines, end + copied + 8, load_word(texts.characters, start + copied + 8))
        copied += _STRIDE
        if copied >= size:
            return int(end + size)
