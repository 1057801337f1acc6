"""The part of the data that a constrained search has to look at, and the way back from it."""

from typing import NamedTuple

import numpy as np

from miners.core.itemsets import Itemsets, Level, code_type
from miners.core.transactions import Transactions
from miners.runtime.arrays import Bools, Int32s, Int64s, Ints
from miners.runtime.intrinsics import unsigned
from miners.runtime.jit import kernel
from miners.runtime.threads import run_tasks, weighted_spans

_ENTRIES_PER_CALL = 1_000_000


class RuleProjection(NamedTuple):
    """Rows that all hold the items `held`, which are left out of them.

    The other items keep their order, and with it the canonical order of their sets; their counts need not fall.

    >>> data = Transactions.from_baskets([["a", "b", "c"], ["a", "b"], ["a", "c"], ["a"]])
    >>> is_b = np.array([False, True, False])
    >>> with_b = RuleProjection.whole(data).narrowed(~is_b, is_b, None, min_count=1, threads=1)
    >>> with_b.data.to_baskets(), with_b.codes.tolist(), with_b.held.tolist()
    ([['a', 'c'], ['a']], [0, 2], [1])
    """

    data: Transactions
    codes: Int32s  # in the whole data, of each item here
    held: Int32s  # descending codes of the whole data

    @classmethod
    def whole(cls, data: Transactions) -> "RuleProjection":
        return cls(data, np.arange(data.n_items, dtype=np.int32), np.empty(0, np.int32))

    def narrowed(
        self, kept: Bools, required: Bools, one_of: Bools | None, min_count: int, threads: int
    ) -> "RuleProjection":
        """The rows with all the `required` items and `one_of` some others, cut to the `kept` items still frequent."""
        data, n_required = self.data, int(required.sum())
        if one_of is None and not n_required and kept.all():
            return self
        # A row qualifies if its items' weights add up to enough: a required item outweighs all the others.
        weights = required.astype(np.int64) << 32
        if one_of is not None:
            weights += one_of & ~required
        enough = (n_required << 32) + (one_of is not None)
        tasks = weighted_spans(data.offsets, max(_ENTRIES_PER_CALL, 8 * data.n_items)) or [(0, 0)]
        chosen = run_tasks(lambda task: _chosen_rows(data, *task, weights, enough), tasks, threads)
        counts = np.sum([counts for _, counts in chosen], axis=0)
        items = np.flatnonzero(kept & ~required & (counts >= min_count))
        new_codes = np.full(data.n_items, -1, np.int32)
        new_codes[items] = np.arange(len(items))
        parts = run_tasks(lambda part: _copied_rows(data, part[0], new_codes, part[1][items].sum()), chosen, threads)
        offsets = np.concatenate([[0], *(lengths for lengths, _ in parts)]).cumsum()
        entries = np.concatenate([entries for _, entries in parts])
        rows = Transactions.unchecked(offsets, entries, [data.labels[code] for code in items.tolist()], counts[items])
        held = np.sort(np.concatenate([self.held, self.codes[required]]))[::-1].copy()
        return RuleProjection(rows, self.codes[items], held)

    def restored(self, found: Itemsets, one_of: Bools, with_empty: bool) -> list[Level]:
        """Sets found here, with the held items and the whole data's codes. Those without `one_of` are left out."""
        empty = Level(np.empty((int(with_empty), 0), found.items.dtype), np.full(int(with_empty), len(self.data)))
        levels = [Level(np.empty((0, length), np.int32), empty.counts[:0]) for length in range(len(self.held))]
        codes = self.codes.astype(code_type(len(one_of)))
        for sets, counts in (empty, *found.levels()):
            level = Level(np.empty((len(sets), sets.shape[1] + len(self.held)), codes.dtype), np.empty_like(counts))
            n_kept = _restore(sets, counts, codes, self.held, one_of, *level)
            levels.append(Level(level.sets[:n_kept], level.counts[:n_kept]))
        return levels[1:]


def _chosen_rows(data: Transactions, start: int, stop: int, weights: Int64s, enough: int) -> tuple[Int32s, Int64s]:
    """The rows of a span that weigh enough, and each item's count in them."""
    rows, counts = np.empty(stop - start, np.int32), np.zeros(len(weights), np.int64)
    return rows[: _choose_rows(data.offsets, data.items, start, weights, enough, rows, counts)], counts


def _copied_rows(data: Transactions, rows: Int32s, new_codes: Int32s, size: int) -> tuple[Int64s, Int32s]:
    """The lengths and the entries of the rows, without the items coded -1."""
    lengths, entries = np.empty(len(rows), np.int64), np.empty(size + 1, np.int32)
    _copy_rows(data.offsets, data.items, rows, new_codes, lengths, entries)
    return lengths, entries[:size]


@kernel
def _choose_rows(
    offsets: Int64s, items: Int32s, start: int, weights: Int64s, enough: int, rows: Int32s, counts: Int64s
) -> int:
    n_rows = 0
    for row in range(start, start + len(rows)):
        entries, weight = range(unsigned(offsets[row]), unsigned(offsets[row + 1])), 0
        for entry in entries:
            weight += weights[unsigned(items[entry])]
        if weight >= enough:
            rows[n_rows] = row
            n_rows += 1
            for entry in entries:
                counts[unsigned(items[entry])] += 1
    return n_rows


@kernel
def _copy_rows(
    offsets: Int64s, items: Int32s, rows: Int32s, new_codes: Int32s, lengths: Int64s, entries: Int32s
) -> None:
    end = 0
    for position, row in enumerate(rows):
        first = end
        for entry in range(unsigned(offsets[row]), unsigned(offsets[row + 1])):
            entries[unsigned(end)] = code = new_codes[unsigned(items[entry])]
            end += code >= 0
        lengths[position] = end - first


@kernel
def _restore(
    sets: Ints, counts: Ints, codes: Ints, held: Int32s, one_of: Bools, restored: Ints, kept_counts: Ints
) -> int:
    """Merge the held items into each set. Return how many sets hold `one_of`; only those are kept."""
    n_kept = 0
    for row in range(len(sets)):
        own, is_kept = 0, False
        for position in range(restored.shape[1]):
            code = codes[sets[row, own]] if own < sets.shape[1] else -1
            if position - own < len(held) and held[position - own] > code:
                code = held[position - own]
            else:
                own += 1
            restored[n_kept, position] = code
            is_kept |= one_of[code]
        kept_counts[n_kept] = counts[row]
        n_kept += is_kept
    return n_kept
