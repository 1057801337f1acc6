"""Apriori-TFP's passes over the P-tree table, which build the T-tree level by level."""

import threading
from collections.abc import Sequence

import numpy as np

from miners.algorithms.prefixes.masks import LANES
from miners.algorithms.prefixes.tally import new_tally
from miners.algorithms.tfp import descent, ttree
from miners.algorithms.tfp.ptree import PTable
from miners.algorithms.tfp.ttree import CommonCheck, Tier
from miners.itemsets import Level
from miners.query import Query
from miners.runtime.arrays import Int32s, Int64s
from miners.runtime.memory import Budget
from miners.runtime.threads import checkpoint, run_tasks, weighted_spans

_TASKS_PER_THREAD = 16
_WORK_WORTH_A_TASK = 20_000
_SIBLINGS_PER_TASK = 200_000
_PAIRS_PER_CALL = 50_000
_BYTES_PER_NODE = 64  # in its tier, the linked tree and the layout of counts, and then in the result


class Passes:
    """The passes of one run. The T-tree has no branches for the first `check.n_common` items."""

    def __init__(self, query: Query, table: PTable, check: CommonCheck, budget: Budget) -> None:
        self._query, self._table, self._check, self._budget = query, table, check, budget
        self._n_nodes, self._n_bytes = 0, 0
        self.candidates: list[int] = []

    def frequent_levels(self, item_counts: Int64s) -> list[Level]:
        n_items, n_common = len(item_counts), self._check.n_common
        tiers = [ttree.top_tier(n_items)]
        sets = tiers[0].item.reshape(-1, 1)
        levels = [Level(sets[n_common:], item_counts[n_common:])]
        self.candidates.append(n_items - n_common)
        while len(levels) < self._query.max_len and len(levels[-1].counts):
            if len(levels) == 1:
                n_candidates = (n_items * (n_items - 1) - n_common * (n_common - 1)) // 2
                tier, counts = self._frequent_pairs(n_items)
            else:
                item, parent = candidates = self._candidates(tiers, sets)
                if not (n_candidates := len(item)):
                    break
                counts = self.count(ttree.without_dead_ends([*tiers, candidates]), shortest=len(tiers) + 1)
                frequent = np.flatnonzero(counts >= self._query.min_count)
                tier, counts = Tier(item[frequent], parent[frequent]), counts[frequent]
            self.candidates.append(n_candidates)
            tiers.append(tier)
            sets = ttree.extend_sets(sets, tier)
            levels.append(Level(sets, counts))
            self._n_nodes += len(sets)
            self._n_bytes += sets.nbytes + len(sets) * _BYTES_PER_NODE
        return levels

    def count(self, tiers: Sequence[Tier], shortest: int) -> Int32s:
        """One pass: the counts of the T-tree's nodes from level `shortest` on."""
        tree, n_items, starts = ttree.link(tiers), len(tiers[0].item), self._table.label_starts
        slot, place = descent.place_counts(tree, sum(len(tier.item) for tier in tiers[: shortest - 1]))
        target = descent.Target(tree, shortest, len(tiers), slot)
        by_thread: dict[int, descent.Scratch] = {}

        def count_span(span: tuple[int, int]) -> None:
            if (scratch := by_thread.get(threading.get_ident())) is None:
                counts, reached = np.zeros(slot[-1] + LANES, np.int32), np.empty(len(slot) + 2 * LANES, np.int32)
                scratch = descent.Scratch(counts, reached, np.zeros(n_items, np.uint8), np.zeros(n_items, np.int32))
                by_thread[threading.get_ident()] = scratch
            start, stop = span
            top = int(starts.searchsorted(start, "right")) - 1
            while start < stop:
                checkpoint()
                top, start = descent.count_sets(self._table, target, scratch, top, start, stop)

        threads = self._query.threads if self._budget.allows(4 * int(slot[-1]) * self._query.threads) else 1
        run_tasks(count_span, self._row_spans(tiers), threads, f"pass {len(tiers)}")
        return sum((scratch.counts[place] for scratch in by_thread.values()), np.zeros(len(place), np.int32))

    def _row_spans(self, tiers: Sequence[Tier]) -> list[tuple[int, int]]:
        """Cut `by_label` into tasks. A row costs more in a larger branch, and a branch may take many tasks."""
        starts = self._table.label_starts
        ends = np.arange(len(starts), dtype=np.int32)
        for tier in tiers[1:]:
            ends = tier.parent.searchsorted(ends).astype(np.int32)
        work = np.concatenate([[0], (np.sqrt(np.diff(ends)) * np.diff(starts)).cumsum()])
        n_tasks = self._n_tasks(work[-1])
        cuts = np.interp(np.arange(1, n_tasks) * work[-1] / n_tasks, work, starts).astype(np.int64).tolist()
        return list(zip([0, *cuts], [*cuts, int(starts[-1])], strict=True))

    def _n_tasks(self, work: float) -> int:
        return min(self._query.threads * _TASKS_PER_THREAD, 1 + int(work // _WORK_WORTH_A_TASK))

    def _frequent_pairs(self, n_items: int) -> tuple[Tier, Int32s]:
        n_common, found_sizes = self._check.n_common, []

        def count_span(span: tuple[int, int]) -> list[Int32s]:
            top, stop = span[0] + n_common, span[1] + n_common
            tally, found = new_tally(stop), []
            item, parent, counts = columns = np.empty((3, stop + _PAIRS_PER_CALL), np.int32)
            while top < stop:
                checkpoint()
                top, n_pairs = descent.count_pairs(
                    self._table, top, stop, self._query.min_count, tally, Tier(item, parent), counts
                )
                found.append(columns[:, :n_pairs].copy())
                found_sizes.append(n_pairs)
                self._require_room(sum(found_sizes), 2, "itemsets")
            return found

        work = self._table.label_starts[n_common:] - self._table.label_starts[n_common]
        tasks = weighted_spans(work, 1 + work[-1] // self._n_tasks(work[-1]))
        blocks = run_tasks(count_span, tasks, self._query.threads, "pass 2")
        item, parent, counts = np.concatenate([block for found in blocks for block in found], axis=1)
        return Tier(item, parent), counts

    def _candidates(self, tiers: Sequence[Tier], sets: Int32s) -> Tier:
        tree, found_sizes = ttree.link(tiers), []
        first = len(tree.item) - len(sets)
        siblings = ttree.cumulative_siblings(tree, first)

        def generate_span(span: tuple[int, int]) -> Int32s:
            columns = np.empty((2, siblings[span[1]] - siblings[span[0]]), np.int32)
            size = ttree.generate(tree, first, sets, *span, self._check, Tier(*columns))
            found_sizes.append(size)
            self._require_room(sum(found_sizes), len(tiers) + 1, "itemsets and candidates")
            return columns[:, :size].copy()

        tasks = weighted_spans(siblings, _SIBLINGS_PER_TASK)
        return Tier(*np.concatenate(run_tasks(generate_span, tasks, self._query.threads, "candidates"), axis=1))

    def _require_room(self, n_new: int, length: int, what: str) -> None:
        needed = self._n_bytes + n_new * (_BYTES_PER_NODE + 4 * length)
        self._budget.require(needed, f"at least {self._n_nodes + n_new:,} {what}")
