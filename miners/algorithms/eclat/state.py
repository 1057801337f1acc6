"""The arrays that the search works on. It keeps nothing else, so it can stop after any node and resume.

The rows abc, ab, ac, bc and ab give the root the extensions a, b and c. Their bit sets, with row 0 on the right:

>>> from miners.algorithms.eclat.root import build_root
>>> from miners.core.query import prepare
>>> root = build_root(prepare(map(list, ["abc", "ab", "ac", "bc", "ab"]), None, 2, None, 1), Goal.OUTLINE)
>>> root.store.counts.tolist(), [f"{word:05b}" for word in root.store.bits]
([4, 4, 3], ['10111', '11011', '01101'])
"""

from enum import IntEnum
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from miners.runtime.arrays import Int32s, Int64s, Words
from miners.runtime.jit import helper


class Goal(IntEnum):
    """What a search writes. The first three are records of `structures.outline_kernels`."""

    OUTLINE = 0
    LISTING = 1  # an outline without perfect extensions, so that each record is one set
    TOTALS = 2  # an outline whose records hold, in place of a count, how many nodes of their depth they stand for
    CLOSED = 3
    MAXIMAL = 4


class ProjectedDatabase(Protocol):
    """Where a node's extensions and their rows lie in a `Store`."""

    n_rows: int  # the node's count
    first_extension: int
    n_extensions: int
    n_bit_sets: int  # the first extensions have bit sets, and the others tid-lists
    first_word: int
    n_words: int  # in each bit set
    n_full_rows: int  # they hold every extension, and so have no bits
    n_shifts: int  # `n_words` if equal rows are merged, and else 0; the shifts follow the bit sets
    first_tid: int
    n_pairs: int  # cells from `first_tid` on with the count of each pair of extensions, if those were counted


class SearchNode(Protocol):
    """A set on the path from the root to where the search stands."""

    last_item: int
    length: int  # of its closed set
    branch: int  # the position of the extension that is searched next
    n_branches: int  # the extensions after these are only kept to test for closure
    # The thread's store is a stack. Up to these ends it is taken by this node and its ancestors.
    end_extension: int
    end_word: int
    end_tid: int


class SearchStatus(Protocol):
    n_open: int  # nodes on the path; none once the search is over
    work: int  # done in the latest call, in words intersected
    n_settled: int  # the latest call's records before its last top-level node


def _record_type(fields: type) -> np.dtype[Any]:
    return np.dtype((np.record, [(name, np.int64) for name in fields.__annotations__]))


DATABASE, NODE, STATUS = map(_record_type, (ProjectedDatabase, SearchNode, SearchStatus))


class Problem(NamedTuple):
    offsets: Int64s
    items: Int32s
    n_frequent: int
    min_count: int
    max_len: int
    goal: int
    long_row: int  # rows longer than this are searched rather than read, where they can be


class Store(NamedTuple):
    """Projected databases. All threads read the root's store, and each has its own for the other nodes."""

    items: Int32s  # of each extension, ascending within a node
    counts: Int32s
    places: Int64s  # where its tid-list begins; while a node is built from bit sets, its position in the parent
    bits: Words
    tids: Int32s


class Workspace(NamedTuple):
    """What one thread searches with."""

    own: Store
    nodes: NDArray[Any]  # by depth
    databases: NDArray[Any]
    status: NDArray[Any]  # one record
    perfect: Int32s  # the perfect extensions of the latest node
    members: Int32s  # the items of the open nodes' closed sets, negated so that sorting puts the largest first


class ReadRows(NamedTuple):
    """Scratch space for the rows of one tid-list."""

    tally: Int32s  # by item; zeros between nodes
    positions: Int32s  # by item, 1 + its position among the new extensions; zeros between nodes
    entries: Int32s  # the items read from the rows ...
    owners: Int32s  # ... and which of the rows each came from
    long_rows: Int32s


class SubsetTable(NamedTuple):
    """Scratch space for `subset_table`."""

    counts: Int32s
    closures: NDArray[np.uint32]
    row_masks: NDArray[np.uint32]


class Shortcuts(NamedTuple):
    """Scratch space for all but plain intersections. Given None in its place, a kernel is compiled without them."""

    rows: ReadRows
    table: SubsetTable
    packing: Words  # the rows to keep, their shifts, and the plan


@helper
def bit_set(database: ProjectedDatabase, position: int) -> tuple[int, int]:
    """Where an extension's bit set begins in `Store.bits`, and its length."""
    return database.first_word + position * database.n_words, database.n_words


@helper
def shifts_of(database: ProjectedDatabase) -> tuple[int, int]:
    return database.first_word + database.n_bit_sets * database.n_words, database.n_shifts


@helper
def has_room(own: Store, node: SearchNode) -> bool:
    """Whether the store reaches the node's ends. If not, the kernel returns and its caller enlarges the store."""
    return node.end_extension <= len(own.items) and node.end_word <= len(own.bits) and node.end_tid <= len(own.tids)
