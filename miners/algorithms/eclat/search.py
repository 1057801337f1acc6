"""The search loops. Each call works for a moment, adds what it finds to `records` and returns how much that is.

A call ends when its `allowance` of work is spent, when `records` has no room for another node and its subset table,
or when the store is too small for the next node.
"""

from miners.algorithms.eclat import costs, intersecting, subset_table, tid_lists
from miners.algorithms.eclat.state import (
    Goal,
    Problem,
    ProjectedDatabase,
    SearchNode,
    SearchStatus,
    Shortcuts,
    Store,
    Workspace,
    has_room,
)
from miners.runtime.arrays import Int32s, Words
from miners.runtime.intrinsics import unsigned
from miners.runtime.jit import helper, kernel
from miners.runtime.sorting import sort_range
from miners.runtime.vectors import window
from miners.structures import outline_kernels

TABLE_RECORDS = 1 << subset_table.MOST_ITEMS
CLOSED_TABLE_RECORDS = 32 * TABLE_RECORDS
WORK_PER_ENTRY = 8  # in words intersected

_WORK_PER_NODE, _WORK_PER_NANOSECOND = 40, 3
_OUTLINE, _LISTING, _TOTALS, _CLOSED, _MAXIMAL = map(int, Goal)
# How expanding a node ended.
_EXPANDED, _NO_ROOM, _NOT_CLOSED = range(3)


@helper
def _open_child(source: Store, space: Workspace, depth: int) -> None:
    """Start a node without extensions, for the next branch of the node at `depth`."""
    parent = space.nodes[unsigned(depth)]
    child = space.nodes[unsigned(depth + 1)]
    database = space.databases[unsigned(depth + 1)]
    slot = unsigned(space.databases[unsigned(depth)].first_extension + parent.branch)
    child.last_item, database.n_rows = source.items[slot], source.counts[slot]
    database.first_extension = child.end_extension = parent.end_extension
    database.first_word = child.end_word = parent.end_word
    database.first_tid = child.end_tid = parent.end_tid
    child.branch = child.n_branches = database.n_extensions = database.n_bit_sets = 0
    database.n_full_rows = database.n_shifts = database.n_pairs = 0


@helper
def _classify(
    start: int, stop: int, problem: Problem, own: Store, child: SearchNode, database: ProjectedDatabase, perfect: Int32s
) -> int:
    """Keep the frequent candidates as the child's extensions, but for the perfect ones. Return the number of those."""
    end, n_perfect, n_branches, last_item = database.first_extension, 0, 0, child.last_item
    perfect_count = database.n_rows + (problem.goal == _LISTING)  # a listing branches on perfect extensions too
    for slot in range(unsigned(start), unsigned(stop)):
        item, count, place = own.items[slot], own.counts[slot], own.places[slot]
        perfect[unsigned(n_perfect)] = item
        n_perfect += count == perfect_count
        own.items[unsigned(end)] = item
        own.counts[unsigned(end)] = count
        own.places[unsigned(end)] = place
        is_kept = (count >= problem.min_count) & (count < perfect_count)
        end += is_kept
        n_branches += is_kept & (item < last_item)
    database.n_extensions = end - database.first_extension
    child.n_branches = n_branches
    child.end_extension = end
    return n_perfect


