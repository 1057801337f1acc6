"""A child's projected database from reading the rows in its tid-list: LCM's occurrence deliver.

A tid-list is the ascending numbers of the rows that hold a set. Of the rows abc, b, ac and abc, item c has the
tid-list 0, 2, 3. One reading of those rows counts all its candidates, here a and b:

>>> offsets, items = np.array([0, 3, 4, 6, 9]), np.array([0, 1, 2, 1, 0, 2, 0, 1, 2], np.int32)
>>> problem = Problem(offsets, items, n_frequent=3, min_count=2, max_len=3, goal=0, long_row=99)
>>> own, read = Store(*np.zeros((5, 32), np.int32)), ReadRows(*np.zeros((5, 64), np.int32))
>>> end, n_entries = list_candidates(problem, np.array([0, 2, 3]), 2, 2, np.arange(3), own, 0, read)
>>> own.items[:end].tolist(), own.counts[:end].tolist()
([0, 1], [3, 2])

`project` then delivers each entry that was read to its item's own tid-list or bit set.
"""

import numpy as np

from miners.algorithms.eclat import costs
from miners.algorithms.eclat.state import Problem, ProjectedDatabase, ReadRows, SearchNode, Store, has_room
from miners.runtime.arrays import Int32s
from miners.runtime.intrinsics import lowest_bit, prefetch, unsigned
from miners.runtime.jit import helper
from miners.runtime.sorting import lower_bound, near_lower_bound, range_holds, sort_range
from miners.runtime.strips import STRIP, copy_below, fill_strip
from miners.runtime.vectors import LANES, reaching, window
from miners.structures.pair_counts import add_pairs, first_cell

_LOOK_AHEAD = 16  # rows
_ITEMS_PER_ENTRY_WORTH_A_SCAN = 32
_LENGTH_WORTH_A_TEST = 48  # shorter rows are read about as quickly as they are searched


@helper
def has_larger_perfect(problem: Problem, tids: Int32s, item: int, extensions: Int32s) -> bool:
    """Whether long rows all hold one of the parent's `extensions` above `item`, without reading them through."""
    offsets, items = problem.offsets, problem.items
    start, stop = 0, len(items)  # of the shortest row
    for row in tids:
        if offsets[row + 1] - offsets[row] < stop - start:
            start, stop = offsets[row], offsets[row + 1]
        if stop - start < _LENGTH_WORTH_A_TEST:
            return False
    for entry in range(lower_bound(items, start, stop, item) + 1, stop):
        larger, n_held = items[unsigned(entry)], 0
        if range_holds(extensions, 0, len(extensions), larger):
            while n_held < len(tids) and range_holds(items, offsets[tids[n_held]], offsets[tids[n_held] + 1], larger):
                n_held += 1
            if n_held == len(tids):
                return True
    return False


@helper
def _gather(problem: Problem, tids: Int32s, bound: int, read: ReadRows) -> tuple[int, int]:
    """Tally and copy the rows' items below `bound`. Return the number of entries, and of long rows set aside.

    Fewer rows are set aside than the minimum count, so every frequent item is still seen.
    """
    offsets, items = problem.offsets, problem.items
    n_entries, n_long = 0, 0
    for owner in range(len(tids)):
        if owner + 2 * _LOOK_AHEAD < len(tids):
            prefetch(offsets, tids[unsigned(owner + 2 * _LOOK_AHEAD)])
            later = offsets[unsigned(tids[unsigned(owner + _LOOK_AHEAD)])]
            prefetch(items, later)
            prefetch(items, later + STRIP - 1)
        row = tids[unsigned(owner)]
        start, stop = offsets[unsigned(row)], offsets[unsigned(row + 1)]
        if stop - start > problem.long_row and n_long + 1 < problem.min_count:
            read.long_rows[n_long] = owner
            n_long += 1
            continue
        n_copied = STRIP
        while n_copied == STRIP:
            n_copied = copy_below(items, start, stop - start, bound, read.entries, n_entries)
            fill_strip(read.owners, n_entries, owner)
            start, n_entries = start + STRIP, n_entries + n_copied
    for entry in range(unsigned(n_entries)):
        read.tally[unsigned(read.entries[entry])] += 1
    return n_entries, n_long


@helper
def _take_tally(least: int, bound: int, n_entries: int, read: ReadRows, own: Store, first: int) -> int:
    """List the items tallied at least `least` times, ascending, and clear the tally. Return where the list ends."""
    tally, end = read.tally, first
    if bound <= _ITEMS_PER_ENTRY_WORTH_A_SCAN * n_entries:
        for block in range(0, bound, LANES):
            frequent = reaching(tally, block, least, 0)
            while frequent:
                item = block + lowest_bit(frequent)
                own.items[unsigned(end)], own.counts[unsigned(end)] = item, tally[unsigned(item)]
                end += 1
                frequent &= frequent - np.uint64(1)
        for item in range(unsigned(bound)):
            tally[item] = 0
        return end
    # Few of many items were seen. The ones to keep are marked by the sign of their tally.
    for entry in range(unsigned(n_entries)):
        seen = unsigned(read.entries[entry])
        is_new = tally[seen] >= least
        own.items[unsigned(end)] = seen
        end += is_new
        tally[seen] = -tally[seen] if is_new else min(tally[seen], np.int32(0))
    sort_range(own.items, first, end)
    for slot in range(unsigned(first), unsigned(end)):
        own.counts[slot], tally[unsigned(own.items[slot])] = -tally[unsigned(own.items[slot])], 0
    return end


