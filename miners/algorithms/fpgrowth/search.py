"""The search below one linked tree, as a kernel that can stop and go on. It writes an outline of the sets."""

from typing import NamedTuple

import numpy as np

from miners.algorithms.fpgrowth.linked import LinkedTree, linked_mask, tally_paths
from miners.algorithms.fpgrowth.packed import Forest, add_ancestors, add_path, lay_out
from miners.runtime.arrays import Int32s, Words
from miners.runtime.intrinsics import unsigned
from miners.runtime.jit import helper, kernel
from miners.structures.outline_kernels import node as set_record
from miners.structures.outline_kernels import perfect as perfect_record
from miners.structures.prefixes.masks import MASK_ITEMS, below, bit, renumbered
from miners.structures.prefixes.tally import Tally, take_frequent, tally_mask

# Why the kernel stopped: it is finished or has worked long enough, or it needs something from its caller.
PAUSED, NEEDS_NODES, NEEDS_LINKED_TREE = range(3)

_STEPS_PER_CALL = 1_000_000


class GrowthScratch(NamedTuple):
    """What one thread works with."""

    min_count: int
    max_len: int
    tally: Tally
    new_bit: Words  # by item: its bit in the tree being built; all zeros between uses
    records: Words


class GrowthPlace(NamedTuple):
    """How far the search below a linked tree has come."""

    item: int  # the linked tree's next item
    depth: int  # of the innermost packed tree, or the linked tree's own if there is none
    n_records: int


@helper
def _report(
    work: GrowthScratch, end: int, codes: Int32s, depth: int, item: int, support: int, n_frequent: int
) -> tuple[int, int]:
    """Record a set and its perfect items, which leave the tally. Returns the end, and how many stay."""
    items, totals, n_left = work.tally.items, work.tally.totals, 0
    work.records[unsigned(end)] = set_record(depth, codes[item], support)
    end += 1
    for position in range(unsigned(n_frequent)):
        other, total = items[position], totals[position]
        work.records[unsigned(end)] = perfect_record(depth, codes[np.uint32(other)])
        items[unsigned(n_left)], totals[unsigned(n_left)] = other, total
        end += total == support
        n_left += total != support
    # These sets cannot be extended, so their counts are all that a tree would give.
    if n_left == 1 or depth + 1 == work.max_len:
        for position in range(n_left):
            work.records[end + position] = set_record(depth + 1, codes[items[position]], totals[position])
        return end + n_left, 0
    return end, n_left


@helper
def _adopt_items(forest: Forest, depth: int, tally: Tally, n_items: int, codes: Int32s) -> np.uint64:
    """Make the tally's items those of the tree at `depth`. Returns the mask of those below 64 in their old tree."""
    kept = np.uint64(0)
    for rank in range(unsigned(n_items)):
        item = np.uint32(tally.items[rank])
        forest.codes[depth, rank] = codes[item]
        kept |= bit(item) if item < MASK_ITEMS else np.uint64(0)
    forest.n_items[depth], forest.next_item[depth] = n_items, 0
    return kept


@helper
def _tally_packed(forest: Forest, first: int, end: int, item: int, work: GrowthScratch) -> tuple[int, int]:
    support, earlier = 0, below(item)
    for node in range(unsigned(first), unsigned(end)):
        support += forest.counts[node]
        tally_mask(work.tally, forest.path[node] & earlier, item, forest.counts[node])
    return support, take_frequent(work.tally, item, 0, work.min_count)


@helper
def _project_packed(forest: Forest, first: int, end: int, kept: np.uint64, depth: int) -> None:
    for node in range(unsigned(first), unsigned(end)):
        path = renumbered(forest.path[node], kept)
        if path:
            add_path(forest, depth, path, forest.counts[node])


@helper
def _project_linked(
    tree: LinkedTree, item: int, kept: np.uint64, forest: Forest, depth: int, work: GrowthScratch
) -> None:
    items = work.tally.items[: forest.n_items[depth]]
    for rank in range(len(items)):
        work.new_bit[items[rank]] = bit(rank)
    needs_links = items[-1] >= MASK_ITEMS
    for node in range(unsigned(tree.header[item]), unsigned(tree.header[item + 1])):
        path = renumbered(tree.mask[node], kept)
        if needs_links:
            path |= linked_mask(tree, node, work.new_bit)
        if path:
            add_path(forest, depth, path, tree.counts[node])
    for old in items:
        work.new_bit[old] = 0


@kernel
def search(
    tree: LinkedTree,
    tree_codes: Int32s,
    tree_depth: int,
    stop: int,
    place: GrowthPlace,
    forest: Forest,
    work: GrowthScratch,
) -> tuple[int, int, int, int, int]:
    """Go on from `place` towards item `stop` of a tree that is conditional on `tree_depth` items.

    Returns the new place's three numbers, and why it stopped. With NEEDS_NODES comes the size of pool needed. With
    NEEDS_LINKED_TREE, the last item taken has a conditional tree too wide to pack: its number of items, which are in
    the tally.
    """
    tree_item, depth, n_records = place
    steps = 0
    while steps < _STEPS_PER_CALL and n_records + len(tree_codes) < len(work.records):
        is_linked = depth == tree_depth
        if is_linked:
            if tree_item == stop:
                break
            item, codes, first, end = tree_item, tree_codes, tree.header[tree_item], tree.header[tree_item + 1]
            support, n_frequent, n_climbed = tally_paths(tree, item, work.min_count, work.tally)
        else:
            item, codes, n_climbed = forest.next_item[depth], forest.codes[depth], 0
            if item == forest.n_items[depth]:
                depth -= 1
                continue
            first, end = forest.first[depth, item], forest.end[depth, item]
            support, n_frequent = _tally_packed(forest, first, end, item, work)
        steps += 4 * (end - first) + n_climbed + 16
        n_frequent *= depth + 1 < work.max_len
        records_end, n_items = _report(work, n_records, codes, depth + 1, item, support, n_frequent)

        if 0 < n_items <= MASK_ITEMS:
            n_nodes = lay_out(forest, depth + 1, n_items, work.tally.totals, end - first)
            if n_nodes > len(forest.path):
                return tree_item, depth, n_records, NEEDS_NODES, n_nodes
        n_records, tree_item = records_end, tree_item + is_linked
        forest.next_item[depth] += 1
        if n_items > MASK_ITEMS:
            forest.pool_end[depth + 1] = 0
            return tree_item, depth, n_records, NEEDS_LINKED_TREE, n_items
        if n_items:
            depth += 1
            kept = _adopt_items(forest, depth, work.tally, n_items, codes)
            if is_linked:
                _project_linked(tree, item, kept, forest, depth, work)
            else:
                _project_packed(forest, first, end, kept, depth)
            add_ancestors(forest, depth, n_items)
    return tree_item, depth, n_records, PAUSED, 0
