"""In the long layout a basket's rows may lie in several files. One shuffle by key brings them together."""

from typing import TYPE_CHECKING

import dask.dataframe as dd
import numpy as np
import pandas as pd

from miners.algorithms.count_distribution.partition import Census, Partition
from miners.algorithms.count_distribution.tasks import Future, broadcast
from miners.core.transactions import Transactions
from miners.inputs.codes import MISSING, group_entries, recode
from miners.labels import Labels

if TYPE_CHECKING:
    from distributed import Client


def regroup(client: "Client", partitions: list[Future], census: Census) -> list[Future]:
    """As many partitions as before, each of whole baskets."""
    labels = broadcast(client, list(census.counts))
    frames = client.map(_as_long_frame, partitions, labels=labels, as_text=census.as_text, pure=False)
    no_rows = _as_long_frame(Partition(Transactions.from_baskets([])), [], as_text=False)
    # Dask's default shuffle keeps state on the workers, and starts over if one dies.
    shuffled = dd.from_delayed(frames, meta=no_rows).shuffle("key", ignore_index=True, shuffle_method="tasks")
    regrouped: list[Future] = client.map(
        _as_partition, client.compute(shuffled.to_delayed()), labels=labels, pure=False
    )
    return regrouped


def _as_long_frame(partition: Partition, labels: Labels, as_text: bool) -> pd.DataFrame:
    data, keys = partition.data, pd.Series([] if partition.keys is None else partition.keys, dtype="string[pyarrow]")
    lengths = np.diff(data.offsets)
    empty_rows = np.flatnonzero(lengths == 0)  # they count, so each travels as a row with no item
    rows = np.concatenate([np.arange(len(data)).repeat(lengths), empty_rows])
    items = np.pad(
        recode(data.items, partition.codes_in(labels, as_text)), (0, len(empty_rows)), constant_values=MISSING
    )
    return pd.DataFrame({"key": keys.array.take(rows), "item": items})


def _as_partition(frame: pd.DataFrame, labels: Labels) -> Partition:
    baskets, keys = pd.factorize(frame["key"])
    offsets, items = group_entries(baskets.astype(np.int32), frame["item"].to_numpy(np.int32, copy=True), len(keys))
    return Partition(Transactions.from_codes(offsets, items, labels))
