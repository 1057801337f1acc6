"""Apriori on data that no one machine holds: count distribution (Agrawal and Shafer, 1996), on Dask.

The client runs the level-wise driver. Workers hold the partitions and count each batch of candidates in them, and
the counts are summed. All that workers hold was made by tasks, so Dask can make it again if one of them dies.

partition   a partition, and the census of all of them
regrouping  bringing the rows of each basket into one partition
counting    the driver's counter
tasks       how values travel
"""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from miners.algorithms.apriori_inverse import DEFAULT_MIN_COUNT
from miners.algorithms.count_distribution.counting import ClusterCounter
from miners.algorithms.count_distribution.partition import Loader, load_partition, take_census
from miners.core.itemsets import Itemsets, Level, code_type
from miners.errors import InputError
from miners.inputs.canonical import rank_items
from miners.structures.levelwise.driver import search
from miners.thresholds import Number, count_limit, minimum_count, share, whole

if TYPE_CHECKING:
    from distributed import Client


def mine_partitioned(
    partitions: Iterable[Loader],
    client: "Client",
    min_support: Number | None = None,
    *,
    min_count: int | None = None,
    max_support: Number | None = None,
    max_len: int | None = None,
) -> Itemsets:
    """What `mine` finds in all the partitions together or, with `max_support`, what `apriori_inverse` finds.

    `partitions` come from `datasets.partitions`, or are any functions without arguments that return transactions,
    baskets or a one-hot frame. They are called on the workers, perhaps more than once.
    """
    ceiling = None if max_support is None else share(max_support, "max_support")
    if ceiling is not None and min_support is None and min_count is None:
        min_count = DEFAULT_MIN_COUNT
    minimum_count(0, min_support, min_count)  # a bad threshold is reported before any file is read
    max_len = None if max_len is None else whole(max_len, "max_len")
    loaders = [] if isinstance(partitions, str) else list(partitions)
    if not loaders or not all(map(callable, loaders)):
        raise InputError("partitions must be one or more functions that load data, as datasets.partitions gives them")

    loaded = client.map(load_partition, loaders, pure=False)
    census = take_census(client, loaded)
    if census.has_keys and len(loaded) > 1:
        from miners.algorithms.count_distribution.regrouping import regroup

        loaded = regroup(client, loaded, census)
        census = take_census(client, loaded)

    count = minimum_count(census.n_rows, min_support, min_count)
    all_counts = np.fromiter(census.counts.values(), np.int64)
    frequent, labels = rank_items(all_counts, list(census.counts), census.n_rows, count)
    item_counts = all_counts[frequent]
    lowest = 0 if ceiling is None else int(np.sum(item_counts >= count_limit(census.n_rows, ceiling)))

    counter = ClusterCounter(client, loaded, census, labels[lowest:])
    del loaded  # the workers now need only what the counter keeps of them
    levels, stats = search(counter, item_counts[lowest:], count, max_len)
    if lowest:
        levels = [Level(sets.astype(code_type(len(labels) + 1)) + lowest, counts) for sets, counts in levels]
    return Itemsets.from_levels(levels, labels, census.n_rows, min_count=count, stats=stats, max_support=ceiling)
