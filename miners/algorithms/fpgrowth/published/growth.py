"""The paper's procedure FP-growth. Its recursion is a loop over a stack of trees, so that it can stop and go on."""

import functools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from miners.algorithms.fpgrowth.published.fp_tree import NO_NODE, FPTrees, build_fp_tree, insert_tree, with_room
from miners.core.itemsets import Itemsets
from miners.core.query import Query
from miners.core.stats import Stats
from miners.runtime.arrays import Int32s, Int64s, Words
from miners.runtime.intrinsics import unsigned
from miners.runtime.jit import helper, kernel
from miners.runtime.progress import Progress
from miners.runtime.sorting import sort_range
from miners.structures.estimate import SizeWatch
from miners.structures.metering import Meter, has_time, metered
from miners.structures.outline import OutlineCollector
from miners.structures.outline_kernels import node as set_record
from miners.structures.outline_kernels import perfect as optional_item

_RECORDS_PER_CHUNK = 1 << 16


class _Growth(NamedTuple):
    min_count: int
    max_len: int
    depth: Int64s  # one number: the items in the current pattern, or -1 at the end
    supports: Int32s  # by item: its count in the pattern base, where that is frequent; all zeros between uses
    seen: Int32s  # the items in the pattern base
    path: Int32s


def published_fpgrowth(query: Query) -> Itemsets:
    stats, collector = Stats(), OutlineCollector(query, SizeWatch(query))
    return collector.itemsets([collector.collect(_outline(query, stats))], stats)


def _outline(query: Query, stats: Stats) -> Iterator[Words]:
    trees, n_items = build_fp_tree(query, stats), query.n_frequent
    growth = _Growth(query.min_count, query.max_len, np.zeros(1, np.int64), *np.zeros((3, n_items), np.int32))
    records = np.empty(_RECORDS_PER_CHUNK + n_items, np.uint64)
    with Progress("FP-growth", n_items) as progress:
        while growth.depth[0] >= 0:
            if (needed := _nodes_needed(trees, growth.depth[0])) > len(trees.nodes):
                trees = with_room(trees, int(needed) * 5 // 4)
            yield records[: metered(functools.partial(fp_growth, trees, growth, records), stats)].copy()
            progress.show(int(trees.extents[0]["next_item"]))


@helper
def _nodes_needed(trees: FPTrees, depth: int) -> int:
    """A conditional tree has no more nodes than the tree that it comes from."""
    return int(2 * trees.extents[depth]["end_node"] - trees.extents[depth]["first_node"])


@kernel
def fp_growth(trees: FPTrees, growth: _Growth, records: Words, meter: Meter) -> int:
    """Grow patterns for a while, and write their outline. Returns the number of its records."""
    depth, n_records = growth.depth[0], 0
    while depth >= 0 and has_time(meter) and n_records < _RECORDS_PER_CHUNK:
        tree, headers = trees.extents[depth], trees.headers[depth]
        if tree["next_item"] == tree["n_items"]:
            depth -= 1
            continue
        if _nodes_needed(trees, depth) > len(trees.nodes):
            break
        # The pattern with the next item of the header table is frequent.
        place = tree["next_item"]
        tree["next_item"] += 1
        records[n_records] = set_record(depth + 1, headers[place]["item"], headers[place]["support"])
        n_records += 1
        if depth + 1 == growth.max_len:
            continue
        if tree["is_single_path"]:
            # So is every combination with the items above it on the path, with the same support.
            for above in range(place):
                records[n_records] = optional_item(depth + 1, headers[above]["item"])
                n_records += 1
        elif _build_conditional_tree(trees, depth + 1, headers[place]["first_node"], growth, meter):
            depth += 1
    growth.depth[0] = depth
    return n_records


@helper
def _build_conditional_tree(trees: FPTrees, depth: int, first_node: int, growth: _Growth, meter: Meter) -> bool:
    """From the conditional pattern base, the paths above a chain of node-links. Returns whether it has any node."""
    nodes, path, supports, tree = trees.nodes, growth.path, growth.supports, trees.extents[depth]
    n_items = _count_pattern_base(trees, first_node, growth, meter)
    if not n_items:
        return False
    tree["first_node"] = tree["end_node"] = trees.extents[depth - 1]["end_node"]
    tree["n_items"], tree["next_item"], tree["is_single_path"] = n_items, 0, 1
    for place in range(n_items):
        item, header = growth.seen[place], trees.headers[depth, place]
        header["item"], header["support"], trees.header_of[item] = item, supports[item], place
        header["first_node"] = header["under_root"] = NO_NODE
    node, n_visited = first_node, 0
    while node != NO_NODE:
        start, above = len(path), nodes[unsigned(node)]["parent"]
        while above != NO_NODE:
            item, above = nodes[unsigned(above)]["item"], nodes[unsigned(above)]["parent"]
            n_visited += 1
            if supports[unsigned(item)]:
                start -= 1
                path[unsigned(start)] = item
        insert_tree(trees, depth, path[start:], nodes[unsigned(node)]["count"], meter)
        node, n_visited = nodes[unsigned(node)]["node_link"], n_visited + 1
    for place in range(n_items):
        supports[growth.seen[place]] = 0
    meter["nodes_visited"] += n_visited
    return True


@helper
def _count_pattern_base(trees: FPTrees, node: int, growth: _Growth, meter: Meter) -> int:
    """Count the items above a chain of nodes. Lists the frequent ones in `seen`, and returns how many they are."""
    nodes, supports, seen = trees.nodes, growth.supports, growth.seen
    n_seen, n_paths, n_updates = 0, 0, 0
    while node != NO_NODE:
        count, above = nodes[unsigned(node)]["count"], nodes[unsigned(node)]["parent"]
        while above != NO_NODE:
            item, above = nodes[unsigned(above)]["item"], nodes[unsigned(above)]["parent"]
            if not supports[unsigned(item)]:
                seen[unsigned(n_seen)] = item
                n_seen += 1
            supports[unsigned(item)] += count
            n_updates += 1
        node, n_paths = nodes[unsigned(node)]["node_link"], n_paths + 1
    meter["updates"] += n_updates
    meter["nodes_visited"] += n_paths + n_updates
    n_frequent = 0
    for place in range(n_seen):
        if supports[seen[place]] >= growth.min_count:
            seen[n_frequent] = seen[place]
            n_frequent += 1
        else:
            supports[seen[place]] = 0
    sort_range(seen, 0, n_frequent)
    return n_frequent
