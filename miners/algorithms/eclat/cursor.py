"""One thread's place in the search: its arrays, and the calls that move it on."""

import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from miners.algorithms.eclat import search, subset_table
from miners.algorithms.eclat.intersecting import PACKING_WORDS
from miners.algorithms.eclat.root import Root
from miners.algorithms.eclat.state import (
    DATABASE,
    NODE,
    STATUS,
    Goal,
    ReadRows,
    Shortcuts,
    Store,
    SubsetTable,
    Workspace,
)
from miners.runtime.arrays import Floats, Int32s, Ints
from miners.runtime.strips import STRIP
from miners.runtime.vectors import LANES
from miners.structures.outline_kernels import MAX_DEPTH

_RECORD_BYTES_PER_CALL = 1 << 19
_FIRST_STORE = 1 << 14
_CACHE_LINE = 64
_SHARE_OF_BLIND_CHOICES = 0.03


class Cursor:
    """Scratch arrays are sized for the worst case. Pages that are never written cost no memory.

    In the rows abc, ab, ac and a, item a is a perfect extension of b and of c. Records are (depth, item, count):

    >>> from miners.algorithms.eclat.root import build_root
    >>> from miners.core.query import prepare
    >>> from miners.structures.outline_kernels import fields
    >>> cursor = Cursor(build_root(prepare(map(list, ["abc", "ab", "ac", "a"]), None, 1, None, 1), Goal.OUTLINE))
    >>> cursor.start(0, 3)
    >>> records = cursor.advance(10_000, with_shortcuts=False)
    >>> [(int(depth), "abc"[item], int(count)) for depth, item, count in map(fields, records)], cursor.is_finished()
    ([(1, 'a', 4), (1, 'b', 2), (1, 'a', 0), (1, 'c', 2), (1, 'a', 0), (2, 'b', 1)], True)
    """

    def __init__(self, root: Root) -> None:
        self._root, problem = root, root.problem
        self._kernel: Any
        record_type: np.dtype[Any]
        if problem.goal >= Goal.CLOSED:
            self._kernel = search.search_closed
            record_type = np.dtype(np.int32)
            n_spare = search.CLOSED_TABLE_RECORDS
            max_depth = min(problem.max_len, int(np.diff(problem.offsets).max(initial=0)))
        else:
            self._kernel = search.search_frequent
            record_type = np.dtype(np.uint64)
            n_spare = search.TABLE_RECORDS
            max_depth = MAX_DEPTH
        self._records = np.empty(
            _RECORD_BYTES_PER_CALL // record_type.itemsize + problem.n_frequent + n_spare, record_type
        )
        self._space = _new_workspace(problem.n_frequent + 1, max_depth + 2)
        self._status = self._space.status[0]
        self._shortcuts: Shortcuts | None = None
        self.work, self.seconds = 0, 0.0  # spent in the kernel

    def start(self, first_item: int, stop_item: int) -> None:
        """Stand before the sets whose largest item lies in this range."""
        space = self._space
        space.databases[:1], space.status["n_open"] = self._root.database, 1
        space.nodes["branch"][0], space.nodes["n_branches"][0] = first_item, stop_item

    def is_finished(self) -> bool:
        return not self._status["n_open"]

    @property
    def latest_work(self) -> int:
        return int(self._status["work"])

    def advance(self, allowance: int, with_shortcuts: bool = True) -> Ints:
        """Search on for about so much work. The records that it returns are overwritten by the next call."""
        if with_shortcuts and self._shortcuts is None:
            self._shortcuts = _new_shortcuts(self._root)
        root = self._root
        shortcuts = self._shortcuts if with_shortcuts else None
        started = time.thread_time()
        n_compiled = len(getattr(self._kernel, "overloads", ()))
        n_records = self._kernel(root.problem, root.store, self._space, shortcuts, allowance, self._records)
        if len(getattr(self._kernel, "overloads", ())) == n_compiled:  # or else the time was the compiler's
            self.work += self.latest_work
            self.seconds += time.thread_time() - started
        self._make_room()
        return self._records[:n_records]

    def kept(self, records: Ints) -> Ints:
        """The latest records, safe from the next call. Many keep their array, and the search takes a new one."""
        if 2 * records.nbytes < _RECORD_BYTES_PER_CALL:
            return records.copy()
        self._records = np.empty_like(self._records)
        return records

    def _make_room(self) -> None:
        """Enlarge the store if the kernel stopped at a node that it could not hold."""
        *_, n_extensions, n_words, n_tids = self._space.nodes[self._status["n_open"]].item()
        own = self._space.own
        if n_extensions > len(own.items) or n_words > len(own.bits) or n_tids > len(own.tids):
            self._space = self._space._replace(own=Store(*map(_grown, own, [n_extensions] * 3 + [n_words, n_tids])))

    def settled(self, records: Ints) -> tuple[Ints, int]:
        """Those of the first call's records that belong to finished top-level items, and the first other item."""
        next_item = int(self._space.nodes["branch"][0])
        if self._status["n_open"] > 1:  # it stopped within the item before that
            return records[: self._status["n_settled"]], next_item - 1
        return records, next_item

    def random_works(self, first_item: int) -> Iterator[float]:
        """Without end, estimates of the whole search's work whose mean is the true one.

        Each follows one random path down, and counts a node's work as one over the chance of reaching it.
        """
        random, problem = np.random.default_rng(0), self._root.problem
        while True:
            self.start(first_item, problem.n_frequent)
            depth, nodes_like_this, total = 0, 1.0, 0.0
            while self._status["n_open"] > depth:
                node, database = self._space.nodes[depth], self._space.databases[depth]
                store = self._space.own if depth else self._root.store
                counts = store.counts[database["first_extension"] :][: node["n_branches"]]
                chances = _branch_chances(counts, node["branch"], database["n_rows"], problem.min_count)
                chosen = min(int(chances.cumsum().searchsorted(random.random())), len(chances) - 1)
                node["branch"] = branch = node["branch"] + chosen
                while node["branch"] == branch:  # again, if the store had to grow
                    self.advance(1)
                nodes_like_this /= chances[chosen]
                depth, total = depth + 1, total + nodes_like_this * self.latest_work
            yield total


