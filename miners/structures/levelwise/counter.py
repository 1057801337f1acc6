"""What the level-wise driver asks of the data."""

from abc import ABC, abstractmethod

import numpy as np

from miners.core.itemsets import Level
from miners.core.stats import Stats
from miners.runtime.arrays import Int32s, Int64s
from miners.runtime.threads import weighted_spans


class SupportCounter(ABC):
    """Counts candidates. A subclass needs only `count`, and may have a quicker way for pairs."""

    batch = 1 << 22  # about the most candidates to hand over at once
    least_batch = 1  # the fewest that are worth a thread
    concurrent_calls = 1  # above 1 for a counter that leaves the threads to its caller
    stats: Stats | None = None  # of its trees and its work, where it keeps any

    @abstractmethod
    def count(self, sets: Int32s) -> Int64s:
        """How many rows hold each set. The sets are the rows of a matrix, in the canonical order."""

    def batch_for(self, n_sets: int) -> int:
        """A batch size that shares so many candidates evenly among concurrent calls."""
        if self.concurrent_calls == 1:
            return self.batch
        return min(self.batch, max(self.least_batch, n_sets // (4 * self.concurrent_calls)))

    def pair_blocks(self, items: range) -> list[range]:
        """Cut the items into blocks, each small enough for one call of `frequent_pairs`."""
        return item_blocks(items, np.arange(len(items)), self.batch_for(len(items) ** 2 // 2))

    def frequent_pairs(self, block: range, lowest: int, min_counts: Int64s) -> Level:
        """The pairs of an item in `block` and an earlier one, from `lowest` on, that reach the former's minimum."""
        starts = triangle_starts(block, lowest)
        pairs, n_partners = np.empty((starts[-1], 2), np.int32), starts[1:] - starts[:-1]
        pairs[:, 0] = np.arange(block.start, block.stop).repeat(n_partners)
        pairs[:, 1] = np.arange(lowest, lowest + len(pairs)) - starts[:-1].repeat(n_partners)
        counts = self.count(pairs) if len(pairs) else np.empty(0, np.int64)
        frequent = counts >= min_counts[pairs[:, 0]]
        return Level(pairs[frequent], counts[frequent])


def triangle_starts(block: range, lowest: int) -> Int64s:
    """Where each item's pairs with the items from `lowest` on begin in a list of the block's pairs; then its length."""
    return np.concatenate([[0], np.arange(block.start - lowest, block.stop - lowest).cumsum()])


def item_blocks(items: range, work: Int64s, size: int) -> list[range]:
    """Cut the items, each with its `work`, into blocks of about `size` work."""
    return [items[start:stop] for start, stop in weighted_spans(np.concatenate([[0], work.cumsum()]), size)]
