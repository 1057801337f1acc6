"""Our counting for Apriori-TFP: on all threads, with bit masks for the first 64 items, and no dead ends."""

from collections.abc import Callable, Sequence

import numpy as np

from miners.algorithms.apriori_tfp import descent, etfp, ttree
from miners.algorithms.apriori_tfp.passes import Passes
from miners.algorithms.apriori_tfp.ptree import build_table
from miners.algorithms.apriori_tfp.ttree import TLevel
from miners.core.query import Query
from miners.core.transactions import Transactions
from miners.runtime.arrays import Int32s, Int64s
from miners.runtime.per_thread import PerThread
from miners.runtime.threads import checkpoint, run_tasks, weighted_spans
from miners.structures.prefixes.initial import initial_tree
from miners.structures.prefixes.masks import LANES
from miners.structures.prefixes.tally import new_tally

_TASKS_PER_THREAD = 16
_WORK_WORTH_A_TASK = 20_000
_PAIRS_PER_CALL = 50_000


class TunedPasses(Passes):
    def __init__(
        self, query: Query, data: Transactions, n_common: int, n_unreported: int, watch: Callable[[], None]
    ) -> None:
        self._table, stats = initial_tree(query, data, build_table, n_unreported)
        stats.tree_nodes = len(self._table.mask) - 1  # without the root
        super().__init__(query, n_common, stats, watch)

    def count_items(self, item_counts: Int64s) -> Int64s:
        return item_counts[self._n_common :]

    def count_common_subsets(self) -> Int32s:
        return etfp.count_common_subsets(self._table, self._n_common, self._query.threads, self.budget)

    def count(self, t_levels: Sequence[TLevel], shortest: int, of_common_items: bool = False) -> Int32s:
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

        threads = self._query.threads if self.budget.allows(4 * int(slot[-1]) * self._query.threads) else 1
        run_tasks(count_span, self._row_spans(t_levels), threads, f"pass {len(t_levels)}")
        for scratch in scratches.all():
            descent.add_counts(target, scratch.counts, totals)
        return totals

    def _kept(self, t_levels: list[TLevel]) -> list[TLevel]:
        return ttree.without_dead_ends(t_levels)

    def _frequent_pairs(self, n_items: int, n_candidates: int) -> tuple[TLevel, Int32s]:
        """One branch at a time, so that the candidates are never stored."""
        n_common, found_sizes = self._n_common, []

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
