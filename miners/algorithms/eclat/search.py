"""The search loops. Each call works for a moment, writes what it found to `records` and returns how much that is."""

from typing import Any, NamedTuple

import numpy as np

from miners.algorithms.eclat import bit_sets, row_lists
from miners.algorithms.eclat.state import FINISHED, Frame, Problem, Scratch, Store, has_room
from miners.runtime.arrays import Int32s, Words
from miners.runtime.jit import helper, kernel
from miners.runtime.sorting import sort_range
from miners.structures.outline_kernels import node, perfect

_WORK_PER_ENTRY, _WORK_PER_NODE = 8, 40  # in words intersected

# What `_expand` returns in place of a number of perfect items.
_NO_ROOM, _NOT_CLOSED = -1, -2


class Workspace(NamedTuple):
    """What one thread searches with."""

    own: Store
    scratch: Scratch
    frames: Any  # by depth
    status: Any  # one record of STATUS
    perfect: Int32s  # the perfect items of the latest node
    members: Int32s  # the items of the open nodes' closed sets, negated so that sorting puts the largest first


@helper
def _open(source: Store, parent: Frame, child: Frame) -> None:
    """Start an empty frame for the parent's next extension."""
    slot = np.uint64(parent.first + parent.next)
    child.item, child.count = source.items[slot], source.counts[slot]
    child.first = child.free_extension = parent.free_extension
    child.free_word, child.free_row = parent.free_word, parent.free_row
    child.size = child.branches = child.next = 0


@helper
def _classify(start: int, stop: int, min_count: int, own: Store, child: Frame, perfect_items: Int32s) -> int:
    """Keep the frequent candidates as the child's extensions, but for the perfect ones. Return their number."""
    end, n_perfect, branches, own_count, own_item = child.first, 0, 0, child.count, child.item
    for slot in range(np.uint64(start), np.uint64(stop)):
        item, count, at = own.items[slot], own.counts[slot], own.at[slot]
        perfect_items[np.uint64(n_perfect)] = item
        n_perfect += count == own_count
        own.items[np.uint64(end)], own.counts[np.uint64(end)], own.at[np.uint64(end)] = item, count, at
        is_kept = (count >= min_count) & (count < own_count)
        end += is_kept
        branches += is_kept & (item < own_item)
    child.size, child.branches, child.free_extension = end - child.first, branches, end
    return n_perfect


@helper
def _expand(problem: Problem, source: Store, depth: int, closing: bool, is_last: bool, space: Workspace) -> int:
    """Fill in the frame that `_open` started, and return the number of perfect items.

    When `closing`, larger items are counted too: if one is perfect, the closed set is another branch's.
    The extensions of a frame that `is_last` will not be expanded, so they need no rows.
    """
    parent, child, status = space.frames[depth], space.frames[depth + 1], space.status[0]
    own, scratch = space.own, space.scratch
    has_bits, n_candidates, n_entries = parent.next < parent.with_bits, parent.size if closing else parent.next, 0
    bound = problem.n_frequent if closing else child.item
    child.free_extension = child.first + (n_candidates if has_bits else bound) + 1
    if not has_room(own, child, status):
        return _NO_ROOM
    rows = source.rows[source.at[parent.first + parent.next] :][: child.count]  # unless it has a bit set
    if has_bits:
        start = bit_sets.count_candidates(source, parent, n_candidates, problem.min_count, own, child)
        stop = child.first + n_candidates
        status.work += n_candidates * (parent.words + _WORK_PER_ENTRY)
    else:
        start = child.first
        stop, n_entries = row_lists.count_candidates(problem, source, parent, rows, bound, own, child, scratch)
        status.work += _WORK_PER_ENTRY * (n_entries + child.count)
    if start < 0:
        return _NOT_CLOSED
    n_perfect = _classify(start, stop, problem.min_count, own, child, space.perfect)
    if closing and n_perfect and space.perfect[n_perfect - 1] > child.item:
        return _NOT_CLOSED
    if is_last or child.size < 2 or not child.branches:
        return n_perfect
    if has_bits:
        built = bit_sets.build_frame(source, parent, own, child, scratch, status)
    else:
        built = row_lists.build_frame(rows, parent, own, child, n_entries, closing, scratch, status)
    return n_perfect if built else _NO_ROOM


