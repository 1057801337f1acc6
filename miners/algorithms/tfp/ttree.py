"""The T-tree, in which a set is found by its items in descending order, and how its next level is generated."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from miners.algorithms.prefixes.masks import MASK_ITEMS, below, bit
from miners.runtime.arrays import Int32s, Int64s, Words
from miners.runtime.intrinsics import lowest_bit, popcount
from miners.runtime.jit import helper, kernel


class Tier(NamedTuple):
    """The nodes of one level in the canonical order: each one's item, and its parent's position in the level above."""

    item: Int32s
    parent: Int32s


class TTree(NamedTuple):
    """Nodes numbered level by level. The top level has all the items, so that item x has node x.

    A node's children are `first_child[node]` up to `first_child[node + 1]`, by ascending item. Its array of
    children is stored without gaps: `child_mask` says which of the first 64 items have a place in it.
    """

    item: Int32s
    parent: Int32s
    first_child: Int32s
    child_mask: Words


class CommonCheck(NamedTuple):
    """How the cross-check treats subsets of the first `n_common` items, which an incomplete T-tree lacks."""

    n_common: int
    totals: Int32s  # their counts by bit mask, or empty to assume that they are frequent
    min_count: int


def link(tiers: Sequence[Tier]) -> TTree:
    starts = np.cumsum([0, *(len(tier.item) for tier in tiers)]).tolist()
    item = np.concatenate([tier.item for tier in tiers])
    parent = np.concatenate([tier.parent + above for tier, above in zip(tiers, [0, *starts], strict=False)])
    return TTree(item, parent, *_find_children(item, parent, starts[1]))


def top_tier(n_items: int) -> Tier:
    return Tier(np.arange(n_items, dtype=np.int32), np.full(n_items, -1, np.int32))


def without_dead_ends(tiers: Sequence[Tier]) -> list[Tier]:
    """Only the nodes on the way to the last level, which are all that a pass needs to visit. The top level stays."""
    kept = [tiers[-1]]
    for above in tiers[-2:0:-1]:
        item, parent = kept.pop()
        renumbered, used = _renumber(parent)
        kept += [Tier(item, renumbered), Tier(above.item[used], above.parent[used])]
    return [tiers[0], *reversed(kept)]


@kernel
def _renumber(ascending: Int32s) -> tuple[Int32s, Int32s]:
    """The rank of each value among the distinct ones, and those."""
    ranks, distinct = np.empty(len(ascending), np.int32), np.empty(len(ascending), np.int32)
    rank, previous = -1, -1
    for position in range(len(ascending)):
        rank += ascending[position] != previous
        ranks[position] = rank
        previous = distinct[rank] = ascending[position]
    return ranks, distinct[: rank + 1]


@kernel
def _find_children(item: Int32s, parent: Int32s, n_top: int) -> tuple[Int32s, Words]:
    first_child, child_mask = np.zeros(len(item) + 1, np.int32), np.zeros(len(item), np.uint64)
    first_child[0] = n_top
    for node in range(n_top, len(item)):
        first_child[np.uint32(parent[node] + 1)] += 1
        child_mask[np.uint32(parent[node])] |= bit(item[node]) if item[node] < MASK_ITEMS else np.uint64(0)
    for node in range(len(item)):
        first_child[node + 1] += first_child[node]
    return first_child, child_mask


@helper
def first_unmasked_child(tree: TTree, node: int) -> int:
    return tree.first_child[np.uint32(node)] + popcount(tree.child_mask[np.uint32(node)])  # type: ignore[no-any-return]


@helper
def _seek(tree: TTree, low: int, high: int, item: int) -> int:
    """The first of the siblings from `low` to `high` whose item is at least `item`."""
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if tree.item[np.uint64(middle)] < item else (low, middle)
    return low


@helper
def _child(tree: TTree, node: int, item: int) -> int:
    """The child for an item, which must be there."""
    if item < MASK_ITEMS:
        return tree.first_child[np.uint32(node)] + popcount(tree.child_mask[np.uint32(node)] & below(item))  # type: ignore[no-any-return]
    return _seek(tree, first_unmasked_child(tree, node), np.int64(tree.first_child[node + 1]), item)


@helper
def _keep_children_of(tree: TTree, node: int, items: Int32s, first: int, end: int) -> int:
    """Keep those of the ascending unmasked `items[first:end]` that the node has children for. Returns their end."""
    child, children_end, kept = first_unmasked_child(tree, node), np.int64(tree.first_child[node + 1]), first
    is_search_quicker = children_end - child > 8 * (end - first)
    for position in range(np.uint64(first), np.uint64(end)):
        item = items[np.uint64(kept)] = items[position]
        if is_search_quicker:
            child = _seek(tree, child, children_end, item)
        while child < children_end and tree.item[np.uint64(child)] < item:
            child += 1
        kept += child < children_end and tree.item[np.uint64(child)] == item
    return kept


@helper
def _frequent_with(path: Int32s, mask: np.uint64, check: CommonCheck) -> np.uint64:
    """The items of `mask` that make a frequent set with the common items `path[1:]`."""
    others, rest = np.uint64(0), mask
    for depth in range(1, len(path)):
        others |= bit(path[depth])
    while rest:
        sibling = bit(lowest_bit(rest))
        rest ^= sibling
        if check.totals[others | sibling] < check.min_count:
            mask ^= sibling
    return mask


@helper
def _add_children(tree: TTree, node: int, path: Int32s, check: CommonCheck, items: Int32s, first: int) -> int:
    """Append the node's earlier siblings that pass the cross-check, and return their end. `path` is its set."""
    parent, length = tree.parent[node], len(path)
    mask = tree.child_mask[parent] & below(path[length - 1])
    unmasked_first = end = first + popcount(mask)
    for sibling in range(first_unmasked_child(tree, parent), node):
        items[np.uint64(end)] = tree.item[np.uint64(sibling)]
        end += 1
    above = parent
    for omitted in range(length - 2, -1, -1):
        if not mask and end == unmasked_first:
            break
        above = tree.parent[above]
        if omitted == 0 and path[1] < check.n_common:
            mask = _frequent_with(path, mask, check) if len(check.totals) else mask
            break
        subset = _child(tree, above, path[omitted + 1]) if omitted else np.int64(path[1])
        for depth in range(omitted + 2, length):
            subset = _child(tree, subset, path[depth])
        mask &= tree.child_mask[np.uint64(subset)]
        end = _keep_children_of(tree, subset, items, unmasked_first, end)
    while mask:
        items[first] = lowest_bit(mask)
        mask ^= bit(items[first])
        first += 1
    for position in range(unmasked_first, end):
        items[first] = items[position]
        first += 1
    return first


@kernel
def cumulative_siblings(tree: TTree, first: int) -> Int64s:
    """The running total of earlier siblings over the last level, which starts at node `first`."""
    totals = np.zeros(len(tree.item) - first + 1, np.int64)
    for node in range(first, len(tree.item)):
        totals[node - first + 1] = totals[node - first] + node - tree.first_child[tree.parent[node]]
    return totals


@kernel
def generate(tree: TTree, first: int, sets: Int32s, start: int, stop: int, check: CommonCheck, into: Tier) -> int:
    """Write the candidates under a span of the last level, whose `sets` start at node `first`. Returns how many."""
    end = 0
    for position in range(start, stop):
        before, end = end, _add_children(tree, first + position, sets[position], check, into.item, end)
        for child in range(before, end):
            into.parent[child] = position
    return end


@kernel
def extend_sets(sets: Int32s, tier: Tier) -> Int32s:
    """The sets of a level, from those of the level above."""
    length = sets.shape[1]
    longer = np.empty((len(tier.item), length + 1), np.int32)
    for node in range(len(tier.item)):
        parent = np.uint32(tier.parent[node])
        for column in range(np.uint64(length)):
            longer[node, column] = sets[parent, column]
        longer[node, length] = tier.item[node]
    return longer
