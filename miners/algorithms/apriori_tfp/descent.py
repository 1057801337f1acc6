"""The kernels of a pass: each row of the P-tree table descends the T-tree's branch of each item in its label.

The order of the rows does not matter, so they are taken branch by branch. A branch then stays in the cache, and
threads share few counts.
"""

from typing import NamedTuple

import numpy as np

from miners.algorithms.apriori_tfp.ptree import PTable
from miners.algorithms.apriori_tfp.ttree import TLevel, TTree, first_unmasked_child
from miners.runtime.arrays import Bytes, Int32s, Int64s
from miners.runtime.intrinsics import popcount, prefetch, unsigned
from miners.runtime.jit import helper, kernel
from miners.structures.prefixes.masks import (
    LANE_SHIFT,
    LANES,
    MASK_ITEMS,
    ONE,
    Index,
    add_to_lanes,
    append_lanes,
    below,
    renumbered,
)
from miners.structures.prefixes.tally import Tally, take_frequent, tally_item, tally_mask
from miners.structures.prefixes.trie import LOOK_AHEAD

_STEPS_PER_CALL = 20_000_000


class CountedSets(NamedTuple):
    """What a pass counts: the sets of `shortest` to `longest` items in `tree`.

    The counts of a node's children start at its `slot`. Each node has whole vectors of them to itself, since a
    processor stalls on reading across its own recent writes.
    """

    tree: TTree
    shortest: int
    longest: int
    slot: Int64s


class DescentScratch(NamedTuple):
    """What one thread works in. The arrays by item are all zeros between uses."""

    counts: Int32s
    reached: Int32s  # the nodes whose sets are in the row, level by level
    in_row: Bytes  # by item
    top_child: Int32s  # by item: the child of the branch's top node


@helper
def _look_ahead(table: PTable, position: int, top: int) -> None:
    last = len(table.by_label) - 1
    row = table.by_label[min(position + 2 * LOOK_AHEAD, last)]
    prefetch(table.mask, row)
    prefetch(table.interim_count, row)
    if top > MASK_ITEMS:
        prefetch(table.tail_starts, row)
        prefetch(table.tail_items, table.tail_starts[table.by_label[min(position + LOOK_AHEAD, last)]])


@helper
def _tail_before(table: PTable, row: Index, top: int) -> tuple[np.uint64, np.uint64]:
    """Where the row's unmasked items before `top` begin and end. The row holds `top`."""
    if top <= MASK_ITEMS:
        return np.uint64(0), np.uint64(0)
    first = end = np.uint64(table.tail_starts[row])
    while table.tail_items[end] < top:
        end += ONE
    return first, end


@kernel
def count_pairs(
    table: PTable, top: int, stop: int, min_count: int, tally: Tally, pairs: TLevel, counts: Int32s
) -> tuple[int, int]:
    """Write the frequent pairs of some branches from `top` on. Returns the next branch and the number written.

    All earlier items are candidates under a top node, so only the current branch is given its full array.
    """
    n_pairs, steps = 0, 0
    while top < stop and n_pairs + top <= len(counts) and steps < _STEPS_PER_CALL:
        n_seen, earlier = 0, below(top)
        for position in range(table.label_starts[top], table.label_starts[top + 1]):
            _look_ahead(table, position, top)
            row = np.uint32(table.by_label[position])
            amount = table.interim_count[row]
            tally_mask(tally, table.mask[row] & earlier, top, amount)
            first, end = _tail_before(table, row, top)
            tail = table.tail_items[first:end]
            for item in tail:
                n_seen = tally_item(tally, item, amount, n_seen)
            steps += LANES + len(tail)
        for found in range(take_frequent(tally, top, n_seen, min_count)):
            pairs.item[n_pairs], pairs.parent[n_pairs], counts[n_pairs] = tally.items[found], top, tally.totals[found]
            n_pairs += 1
        top += 1
    return top, n_pairs


@helper
def _reach_masked(tree: TTree, reached: Int32s, first: int, end: int, mask: np.uint64) -> int:
    """Append the children, for the items of `mask`, of `reached[first:end]`. Returns the new end."""
    for position in range(unsigned(first), unsigned(end)):
        node = np.uint32(reached[position])
        chosen, child = renumbered(mask, tree.child_mask[node]), tree.first_child[node]
        while True:
            end = append_lanes(reached, end, chosen, child)
            chosen, child = chosen >> LANE_SHIFT, child + LANES
            if not chosen:
                break
    return end


@helper
def _reach_unmasked(tree: TTree, scratch: DescentScratch, first: int, end: int, new_end: int) -> int:
    for position in range(unsigned(first), unsigned(end)):
        node = np.uint32(scratch.reached[position])
        for child in range(unsigned(first_unmasked_child(tree, node)), unsigned(tree.first_child[node + ONE])):
            scratch.reached[unsigned(new_end)] = child
            new_end += scratch.in_row[np.uint32(tree.item[child])]
    return new_end


