"""Counted sets in any order: what the sides of rules point to."""

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from miners import labels as item_labels
from miners.core import digest, frames
from miners.runtime.arrays import Bools, Int32s, Int64s, Ints, Words
from miners.runtime.intrinsics import unsigned
from miners.runtime.jit import kernel

if TYPE_CHECKING:
    from miners.core.itemsets import Itemsets


class SetTable(NamedTuple):
    """Set `s` is `items[offsets[s]:offsets[s + 1]]`, and `counts[s]` rows hold it.

    >>> table = SetTable(np.array([0, 1, 3]), np.array([0, 1, 0]), np.array([5, 2]), ["tea", "milk"])
    >>> table.labels_of(1), table.holds_any(np.array([False, True]))
    (['milk', 'tea'], array([False,  True]))
    """

    offsets: Int64s
    items: Ints
    counts: Int64s
    labels: item_labels.Labels

    @classmethod
    def of(cls, families: Sequence["Itemsets"]) -> "SetTable":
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

    def unions(self, some: Int32s, others: Int32s) -> tuple[Ints, Ints]:
        """`lists`, with each of some sets followed by one of the others."""
        offsets, codes = self.lists(np.stack([some, others], axis=1).ravel())
        return offsets[::2].copy(), codes

    def keys(self, item_keys: Words, sets: Int32s | None = None) -> Words:
        """For each of the given sets, or of all, the sum of its items' keys."""
        if sets is not None and len(sets) < len(self.counts):
            offsets, codes = self.lists(sets)
            return digest.set_keys(offsets.astype(np.int64), codes, item_keys)
        keys = digest.set_keys(self.offsets, self.items, item_keys)
        return keys if sets is None else keys.take(sets)

    def holds_any(self, is_wanted: Bools, sets: Int32s | None = None) -> Bools:
        """Which of the given sets, or of all, hold one of the wanted items."""
        return self.keys(is_wanted.astype(np.uint64), sets) > 0

    def item_counts(self) -> Int64s:
        """By code, the count of each item that is a set of its own here, and 0 for the others."""
        singles, counts = np.flatnonzero(np.diff(self.offsets) == 1), np.zeros(len(self.labels), np.int64)
        counts[self.items[self.offsets[singles]]] = self.counts[singles]
        return counts


def random_keys(n_items: int, seed: int = 0) -> Words:
    return np.random.default_rng(seed).integers(2**64, size=n_items, dtype=np.uint64)


def are_among(some: tuple[SetTable, Sequence[Int32s]], others: tuple[SetTable, Sequence[Int32s]]) -> Bools:
    """Which rows of `some` are rows of `others` too, by their labels. A row is a set from each of the columns.

    Rows are compared by two independent 64-bit keys, so that a false match is not to be expected at any size.
    """
    code_by_label: dict[Hashable, int] = {}
    codes = [
        [code_by_label.setdefault(label, len(code_by_label)) for label in table.labels] for table, _ in (some, others)
    ]

    def keys_of(own_codes: list[int], table: SetTable, columns: Sequence[Int32s], seed: int) -> Words:
        keys = np.zeros(len(columns[0]), np.uint64)
        for column, sets in enumerate(columns):
            keys += table.keys(random_keys(len(code_by_label), seed * len(columns) + column)[own_codes], sets)
        return keys

    found = np.ones(len(some[1][0]), np.bool_)
    for seed in range(2):
        found &= np.isin(keys_of(codes[0], *some, seed), keys_of(codes[1], *others, seed))
    return found


@kernel
def _total_length(offsets: Int64s, sets: Int32s) -> int:
    total = 0
    for chosen in sets:
        total += offsets[unsigned(chosen + 1)] - offsets[unsigned(chosen)]
    return total


@kernel
def _gather(offsets: Int64s, items: Ints, sets: Int32s, new_offsets: Ints, codes: Ints) -> None:
    end = 0
    for row in range(len(sets)):
        for entry in range(unsigned(offsets[unsigned(sets[row])]), unsigned(offsets[unsigned(sets[row] + 1)])):
            codes[unsigned(end)] = items[entry]
            end += 1
        new_offsets[row + 1] = end