def _branch_chances(counts: Int32s, first: int, n_rows: int, min_count: int) -> Floats:
    """Chances for the branches from `first` on, in proportion to their sizes if the items were independent."""
    n_earlier = np.arange(1, len(counts) + 1)
    mean_loss = np.log(n_rows / counts).cumsum() / n_earlier + 1e-9
    share = (np.log(counts / min_count) / mean_loss / n_earlier).clip(1e-9, 0.5)  # of them, in its typical set
    log_sizes = (-n_earlier * (share * np.log(share) + (1 - share) * np.log1p(-share)))[first:]
    sizes = np.exp(log_sizes - log_sizes.max())
    chances: Floats = (1 - _SHARE_OF_BLIND_CHOICES) * sizes / sizes.sum() + _SHARE_OF_BLIND_CHOICES / len(sizes)
    return chances


def _new_workspace(n_items: int, n_depths: int) -> Workspace:
    n_extensions = 2 * n_items + 4096
    own = Store(
        items=np.empty(n_extensions, np.int32),
        counts=np.empty(n_extensions, np.int32),
        places=np.empty(n_extensions, np.int64),
        bits=np.empty(_FIRST_STORE, np.uint64),
        tids=np.empty(_FIRST_STORE, np.int32),
    )
    nodes = np.zeros(n_depths, NODE)
    databases = np.zeros(n_depths, DATABASE)
    status = np.zeros(1, STATUS)
    return Workspace(own, nodes, databases, status, np.empty(n_items, np.int32), np.empty(n_items, np.int32))


def _new_shortcuts(root: Root) -> Shortcuts:
    n_items, n_rows = root.problem.n_frequent + 1, len(root.problem.offsets)
    n_entries = int(root.store.counts.sum()) + STRIP if len(root.store.tids) else 0
    rows = ReadRows(
        tally=np.zeros(n_items + LANES, np.int32),
        positions=np.zeros(n_items, np.int32),
        entries=np.empty(n_entries, np.int32),
        owners=np.empty(n_entries, np.int32),
        long_rows=np.empty(min(n_rows, root.problem.min_count), np.int32),
    )
    n_cells = 1 << subset_table.MOST_ITEMS
    table = SubsetTable(_aligned(n_cells, np.int32), _aligned(n_cells, np.uint32), _aligned(LANES, np.uint32))
    return Shortcuts(rows, table, packing=np.empty(PACKING_WORDS * (n_rows // 64 + 2), np.uint64))


def _aligned(length: int, cell_type: type[np.int32 | np.uint32]) -> Any:
    """A vector that straddles two cache lines takes twice as long to load and store."""
    cells = np.empty(length + _CACHE_LINE, cell_type)
    return cells[-cells.ctypes.data % _CACHE_LINE // cells.itemsize :][:length]


def _grown(array: Any, needed: int) -> Any:
    if needed <= len(array):
        return array
    larger = np.empty(2 * needed, array.dtype)
    larger[: len(array)] = array
    return larger
