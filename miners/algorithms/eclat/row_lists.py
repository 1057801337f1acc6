"""Building a child's frame by reading the rows in its list."""

from typing import Any

import numpy as np

from miners.algorithms.eclat import costs
from miners.algorithms.eclat.state import TALLY_BLOCK, Frame, Problem, Scratch, Store, has_room
from miners.runtime.arrays import Int32s
from miners.runtime.intrinsics import prefetch
from miners.runtime.jit import helper
from miners.runtime.sorting import range_holds, sort_range

_LOOK_AHEAD = 8  # rows


@helper
def _gather(problem: Problem, rows: Int32s, bound: int, scratch: Scratch) -> tuple[int, int]:
    """Tally and copy the rows' items below `bound`. Return the number of entries, and of long rows set aside.

    Fewer rows are set aside than the minimum count, so every frequent item is still seen.
    """
    offsets, items = problem.offsets, problem.items
    n_entries, n_long = np.uint64(0), 0
    for owner in range(len(rows)):
        if owner + 2 * _LOOK_AHEAD < len(rows):
            prefetch(offsets, rows[np.uint64(owner + 2 * _LOOK_AHEAD)])
            prefetch(items, offsets[np.uint64(rows[np.uint64(owner + _LOOK_AHEAD)])])
        start, stop = offsets[np.uint64(rows[owner])], offsets[np.uint64(rows[owner] + 1)]
        if stop - start > problem.long_row and n_long + 1 < problem.min_count:
            scratch.long_rows[n_long] = owner
            n_long += 1
            continue
        for entry in range(np.uint64(start), np.uint64(stop)):
            item = items[entry]
            if item >= bound:
                break
            scratch.tally[np.uint32(item)] += 1
            scratch.entries[n_entries], scratch.owners[n_entries] = item, owner
            n_entries += np.uint64(1)
    return np.int64(n_entries), n_long  # type: ignore[return-value]


@helper
def _reaches(tally: Int32s, block: int, least: int) -> bool:
    most = np.int32(0)
    for lane in range(np.uint64(TALLY_BLOCK)):
        most = max(most, tally[np.uint64(block) + lane])
    return bool(most >= least)


@helper
def _take_tally(least: int, bound: int, n_entries: int, scratch: Scratch, own: Store, first: int) -> int:
    """List the items tallied at least `least` times, ascending, and clear the tally. Return where the list ends."""
    tally, end = scratch.tally, first
    if bound <= TALLY_BLOCK * n_entries:
        for block in range(0, bound, TALLY_BLOCK):
            if _reaches(tally, block, least):
                for item in range(np.uint64(block), np.uint64(min(block + TALLY_BLOCK, bound))):
                    own.items[np.uint64(end)], own.counts[np.uint64(end)] = item, tally[item]
                    end += tally[item] >= least
        for item in range(np.uint64(bound)):
            tally[item] = 0
        return end
    # Few of many items were seen. The ones to keep are marked by the sign of their tally.
    for entry in range(n_entries):
        seen = np.uint32(scratch.entries[entry])
        is_new = tally[seen] >= least
        own.items[np.uint64(end)] = seen
        end += is_new
        tally[seen] = -tally[seen] if is_new else min(tally[seen], 0)
    sort_range(own.items, first, end)
    for slot in range(first, end):
        own.counts[slot], tally[own.items[slot]] = -tally[own.items[slot]], 0
    return end


@helper
def count_candidates(
    problem: Problem, source: Store, parent: Frame, rows: Int32s, bound: int, own: Store, child: Frame, scratch: Scratch
) -> tuple[int, int]:
    """Count the items below `bound` in the child's rows. Return where the candidates end, and the entries read."""
    n_entries, n_long = _gather(problem, rows, bound, scratch)
    end = _take_tally(problem.min_count - n_long, bound, n_entries, scratch, own, child.first)
    for owner in scratch.long_rows[:n_long]:
        for slot in range(child.first, end):
            if range_holds(
                problem.items, problem.offsets[rows[owner]], problem.offsets[rows[owner] + 1], own.items[slot]
            ):
                scratch.entries[n_entries], scratch.owners[n_entries] = own.items[slot], owner
                n_entries += 1
                own.counts[slot] += 1
    for slot in range(child.first, end):
        item = own.items[slot]
        # The items of the set itself, and its ancestors' perfect items, are in every row too.
        if own.counts[slot] == child.count and (
            item == child.item or not range_holds(source.items, parent.first, parent.first + parent.size, item)
        ):
            own.counts[slot] = 0
    return end, n_entries


