"""The inverted index: for each item, the rows that hold it."""

from typing import NamedTuple

import numpy as np

from miners.runtime.arrays import Int32s, Int64s, Words
from miners.runtime.intrinsics import unsigned
from miners.runtime.jit import kernel
from miners.runtime.threads import checkpoint, run_tasks, spans, weighted_spans

_ENTRIES_PER_CALL, _ENTRIES_WORTH_A_THREAD = 20_000_000, 400_000


class InvertedIndex(NamedTuple):
    """The commonest items have bit sets, and the others have lists, so that its size follows the entries.

    Item `i < len(bits)` has the bit set `bits[i]`. A later one has the ascending `rows[starts[i]:starts[i + 1]]`.
    """

    bits: Words
    starts: Int64s
    rows: Int32s


def build_index(
    offsets: Int64s, items: Int32s, item_counts: Int64s, n_bit_sets: int, threads: int = 1
) -> InvertedIndex:
    """Index the items that `item_counts` covers, which may be only the first ones.

    The rows [0, 1], [0, 2] and [1], with a bit set for item 0 alone:

    >>> index = build_index(np.array([0, 2, 4, 5]), np.array([0, 1, 0, 2, 1], np.int32), np.array([2, 2, 1]), 1)
    >>> bin(index.bits[0, 0]), index.rows[index.starts[1] : index.starts[2]].tolist()
    ('0b11', [0, 2])
    """
    starts = np.zeros(len(item_counts) + 1, np.int64)
    np.cumsum(item_counts[n_bit_sets:], out=starts[n_bit_sets + 1 :])
    bits = np.zeros((n_bit_sets, (len(offsets) + 62) // 64), np.uint64)
    index = InvertedIndex(bits, starts, np.empty(starts[-1], np.int32))
    # A part has a cursor for every item, and whole words of the bit sets.
    n_parts = min(threads, 1 + int(offsets[-1]) // max(_ENTRIES_WORTH_A_THREAD, 8 * len(item_counts)))
    parts = spans(len(offsets) - 1, 64 * (bits.shape[1] // n_parts + 1))
    cursors = np.vstack([starts[:-1], np.zeros((max(len(parts) - 1, 0), len(item_counts)), np.int64)])

    def count(part: int) -> None:
        _count_items(items[offsets[parts[part][0]] : offsets[parts[part][1]]], cursors[part + 1])

    if len(index.rows) and len(parts) > 1:
        run_tasks(count, range(len(parts) - 1), threads, "indexing")
        cursors.cumsum(axis=0, out=cursors)

    def fill(part: int) -> None:
        (first, last), block = parts[part], np.zeros(n_bit_sets, np.uint64)
        for start, stop in weighted_spans(offsets[first : last + 1] - offsets[first], _ENTRIES_PER_CALL):
            checkpoint()
            _index_rows(offsets, items, first + start, first + stop, index, cursors[part], block)

    run_tasks(fill, range(len(parts)), threads, "indexing")
    return index


@kernel
def _count_items(items: Int32s, counts: Int64s) -> None:
    for entry in range(unsigned(len(items))):
        if items[entry] < len(counts):
            counts[np.uint32(items[entry])] += 1


@kernel
def _index_rows(
    offsets: Int64s, items: Int32s, start: int, stop: int, index: InvertedIndex, cursors: Int64s, block: Words
) -> None:
    """`block` gathers 64 rows at a time, as the bit sets lie far apart in memory."""
    bits, rows = index.bits, index.rows
    for row in range(start, stop):
        bit = np.uint64(1) << np.uint64(row & 63)
        for entry in range(unsigned(offsets[row]), unsigned(offsets[row + 1])):
            item = np.uint32(items[entry])
            if item < len(block):
                block[item] |= bit
            elif item < len(cursors):
                rows[unsigned(cursors[item])] = row
                cursors[item] += 1
            else:
                break
        if row & 63 == 63 or row == stop - 1:
            for common in range(len(block)):
                bits[common, row >> 6] |= block[common]
                block[common] = 0