@helper
def _expand(
    problem: Problem, source: Store, space: Workspace, shortcuts: Shortcuts | None, depth: int, closing: bool | None
) -> tuple[int, int, int]:
    """Find the new child's extensions and, if it will be searched, their rows.

    Return how that ended, the number of perfect extensions, and how many extensions a subset table should take.
    Unless `closing` is None, larger items are counted too: if one is perfect, the closed set is another branch's.
    """
    own, status, branch = space.own, space.status[0], space.nodes[unsigned(depth)].branch
    parent = space.databases[unsigned(depth)]
    database = space.databases[unsigned(depth + 1)]
    child = space.nodes[unsigned(depth + 1)]
    first, has_bits, n_entries = database.first_extension, branch < parent.n_bit_sets, 0
    bound = child.last_item if closing is None else problem.n_frequent
    child.end_extension = first + (parent.n_extensions if has_bits else bound) + 1
    if not has_room(own, child):
        return _NO_ROOM, 0, 0

    tids = source.tids
    if shortcuts is not None and not has_bits:
        tids = window(tids, source.places[unsigned(parent.first_extension + branch)], database.n_rows)
        extensions = window(source.items, parent.first_extension, parent.n_extensions)
        if closing is not None and tid_lists.has_larger_perfect(problem, tids, child.last_item, extensions):
            return _NOT_CLOSED, 0, 0
        start = first
        stop, n_entries = tid_lists.list_candidates(
            problem, tids, child.last_item, bound, extensions, own, first, shortcuts.rows
        )
        status.work += WORK_PER_ENTRY * (n_entries + database.n_rows)
    else:
        stop, per_intersection = first + branch, parent.n_words + WORK_PER_ENTRY
        if closing is not None:
            stop, n_tried, is_perfect = intersecting.list_larger(source, parent, branch, problem.min_count, own, stop)
            status.work += n_tried * per_intersection
            if is_perfect:
                return _NOT_CLOSED, 0, 0
        start = intersecting.list_smaller(source, parent, branch, problem.min_count, own, first + branch)
        status.work += branch * (WORK_PER_ENTRY if parent.n_pairs else per_intersection)

    n_perfect = _classify(start, stop, problem, own, child, database, space.perfect)
    child.length = space.nodes[unsigned(depth)].length + 1
    if closing is not None:
        if n_perfect and space.perfect[n_perfect - 1] > child.last_item:
            return _NOT_CLOSED, 0, 0
        child.length += n_perfect
    most_added = problem.max_len - child.length
    # The last items of the longest sets need only their counts, unless they are to be tested for closure.
    if most_added < (2 if closing is None else 1) or database.n_extensions < 2 or not child.n_branches:
        return _EXPANDED, n_perfect, 0

    if shortcuts is None:
        fits = intersecting.project(source, parent, branch, own, database, child, None, False)
        return _EXPANDED if fits else _NO_ROOM, n_perfect, 0
    n_words = parent.n_words if has_bits else (database.n_rows + 63) >> 6
    counts = window(own.counts, first, _most_tabled(problem, child, database))
    n_tabled, cost = costs.best_table(counts, database.n_rows, n_words, problem.min_count, most_added)
    status.work += int(_WORK_PER_NANOSECOND * cost)
    if has_bits:
        is_searched = n_tabled < child.n_branches
        fits = intersecting.project(source, parent, branch, own, database, child, shortcuts.packing, is_searched)
    else:
        fits = tid_lists.project(tids, n_entries, closing is not None, own, database, child, shortcuts.rows)
    return _EXPANDED if fits else _NO_ROOM, n_perfect, min(n_tabled, database.n_bit_sets)


@helper
def _most_tabled(problem: Problem, child: SearchNode, database: ProjectedDatabase) -> int:
    """The most extensions that a subset table can take here."""
    n_items = min(child.n_branches, subset_table.MOST_ITEMS)
    if problem.goal < _CLOSED:
        return n_items
    if problem.goal == _MAXIMAL or database.n_extensions > subset_table.MOST_CLOSURE_ITEMS:
        return 0
    while n_items and (2 + (1 << n_items)) * (2 + child.length + n_items) > CLOSED_TABLE_RECORDS:
        n_items -= 1
    return n_items


@helper
def _leave_finished(space: Workspace, status: SearchStatus) -> None:
    """Count the branch as taken, go down to its node, and from there up to the first that has a branch left."""
    depth = status.n_open
    space.nodes[unsigned(depth - 1)].branch += 1
    while depth >= 0 and space.nodes[unsigned(depth)].branch == space.nodes[unsigned(depth)].n_branches:
        depth -= 1
    status.n_open = depth + 1
    status.work += _WORK_PER_NODE