@helper
def _keep_extensions(own: Store, child: Frame, n_entries: int, scratch: Scratch) -> int:
    """Replace each gathered item by its position in the frame, dropping the others. Return how many are left."""
    for position in range(child.size):
        scratch.position[own.items[child.first + position]] = position
    n_kept = 0
    for entry in range(n_entries):
        position = scratch.position[np.uint32(scratch.entries[entry])]
        scratch.entries[np.uint64(n_kept)], scratch.owners[np.uint64(n_kept)] = position, scratch.owners[entry]
        n_kept += position >= 0
    for position in range(child.size):
        scratch.position[own.items[child.first + position]] = -1
    return n_kept


@helper
def _count_pairs(n_entries: int, scratch: Scratch, pairs: Int32s) -> None:
    """Count every pair of extensions in one sweep, which spares sparse frames most of their intersections."""
    for cell in range(len(pairs)):
        pairs[cell] = 0
    row_start = np.uint64(0)
    for entry in range(np.uint64(n_entries)):
        row_start = row_start if scratch.owners[entry] == scratch.owners[row_start] else np.uint64(entry)
        position = np.int64(scratch.entries[entry])
        line = position * (position - 1) >> 1
        for earlier in range(row_start, entry):
            pairs[np.uint64(line + scratch.entries[earlier])] += 1


@helper
def _deliver(rows: Int32s, n_entries: int, scratch: Scratch, own: Store, child: Frame) -> None:
    """Put each entry's row in its extension's bit set or list."""
    with_bits, bits_at, words, list_starts = child.with_bits, child.bits_at, child.words, own.at[child.first :]
    for word in range(np.uint64(bits_at), np.uint64(child.free_word)):
        own.bits[word] = 0
    for entry in range(n_entries - 1, -1, -1):
        position, owner = np.uint32(scratch.entries[np.uint64(entry)]), np.uint32(scratch.owners[np.uint64(entry)])
        if position < with_bits:
            own.bits[np.uint64(bits_at + position * words + (owner >> 6))] |= np.uint64(1) << np.uint64(owner & 63)
        else:
            list_starts[position] -= 1
            own.rows[np.uint64(list_starts[position])] = rows[owner]


@helper
def build_frame(
    rows: Int32s, parent: Frame, own: Store, child: Frame, n_entries: int, closing: bool, scratch: Scratch, status: Any
) -> bool:
    """Give each of the child's extensions a bit set or a list. False if the store is too small."""
    counts = own.counts[child.first : child.first + child.size]
    child.with_bits, cost = costs.how_many_with_bits(counts, child.count, n_entries / child.count, closing)
    child.pairs_at, child.left_out = -1, 0
    if not closing and costs.of_counting_pairs(counts, child.count) < cost:
        child.with_bits, child.pairs_at = child.size, child.free_row
        child.free_row += child.size * (child.size - 1) // 2
    child.bits_at, child.words, child.shifts_at = parent.free_word, (child.count + 63) >> 6, -1
    child.free_word = child.bits_at + child.with_bits * child.words
    for position in range(child.with_bits, child.size):
        child.free_row += counts[position]
        own.at[child.first + position] = child.free_row  # lists are filled from their ends
    if not has_room(own, child, status):
        return False
    n_kept = _keep_extensions(own, child, n_entries, scratch)
    _deliver(rows, n_kept, scratch, own, child)
    if child.pairs_at >= 0:
        _count_pairs(n_kept, scratch, own.rows[child.pairs_at : child.free_row])
    return True
