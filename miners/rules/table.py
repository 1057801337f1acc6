"""The sets that rules point to."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from miners import labels as item_labels
from miners.core import digest, frames
from miners.core.itemsets import Itemsets
from miners.runtime.arrays import Int32s, Int64s, Ints, Words
from miners.runtime.jit import kernel


class SetTable(NamedTuple):
    """Counted sets in any order. Set `s` is `items[offsets[s]:offsets[s + 1]]`."""

    offsets: Int64s
    items: Ints
    counts: Int64s
    labels: item_labels.Labels

    @classmethod
    def of(cls, families: Sequence[Itemsets]) -> "SetTable":
        """The sets of families that share their codes, one family after the other."""
        lengths = np.concatenate([np.zeros(1, np.int8), *(family.lengths() for family in families)])
        items, counts = [family.items for family in families], [family.counts for family in families]
        joined = (items[0], counts[0]) if len(families) == 1 else (np.concatenate(items), np.concatenate(counts))
        return cls(lengths.cumsum(dtype=np.int64), *joined, max((family.labels for family in families), key=len))

    def lengths(self, sets: Int32s) -> Int64s:
        return self.offsets[sets + 1] - self.offsets[sets]

    def labels_of(self, position: int) -> item_labels.Labels:
        return [self.labels[code] for code in self.items[self.offsets[position] : self.offsets[position + 1]]]

    def lists(self, sets: Int32s) -> tuple[Ints, Ints]:
        """The offsets and codes of the given sets."""
        n_entries = _total_length(self.offsets, sets)
        offsets = np.zeros(len(sets) + 1, frames.offset_type(n_entries))
        codes = np.empty(n_entries, self.items.dtype)
        _gather(self.offsets, self.items, sets, offsets, codes)
        return offsets, codes

    def keys(self, item_keys: Words) -> Words:
        """For each set, the sum of its items' keys."""
        return digest.set_keys(self.offsets, self.items, item_keys)


@kernel
def _total_length(offsets: Int64s, sets: Int32s) -> int:
    total = 0
    for chosen in sets:
        total += offsets[np.uint32(chosen) + np.uint32(1)] - offsets[np.uint32(chosen)]
    return total


@kernel
def _gather(offsets: Int64s, items: Ints, sets: Int32s, new_offsets: Ints, codes: Ints) -> None:
    end = np.uint64(0)
    for row in range(len(sets)):
        chosen = np.uint32(sets[row])
        for entry in range(np.uint64(offsets[chosen]), np.uint64(offsets[chosen + np.uint32(1)])):
            codes[end] = items[entry]
            end += np.uint64(1)
        new_offsets[row + 1] = end
