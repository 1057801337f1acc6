"""Results that are handed over while the search runs, so that they may be far larger than the memory.

For batches, the search's records are cut into pieces at fixed numbers of sets. So the batches, like their order, are
the same for any number of threads. FIMI's text is the same wherever it is cut.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from miners.algorithms.eclat.condensed import Condensed, Levels, end_of_sets
from miners.algorithms.eclat.in_order import pipe
from miners.algorithms.eclat.runner import Search
from miners.algorithms.eclat.state import Goal
from miners.core.itemsets import Itemsets, Level
from miners.core.query import Query
from miners.runtime.arrays import Bytes, Int64s, Words
from miners.runtime.per_thread import PerThread
from miners.runtime.progress import Progress
from miners.runtime.threads import spans
from miners.structures import fimi_text
from miners.structures.estimate import size_bounds
from miners.structures.outline import listed_sets, without_shorter
from miners.structures.outline_kernels import MAX_DEPTH, follow

_SETS_PER_TEXT, _BYTES_PER_TEXT = 1 << 16, 1 << 23
_RECORDS_PER_CLOSED_SET = 32  # a batch of longer sets has fewer of them


class Piece(Protocol):
    """Some consecutive sets of a search, not yet in any particular form."""

    n_sets: int  # these two are known once its lines are made
    highest_count: int

    def itemsets(self) -> Itemsets: ...

    def lines(self, spelling: fimi_text.Spelling, text: Bytes) -> Iterator[Bytes]:
        """FIMI's text, in as many fillings of `text` as it takes."""


class ItemsetBatches:
    """An iterable of `Itemsets` that together are a search's result. Each pass over it searches again."""

    def __init__(self, query: Query, goal: Goal, min_len: int, batch_size: int) -> None:
        self._query, self._goal, self._min_len, self._batch_size = query, goal, min_len, batch_size
        self.labels, self.n_rows = query.data.labels[: query.n_frequent], len(query.data)
        # Told of each piece in turn: its highest count, and how to get its sets.
        self.observer: Callable[[int, Callable[[], Itemsets]], None] = lambda highest_count, itemsets: None

    def __repr__(self) -> str:
        return f"<ItemsetBatches: up to {self._batch_size:,} sets each, from {self.n_rows:,} rows>"

    def __iter__(self) -> Iterator[Itemsets]:
        n_found = 0
        with Progress("itemsets") as progress:
            for piece in self._pieces(self._batch_size):
                if len(batch := piece.itemsets()):
                    self.observer(int(batch.counts.max()), piece.itemsets)
                    progress.show(n_found := n_found + len(batch))
                    yield batch

    def n_sets_at_least(self) -> float:
        """A lower bound from random walks, or 0 where they do not tell."""
        if self._goal != Goal.LISTING:
            return 0
        n_short = sum(math.comb(len(self.labels), length) for length in range(1, min(self._min_len, MAX_DEPTH + 1)))
        return max(0, int(max(bound for _, bound in size_bounds(self._query))) - n_short)

    def write_fimi(self, spelled: Sequence[str], write: Callable[[memoryview], object]) -> int:
        """Hand FIMI's text to `write` in order, made on all threads from the spelled labels. Return its lines."""
        spelling, n_written = fimi_text.spell(spelled, self.n_rows), 0
        texts = PerThread(lambda: np.empty(_BYTES_PER_TEXT + 2 * len(spelling.text), np.uint8))

        def render(piece: Piece) -> Iterator[Bytes | Piece]:
            yield from piece.lines(spelling, texts.mine())
            yield piece

        def emit(output: Bytes | Piece) -> None:
            nonlocal n_written
            if isinstance(output, np.ndarray):
                write(output.data)
            elif output.n_sets:
                self.observer(output.highest_count, output.itemsets)
                n_written += output.n_sets

        pipe(self._pieces(None), render, emit, self._query.threads)
        return n_written

    def _pieces(self, n_sets: int | None) -> Iterator[Piece]:
        """Without `n_sets`, they are cut wherever that is quickest."""
        if self._goal == Goal.LISTING:
            path, listings = np.zeros(MAX_DEPTH, np.int64), Search(self._query, self._goal).in_order()
            for listing in _recut(listings, n_sets, lambda records: n_sets) if n_sets else filter(len, listings):
                yield _ListedPiece(self._query, listing, path.copy(), self._min_len)
                follow(listing, path)
            return
        yield from self._condensed_pieces(n_sets or _SETS_PER_TEXT)

    def _condensed_pieces(self, n_sets: int) -> Iterator[Piece]:
        condensed, limit = Condensed(self._query, self._goal), n_sets * _RECORDS_PER_CLOSED_SET
        for records in _recut(condensed.search().in_order(), limit, lambda rest: end_of_sets(rest, n_sets, limit)):
            yield _CondensedPiece(condensed, condensed.levels(records), self._min_len)
        for length, (sets, counts) in condensed.whole_rows().items():
            for start, stop in spans(len(counts), n_sets):
                yield _CondensedPiece(condensed, {length: Level(sets[start:stop], counts[start:stop])}, self._min_len)


