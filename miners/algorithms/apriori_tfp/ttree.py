"""The T-tree, in which a set is found by its items in descending order, and how its next level is generated."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from miners.runtime.arrays import Int32s, Int64s, Words
from miners.runtime.intrinsics import lowest_bit, popcount, unsigned
from miners.runtime.jit import helper, kernel
from miners.runtime.sorting import lower_bound
from miners.structures.prefixes.masks import MASK_ITEMS, ONE, Index, below, bit


class TLevel(NamedTuple):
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


def numbered(t_levels: Sequence[TLevel]) -> tuple[Int32s, Int32s]:
    """Each node's item and parent, with the nodes numbered level by level."""
    starts = np.cumsum([0, 0, *(len(t_level.item) for t_level in t_levels)]).tolist()
    parents = [t_level.parent + above for t_level, above in zip(t_levels, starts, strict=False)]
    return np.concatenate([t_level.item for t_level in t_levels]), np.concatenate(parents)


def link(t_levels: Sequence[TLevel]) -> TTree:
    """Three items, and the pairs BA, CA and CB. The children of C are the nodes 4 and 5, for A and B:

    >>> tree = link([top_level(3), TLevel(np.array([0, 0, 1], np.int32), np.array([1, 2, 2], np.int32))])
    >>> tree.first_child[2:4].tolist(), bin(tree.child_mask[2])
    ([4, 6], '0b11')
    """
    item, parent = numbered(t_levels)
    tree = TTree(item, parent, np.zeros(len(item) + 1, np.int32), np.zeros(len(item), np.uint64))
    _find_children(tree, len(t_levels[0].item))
    return tree


def top_level(n_items: int) -> TLevel:
    return TLevel(np.arange(n_items, dtype=np.int32), np.full(n_items, -1, np.int32))


def without_dead_ends(t_levels: Sequence[TLevel]) -> list[TLevel]:
    """Only the nodes on the way to the last level, which are all that later passes need. The top level stays."""
    kept = [t_levels[-1]]
    for above in t_levels[-2:0:-1]:
        item, parent = kept.pop()
        renumbered, used = np.empty((2, len(parent)), np.int32)
        used = used[: _renumber(parent, renumbered, used)]
        kept += [TLevel(item, renumbered), TLevel(above.item.take(used), above.parent.take(used))]
    return [t_levels[0], *reversed(kept)]


@kernel
def _renumber(ascending: Int32s, ranks: Int32s, distinct: Int32s) -> int:
    """Write the distinct values, and each value's rank among them. Returns how many there are."""
    rank, previous = -1, -1
    for position in range(len(ascending)):
        rank += ascending[position] != previous
        ranks[position] = rank
        previous = distinct[rank] = ascending[position]
    return rank + 1


@kernel
def _find_children(tree: TTree, n_top: int) -> None:
    item, parent, first_child, child_mask = tree
    previous, mask = np.uint32(0), np.uint64(0)
    for node in range(unsigned(n_top), unsigned(len(item))):
        above = np.uint32(parent[node])
        mask = mask * np.uint64(above == previous) | np.uint64(item[node] < MASK_ITEMS) << np.uint64(
            item[node] % MASK_ITEMS
        )
        child_mask[above], first_child[above + ONE], previous = mask, node + ONE, above
    end = np.int32(n_top)
    for node in range(len(first_child)):
        end = first_child[node] = max(end, first_child[node])


@helper
def first_unmasked_child(tree: TTree, node: Index) -> int:
    return tree.first_child[np.uint32(node)] + popcount(tree.child_mask[np.uint32(node)])  # type: ignore[no-any-return]


@helper
def _child(tree: TTree, node: int, item: int) -> int:
    """The child for an item, or -1."""
    if item < MASK_ITEMS:
        mask = tree.child_mask[np.uint32(node)]
        return tree.first_child[np.uint32(node)] + popcount(mask & below(item)) if mask & bit(item) else -1
    end = tree.first_child[node + 1]
    child = lower_bound(tree.item, first_unmasked_child(tree, node), end, item)
    return child if child < end and tree.item[child] == item else -1


@helper
def _keep_children_of(tree: TTree, node: int, items: Int32s, first: int, end: int) -> int:
    """Keep those of the ascending unmasked `items[first:end]` that the node has children for. Returns their end."""
    child, children_end, kept = first_unmasked_child(tree, node), tree.first_child[node + 1], first
    is_search_quicker = children_end - child > 8 * (end - first)
    for position in range(unsigned(first), unsigned(end)):
        item = items[unsigned(kept)] = items[position]
        if is_search_quicker:
            child = lower_bound(tree.item, child, children_end, item)
        while child < children_end and tree.item[unsigned(child)] < item:
            child += 1
        kept += child < children_end and tree.item[unsigned(child)] == item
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
        items[unsigned(end)] = tree.item[unsigned(sibling)]
        end += 1
    above = parent
    for omitted in range(length - 2, -1, -1):
        if not mask and end == unmasked_first:
            break
        above = tree.parent[above]
        if omitted == 0 and path[1] < check.n_common:
            mask = _frequent_with(path, mask, check) if len(check.totals) else mask
            break
        subset = above if omitted else path[1]
        for depth in range(omitted + 1 if omitted else 2, length):
            subset = _child(tree, subset, path[depth])
            if subset < 0:  # it had no frequent children, and was dropped as a dead end
                return first
        mask &= tree.child_mask[unsigned(subset)]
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
def add_up_siblings(tree: TTree, first: int, totals: Int64s) -> None:
    """Write the running total of earlier siblings over the last level, which starts at node `first`."""
    for node in range(first, len(tree.item)):
        totals[node - first + 1] = totals[node - first] + node - tree.first_child[tree.parent[node]]


@kernel
def generate(tree: TTree, first: int, sets: Int32s, start: int, stop: int, check: CommonCheck, into: TLevel) -> int:
    """Write the candidates under a span of the last level, whose `sets` start at node `first`. Returns how many."""
    end = 0
    for position in range(start, stop):
        before, end = end, _add_children(tree, first + position, sets[position], check, into.item, end)
        for child in range(before, end):
            into.parent[child] = position
    return end
