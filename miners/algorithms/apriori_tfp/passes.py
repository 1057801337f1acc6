"""Apriori-TFP's passes over the P-tree table, which build the T-tree level by level."""

from collections.abc import Callable, Sequence

import numpy as np

from miners.algorithms.apriori_tfp import descent, ttree
from miners.algorithms.apriori_tfp.ptree import PTable
from miners.algorithms.apriori_tfp.ttree import CommonCheck, TLevel
from miners.core.itemsets import Level, code_type
from miners.core.query import Query
from miners.errors import TooLargeError
from miners.runtime.arrays import Int32s, Int64s, Ints
from miners.runtime.memory import ITEMSET_WAYS_OUT, Budget
from miners.runtime.per_thread import PerThread
from miners.runtime.threads import checkpoint, run_tasks, spans, weighted_spans
from miners.structures.bounds import LENGTHS_FORECAST, add_sure_sets
from miners.structures.levelwise.candidates import Extensions, extend_sets
from miners.structures.prefixes.masks import LANES
from miners.structures.prefixes.tally import new_tally

_TASKS_PER_THREAD = 16
_WORK_WORTH_A_TASK = 20_000
_NODES_PER_TASK = 100_000
_PAIRS_PER_CALL = 50_000
_MOST_NODES = 2_000_000_000  # they are numbered in 32 bits
_BYTES_PER_NODE = 64  # in its t_level, the linked tree and the layout of counts, and then in the result


