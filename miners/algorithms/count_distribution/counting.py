"""The level-wise driver's counter, spread over the partitions."""

from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

from miners.algorithms.count_distribution.partition import Census, Partition
from miners.algorithms.count_distribution.tasks import Future, broadcast, total
from miners.core.itemsets import Level, code_type
from miners.labels import Labels
from miners.runtime.arrays import Int32s, Int64s, Ints
from miners.structures.levelwise.counter import SupportCounter, item_blocks
from miners.structures.levelwise.counting import IndexCounter
from miners.structures.renumbering import renumbered

if TYPE_CHECKING:
    from distributed import Client

_PAIRS_PER_ROUND = 1 << 21


class ClusterCounter(SupportCounter):
    """Counts sets of `labels`, by their positions in that list."""

    batch = 1 << 19  # each batch is a round over all partitions, which may have to come back from disk

    def __init__(self, client: "Client", partitions: list[Future], census: Census, labels: Labels) -> None:
        self._client = client
        self._most_partners = np.array([census.counts[label] for label in labels], np.int64) * census.longest_row
        self._indexes = client.map(
            _PartitionIndex, partitions, labels=broadcast(client, labels), as_text=census.as_text, pure=False
        )

    def count(self, sets: Int32s) -> Int64s:
        shared = broadcast(self._client, sets.astype(code_type(len(self._most_partners))))
        counts: Int32s = total(
            self._client, self._client.map(_PartitionIndex.count, self._indexes, sets=shared, pure=False)
        )
        return counts.astype(np.int64)

    def pair_blocks(self, items: range) -> list[range]:
        return item_blocks(items, np.minimum(self._most_partners, np.arange(len(items))), _PAIRS_PER_ROUND)

    def frequent_pairs(self, block: range, lowest: int, min_counts: Int64s) -> Level:
        """Only the pairs that occur are sent, as those of many items mostly do not."""
        terms = self._client.map(
            _PartitionIndex.count_pairs, self._indexes, start=block.start, stop=block.stop, pure=False
        )
        summed = total(self._client, terms).sorted_indices().tocoo()
        pairs = np.column_stack([summed.row + block.start, summed.col]).astype(np.int32)
        is_frequent = summed.data >= min_counts[pairs[:, 0]]
        return Level(pairs[is_frequent], summed.data[is_frequent].astype(np.int64))


class _PartitionIndex:
    """One partition, cut down to the wanted items and indexed. Counts fit in 32 bits, as the number of rows does."""

    def __init__(self, partition: Partition, labels: Labels, as_text: bool) -> None:
        data = renumbered(partition.data, partition.codes_in(labels, as_text), len(labels))
        self._counter = IndexCounter(data, threads=1)  # Dask runs as many tasks as the worker has threads
        self._counter.pair_blocks(range(len(labels)))  # builds the index now, so that it goes to disk with the rows
        self._size = data.offsets.nbytes + 2 * data.items.nbytes + 3 * data.item_counts.nbytes

    def __sizeof__(self) -> int:
        return self._size

    def count(self, sets: Ints) -> Int32s:
        return self._counter.count_all(sets).astype(np.int32)

    def count_pairs(self, start: int, stop: int) -> Any:
        """A sparse matrix, with a row for each item of the block and a column for each earlier item."""
        once = np.ones(stop, np.int64)
        found = [
            self._counter.frequent_pairs(block, 0, once) for block in self._counter.pair_blocks(range(start, stop))
        ]
        pairs, counts = (np.concatenate(arrays, dtype=np.int32) for arrays in zip(*found, strict=True))
        return sparse.csr_array((counts, (pairs[:, 0] - start, pairs[:, 1])), shape=(stop - start, stop))
