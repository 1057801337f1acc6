"""The order of the items in the trees: the common ones first, and each group by frequency or by label."""

from collections.abc import Sequence

import numpy as np

from miners import labels as item_labels
from miners.core.query import Query
from miners.structures.renumbering import ItemRanking

ORDERS = ("frequency", "label")


class ItemOrder(ItemRanking):
    """The frequent items, of which the first `n_common` are common."""

    def __init__(self, query: Query, common_codes: Sequence[int], order: str) -> None:
        codes = np.arange(query.n_frequent)
        if order == "label":
            codes = codes[item_labels.sorted_positions(query.data.labels[: query.n_frequent])]
        is_common = np.isin(codes, common_codes)
        super().__init__(np.concatenate([codes[is_common], codes[~is_common]]))
        self.n_common = int(is_common.sum())