@helper
def list_candidates(
    problem: Problem, tids: Int32s, item: int, bound: int, extensions: Int32s, own: Store, first: int, read: ReadRows
) -> tuple[int, int]:
    """Count the items below `bound` in the rows, and list them from `first` on. Return the end, and the entries read.

    `item` is the one that the child adds, and `extensions` are the parent's.
    """
    n_entries, n_long = _gather(problem, tids, bound, read)
    end = _take_tally(problem.min_count - n_long, bound, n_entries, read, own, first)
    for owner in window(read.long_rows, 0, n_long):
        start, stop = problem.offsets[tids[owner]], problem.offsets[tids[owner] + 1]
        for slot in range(unsigned(first), unsigned(end)):
            start = near_lower_bound(problem.items, start, stop, own.items[slot])
            if start < stop and problem.items[unsigned(start)] == own.items[slot]:
                start += 1
                read.entries[unsigned(n_entries)] = own.items[slot]
                read.owners[unsigned(n_entries)] = owner
                n_entries += 1
                own.counts[slot] += 1
    for slot in range(unsigned(first), unsigned(end)):
        # The items of the set itself, and its ancestors' perfect extensions, are in every row too.
        found = own.items[slot]
        if own.counts[slot] == len(tids) and (found == item or not range_holds(extensions, 0, len(extensions), found)):
            own.counts[slot] = 0
    return end, n_entries


@helper
def _keep_extensions(extensions: Int32s, n_entries: int, read: ReadRows) -> int:
    """Replace each gathered item by its position among the extensions, and drop the others. Return how many stay."""
    for position in range(unsigned(len(extensions))):
        read.positions[unsigned(extensions[position])] = position + unsigned(1)
    n_kept = 0
    for entry in range(unsigned(n_entries)):
        place = read.positions[unsigned(read.entries[entry])]
        read.entries[unsigned(n_kept)], read.owners[unsigned(n_kept)] = place - 1, read.owners[entry]
        n_kept += place > 0
    for item in extensions:
        read.positions[unsigned(item)] = 0
    return n_kept


@helper
def _count_pairs(n_entries: int, read: ReadRows, pairs: Int32s) -> None:
    """Count every pair of extensions in one sweep, which spares a sparse database most of its intersections."""
    for cell in range(unsigned(len(pairs))):
        pairs[cell] = 0
    row_start = 0
    for entry in range(n_entries):
        row_start = row_start if read.owners[unsigned(entry)] == read.owners[unsigned(row_start)] else entry
        add_pairs(read.entries, row_start, entry, entry + 1, 0, 0, 1, pairs)


@helper
def _deliver(tids: Int32s, n_entries: int, read: ReadRows, own: Store, child: ProjectedDatabase) -> None:
    """Put each entry's row in its extension's bit set or tid-list."""
    n_bit_sets, n_words = child.n_bit_sets, child.n_words
    bits = window(own.bits, child.first_word, n_bit_sets * n_words)
    list_starts = window(own.places, child.first_extension, child.n_extensions)
    for word in range(unsigned(len(bits))):
        bits[word] = 0
    for entry in range(n_entries - 1, -1, -1):
        position, owner = read.entries[unsigned(entry)], read.owners[unsigned(entry)]
        if position < n_bit_sets:
            bits[unsigned(position * n_words + (owner >> 6))] |= np.uint64(1) << np.uint64(owner & 63)
        else:
            list_starts[unsigned(position)] -= 1
            own.tids[unsigned(list_starts[unsigned(position)])] = tids[unsigned(owner)]


@helper
def project(
    tids: Int32s, n_entries: int, closing: bool, own: Store, child: ProjectedDatabase, node: SearchNode, read: ReadRows
) -> bool:
    """Give each of the child's extensions a bit set or a tid-list. False if the store is too small."""
    counts = window(own.counts, child.first_extension, child.n_extensions)
    child.n_bit_sets, cost = costs.best_bit_sets(counts, child.n_rows, n_entries / child.n_rows, closing)
    if not closing and costs.of_counting_pairs(counts, child.n_rows) < cost:
        child.n_bit_sets, child.n_pairs = child.n_extensions, first_cell(child.n_extensions) + LANES  # read in blocks
    child.n_words = (child.n_rows + 63) >> 6
    node.end_word = child.first_word + child.n_bit_sets * child.n_words
    node.end_tid = child.first_tid + child.n_pairs
    for position in range(child.n_bit_sets, child.n_extensions):
        node.end_tid += counts[unsigned(position)]
        own.places[unsigned(child.first_extension + position)] = node.end_tid  # lists are filled from their ends
    if not has_room(own, node):
        return False
    n_kept = _keep_extensions(window(own.items, child.first_extension, child.n_extensions), n_entries, read)
    _deliver(tids, n_kept, read, own, child)
    if child.n_pairs:
        _count_pairs(n_kept, read, window(own.tids, child.first_tid, child.n_pairs))
    return True