@helper
def _count_masked(
    target: CountedSets, scratch: DescentScratch, first: int, end: int, mask: np.uint64, amount: int
) -> None:
    for position in range(unsigned(first), unsigned(end)):
        node = np.uint32(scratch.reached[position])
        chosen, slot = renumbered(mask, target.tree.child_mask[node]), target.slot[node]
        while True:
            add_to_lanes(scratch.counts, slot, chosen, amount)
            chosen, slot = chosen >> LANE_SHIFT, slot + LANES
            if not chosen:
                break


@helper
def _count_unmasked(target: CountedSets, scratch: DescentScratch, first: int, end: int, amount: int) -> None:
    tree = target.tree
    for position in range(unsigned(first), unsigned(end)):
        node = np.uint32(scratch.reached[position])
        shift = target.slot[node] - tree.first_child[node]
        for child in range(first_unmasked_child(tree, node), tree.first_child[node + ONE]):
            is_in_row = scratch.in_row[np.uint32(tree.item[unsigned(child)])]
            scratch.counts[unsigned(child + shift)] += amount * is_in_row


@helper
def _descend(target: CountedSets, scratch: DescentScratch, top: int, mask: np.uint64, tail: Int32s, amount: int) -> int:
    """Add `amount` to the target's sets that are `top` and items of `mask` and `tail`. Returns the nodes reached."""
    scratch.reached[0], first, end = top, 0, 1
    for length in range(2, target.longest + 1):
        if length >= target.shortest:
            _count_masked(target, scratch, first, end, mask, amount)
            if len(tail):
                _count_unmasked(target, scratch, first, end, amount)
        if length == target.longest or first == end:
            break
        # A child is of use only if the row has enough items before it to complete a counted set.
        useful = mask
        for _ in range(target.shortest - length):
            useful &= useful - ONE
        new_end = _reach_masked(target.tree, scratch.reached, first, end, useful)
        if length == 2:  # a top node may have thousands of children, so look the row's items up in its array
            for item in tail:
                scratch.reached[unsigned(new_end)] = scratch.top_child[np.uint32(item)]
                new_end += scratch.top_child[np.uint32(item)] != 0
        elif len(tail):
            new_end = _reach_unmasked(target.tree, scratch, first, end, new_end)
        first, end = end, new_end
    return end


@helper
def _count_branch(
    table: PTable, target: CountedSets, scratch: DescentScratch, top: int, start: int, stop: int
) -> tuple[int, int]:
    """Descend with the rows `by_label[start:stop]` for a while. Returns where it stopped and the steps taken."""
    tree, steps, earlier = target.tree, 0, below(top)
    unmasked = range(first_unmasked_child(tree, top), tree.first_child[top + 1])
    for child in unmasked:
        scratch.top_child[tree.item[child]] = child
    tail_bound = top if len(unmasked) else 0
    while start < stop and steps < _STEPS_PER_CALL:
        _look_ahead(table, start, tail_bound)
        row = np.uint32(table.by_label[start])
        first, end = _tail_before(table, row, tail_bound)
        mask, tail = table.mask[row] & earlier, table.tail_items[first:end]
        if 1 + popcount(mask) + len(tail) >= target.shortest:
            for item in tail:
                scratch.in_row[np.uint32(item)] = 1
            n_reached = _descend(target, scratch, top, mask, tail, table.interim_count[row])
            steps += n_reached * (1 + len(tail))
            for item in tail:
                scratch.in_row[np.uint32(item)] = 0
        start, steps = start + 1, steps + LANES
    for child in unmasked:
        scratch.top_child[tree.item[child]] = 0
    return start, steps


@kernel
def count_sets(
    table: PTable, target: CountedSets, scratch: DescentScratch, top: int, start: int, stop: int
) -> tuple[int, int]:
    """Work on the rows `by_label[start:stop]`, from branch `top` on, for a while. Returns where to go on."""
    steps = 0
    while start < stop and steps < _STEPS_PER_CALL:
        branch_stop = min(stop, table.label_starts[top + 1])
        if start < branch_stop and target.tree.first_child[top] < target.tree.first_child[top + 1]:
            start, taken = _count_branch(table, target, scratch, top, start, branch_stop)
            steps += taken
        else:
            top, start = top + 1, max(start, branch_stop)
    return top, start


@kernel
def lay_out_counts(tree: TTree, first_counted: int, slot: Int64s) -> None:
    """Write the slots for counting the nodes from `first_counted` on. The last entry is the number of counts."""
    for node in range(len(slot) - 1):
        n_children = tree.first_child[node + 1] - max(tree.first_child[node], first_counted)
        slot[node + 1] = slot[node] + (max(n_children, 0) + LANES - 1) // LANES * LANES


@kernel
def add_counts(target: CountedSets, counts: Int32s, totals: Int32s) -> None:
    """Add one thread's counts to `totals`, which has an entry for each of the tree's last nodes."""
    tree, first_counted = target.tree, len(target.tree.item) - len(totals)
    for position in range(len(totals)):
        node = first_counted + position
        parent = np.uint32(tree.parent[unsigned(node)])
        totals[position] += counts[unsigned(target.slot[parent] + node - tree.first_child[parent])]
