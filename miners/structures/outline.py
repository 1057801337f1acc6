"""From the outlines of a depth-first search to `Itemsets`, or to exact counts. See `outline_kernels` for the form.

The result's size is known from its outline, so it is refused or allocated once, before any set is written.
"""

import inspect
import threading
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from miners.core.itemsets import Itemsets, code_type, require_room
from miners.core.query import Query
from miners.core.stats import Stats
from miners.errors import TooLargeError
from miners.runtime.arrays import Floats, Int64s, Words
from miners.runtime.memory import Budget
from miners.runtime.threads import checkpoint, run_tasks, spans
from miners.structures import outline_kernels as kernels

MAX_COUNTED_LENGTH = 2_000

_SETS_PER_CALL = 4_000_000
_SETS_WORTH_THREADS, _SETS_WORTH_CUTTING, _MOST_PIECES = 50_000, 300_000, 16


class Outline(NamedTuple):
    """The records of one task, and how many sets of each length, from 0, they stand for."""

    chunks: list[Words]
    sizes: Floats
    most_perfect: int


class OutlineCollector:
    """Gathers the outlines of a search's tasks, from any thread, and stops the search when they will not fit."""

    def __init__(self, query: Query, watch: Callable[[], None] = lambda: None) -> None:
        self._watch = watch
        self._query, self._budget, self._lock = query, Budget(), threading.Lock()
        self._n_lengths = min(query.max_len, kernels.MAX_DEPTH) + 1  # a longer set has too many subsets to store
        self._sizes = np.zeros(self._n_lengths)

    def collect(self, chunks: Iterable[Words]) -> Outline:
        """Take one task's records, which cover whole top-level nodes. No chunk may begin with a perfect item."""
        kept, sizes, most_perfect = [], np.zeros(self._n_lengths), 0
        perfect_at_depth = np.zeros(kernels.MAX_DEPTH + 2, np.int64)
        for chunk in chunks:
            added = self._sized(chunk, perfect_at_depth)
            with self._lock:
                self._sizes += added.sizes.clip(max=1e200)
                require_room(self._budget, self._sizes[1:], self._query.n_frequent)
            self._watch()
            kept.append(chunk)
            sizes += added.sizes
            most_perfect = max(most_perfect, added.most_perfect)
            checkpoint()
        return Outline(kept, sizes, most_perfect)

    def _sized(self, chunk: Words, perfect_at_depth: Int64s) -> Outline:
        shapes, sizes = kernels.count_shapes(chunk, perfect_at_depth), np.zeros(self._n_lengths)
        kernels.add_sizes(shapes.astype(np.float64), sizes)
        return Outline([chunk], sizes, len(shapes) - 1)

    def _pieces(self, outline: Outline) -> list[Outline]:
        """Cut up a short outline that stands for many sets, so that several threads can write them."""
        if len(outline.chunks) != 1 or outline.sizes.sum() < _SETS_WORTH_CUTTING:
            return [outline]
        records = outline.chunks.pop()
        tops = kernels.top_level_nodes(records)
        cuts = np.unique(tops[tops.searchsorted(np.arange(_MOST_PIECES) * len(records) // _MOST_PIECES, "right") - 1])
        pieces = np.split(records, cuts[1:])
        return [self._sized(piece, np.zeros(kernels.MAX_DEPTH + 2, np.int64)) for piece in pieces]

    def itemsets(self, outlines: Sequence[Outline], stats: Stats | None = None) -> Itemsets:
        """Write out the outlines, which are given in the order of their top-level items and are used up."""
        query, stats = self._query, stats or Stats()
        outlines = [piece for outline in outlines for piece in self._pieces(outline)]
        sizes = np.array([outline.sizes for outline in outlines], np.int64).reshape(len(outlines), self._n_lengths)
        item_type = code_type(query.n_frequent)
        rows, n_sets = _firsts(sizes)
        set_bytes = sizes * np.arange(self._n_lengths) * item_type.itemsize
        bytes_at, n_bytes = _firsts(set_bytes)
        to = kernels.Destination(np.empty(n_bytes, np.uint8), np.empty(n_sets, np.int64), item_type.itemsize)
        task_sizes = sizes.sum(axis=1).tolist()
        scratch = threading.local()

        def write(task: int) -> None:
            chunks, _, most_perfect = outlines[task]
            sets = np.concatenate(chunks) if len(chunks) > 1 else chunks[0]
            chunks.clear()
            if most_perfect:
                if not hasattr(scratch, "sets"):  # the largest tasks come first
                    scratch.sets = np.empty(task_sizes[task] + 1, np.uint64)
                kernels.unfold(sets, query.max_len, most_perfect, scratch.sets)
                sets = scratch.sets[: task_sizes[task]]
            path, bytes_end = np.zeros(kernels.MAX_DEPTH, np.uint64), bytes_at[task] + set_bytes[task]
            for start, stop in spans(len(sets), _SETS_PER_CALL):
                checkpoint()
                kernels.write_sets(sets[start:stop], path, rows[task], bytes_at[task], bytes_end, to)

        tasks = sorted(np.flatnonzero(task_sizes).tolist(), key=task_sizes.__getitem__, reverse=True)
        run_tasks(write, tasks, query.threads if n_sets > _SETS_WORTH_THREADS else 1, "writing itemsets")
        stats.itemsets = [size for size in sizes.sum(axis=0).tolist() if size]
        labels = query.data.labels[: query.n_frequent]
        items = to.items.view(item_type)
        lengths = tuple(stats.itemsets)
        return Itemsets(items, to.counts, lengths, labels, len(query.data), query.min_count, stats, is_trusted=True)


def _firsts(amounts: Int64s) -> tuple[Int64s, int]:
    """Where each [task, length] begins when they are laid out by length and then by task; and the total."""
    ends = amounts.T.cumsum().reshape(amounts.T.shape).T
    return np.ascontiguousarray(ends - amounts), int(amounts.sum())


def exact_sizes(chunks: Iterable[Words], max_len: int) -> Iterable[list[int]]:
    """For each chunk of one task, how many sets of each length, from 0, it stands for. Nothing is kept."""
    perfect_at_depth = np.zeros(kernels.MAX_DEPTH + 2, np.int64)
    for chunk in chunks:
        shapes = kernels.count_shapes(chunk, perfect_at_depth)
        longest = min(max_len, sum(shapes.shape) - 2)
        if longest > MAX_COUNTED_LENGTH:
            raise TooLargeError(
                f"sets of over {MAX_COUNTED_LENGTH:,} items are frequent, too many to count: set max_len"
            )
        sizes = [0] * (longest + 1)
        inspect.unwrap(kernels.add_sizes)(shapes.astype(object), sizes)  # Python's integers do not overflow
        checkpoint()
        yield sizes
