"""Apriori-TFP's passes over the P-tree table, which build the T-tree level by level."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

import numpy as np

from miners.algorithms.apriori_tfp import ttree
from miners.algorithms.apriori_tfp.ttree import CommonCheck, TLevel
from miners.core.itemsets import Level, code_type
from miners.core.query import Query
from miners.core.stats import Stats
from miners.runtime.arrays import Int32s, Int64s, Ints
from miners.runtime.limits import require_at_most
from miners.runtime.memory import Budget
from miners.runtime.threads import run_tasks, spans, weighted_spans
from miners.structures.bounds import LENGTHS_FORECAST, add_sure_sets
from miners.structures.levelwise.candidates import Extensions, extend_sets

_NODES_PER_TASK = 100_000
_MOST_NODES = 2_000_000_000  # they are numbered in 32 bits
_BYTES_PER_NODE = 64  # in its level, the linked tree and the layout of counts, and then in the result


class Passes(ABC):
    """The passes of one run. The T-tree has no branches for the first `n_common` items. A subclass counts."""

    def __init__(self, query: Query, n_common: int, stats: Stats, watch: Callable[[], None]) -> None:
        self._query, self._n_common, self._watch = query, n_common, watch
        self._n_nodes, self._n_bytes = 0, 0
        self.stats, self.budget = stats, Budget()
        self.candidates: list[int] = []

    @abstractmethod
    def count_items(self, item_counts: Int64s) -> Int64s:
        """Pass 1: the counts of the items that are not common."""

    @abstractmethod
    def count(self, t_levels: Sequence[TLevel], shortest: int, of_common_items: bool = False) -> Int32s:
        """One pass: the counts of a T-tree's nodes from level `shortest` on."""

    @abstractmethod
    def count_common_subsets(self) -> Int32s:
        """ETFP: the count of each subset of the common items, indexed by its bit mask. The empty set gets 0."""

    def frequent_levels(self, item_counts: Int64s, check: CommonCheck) -> list[Level]:
        """Algorithm Apriori-TFP: add a level of candidates, count it, and prune it, until a level is empty."""
        n_items, n_common = len(item_counts), self._n_common
        t_levels = [ttree.top_level(n_items)]
        sets = t_levels[0].item.reshape(-1, 1)
        levels = [Level(sets[n_common:].astype(code_type(n_items)), self.count_items(item_counts))]
        self.candidates.append(n_items - n_common)
        while len(levels) < self._query.max_len and len(levels[-1].counts):
            if len(levels) == 1:
                n_candidates = (n_items * (n_items - 1) - n_common * (n_common - 1)) // 2
                frequent, counts = self._frequent_pairs(n_items, n_candidates)
            else:
                candidates = self._candidates(t_levels, sets, check)
                if not (n_candidates := len(candidates.item)):
                    break
                frequent, counts = self._frequent_among(t_levels, candidates)
            self.candidates.append(n_candidates)
            t_levels = self._kept([*t_levels, frequent])
            sets = self._extended(sets, frequent)
            parent_counts = levels[-1].counts if len(levels) > 1 else item_counts
            levels.append(Level(sets.astype(code_type(n_items)), counts))
            self._n_nodes += len(sets)
            self._n_bytes += 2 * levels[-1].sets.nbytes + len(sets) * _BYTES_PER_NODE
            self._require_room_ahead(sets, counts, frequent, parent_counts)
        return levels

    def _kept(self, t_levels: list[TLevel]) -> list[TLevel]:
        """The nodes of the T-tree that later passes go through."""
        return t_levels

    def _frequent_pairs(self, n_items: int, n_candidates: int) -> tuple[TLevel, Int32s]:
        """Every earlier item is a candidate under each top node."""
        self._require_room(n_candidates, 2, "candidates")
        tops = np.arange(self._n_common, n_items, dtype=np.int32)
        items = np.arange(n_candidates) - (tops.cumsum(dtype=np.int64) - tops).repeat(tops)
        return self._frequent_among([ttree.top_level(n_items)], TLevel(items.astype(np.int32), tops.repeat(tops)))

    def _frequent_among(self, t_levels: list[TLevel], candidates: TLevel) -> tuple[TLevel, Int32s]:
        counts = self.count(self._kept([*t_levels, candidates]), shortest=len(t_levels) + 1)
        frequent = np.flatnonzero(counts >= self._query.min_count)
        return TLevel(candidates.item[frequent], candidates.parent[frequent]), counts[frequent]

    def _candidates(self, t_levels: Sequence[TLevel], sets: Int32s, check: CommonCheck) -> TLevel:
        tree, found_sizes = ttree.link(t_levels), []
        first = len(tree.item) - len(sets)
        siblings = np.zeros(len(sets) + 1, np.int64)
        ttree.add_up_siblings(tree, first, siblings)

        def generate_span(span: tuple[int, int]) -> Int32s:
            columns = np.empty((2, siblings[span[1]] - siblings[span[0]]), np.int32)
            size = ttree.generate(tree, first, sets, *span, check, TLevel(*columns))
            found_sizes.append(size)
            self._require_room(sum(found_sizes), len(t_levels) + 1, "itemsets and candidates")
            return columns[:, :size].copy()

        tasks = weighted_spans(siblings, _NODES_PER_TASK)
        return TLevel(*np.concatenate(run_tasks(generate_span, tasks, self._query.threads, "candidates"), axis=1))

    def _extended(self, sets: Int32s, t_level: TLevel) -> Int32s:
        longer = np.empty((len(t_level.item), sets.shape[1] + 1), np.int32)

        def extend(span: slice) -> None:
            extend_sets(sets, Extensions(t_level.item[span], t_level.parent[span].reshape(-1, 1)), longer[span])

        run_tasks(extend, [slice(*span) for span in spans(len(longer), _NODES_PER_TASK)], self._query.threads)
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
        self.budget.require(needed, f"at least {min(n_nodes, 1e15):,.0f} {what}")
        require_at_most(n_nodes, _MOST_NODES, "nodes in the T-tree")
