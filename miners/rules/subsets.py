"""Completing a family of itemsets, such as the maximal ones, with the counts of all their subsets."""

import math

import numpy as np

from miners.core.itemsets import Itemsets, Level, require_room, sorted_level
from miners.errors import InputError
from miners.rules.lookup import random_keys
from miners.rules.table import SetTable
from miners.runtime.arrays import Int32s, Ints, Words
from miners.runtime.jit import helper, kernel
from miners.runtime.memory import Budget
from miners.runtime.threads import checkpoint, spans

NO_MARKS = np.empty(0, np.uint64)

_SUBSETS_PER_CALL = 1_000_000
_LONGEST_SIZED = 200  # far past any budget, and short of overflowing a float


def table_with_subsets(itemsets: Itemsets, threads: int | None, marks: Words = NO_MARKS) -> SetTable:
    """A table that holds every subset of every one of the sets.

    `marks`, bits for each item, save time. They say that the sets are those whose items bear every mark between
    them: a subset is missing exactly if it has lost one.
    """
    if itemsets.covers_frequent and itemsets.parts is None:  # a selection has parts, and far fewer subsets
        from miners.algorithms.eclat.api import mine

        return SetTable.of([mine(itemsets.data, min_count=itemsets.min_count, threads=threads)])
    families = [itemsets]
    while (parts := families[-1].parts) is not None:
        families.append(parts)
    if not itemsets.has_subsets:
        labels = max((family.labels for family in families), key=len)
        levels = _counted(_missing_subsets(families, len(labels), marks), itemsets, threads)
        families.append(Itemsets.from_levels(levels, labels, itemsets.n_rows, min_count=itemsets.min_count))
    return SetTable.of(families)


def _missing_subsets(families: list[Itemsets], n_items: int, marks: Words) -> list[Ints]:
    """By length, the subsets of the first family's sets that no family holds."""
    longest, budget, item_keys = len(families[0].sizes), Budget(), random_keys(n_items)
    sized = min(longest, _LONGEST_SIZED)
    sizes = [math.comb(sized, length) for length in range(1, sized + 1)]
    missing: list[Ints] = []
    longer = [families[0].level(max(longest, 1)).sets]
    for length in range(longest - 1, 0, -1):
        require_room(budget, sizes, n_items)
        known = [family.level(length).sets for family in families]
        distinct = _DistinctSets(length, item_keys, marks, budget)
        for sets in [] if len(marks) else known:
            distinct.add(sets)
        n_known = len(distinct.sets)
        for sets in longer:
            distinct.add(sets)
        longer = [*known, distinct.sets] if len(marks) else [distinct.sets]
        sizes[length - 1] = sum(map(len, longer))
        missing.insert(0, distinct.sets[n_known:])
    return missing


def _counted(missing: list[Ints], itemsets: Itemsets, threads: int | None) -> list[Level]:
    if not any(map(len, missing)):
        return []
    if itemsets.data is None:
        raise InputError("rules need the count of every subset, and these itemsets lack some: mine the data again")
    from miners.structures.levelwise.counting import count_sets

    ordered = [sets if _is_in_order(sets) else sorted_level(Level(sets, sets[:, 0])).sets for sets in missing]
    return [Level(sets, count_sets(itemsets.data, np.ascontiguousarray(sets), threads)) for sets in ordered]


@kernel
def _is_in_order(sets: Ints) -> bool:
    """Sets that have all lost the same item, such as a target consequent, need no sorting."""
    for row in range(1, len(sets)):
        position = 0
        while position < sets.shape[1] - 1 and sets[row, position] == sets[row - 1, position]:
            position += 1
        if sets[row, position] < sets[row - 1, position]:
            return False
    return True


class _DistinctSets:
    """A growing collection of sets of one length, without repeats."""

    def __init__(self, length: int, item_keys: Words, marks: Words, budget: Budget) -> None:
        self._item_keys, self._marks, self._budget, self._size = item_keys, marks, budget, 0
        self._rows, self._slots = np.empty((0, length), np.int32), np.zeros(0, np.int32)

    @property
    def sets(self) -> Int32s:
        return self._rows[: self._size]

    def add(self, sets: Ints) -> None:
        """Add sets of its length, or the subsets of sets that are one item longer: all, or those that lose a mark."""
        per_set = 1 if sets.shape[1] == self._rows.shape[1] else sets.shape[1]
        for start, stop in spans(len(sets), max(1, _SUBSETS_PER_CALL // per_set)):
            checkpoint()
            if (most := self._size + (stop - start) * per_set) > len(self._rows):
                self._grow(1 << most.bit_length())
            self._size = _add_sets(
                sets[start:stop].astype(np.int32), self._item_keys, self._marks, self._slots, self._rows, self._size
            )

    def _grow(self, capacity: int) -> None:
        held, length = self.sets, self._rows.shape[1]
        self._budget.require(capacity * (4 * length + 8), f"at least {len(held):,} subsets of the itemsets")
        self._rows, self._slots = np.empty((capacity, length), np.int32), np.full(2 * capacity, -1, np.int32)
        _add_sets(held, self._item_keys, self._marks, self._slots, self._rows, 0)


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


@helper
def _shared_marks(codes: Int32s, marks: Words) -> np.uint64:
    """The marks that more than one of the items bear."""
    seen, shared = np.uint64(0), np.uint64(0)
    for code in codes:
        shared |= seen & marks[np.uint32(code)]
        seen |= marks[np.uint32(code)]
    return shared


@kernel
def _add_sets(sets: Int32s, item_keys: Words, marks: Words, slots: Int32s, rows: Int32s, size: int) -> int:
    length = rows.shape[1]
    for codes in sets:
        is_choosy = len(codes) > length and len(marks) > 0
        shared = _shared_marks(codes, marks) if is_choosy else np.uint64(0)
        for left_out in range(0 if len(codes) > length else length, length + 1):
            if is_choosy and not marks[codes[left_out]] & ~shared:
                continue
            key = np.uint64(0)
            for position in range(length):
                rows[size, position] = codes[position + (position >= left_out)]
                key += item_keys[rows[size, position]]
            size += _enter_last(key, slots, rows, size)
    return size
