"""The pass loop of Apriori (Agrawal and Srikant, 1994), which all its relatives share."""

import threading
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from miners.core.itemsets import Level, code_type, require_room
from miners.core.stats import Stats
from miners.runtime.arrays import Int32s, Int64s, Ints
from miners.runtime.limits import require_at_most
from miners.runtime.memory import Budget
from miners.runtime.progress import Progress
from miners.runtime.threads import run_tasks, weighted_spans
from miners.structures.bounds import LENGTHS_FORECAST, add_sure_sets
from miners.structures.levelwise import candidates
from miners.structures.levelwise.candidates import NO_LINK, Extensions
from miners.structures.levelwise.counter import SupportCounter

_MOST_SETS_PER_PASS = 2**31 - 1  # links are 32 bits wide
_LEAST_BATCH = 1_024


class _FrequentBlock(NamedTuple):
    """The frequent sets of one block of candidates."""

    sets: Ints
    counts: Ints
    last_items: Int32s
    links: Int32s
    n_candidates: int


def search(
    counter: SupportCounter,
    item_counts: Int64s,
    min_count: int | Int64s,
    max_len: int | None = None,
    lowest: int = 0,
    watch: Callable[[], None] = lambda: None,
) -> tuple[list[Level], Stats]:
    """Find the frequent sets of the items from code `lowest` up to `len(item_counts)`, as canonical levels.

    `min_count` is one number, or one for each item: a set must then reach that of its first (highest) code.
    `watch` is called after each block, and may refuse the search.
    """
    min_counts = np.full(len(item_counts), min_count, np.int64)
    longest = min(max_len or len(item_counts), len(item_counts))
    return _LevelwiseSearch(counter, item_counts, min_counts, longest, lowest, watch).run()


