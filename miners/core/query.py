"""The arguments that all miners share, checked and converted in one place."""

from dataclasses import dataclass
from typing import Any

from miners.core.transactions import Transactions
from miners.inputs.baskets import encode_transactions
from miners.inputs.canonical import canonical
from miners.inputs.grid import index_of
from miners.inputs.onehot import canonical_onehot, is_onehot
from miners.runtime.threads import thread_count
from miners.thresholds import Number, minimum_count, whole

# Transactions, a list of baskets, or a one-hot frame or matrix.
Data = Any


@dataclass(frozen=True)
class Query:
    """A request for itemsets. The frequent items are the codes below `n_frequent`; `max_len` is always a number."""

    data: Transactions
    min_count: int
    max_len: int
    threads: int
    n_frequent: int


def as_transactions(data: Data) -> Transactions:
    if isinstance(data, Transactions):
        return data
    return Transactions.from_onehot(data) if is_onehot(data) else Transactions.from_baskets(data)


def prepare(
    data: Data, min_support: Number | None, min_count: int | None, max_len: int | None, threads: int | None
) -> Query:
    """Check the arguments and encode the data. Raw data loses its infrequent items on the way, which saves time."""
    threads = thread_count(threads)
    if max_len is not None:
        max_len = whole(max_len, "max_len")
    if isinstance(data, Transactions):
        count = minimum_count(len(data), min_support, min_count)
    elif is_onehot(data):
        count = minimum_count(data.shape[0], min_support, min_count)
        data = Transactions.unchecked(*canonical_onehot(data, None, count, threads), id_columns=index_of(data))
    else:
        encoded = encode_transactions(data)
        count = minimum_count(len(encoded.offsets) - 1, min_support, min_count)
        data = Transactions.unchecked(*canonical(encoded, count, threads), id_columns=index_of(data))
    n_frequent = data.n_reaching(count)
    longest = max(n_frequent, 1)
    return Query(data, count, min(max_len or longest, longest), threads, n_frequent)
