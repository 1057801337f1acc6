"""Rows in another numbering than their own, for a search whose order of items is set elsewhere."""

import numpy as np

from miners.inputs import recode
from miners.runtime.arrays import Int32s
from miners.runtime.threads import weighted_spans
from miners.transactions import Transactions

_ENTRIES_PER_CALL = 10_000_000


def renumbered(data: Transactions, new_codes: Int32s, n_items: int) -> Transactions:
    """The rows in `new_codes`, where -1 drops an item.

    The result is for `IndexCounter` alone: it has no labels, and its counts need not fall with its codes.
    """
    is_kept, counts = new_codes >= 0, np.zeros(n_items, np.int64)
    counts[new_codes[is_kept]] = data.item_counts[is_kept]
    offsets, items = np.zeros_like(data.offsets), np.empty(counts.sum(), np.int32)
    by_slot = np.insert(new_codes, 0, -1)
    for start, stop in weighted_spans(data.offsets, _ENTRIES_PER_CALL):
        scratch = np.zeros_like(by_slot), recode.scratch_row(n_items)
        rows = data.offsets[start : stop + 1]
        recode.recode_rows(rows, data.items, by_slot, *scratch, int(offsets[start]), offsets[start + 1 :], items)
    return Transactions(offsets, items, [], counts)