class _LevelwiseSearch:
    """One run of `search`. Blocks of a pass may be worked on by several threads."""

    def __init__(
        self,
        counter: SupportCounter,
        item_counts: Int64s,
        min_counts: Int64s,
        max_len: int,
        lowest: int,
        watch: Callable[[], None],
    ) -> None:
        self.counter, self.min_counts, self.max_len, self.watch = counter, min_counts, max_len, watch
        self.items = range(lowest, len(item_counts))
        self.code_type = code_type(len(item_counts))
        self.budget, self.lock = Budget(), threading.Lock()
        # The last level found. The first holds every item, so that an item's code is its place.
        self.sets: Ints = np.arange(len(item_counts), dtype=self.code_type)[:, None]
        self.counts: Ints = item_counts
        frequent = lowest + np.flatnonzero(item_counts[lowest:] >= min_counts[lowest:])
        self.levels = [Level(self.sets[frequent], item_counts[frequent])]
        self.stats = Stats(candidates=[len(self.items)], itemsets=[len(frequent)])

    def run(self) -> tuple[list[Level], Stats]:
        if self.max_len > 1 and len(self.items) > 1:
            with Progress("passes") as progress:
                blocks = self._pair_pass()
                while blocks:
                    n_parents = len(self.sets)
                    self._add_level(blocks)
                    progress.show(len(self.levels))
                    blocks = self._join_pass(blocks, n_parents) if len(self.levels) < self.max_len else []
        return self.levels, self.stats

    def _pair_pass(self) -> list[_FrequentBlock]:
        """Every two items are a candidate, so the counter is asked for the frequent pairs without a list of them."""

        def find(block: range) -> _FrequentBlock:
            pairs, counts = self.counter.frequent_pairs(block, self.items.start, self.min_counts)
            links = pairs[:, ::-1].astype(np.int32, order="C")
            last_items = links[:, 0].copy()
            links[self.min_counts[pairs[:, 1]] > self.min_counts[pairs[:, 0]], 0] = NO_LINK
            n_candidates = len(block) * (block[0] + block[-1] - 2 * self.items.start) // 2
            return self._accept(pairs, counts, Extensions(last_items, links), n_candidates)

        self._begin_pass()
        return run_tasks(find, self.counter.pair_blocks(self.items), self.counter.concurrent_calls, "pass 2")

    def _join_pass(self, blocks: list[_FrequentBlock], n_parents: int) -> list[_FrequentBlock]:
        """Make, count and sift the candidates a batch at a time, so that they are never all stored."""
        last = Extensions(_joined([block.last_items for block in blocks]), _joined([block.links for block in blocks]))
        siblings, joins = candidates.group_siblings(last, n_parents)
        blocks.clear()
        length = len(self.levels) + 1

        def find(span: tuple[int, int]) -> _FrequentBlock:
            most = int(joins[span[1]] - joins[span[0]])
            room = Extensions(np.empty(most, np.int32), np.empty((most, length), np.int32))
            n_candidates = candidates.apriori_gen(siblings, *span, np.empty((2, length), np.int64), room)
            sets = np.empty((n_candidates, length), np.int32)
            candidates.extend_sets(self.sets, room, sets)
            counts = self.counter.count(sets) if n_candidates else np.empty(0, np.int64)
            n_kept = candidates.keep_frequent(sets, counts, room, self.min_counts)
            kept = Extensions(room.last_items[:n_kept].copy(), room.links[:n_kept].copy())
            return self._accept(sets[:n_kept], counts[:n_kept].copy(), kept, n_candidates)

        self._begin_pass()
        tasks = weighted_spans(joins, self._batch_that_fits(length, int(joins[-1]))) if joins[-1] else []
        found = run_tasks(find, tasks, self.counter.concurrent_calls, f"pass {length}")
        return [block for block in found if block.n_candidates]

    def _batch_that_fits(self, length: int, n_joins: int) -> int:
        """The counter's batch size, lowered until the batches in work take at most half of the budget."""
        batch = min(self.counter.batch_for(n_joins), n_joins)
        bytes_each = self.counter.concurrent_calls * _bytes_in_use(length)
        while batch > _LEAST_BATCH and not self.budget.allows(2 * batch * bytes_each):
            batch //= 2
        return batch

    def _add_level(self, blocks: list[_FrequentBlock]) -> None:
        self.sets, self.counts = _joined([block.sets for block in blocks]), _joined([block.counts for block in blocks])
        self.levels.append(Level(self.sets, self.counts))
        self.stats.candidates.append(sum(block.n_candidates for block in blocks))
        self.stats.itemsets.append(len(self.sets))

    def _begin_pass(self) -> None:
        """Clear the forecast: at least so many sets have this pass's length, one item more, and so on."""
        self.forecast = np.zeros(min(self.max_len - len(self.levels), LENGTHS_FORECAST))

    def _accept(self, sets: Ints, counts: Ints, extensions: Extensions, n_candidates: int) -> _FrequentBlock:
        """Take a block into the result, unless that or the passes to come would not fit."""
        self.watch()
        sure = np.zeros(len(self.forecast))
        add_sure_sets(sets, counts, extensions.links, self.counts, self.min_counts, sure)
        with self.lock:
            self.forecast += sure
            self._require_room(self.forecast[: np.count_nonzero(self.forecast)].tolist())
        return _FrequentBlock(sets.astype(self.code_type), counts, *extensions, n_candidates)

    def _require_room(self, coming: list[float]) -> None:
        require_room(self.budget, [*self.stats.itemsets, *coming], len(self.min_counts))
        held = sum(sets.nbytes + counts.nbytes for sets, counts in self.levels)
        n_parents = len(self.sets)
        for length, size in enumerate(coming, len(self.levels) + 1):
            require_at_most(size, _MOST_SETS_PER_PASS, "itemsets in one pass")
            needed = held + n_parents * _bytes_as_parent(length - 1) + size * _bytes_in_use(length)
            if not self.budget.allows(needed):
                self.budget.require(needed, f"pass {length}, with at least {size:,.0f} itemsets,")
            n_parents = int(size)


def _bytes_as_parent(length: int) -> int:
    """What a set needs for the join, beside its place in the result: its links, last item and two offsets."""
    return 4 * length + 20


def _bytes_in_use(length: int) -> int:
    """The most that a set takes during its own pass: its items, links and count, in a block and again in the level."""
    return 10 * length + 40


def _joined(arrays: list[NDArray[Any]]) -> NDArray[Any]:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)