def _recut(chunks: Iterator[NDArray[Any]], limit: int, end_of_piece: Callable[[Any], int]) -> Iterator[Any]:
    """Cut the records afresh. `end_of_piece` is given at least `limit` of them, or else all that are left.

    >>> [piece.tolist() for piece in _recut(map(np.array, [[1], [2, 3, 4], [5]]), 2, lambda records: 2)]
    [[1, 2], [3, 4], [5]]
    """
    held: list[NDArray[Any]] = []
    n_held, is_last = 0, False
    while not is_last:
        if (chunk := next(chunks, None)) is None:
            is_last = True
        elif len(chunk):
            held.append(chunk)
            n_held += len(chunk)
        while n_held >= (1 if is_last else limit):
            records = np.concatenate(held) if len(held) > 1 else held[0]
            end = end_of_piece(records)
            yield records[:end]
            held, n_held = [records[end:]], len(records[end:])


class _ListedPiece:
    """Part of a listing. `path` has the items of the set before it."""

    def __init__(self, query: Query, listing: Words, path: Int64s, min_len: int) -> None:
        self._query, self._listing, self._path, self._min_len = query, listing, path, min_len
        self.n_sets = self.highest_count = 0

    def itemsets(self) -> Itemsets:
        return without_shorter(listed_sets(self._query, self._listing, self._path), self._min_len)

    def lines(self, spelling: fimi_text.Spelling, text: Bytes) -> Iterator[Bytes]:
        listing = self._listing
        line, ends = fimi_text.line_of(self._path, spelling)
        while len(listing):
            n_read, n_sets, n_bytes, highest = fimi_text.write_listing(
                listing, self._min_len, spelling, line, ends, text
            )
            listing = listing[n_read:]
            self.n_sets += n_sets
            self.highest_count = max(self.highest_count, highest)
            yield text[:n_bytes]


class _CondensedPiece:
    def __init__(self, condensed: Condensed, levels: Levels, min_len: int) -> None:
        self._condensed = condensed
        self._levels = {length: levels[length] for length in levels if length >= min_len}
        self.n_sets = sum(len(counts) for _, counts in self._levels.values())
        self.highest_count = max((int(counts.max()) for _, counts in self._levels.values()), default=0)

    def itemsets(self) -> Itemsets:
        return self._condensed.itemsets([self._levels])

    def lines(self, spelling: fimi_text.Spelling, text: Bytes) -> Iterator[Bytes]:
        end = 0
        for level in self._levels.values():
            sets, counts = level
            while True:
                n_sets, end = fimi_text.write_level(sets, counts, spelling, text, end)
                if n_sets == len(counts):
                    break
                yield text[:end]
                sets, counts, end = sets[n_sets:], counts[n_sets:], 0
        yield text[:end]
