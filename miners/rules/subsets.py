"""Completing a family of itemsets, such as the maximal ones, with the counts of all their subsets."""

import math

import numpy as np

from miners.core.itemsets import Itemsets, Level, require_room, sorted_level
from miners.core.set_table import SetTable
from miners.errors import InputError
from miners.runtime.arrays import Int32s, Ints, Words
from miners.runtime.intrinsics import unsigned
from miners.runtime.jit import helper, kernel
from miners.runtime.memory import Budget
from miners.runtime.threads import checkpoint
from miners.structures.distinct_rows import DistinctRows, enter, new_distinct_rows

NO_MARKS = np.empty(0, np.uint64)

_FEWEST_SUBSETS_PER_CALL, _MOST_SUBSETS_PER_CALL = 1_000, 1_000_000
_LONGEST_SIZED = 200  # far past any budget, and short of overflowing a float


def table_with_subsets(itemsets: Itemsets, threads: int | None, marks: Words = NO_MARKS) -> SetTable:
    """A table that holds every subset of every one of the sets.

    `marks`, bits for each item, save time. They say that the sets are those whose items bear every mark between
    them: a subset is missing exactly if it has lost one.

    >>> from miners import mine
    >>> maximal = mine([["a", "b"], ["a"]], min_count=1, kind="maximal")
    >>> table = table_with_subsets(maximal, threads=1)
    >>> len(maximal), [(table.labels_of(row), int(count)) for row, count in enumerate(table.counts)]
    (1, [(['a'], 2), (['b'], 1), (['b', 'a'], 1)])
    """
    if itemsets.covers_frequent and itemsets.parts is None:  # a selection has parts, and far fewer subsets
        from miners.algorithms.eclat.api import mine

        return SetTable.of([mine(itemsets.data, min_count=itemsets.min_count, threads=threads)])
    families = itemsets.families()
    if not itemsets.has_subsets:
        labels = max((family.labels for family in families), key=len)
        levels = _counted(_missing_subsets(families, len(labels), marks), itemsets, threads)
        families.append(Itemsets.from_levels(levels, labels, itemsets.n_rows, min_count=itemsets.min_count))
    return SetTable.of(families)


def _missing_subsets(families: list[Itemsets], n_items: int, marks: Words) -> list[Ints]:
    """By length, the subsets of the first family's sets that no family holds."""
    longest, budget = len(families[0].sizes), Budget()
    sized = min(longest, _LONGEST_SIZED)
    sizes = [math.comb(sized, length) for length in range(1, sized + 1)]
    missing: list[Ints] = []
    longer = [families[0].level(max(longest, 1)).sets]
    for length in range(longest - 1, 0, -1):
        require_room(budget, sizes, n_items)
        known = [family.level(length).sets for family in families]
        distinct = _DistinctSets(length, marks, budget)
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
    from miners.structures.levelwise.counting import IndexCounter

    ordered = [sets if _is_in_order(sets) else sorted_level(Level(sets, sets[:, 0])).sets for sets in missing]
    counter = IndexCounter(itemsets.data, 1 + max(int(sets[-1, 0]) for sets in ordered if len(sets)), threads)
    return [Level(sets, counter.count_all(np.ascontiguousarray(sets))) for sets in ordered]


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

    def __init__(self, length: int, marks: Words, budget: Budget) -> None:
        self._length, self._marks, self._budget, self._size = length, marks, budget, 0
        self._rows = new_distinct_rows(0, 0)

    @property
    def sets(self) -> Int32s:
        return self._rows.items[: self._size * self._length].reshape(self._size, self._length)

    def add(self, sets: Ints) -> None:
        """Add sets of its length, or the subsets of sets that are one item longer: all, or those that lose a mark."""
        per_set = 1 if sets.shape[1] == self._length else sets.shape[1]
        stop = 0
        while (start := stop) < len(sets):
            checkpoint()
            # Room is needed for every subset of a call, though most are repeats. So calls grow with the collection.
            n_subsets = min(max(self._size, _FEWEST_SUBSETS_PER_CALL), _MOST_SUBSETS_PER_CALL)
            stop = min(start + max(1, n_subsets // per_set), len(sets))
            if (most := self._size + (stop - start) * per_set) >= len(self._rows.offsets):
                self._grow(1 << most.bit_length())
            self._size = _add_sets(sets[start:stop].astype(np.int32), self._length, self._marks, self._rows, self._size)

    def _grow(self, capacity: int) -> None:
        held = self.sets
        self._budget.require(capacity * (4 * self._length + 16), f"at least {len(held):,} subsets of the itemsets")
        self._rows = new_distinct_rows(capacity, capacity * self._length)
        _add_sets(held, self._length, self._marks, self._rows, 0)


@helper
def _shared_marks(codes: Int32s, marks: Words) -> np.uint64:
    """The marks that more than one of the items bear."""
    seen, shared = np.uint64(0), np.uint64(0)
    for code in codes:
        shared |= seen & marks[unsigned(code)]
        seen |= marks[unsigned(code)]
    return shared


@kernel
def _add_sets(sets: Int32s, length: int, marks: Words, rows: DistinctRows, size: int) -> int:
    for codes in sets:
        must_lose_a_mark = len(codes) > length and len(marks) > 0
        shared = _shared_marks(codes, marks) if must_lose_a_mark else np.uint64(0)
        for left_out in range(0 if len(codes) > length else length, length + 1):
            if must_lose_a_mark and not marks[codes[left_out]] & ~shared:
                continue
            for position in range(length):
                rows.items[unsigned(size * length + position)] = codes[unsigned(position + (position >= left_out))]
            size += enter(rows, size, (size + 1) * length) == size
    return size
