"""A child's projected database from its parent's bit sets, as in Eclat.

`branch` is the position, among the parent's extensions, of the item that the child adds.
"""

import numpy as np

from miners.algorithms.eclat.state import ProjectedDatabase, SearchNode, Store, bit_set, has_room, shifts_of
from miners.runtime.arrays import Words
from miners.runtime.intrinsics import lowest_bit, popcount, unsigned
from miners.runtime.jit import helper
from miners.runtime.vectors import LANES, reaching, window
from miners.structures.bit_sets import PLAN_WORDS, count_common, intersect, pack, packing_cost, plan_packing
from miners.structures.pair_counts import first_cell
from miners.structures.prefixes.masks import below

PACKING_WORDS = 2 + PLAN_WORDS  # of scratch space for each word of a bit set


@helper
def list_smaller(source: Store, parent: ProjectedDatabase, branch: int, min_count: int, own: Store, end: int) -> int:
    """List the earlier extensions that are frequent in the child's rows, backwards from `end`. Return the start."""
    items, start = window(source.items, parent.first_extension, branch), end
    if parent.n_pairs:
        first_pair = parent.first_tid + first_cell(branch)
        for block in range((branch - 1) & -LANES, -1, -LANES):
            frequent = reaching(source.tids, first_pair + block, min_count, 0) & below(branch - block)
            start -= popcount(frequent)
            for slot in range(unsigned(start), unsigned(start + popcount(frequent))):
                own.places[slot] = position = block + lowest_bit(frequent)
                own.items[slot] = items[unsigned(position)]
                own.counts[slot] = source.tids[unsigned(first_pair + position)]
                frequent &= frequent - np.uint64(1)
        return start
    rows = window(source.bits, *bit_set(parent, branch))
    shifts = window(source.bits, *shifts_of(parent))
    first_word, n_full_rows = parent.first_word, parent.n_full_rows
    for position in range(branch - 1, -1, -1):
        other = window(source.bits, first_word + position * len(rows), len(rows))
        count, slot = n_full_rows + count_common(rows, other, shifts), unsigned(start - 1)
        own.items[slot], own.counts[slot], own.places[slot] = items[unsigned(position)], count, position
        start -= count >= min_count
    return start


@helper
def list_larger(
    source: Store, parent: ProjectedDatabase, branch: int, min_count: int, own: Store, start: int
) -> tuple[int, int, bool]:
    """List the later ones from `start` on. Return the end, how many were tried, and whether the last was perfect.

    Items with the same rows have the same count and so lie close together. The nearest are therefore tried first.
    """
    rows = window(source.bits, *bit_set(parent, branch))
    shifts = window(source.bits, *shifts_of(parent))
    items = window(source.items, parent.first_extension, parent.n_extensions)
    own_count = source.counts[parent.first_extension + branch]
    first_word, n_full_rows, end = parent.first_word, parent.n_full_rows, start
    for position in range(branch + 1, len(items)):
        other = window(source.bits, first_word + position * len(rows), len(rows))
        count, slot = n_full_rows + count_common(rows, other, shifts), unsigned(end)
        if count == own_count:
            return end, position - branch, True
        own.items[slot], own.counts[slot], own.places[slot] = items[unsigned(position)], count, position
        end += count >= min_count
    return end, len(items) - branch, False


@helper
def project(
    source: Store,
    parent: ProjectedDatabase,
    branch: int,
    own: Store,
    child: ProjectedDatabase,
    node: SearchNode,
    packing: Words | None,
    is_worth_packing: bool,
) -> bool:
    """Give each of the child's extensions its bit set. False if the store is too small."""
    rows = window(source.bits, *bit_set(parent, branch))
    shifts = window(source.bits, *shifts_of(parent))
    child.n_bit_sets = child.n_extensions
    child.n_words = parent.n_words
    child.n_full_rows = parent.n_full_rows
    node.end_word = child.first_word + (child.n_bit_sets + 1) * child.n_words
    if not has_room(own, node):
        return False
    if packing is not None and is_worth_packing and _pack(source, parent, rows, own, child, packing):
        node.end_word = child.first_word + (child.n_bit_sets + 1) * child.n_words
        return True
    for position in range(child.n_extensions):
        other = window(source.bits, *bit_set(parent, own.places[unsigned(child.first_extension + position)]))
        intersect(rows, other, window(own.bits, *bit_set(child, position)))
    child.n_shifts = parent.n_shifts
    intersect(shifts, shifts, window(own.bits, *shifts_of(child)))
    return True


@helper
def _pack(
    source: Store, parent: ProjectedDatabase, rows: Words, own: Store, child: ProjectedDatabase, packing: Words
) -> bool:
    """If it pays, keep only those of the child's rows that lack one of its extensions. In dense data they are few."""
    n_words, shifts = parent.n_words, window(source.bits, *shifts_of(parent))
    if child.n_extensions <= packing_cost() or n_words < 2:
        return False
    kept, kept_shifts = window(packing, 0, n_words), window(packing, n_words, n_words + 1)
    plan = window(packing, 2 * n_words + 1, PLAN_WORDS * n_words)
    places = window(own.places, child.first_extension, child.n_extensions)
    for word in range(unsigned(n_words)):
        kept[word] = 0
    for place in places:
        other = window(source.bits, *bit_set(parent, place))
        for word in range(unsigned(n_words)):
            kept[word] |= ~other[word]
    n_kept = 0
    for word in range(unsigned(n_words)):
        kept[word] &= rows[word]
        n_kept += popcount(kept[word])
    if child.n_extensions * (n_words - (n_kept + 63 >> 6)) <= packing_cost() * n_words:
        return False
    child.n_words = plan_packing(kept, shifts, plan, kept_shifts)
    child.n_shifts = child.n_words if len(shifts) else 0
    child.n_full_rows = child.n_rows - count_common(kept, kept, shifts)
    for position in range(child.n_extensions):
        other = window(source.bits, *bit_set(parent, places[unsigned(position)]))
        pack(other, kept, plan, window(own.bits, *bit_set(child, position)))
    intersect(window(kept_shifts, 0, child.n_shifts), kept_shifts, window(own.bits, *shifts_of(child)))
    return True


@helper
def first_branch_for_maximal(own: Store, database: ProjectedDatabase, node: SearchNode, min_count: int) -> int:
    """The first branch that can hold a maximal set.

    If the first k + 1 extensions are frequent all together, the last of them extends every set in the first k branches.
    """
    if node.end_word + database.n_words > len(own.bits):
        return 0
    together = window(own.bits, node.end_word, database.n_words)
    shifts = window(own.bits, *shifts_of(database))
    intersect(window(own.bits, *bit_set(database, 0)), window(own.bits, *bit_set(database, 0)), together)
    n_together = min(node.n_branches + 1, database.n_extensions)
    for position in range(1, n_together):
        other = window(own.bits, *bit_set(database, position))
        if database.n_full_rows + count_common(together, other, shifts) < min_count:
            return position - 1
        for word in range(unsigned(database.n_words)):
            together[word] &= other[word]
    return n_together - 1
