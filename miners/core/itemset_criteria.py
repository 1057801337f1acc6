"""Which itemsets meet the criteria of `Itemsets.where`."""

from typing import TYPE_CHECKING

import numpy as np

from miners.core.item_names import Items, codes_among
from miners.core.query import Data, as_transactions
from miners.core.selection import Range, checked_range, within
from miners.core.set_table import SetTable
from miners.errors import InputError
from miners.runtime.arrays import Bools, Int64s
from miners.thresholds import Number, count_limit, minimum_count, share, whole

if TYPE_CHECKING:
    from miners.core.itemsets import Itemsets


def meet_counts(
    sets: "Itemsets",
    min_support: Number | None,
    min_count: int | None,
    max_support: Number | None,
    count: Range | None,
    support: Range | None,
) -> Bools:
    least = None if min_support is None and min_count is None else minimum_count(sets.n_rows, min_support, min_count)
    kept = within(sets.counts, (least, None if max_support is None else count_limit(sets.n_rows, max_support) - 1))
    if count is not None:
        kept &= within(sets.counts, checked_range(count, "count"))
    if support is not None:
        kept &= within(sets.counts / max(sets.n_rows, 1), checked_range(support, "support"))
    return kept


def meet_lengths(sets: "Itemsets", min_len: int | None, max_len: int | None) -> Bools:
    shortest = None if min_len is None else whole(min_len, "min_len")
    return within(sets.lengths(), (shortest, None if max_len is None else whole(max_len, "max_len")))


def meet_names(sets: "Itemsets", items_from: Items, has: Items, exclude: Items) -> Bools:
    kept = np.ones(len(sets), np.bool_)
    if items_from is None and has is None and exclude is None:
        return kept
    table, names = SetTable.of([sets]), sets.item_names()
    is_barred = np.zeros(len(names.labels), np.bool_) if items_from is None else ~names.mask(items_from)
    for codes in [] if has is None else names.each(has):
        is_barred[codes] = False
        kept &= table.holds_any(names.mask_of(codes))
    if exclude is not None:
        is_barred |= names.mask(exclude)
    return kept & ~table.holds_any(is_barred)


def hold_a_rare_item(sets: "Itemsets", rarest_item_below: Number, data: Data) -> Bools:
    limit = count_limit(sets.n_rows, share(rarest_item_below, "rarest_item_below"))
    return SetTable.of([sets]).holds_any(_item_counts(sets, data) < limit)


def _item_counts(sets: "Itemsets", data: Data) -> Int64s:
    if data is not None:
        data = as_transactions(data)
        codes = codes_among(sets.labels, data.labels)
        if len(data) != sets.n_rows or (codes[sets.items] < 0).any():
            raise InputError("these itemsets were not counted in that data: its rows or its items differ")
        return np.append(data.item_counts, 0)[codes]
    counts = sets.item_counts()
    if not counts[sets.items].all():
        raise InputError("rarest_item_below needs the count of each item, which these itemsets lack: give data=")
    return counts