@kernel
def search_frequent(
    problem: Problem, root: Store, space: Workspace, shortcuts: Shortcuts | None, allowance: int, records: Words
) -> int:
    """Write an outline of the frequent sets."""
    status, own, end = space.status[0], space.own, 0
    status.work, last_start = 0, len(records) - problem.n_frequent - TABLE_RECORDS
    while status.n_open and status.work < allowance and end < last_start:
        depth = status.n_open - 1
        status.n_settled = status.n_settled if depth else end
        source = own if depth else root
        child = space.nodes[unsigned(depth + 1)]
        database = space.databases[unsigned(depth + 1)]
        _open_child(source, space, depth)
        n_perfect = n_tabled = 0
        if space.nodes[unsigned(depth)].branch and depth + 1 < problem.max_len:
            outcome, n_perfect, n_tabled = _expand(problem, source, space, shortcuts, depth, None)
            if outcome == _NO_ROOM:
                break
        count = 1 if problem.goal == _TOTALS else database.n_rows
        records[unsigned(end)] = outline_kernels.node(depth + 1, child.last_item, count)
        for position in range(n_perfect):
            records[unsigned(end + 1 + position)] = outline_kernels.perfect(
                depth + 1, space.perfect[unsigned(position)]
            )
        end += 1 + n_perfect
        if shortcuts is not None and n_tabled:
            n_cells = subset_table.fill(own, database, n_tabled, shortcuts.table, None)
            counts = window(shortcuts.table.counts, 0, n_cells)
            if problem.goal == _TOTALS:
                end = subset_table.write_totals(counts, depth + 1, problem.min_count, problem.max_len, records, end)
            else:
                items = window(own.items, database.first_extension, n_tabled)
                end = subset_table.write_nodes(
                    counts, items, depth + 1, problem.min_count, problem.max_len, records, end
                )
            child.branch = n_tabled
        _leave_finished(space, status)
    return end


@kernel
def search_closed(
    problem: Problem, root: Store, space: Workspace, shortcuts: Shortcuts | None, allowance: int, records: Int32s
) -> int:
    """Write each closed, or each maximal, set: its count, its length and its negated items, in the canonical order.

    This is LCM's prefix-preserving closure extension. A closed set is a node with all its perfect extensions, and is
    skipped where one of them is larger than the node's last item. It is maximal if it has no other extension.
    """
    status, own, end = space.status[0], space.own, 0
    status.work, last_start = 0, len(records) - problem.n_frequent - CLOSED_TABLE_RECORDS - 2
    while status.n_open and status.work < allowance and end < last_start:
        depth = status.n_open - 1
        status.n_settled = status.n_settled if depth else end
        source = own if depth else root
        child = space.nodes[unsigned(depth + 1)]
        database = space.databases[unsigned(depth + 1)]
        _open_child(source, space, depth)
        n_inherited = space.nodes[unsigned(depth)].length
        outcome, n_perfect, n_tabled, child.length = _EXPANDED, 0, 0, n_inherited + 1
        if space.databases[unsigned(depth)].n_extensions > 1:
            outcome, n_perfect, n_tabled = _expand(problem, source, space, shortcuts, depth, True)
            if outcome == _NO_ROOM:
                break
        if outcome == _NOT_CLOSED or child.length >= problem.max_len:
            child.n_branches = 0
        if outcome == _EXPANDED and child.length <= problem.max_len:
            space.members[n_inherited] = -child.last_item
            for position in range(n_perfect):
                space.members[unsigned(child.length - 1 - position)] = -space.perfect[unsigned(position)]
            members = window(records, end + 2, child.length)
            if problem.goal == _CLOSED or not database.n_extensions:
                records[unsigned(end)], records[unsigned(end + 1)] = database.n_rows, child.length
                for position in range(unsigned(child.length)):
                    members[position] = space.members[position]
                sort_range(members, 0, child.length)
                end += 2 + child.length
            elif child.n_branches and database.n_bit_sets:
                child.branch = intersecting.first_branch_for_maximal(own, database, child, problem.min_count)
            if shortcuts is not None and n_tabled:
                closures = shortcuts.table.closures
                items = window(own.items, database.first_extension, n_tabled)
                n_cells = subset_table.fill(own, database, n_tabled, shortcuts.table, closures)
                counts = window(shortcuts.table.counts, 0, n_cells)
                end = subset_table.write_closed(
                    counts, closures, items, members, problem.min_count, problem.max_len, records, end
                )
                child.branch = n_tabled
        _leave_finished(space, status)
    return end
