"""Counting every subset of a node's first extensions at once, in a table with a cell for each.

A row is a mask of the extensions that it holds, and is counted in that mask's cell. Then each cell is added into the
cells of its subsets, one bit at a time. For k extensions that takes k·2^k steps however many rows there are, and the
steps run 64 at a time. It replaces the first k branches of the node, with all that lies under them.

The rows ab, ab, a and b, with a as bit 0:

>>> counts = np.zeros(LANES, np.int32)
>>> counts[[0b11, 0b01, 0b10]] = 2, 1, 1
>>> spread_to_subsets(counts)
>>> dict(zip(["", "a", "b", "ab"], counts.tolist()))
{'': 4, 'a': 3, 'b': 3, 'ab': 2}

The same steps with AND in place of addition give each subset's closure: the extensions that all its rows hold.
The order of the cells is that of the search, so the results are simply read off.
"""

import numpy as np

from miners.algorithms.eclat.state import ProjectedDatabase, Store, SubsetTable, shifts_of
from miners.runtime.arrays import Int32s, Words
from miners.runtime.intrinsics import lowest_bit, popcount, unsigned
from miners.runtime.jit import helper
from miners.runtime.vectors import LANES, Cells, combine_blocks, combine_supersets, reaching, transpose_word, window
from miners.structures.outline_kernels import node

MOST_ITEMS = 16  # so that the table stays in the cache
MOST_CLOSURE_ITEMS = 32  # the bits of a mask

_ONE = np.uint64(1)
# For each number of bits, the lanes whose position has so many.
_LANES_BY_BITS = np.array(
    [sum(1 << lane for lane in range(LANES) if lane.bit_count() == n) for n in range(7)], np.uint64
)


@helper
def spread_to_subsets(cells: Cells) -> None:
    for start in range(0, len(cells), LANES):
        combine_supersets(cells, start)
        # Each half of the table that this block completes goes into the half before it, while it is in the cache.
        half = LANES
        while start & half:
            for source in range(start + LANES - half, start + LANES, LANES):
                combine_blocks(cells, source - half, source)
            half *= 2


@helper
def fill(own: Store, database: ProjectedDatabase, n_items: int, table: SubsetTable, closures: Cells | None) -> int:
    """Count the subsets of the first `n_items` extensions, and fill `closures` if given. Return the cells used."""
    counts = window(table.counts, 0, max(1 << n_items, LANES))
    shifts = window(own.bits, *shifts_of(database))
    masks = table.row_masks
    n_bits, all_items = n_items if closures is None else database.n_extensions, (1 << n_items) - 1
    all_bits, n_full_rows = (1 << n_bits) - 1, database.n_full_rows
    for cell in range(unsigned(len(counts))):
        counts[cell] = 0
        if closures is not None:
            closures[cell] = all_bits
    for word in range(database.n_words):
        transpose_word(own.bits, database.first_word + word, database.n_words, n_bits, masks)
        weight = 1 << np.int64(shifts[unsigned(word)]) if len(shifts) else 1
        # Full and empty rows can be most of them, and additions to one cell would wait for each other.
        full = reaching(masks, 0, all_bits, 0)
        n_full_rows += popcount(full) * weight
        others = reaching(masks, 0, 1, 0) & ~full
        while others:
            mask = masks[unsigned(lowest_bit(others))]
            counts[unsigned(mask & all_items)] += weight
            if closures is not None:
                closures[unsigned(mask & all_items)] &= mask
            others &= others - _ONE
    counts[unsigned(all_items)] += n_full_rows
    counts[0] = 0
    spread_to_subsets(counts)
    counts[0] = 0  # the node itself has been written
    if closures is not None:
        spread_to_subsets(window(closures, 0, len(counts)))
    return len(counts)


@helper
def write_nodes(
    counts: Int32s, items: Int32s, depth: int, min_count: int, max_len: int, records: Words, end: int
) -> int:
    """Add a record for each frequent cell, under a node at `depth`. Return the new end."""
    for start in range(0, len(counts), LANES):
        frequent = reaching(counts, start, min_count, 0)
        while frequent:
            cell = start + lowest_bit(frequent)
            length = depth + popcount(np.uint64(cell))
            records[unsigned(end)] = node(length, items[unsigned(lowest_bit(np.uint64(cell)))], counts[unsigned(cell)])
            end += length <= max_len
            frequent &= frequent - _ONE
    return end


@helper
def write_totals(counts: Int32s, depth: int, min_count: int, max_len: int, records: Words, end: int) -> int:
    """Add a record for each length, with the number of frequent cells. Return the new end."""
    totals = window(records, end, MOST_ITEMS + 1)
    for n_items in range(MOST_ITEMS + 1):
        totals[n_items] = 0
    for start in range(0, len(counts), LANES):
        frequent = reaching(counts, start, min_count, 0)
        if frequent:
            for n_low in range(len(_LANES_BY_BITS)):
                n_cells = popcount(frequent & _LANES_BY_BITS[n_low])
                totals[unsigned(popcount(np.uint64(start)) + n_low)] += np.uint64(n_cells)
    for n_items in range(1, min(MOST_ITEMS, max_len - depth) + 1):
        total = totals[unsigned(n_items)]
        records[unsigned(end)] = node(depth + n_items, 0, total)
        end += total > 0
    return end


@helper
def write_closed(
    counts: Int32s,
    closures: Cells,
    items: Int32s,
    members: Int32s,
    min_count: int,
    max_len: int,
    records: Int32s,
    end: int,
) -> int:
    """Add each frequent cell that is its own closure, joined to the node's sorted `members`. Return the new end."""
    # The members and the table's items in their common order, and the bit that a cell needs to have each.
    n_merged = len(members) + len(items)
    merged = window(records, len(records) - 2 * n_merged, n_merged)
    needed = window(records, len(records) - n_merged, n_merged)
    member, bit = 0, len(items) - 1
    for slot in range(unsigned(n_merged)):
        if bit < 0 or (member < len(members) and members[member] < -items[bit]):
            merged[slot], needed[slot] = members[member], 0
            member += 1
        else:
            merged[slot], needed[slot] = -items[bit], 1 << bit
            bit -= 1
    for start in range(0, len(counts), LANES):
        # A closure holds its own cell, so it is either that or larger.
        closed = reaching(counts, start, min_count, 0) & ~reaching(closures, start, start + 1, 1)
        while closed:
            cell = start + lowest_bit(closed)
            length = len(members) + popcount(np.uint64(cell))
            if length <= max_len:
                records[unsigned(end)], records[unsigned(end + 1)] = counts[unsigned(cell)], length
                end += 2
                for slot in range(unsigned(n_merged)):
                    records[unsigned(end)] = merged[slot]
                    end += needed[slot] & ~cell == 0
            closed &= closed - _ONE
    return end
