"""The P-tree in table form."""

from typing import NamedTuple

import numpy as np

from miners.runtime.arrays import Int32s, Int64s, Words
from miners.runtime.intrinsics import unsigned
from miners.runtime.jit import kernel
from miners.structures.distinct_rows import WeightedRows
from miners.structures.prefixes.trie import Trie, label_range, label_starts, node_spans


class PTable(NamedTuple):
    """A row for each node of the P-tree; row 0 is the root.

    A row's set is the items of its `mask`, and then `tail_items[tail_starts[row]:tail_starts[row + 1]]`. Its label
    is what its `parent` lacks. The rows whose label holds item x are `by_label[label_starts[x]:label_starts[x + 1]]`.
    """

    mask: Words
    tail_starts: Int64s
    tail_items: Int32s
    parent: Int32s
    interim_count: Int32s  # Q: the records that begin with the set
    label_starts: Int64s
    by_label: Int32s


def build_table(trie: Trie, rows: WeightedRows) -> PTable:
    """The rows 012, 013 and 02. Two nodes have item 2 in their labels:

    >>> from miners.structures.prefixes.trie import build_trie
    >>> items = np.array([0, 1, 2,  0, 1, 3,  0, 2], np.int32)
    >>> rows = WeightedRows(np.array([0, 3, 6, 8]), items, np.ones(3, np.int32), n_items=4)
    >>> table = build_table(build_trie(rows), rows)
    >>> sorted(bin(table.mask[row]) for row in table.by_label[table.label_starts[2] : table.label_starts[3]])
    ['0b101', '0b111']
    """
    starts = label_starts(trie, rows)
    tail_starts = np.concatenate([[0], np.cumsum(trie.length - np.bitwise_count(trie.mask), dtype=np.int64)])
    tail_items, by_label = np.empty(tail_starts[-1], np.int32), np.empty(starts[-1], np.int32)
    table = PTable(trie.mask.copy(), tail_starts, tail_items, trie.parent.copy(), trie.counts.copy(), starts, by_label)
    cursors = starts.copy()
    for start, stop in node_spans(trie):
        _fill_rows(trie, rows.items, start, stop, table, cursors)
    return table


@kernel
def _fill_rows(trie: Trie, items: Int32s, start: int, stop: int, table: PTable, cursors: Int64s) -> None:
    for row in range(start, stop):
        first, end = label_range(trie, items, row)
        for entry in range(first, end):
            item = np.uint32(items[entry])
            table.by_label[unsigned(cursors[item])] = row
            cursors[item] += 1
        shift = np.int64(end) - table.tail_starts[row + 1]
        for place in range(table.tail_starts[row], table.tail_starts[row + 1]):
            table.tail_items[unsigned(place)] = items[unsigned(place + shift)]
