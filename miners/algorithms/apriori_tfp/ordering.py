"""The order of the items in the trees: the common ones first, and each group by frequency or by label."""

import sys
from collections.abc import Hashable, Iterable, Sequence
from numbers import Integral

import numpy as np

from miners import labels as item_labels
from miners.core.query import Query
from miners.core.transactions import Transactions
from miners.errors import InputError
from miners.structures.renumbering import ItemRanking

ORDERS = ("frequency", "label")


def common_codes(data: Transactions, common: int | Iterable[Hashable]) -> Sequence[int]:
    """The codes of the items named, or of that number of the most frequent."""
    if isinstance(common, Integral) and not isinstance(common, bool) and int(common) >= 0:
        return range(min(int(common), sys.maxsize))
    if isinstance(common, str | bytes) or not isinstance(common, Iterable):
        raise InputError(f"common must be a number of items or a list of items, not {common!r}")
    return list(set(data.codes_of(common)))


class ItemOrder(ItemRanking):
    """The frequent items, of which the first `n_common` are common."""

    def __init__(self, query: Query, common_codes: Sequence[int], order: str) -> None:
        if not isinstance(order, str) or order not in ORDERS:
            raise InputError(f"order must be one of {', '.join(ORDERS)}, not {order!r}")
        codes = np.arange(query.n_frequent)
        if order == "label":
            codes = codes[item_labels.sorted_positions(query.data.labels[: query.n_frequent])]
        is_common = np.isin(codes, common_codes[: query.data.n_items])
        super().__init__(np.concatenate([codes[is_common], codes[~is_common]]))
        self.n_common = int(is_common.sum())