@helper
def _next_depth(frames: Any, depth: int) -> int:
    """The depth of the deepest frame that has a branch left, or FINISHED."""
    while depth > FINISHED and frames[np.uint64(depth)].next == frames[np.uint64(depth)].branches:
        depth -= 1
    return depth


@kernel
def search_frequent(problem: Problem, root: Store, space: Workspace, allowance: int, records: Words) -> int:
    """Write the outline of the frequent sets."""
    frames, status = space.frames, space.status[0]
    depth, n_records, status.work = status.depth, 0, 0
    while depth > FINISHED and status.work < allowance and n_records + problem.n_frequent <= len(records):
        status.settled = n_records if depth == 0 else status.settled
        parent, child = frames[depth], frames[depth + 1]
        source = root if depth == 0 else space.own
        _open(source, parent, child)
        n_perfect = 0
        if parent.next and depth + 1 < problem.max_len:
            n_perfect = _expand(problem, source, depth, False, depth + 2 == problem.max_len, space)
            if n_perfect == _NO_ROOM:
                break
        records[np.uint64(n_records)] = node(depth + 1, child.item, child.count)
        for position in range(n_perfect):
            records[np.uint64(n_records + 1 + position)] = perfect(depth + 1, space.perfect[position])
        n_records += 1 + n_perfect
        status.work += _WORK_PER_NODE
        parent.next += 1
        depth = _next_depth(frames, depth + 1)
    status.depth = depth
    return n_records


@helper
def _write_set(members: Int32s, child: Frame, records: Int32s, end: int) -> int:
    records[end], records[end + 1] = child.count, child.length
    first = end + 2
    for position in range(child.length):
        records[np.uint64(first + position)] = members[position]
    sort_range(records, first, first + child.length)
    return first + child.length  # type: ignore[no-any-return]


@kernel
def search_closed(
    maximal: bool, problem: Problem, root: Store, space: Workspace, allowance: int, records: Int32s
) -> int:
    """Write each closed, or each maximal, set: its count, its length and its negated items, in the canonical order.

    A closed set is a node with all its perfect items. It is maximal if it has no extension, larger items included.
    """
    frames, status = space.frames, space.status[0]
    depth, end, status.work = status.depth, 0, 0
    while depth > FINISHED and status.work < allowance and end + problem.n_frequent + 2 <= len(records):
        status.settled = end if depth == 0 else status.settled
        parent, child = frames[depth], frames[depth + 1]
        source = root if depth == 0 else space.own
        _open(source, parent, child)
        n_perfect = 0
        if parent.size > 1:
            n_perfect = _expand(problem, source, depth, True, parent.length + 1 == problem.max_len, space)
            if n_perfect == _NO_ROOM:
                break
        child.length = parent.length + 1 + n_perfect
        if n_perfect != _NOT_CLOSED and child.length <= problem.max_len:
            space.members[parent.length] = -child.item
            for position in range(n_perfect):
                space.members[np.uint64(parent.length + 1 + position)] = -space.perfect[position]
            if not (maximal and child.size):
                end = _write_set(space.members, child, records, end)
        if n_perfect == _NOT_CLOSED or child.length >= problem.max_len:
            child.branches = 0
        elif maximal and child.branches and child.size > 1 and child.with_bits:
            child.next = bit_sets.first_branch_for_maximal(space.own, child, problem.min_count)
        status.work += _WORK_PER_NODE
        parent.next += 1
        depth = _next_depth(frames, depth + 1)
    status.depth = depth
    return end