class Passes:
    """The passes of one run. The T-tree has no branches for the first `check.n_common` items."""

    def __init__(
        self, query: Query, table: PTable, check: CommonCheck, budget: Budget, watch: Callable[[], None]
    ) -> None:
        self._query, self._table, self._check, self._budget = query, table, check, budget
        self._n_nodes, self._n_bytes, self._watch = 0, 0, watch
        self.candidates: list[int] = []

    def frequent_levels(self, item_counts: Int64s) -> list[Level]:
        n_items, n_common = len(item_counts), self._check.n_common
        t_levels = [ttree.top_level(n_items)]
        sets = t_levels[0].item.reshape(-1, 1)
        levels = [Level(sets[n_common:].astype(code_type(n_items)), item_counts[n_common:])]
        self.candidates.append(n_items - n_common)
        while len(levels) < self._query.max_len and len(levels[-1].counts):
            if len(levels) == 1:
                n_candidates = (n_items * (n_items - 1) - n_common * (n_common - 1)) // 2
                t_level, counts = self._frequent_pairs(n_items)
            else:
                item, parent = candidates = self._candidates(t_levels, sets)
                if not (n_candidates := len(item)):
                    break
                counts = self.count(ttree.without_dead_ends([*t_levels, candidates]), shortest=len(t_levels) + 1)
                frequent = np.flatnonzero(counts >= self._query.min_count)
                t_level, counts = TLevel(item[frequent], parent[frequent]), counts[frequent]
            self.candidates.append(n_candidates)
            t_levels = ttree.without_dead_ends([*t_levels, t_level])
            sets = self._extended(sets, t_level)
            parent_counts = levels[-1].counts if len(levels) > 1 else item_counts
            levels.append(Level(sets.astype(code_type(n_items)), counts))
            self._n_nodes += len(sets)
            self._n_bytes += 2 * levels[-1].sets.nbytes + len(sets) * _BYTES_PER_NODE
            self._require_room_ahead(sets, counts, t_level, parent_counts)
        return levels

    def count(self, t_levels: Sequence[TLevel], shortest: int) -> Int32s:
        """One pass: the counts of the T-tree's nodes from level `shortest` on."""
        tree, n_items, starts = ttree.link(t_levels), len(t_levels[0].item), self._table.label_starts
        totals = np.zeros(sum(len(t_level.item) for t_level in t_levels[shortest - 1 :]), np.int32)
        slot = np.zeros(len(tree.item) - len(t_levels[-1].item) + 1, np.int64)
        descent.lay_out_counts(tree, len(tree.item) - len(totals), slot)
        target = descent.CountedSets(tree, shortest, len(t_levels), slot)

        @PerThread
        def scratches() -> descent.DescentScratch:
            counts, reached = np.zeros(slot[-1] + LANES, np.int32), np.empty(len(slot) + 2 * LANES, np.int32)
            return descent.DescentScratch(counts, reached, np.zeros(n_items, np.uint8), np.zeros(n_items, np.int32))

        def count_span(span: tuple[int, int]) -> None:
            start, stop = span
            top = int(starts.searchsorted(start, "right")) - 1
            while start < stop:
                checkpoint()
                self._watch()
                top, start = descent.count_sets(self._table, target, scratches.mine(), top, start, stop)

        threads = self._query.threads if self._budget.allows(4 * int(slot[-1]) * self._query.threads) else 1
        run_tasks(count_span, self._row_spans(t_levels), threads, f"pass {len(t_levels)}")
        for scratch in scratches.all():
            descent.add_counts(target, scratch.counts, totals)
        return totals

    def _row_spans(self, t_levels: Sequence[TLevel]) -> list[tuple[int, int]]:
        """Cut `by_label` into tasks. A row costs more in a larger branch, and a branch may take many tasks."""
        starts = self._table.label_starts
        ends = np.arange(len(starts), dtype=np.int32)
        for t_level in t_levels[1:]:
            ends = t_level.parent.searchsorted(ends).astype(np.int32)
        work = np.concatenate([[0], (np.sqrt(np.diff(ends)) * np.diff(starts)).cumsum()])
        n_tasks = self._n_tasks(work[-1])
        cuts = np.interp(np.arange(1, n_tasks) * work[-1] / n_tasks, work, starts).astype(np.int64).tolist()
        return list(zip([0, *cuts], [*cuts, int(starts[-1])], strict=True))

    def _n_tasks(self, work: float) -> int:
        return min(self._query.threads * _TASKS_PER_THREAD, 1 + int(work // _WORK_WORTH_A_TASK))

    def _frequent_pairs(self, n_items: int) -> tuple[TLevel, Int32s]:
        n_common, found_sizes = self._check.n_common, []

        def count_span(span: tuple[int, int]) -> list[Int32s]:
            top, stop = span[0] + n_common, span[1] + n_common
            tally, found = new_tally(stop), []
            item, parent, counts = columns = np.empty((3, stop + _PAIRS_PER_CALL), np.int32)
            while top < stop:
                checkpoint()
                top, n_pairs = descent.count_pairs(
                    self._table, top, stop, self._query.min_count, tally, TLevel(item, parent), counts
                )
                found.append(columns[:, :n_pairs].copy())
                found_sizes.append(n_pairs)
                self._require_room(sum(found_sizes), 2, "itemsets")
            return found

        work = self._table.label_starts[n_common:] - self._table.label_starts[n_common]
        tasks = weighted_spans(work, 1 + work[-1] // self._n_tasks(work[-1]))
        blocks = run_tasks(count_span, tasks, self._query.threads, "pass 2")
        item, parent, counts = np.concatenate([block for found in blocks for block in found], axis=1)
        return TLevel(item, parent), counts

    def _candidates(self, t_levels: Sequence[TLevel], sets: Int32s) -> TLevel:
        tree, found_sizes = ttree.link(t_levels), []
        first = len(tree.item) - len(sets)
        siblings = np.zeros(len(sets) + 1, np.int64)
        ttree.add_up_siblings(tree, first, siblings)

        def generate_span(span: tuple[int, int]) -> Int32s:
            columns = np.empty((2, siblings[span[1]] - siblings[span[0]]), np.int32)
            size = ttree.generate(tree, first, sets, *span, self._check, TLevel(*columns))
            found_sizes.append(size)
            self._require_room(sum(found_sizes), len(t_levels) + 1, "itemsets and candidates")
            return columns[:, :size].copy()

        tasks = weighted_spans(siblings, _NODES_PER_TASK)
        return TLevel(*np.concatenate(run_tasks(generate_span, tasks, self._query.threads, "candidates"), axis=1))

    def _extended(self, sets: Int32s, t_level: TLevel) -> Int32s:
        longer = np.empty((len(t_level.item), sets.shape[1] + 1), np.int32)
        tasks = spans(len(longer), _NODES_PER_TASK)

        def extend(span: slice) -> None:
            extend_sets(sets, Extensions(t_level.item[span], t_level.parent[span].reshape(-1, 1)), longer[span])

        run_tasks(extend, [slice(*span) for span in tasks], self._query.threads)
        return longer

    def _require_room_ahead(self, sets: Int32s, counts: Ints, t_level: TLevel, parent_counts: Ints) -> None:
        """Refuse now if the sets that later passes are sure to find will not fit."""
        length = sets.shape[1]
        sure = np.zeros(min(self._query.max_len - length + 1, LENGTHS_FORECAST))
        min_counts = np.full(self._query.n_frequent, self._query.min_count)
        counts, parent_counts = counts.astype(np.int64), parent_counts.astype(np.int64)
        add_sure_sets(sets, counts, t_level.parent.reshape(-1, 1), parent_counts, min_counts, sure)
        self._require_room(sure[1:].sum(), length + 1, "itemsets")

    def _require_room(self, n_new: float, length: int, what: str) -> None:
        needed = self._n_bytes + n_new * (_BYTES_PER_NODE + 4 * length)
        n_nodes = self._n_nodes + n_new
        self._budget.require(needed, f"at least {min(n_nodes, 1e15):,.0f} {what}")
        if n_nodes > _MOST_NODES:
            raise TooLargeError(f"the T-tree would have over {_MOST_NODES:,} nodes: {ITEMSET_WAYS_OUT}")
