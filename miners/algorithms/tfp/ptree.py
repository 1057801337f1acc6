"""The P-tree in table form."""

from typing import NamedTuple

import numpy as np

from miners.algorithms.prefixes.trie import Rows, Trie, build_trie, label_range, label_starts
from miners.runtime.arrays import Int32s, Int64s, Words
from miners.runtime.intrinsics import popcount
from miners.runtime.jit import kernel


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


def build_table(rows: Rows) -> PTable:
    trie = build_trie(rows)
    starts = label_starts(trie, rows.items, rows.n_items)
    tails = _tails(trie, rows.items)
    by_label = np.empty(starts[-1], np.int32)
    _list_by_label(trie, rows.items, starts.copy(), by_label)
    return PTable(trie.mask.copy(), *tails, trie.parent.copy(), trie.count.copy(), starts, by_label)


@kernel
def _tails(trie: Trie, items: Int32s) -> tuple[Int64s, Int32s]:
    starts = np.zeros(len(trie.mask) + 1, np.int64)
    for node in range(len(trie.mask)):
        starts[node + 1] = starts[node] + trie.length[node] - popcount(trie.mask[node])
    tails = np.empty(starts[-1], np.int32)
    for node in range(len(trie.mask)):
        shift = trie.start[node] + trie.length[node] - starts[node + 1]
        for entry in range(starts[node], starts[node + 1]):
            tails[np.uint64(entry)] = items[np.uint64(entry + shift)]
    return starts, tails


@kernel
def _list_by_label(trie: Trie, items: Int32s, cursors: Int64s, by_label: Int32s) -> None:
    for node in range(1, len(trie.mask)):
        first, end = label_range(trie, node)
        for entry in range(first, end):
            item = np.uint32(items[entry])
            by_label[np.uint64(cursors[item])] = node
            cursors[item] += 1
