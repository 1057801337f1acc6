"""Completing a family of itemsets, such as the maximal ones, with the counts of all their subsets."""

import math

import numpy as np

from miners.errors import InputError
from miners.itemsets import Itemsets, Level, require_room, sorted_level
from miners.rules.lookup import random_keys
from miners.rules.table import SetTable
from miners.runtime.arrays import Bools, Int32s, Ints, Words
from miners.runtime.jit import helper, kernel
from miners.runtime.memory import Budget
from miners.runtime.threads import checkpoint, spans

_SUBSETS_PER_CALL = 1_000_000
_LONGEST_SIZED = 200  # far past any budget, and short of overflowing a float


def table_with_subsets(itemsets: Itemsets, threads: int | None, anchors: Bools | None = None) -> SetTable:
    """A table that holds every subset of every one of the sets.

    It saves time to name `anchors`: items such that a set which loses any other item is still among the sets.
    """
    families = [itemsets]
    while (parts := families[-1].parts) is not None:
        families.append(parts)
    if not itemsets.has_subsets:
        families.append(_missing_subsets(itemsets, families, threads, anchors))
    return SetTable.of(families)


def _missing_subsets(itemsets: Itemsets, known: list[Itemsets], threads: int | None, anchors: Bools | None) -> Itemsets:
    labels, longest = max((family.labels for family in known), key=len), len(itemsets.sizes)
    budget, item_keys, sized = Budget(), random_keys(len(labels)), min(longest, _LONGEST_SIZED)
    sizes = [math.comb(sized, length) for length in range(1, sized + 1)]
    anchors = np.ones(len(labels), np.bool_) if anchors is None else anchors
    missing: list[Ints] = []
    needed = itemsets.level(max(longest, 1)).sets.astype(np.int32)
    for length in range(longest - 1, 0, -1):
        require_room(budget, sizes, len(labels))
        distinct = _DistinctSets(length, item_keys, anchors, budget)
        for family in known:
            distinct.add(family.level(length).sets.astype(np.int32))
        n_known = len(distinct.sets)
        distinct.add(needed)
        needed, sizes[length - 1] = distinct.sets, len(distinct.sets)
        missing.insert(0, needed[n_known:])
    return Itemsets.from_levels(
        _counted(missing, itemsets, threads), labels, itemsets.n_rows, min_count=itemsets.min_count
    )


def _counted(missing: list[Ints], itemsets: Itemsets, threads: int | None) -> list[Level]:
    if not any(map(len, missing)):
        return []
    if itemsets.data is None:
        raise InputError("rules need the count of every subset, and these itemsets lack some: mine the data again")
    from miners.algorithms.levelwise.counting import count_sets

    ordered = [sorted_level(Level(sets, sets[:, 0])).sets for sets in missing]
    return [Level(sets, count_sets(itemsets.data, np.ascontiguousarray(sets), threads)) for sets in ordered]


class _DistinctSets:
    """A growing collection of sets of one length, without repeats."""

    def __init__(self, length: int, item_keys: Words, anchors: Bools, budget: Budget) -> None:
        self._item_keys, self._anchors, self._budget, self._size = item_keys, anchors, budget, 0
        self._rows, self._slots = np.empty((0, length), np.int32), np.zeros(0, np.int32)

    @property
    def sets(self) -> Int32s:
        return self._rows[: self._size]

    def add(self, sets: Int32s) -> None:
        """Add sets of its length, or sets that are one item longer without each of their anchors in turn."""
        per_set = 1 if sets.shape[1] == self._rows.shape[1] else sets.shape[1]
        for start, stop in spans(len(sets), max(1, _SUBSETS_PER_CALL // per_set)):
            checkpoint()
            if (most := self._size + (stop - start) * per_set) > len(self._rows):
                self._grow(1 << most.bit_length())
            self._size = _add_sets(
                sets[start:stop], self._item_keys, self._anchors, self._slots, self._rows, self._size
            )

    def _grow(self, capacity: int) -> None:
        held, length = self.sets, self._rows.shape[1]
        self._budget.require(capacity * (4 * length + 8), f"at least {len(held):,} subsets of the itemsets")
        self._rows, self._slots = np.empty((capacity, length), np.int32), np.full(2 * capacity, -1, np.int32)
        _add_sets(held, self._item_keys, self._anchors, self._slots, self._rows, 0)


@helper
def _enter_last(key: np.uint64, slots: Int32s, rows: Int32s, size: int) -> bool:
    """Enter `rows[size]` in the hash table, unless an equal row is there."""
    mask = np.uint64(len(slots) - 1)
    slot = key & mask
    while slots[slot] >= 0:
        position = 0
        while position < rows.shape[1] and rows[slots[slot], position] == rows[size, position]:
            position += 1
        if position == rows.shape[1]:
            return False
        slot = (slot + np.uint64(1)) & mask
    slots[slot] = size
    return True


@kernel
def _add_sets(sets: Int32s, item_keys: Words, anchors: Bools, slots: Int32s, rows: Int32s, size: int) -> int:
    length = rows.shape[1]
    for codes in sets:
        for left_out in range(0 if len(codes) > length else length, length + 1):
            if len(codes) > length and not anchors[codes[left_out]]:
                continue
            key = np.uint64(0)
            for position in range(length):
                rows[size, position] = codes[position + (position >= left_out)]
                key += item_keys[rows[size, position]]
            size += _enter_last(key, slots, rows, size)
    return size
