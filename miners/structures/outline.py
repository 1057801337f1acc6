"""From the outlines of a depth-first search to `Itemsets`, or to exact counts. See `outline_kernels` for the form.

The result's size is known from its outline, so it is refused or allocated once, before any set is written.
"""

import dataclasses
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from miners.core.itemsets import Itemsets, code_type, require_room
from miners.core.query import Query
from miners.core.stats import Stats
from miners.runtime.arrays import Floats, Int64s, Ints, Words
from miners.runtime.limits import require_at_most
from miners.runtime.memory import Budget
from miners.runtime.per_thread import PerThread
from miners.runtime.threads import checkpoint, run_tasks, spans
from miners.structures import outline_kernels as kernels

MAX_COUNTED_LENGTH = 2_000

_SETS_PER_CALL = 4_000_000
_SETS_WORTH_THREADS, _SETS_WORTH_CUTTING, _MOST_PIECES = 50_000, 300_000, 16
_USUAL_MOST_PERFECT = 31


class Outline(NamedTuple):
    """The records of one task, and how many sets of each length, from 0, they stand for."""

    chunks: list[Words]
    sizes: Floats
    most_perfect: int


class OutlineCollector:
    """Gathers the outlines of a search's tasks, from any thread, and stops the search when they will not fit.

    `watch` is told now and then how many sets have been found, and may refuse the search sooner.
    """

    def __init__(self, query: Query, watch: Callable[[float], None] = lambda n_found: None) -> None:
        self._watch = watch
        self._query, self._budget, self._lock = query, Budget(), threading.Lock()
        self._n_lengths = min(query.max_len, kernels.MAX_DEPTH) + 1  # a longer set has too many subsets to store
        self._sizes = np.zeros(self._n_lengths)

    def collect(self, chunks: Iterable[Words]) -> Outline:
        """Take one task's records, which cover whole top-level nodes. No chunk may begin with a perfect extension."""
        kept, sizes, most_perfect, shapes_of = [], np.zeros(self._n_lengths), 0, _Shapes()
        for chunk in chunks:
            added = self._sized(chunk, shapes_of(chunk))
            with self._lock:
                self._sizes += added.sizes.clip(max=1e200)
                require_room(self._budget, self._sizes[1:], self._query.n_frequent)
            self._watch(self._sizes.sum())
            kept.append(chunk)
            sizes += added.sizes
            most_perfect = max(most_perfect, added.most_perfect)
            checkpoint()
        return Outline(kept, sizes, most_perfect)

    def _sized(self, chunk: Words, shapes: Int64s) -> Outline:
        with np.errstate(over="ignore"):
            return Outline([chunk], _sizes_of(shapes.astype(np.float64), self._n_lengths), len(shapes) - 1)

    def _pieces(self, outline: Outline) -> list[Outline]:
        """Cut up a short outline that stands for many sets, so that several threads can write them."""
        if len(outline.chunks) != 1 or outline.sizes.sum() < _SETS_WORTH_CUTTING:
            return [outline]
        tops, n_records = kernels.top_level_nodes(outline.chunks[0]), len(outline.chunks[0])
        cuts = np.unique(tops[tops.searchsorted(np.arange(_MOST_PIECES) * n_records // _MOST_PIECES, "right") - 1])
        if len(cuts) == 1:
            return [outline]
        return [self._sized(piece, _Shapes()(piece)) for piece in np.split(outline.chunks.pop(), cuts[1:])]

    def itemsets(self, outlines: Sequence[Outline], stats: Stats | None = None) -> Itemsets:
        """Write out the outlines, which are given in the order of their top-level items and are used up."""
        query = self._query
        outlines = [piece for outline in outlines for piece in self._pieces(outline)]
        sizes = np.array([outline.sizes for outline in outlines], np.int64).reshape(len(outlines), self._n_lengths)
        levels, task_sizes = _Levels(query, sizes), sizes.sum(axis=1).tolist()
        listings = PerThread(lambda: np.empty(max(task_sizes) + 1, np.uint64))

        def write(task: int) -> None:
            chunks, _, most_perfect = outlines[task]
            if most_perfect:
                records, listing = np.concatenate(chunks), listings.mine()
                chunks[:] = (listing[start:stop] for start, stop in spans(task_sizes[task], _SETS_PER_CALL))
                kernels.unfold(records, query.max_len, kernels.new_open_nodes(most_perfect, query.max_len), listing)
            levels.write(task, chunks, np.zeros(kernels.MAX_DEPTH, np.int64))
            chunks.clear()

        tasks = sorted(np.flatnonzero(task_sizes).tolist(), key=task_sizes.__getitem__, reverse=True)
        run_tasks(write, tasks, query.threads if sum(task_sizes) > _SETS_WORTH_THREADS else 1, "writing itemsets")
        return levels.itemsets(stats or Stats())


def listed_sets(query: Query, listing: Words, path: Int64s) -> Itemsets:
    """The sets of any part of a listing. `path` has the items of the set before it."""
    shapes = _Shapes()(listing)
    levels = _Levels(query, shapes)
    levels.write(0, [listing], path)
    return levels.itemsets(Stats(), has_subsets=False, data=query.data)


def without_shorter(sets: Itemsets, min_len: int) -> Itemsets:
    """The sets of at least `min_len` items. They are the end of the arrays, so nothing is copied."""
    shorter = sets.sizes[: min_len - 1]
    if not any(shorter):
        return sets
    items = sets.items[sum(length * size for length, size in enumerate(shorter, 1)) :]
    counts = sets.counts[sum(shorter) :]
    sizes = (0,) * len(shorter) + sets.sizes[len(shorter) :] if len(counts) else ()
    return dataclasses.replace(sets, items=items, counts=counts, sizes=sizes, parts=sets)


class _Levels:
    """A result's arrays, with a place for each task's sets of each length. `sizes` is indexed by both."""

    def __init__(self, query: Query, sizes: Int64s) -> None:
        self._query, self._sizes, self._code_type = query, sizes, code_type(query.n_frequent)
        width = self._code_type.itemsize
        n_bytes = sizes * np.arange(sizes.shape[1]) * width
        self._rows, self._bytes_at = _firsts(sizes), _firsts(n_bytes)
        self._bytes_end = self._bytes_at + n_bytes
        self._to = kernels.Destination(np.empty(n_bytes.sum(), np.uint8), np.empty(sizes.sum(), np.int64), width)

    def write(self, task: int, listings: Iterable[Words], path: Ints) -> None:
        packed = path.astype(self._code_type).view(np.uint64)
        for listing in listings:
            checkpoint()
            kernels.write_sets(listing, packed, self._rows[task], self._bytes_at[task], self._bytes_end[task], self._to)

    def itemsets(self, stats: Stats, **fields: Any) -> Itemsets:
        query, items = self._query, self._to.items.view(self._code_type)
        stats.itemsets = self._sizes.sum(axis=0)[1:].tolist()
        while stats.itemsets and not stats.itemsets[-1]:
            stats.itemsets.pop()
        labels, sizes = query.data.labels[: query.n_frequent], tuple(stats.itemsets)
        return Itemsets(
            items, self._to.counts, sizes, labels, len(query.data), query.min_count, stats, is_trusted=True, **fields
        )


def _firsts(amounts: Int64s) -> Int64s:
    """Where each [task, length] begins when they are laid out by length and then by task."""
    ends = amounts.T.cumsum().reshape(amounts.T.shape).T
    return np.ascontiguousarray(ends - amounts)


class _Shapes:
    """For each chunk of one task in turn: at [p, d], how many nodes have p perfect extensions and depth d."""

    def __init__(self, are_totals: bool = False) -> None:
        self._are_totals, self._n_perfect = are_totals, np.zeros(kernels.MAX_DEPTH + 2, np.int64)

    def __call__(self, chunk: Words, most_perfect: int = _USUAL_MOST_PERFECT) -> Int64s:
        shapes = np.zeros((most_perfect + 1, kernels.MAX_DEPTH + 1), np.int64)
        n_perfect = self._n_perfect.copy()
        most, deepest = kernels.count_shapes(chunk, self._are_totals, n_perfect, shapes)
        if most > most_perfect:
            return self(chunk, most)
        self._n_perfect = n_perfect
        return shapes[: most + 1, : deepest + 1]


def _sizes_of(shapes: NDArray[Any], n_lengths: int) -> NDArray[Any]:
    """How many sets of each length, from 0, the nodes stand for.

    These are the coefficients of the sum of x^d (1 + x)^p over the nodes, found by Horner's rule.

    >>> _sizes_of(np.array([[0, 0, 0], [0, 1, 1]]), 4).tolist()
    [0, 1, 2, 1]
    """
    sizes = np.zeros(n_lengths, shapes.dtype)
    for by_depth in shapes[::-1]:
        sizes[1:] = sizes[1:] + sizes[:-1]
        sizes[: len(by_depth)] += by_depth
    return sizes


def exact_sizes(chunks: Iterable[Words], max_len: int) -> Iterator[list[int]]:
    """For each chunk of one task's totals, how many sets of each length, from 0, it stands for. Nothing is kept."""
    for shapes in map(_Shapes(are_totals=True), chunks):
        longest = min(max_len, sum(shapes.shape) - 2)
        require_at_most(longest, MAX_COUNTED_LENGTH, "items in a set that is counted", "set max_len")
        may_overflow = int(shapes.sum()) << len(shapes) >= 2**63
        yield _sizes_of(shapes.astype(object) if may_overflow else shapes, longest + 1).tolist()
