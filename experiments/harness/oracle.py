"""What each algorithm of the registry should return, as a filter on all the frequent sets.

The miners are checked against this, so it works out their thresholds afresh and does not borrow their code.
"""

from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from math import ceil
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

import miners
from miners.algorithms import Family
from miners.core.itemsets import Itemsets
from miners.core.set_table import random_keys
from miners.core.transactions import Transactions
from miners.rules.result import Rules
from miners.runtime.arrays import Bools, Int64s, Ints
from miners.thresholds import count_limit, exact, minimum_count


class Question(NamedTuple):
    data: Transactions
    min_count: int
    options: Mapping[str, Any]  # the algorithm's, defaults included
    largest_count: int = 0  # in the answer: shows how far an adaptive variant raised its threshold

    def exact(self, option: str) -> Fraction:
        return exact(self.options[option], option)


def expected(family: Family, question: Question, rule_filters: Mapping[str, Any] | None = None) -> Itemsets | Rules:
    """The right answer for a part or, with `rule_filters`, its rules."""
    data, min_count, options, _ = question
    max_len = options.get("max_len")
    if family is Family.RARE_CONSEQUENT:
        rules = miners.mine(data, min_count=min_count, max_len=max_len).rules(options["min_confidence"])
        is_rare = rules.measure("consequent count") < count_limit(len(data), options["max_support"])
        return with_one_item_consequents(rules.select(is_rare))
    if family in _ITEM_LIMITS:  # dropping the other items first leaves the same sets, and far fewer to filter
        sets = miners.mine(only_items_below(data, _ITEM_LIMITS[family](question)), min_count=min_count, max_len=max_len)
        rule_filters = rule_filters and {"max_support": options["max_support"], **rule_filters}
    else:
        longest = {Family.SIMILAR_PAIRS: 2, Family.CLOSED: None, Family.MAXIMAL: None}.get(family, max_len)
        sets = miners.mine(data, min_count=min_count, max_len=longest)
        if family is not Family.ALL:
            sets = sets.select(_FILTERS[family](sets, question))
        if max_len and longest != max_len:
            sets = sets.select(sets.lengths() <= max_len)
    return sets if rule_filters is None else sets.rules(**rule_filters)


def with_one_item_consequents(rules: Rules) -> Rules:
    return rules.select(rules.table.lengths(rules.consequents) == 1)


def only_items_below(data: Transactions, limit: int) -> Transactions:
    is_kept = data.item_counts < limit
    return Transactions.from_codes(data.offsets, np.where(is_kept[data.items], data.items, -1), data.labels)


def _rare_limit(question: Question) -> int:
    return count_limit(len(question.data), question.options["max_support"])


_ITEM_LIMITS: dict[Family, Callable[[Question], int]] = {
    Family.RARE_ITEMS: _rare_limit,
    Family.NEARLY_RARE_ITEMS: lambda q: ceil(len(q.data) * q.exact("max_support") / q.exact("min_confidence")),
    Family.GROWING_RARE_ITEMS: lambda q: max(_rare_limit(q), q.largest_count + 1),
}


def _extensions(sets: Itemsets) -> Iterator[tuple[Int64s, Int64s]]:
    """Pairs of row numbers: each set, and each frequent set with one more item."""
    item_hashes = random_keys(len(sets.labels))
    starts = np.concatenate([[0], np.cumsum(sets.sizes)])
    for length in range(1, len(sets.sizes)):
        shorter = item_hashes[sets.level(length)[0]].sum(axis=1)
        longer = item_hashes[sets.level(length + 1)[0]]
        order, sums = shorter.argsort(), longer.sum(axis=1)
        for dropped in longer.T:
            subsets = order[np.searchsorted(shorter[order], sums - dropped)]
            yield starts[length - 1] + subsets, np.arange(starts[length], starts[length + 1])


def _closed(sets: Itemsets, _: Question) -> Bools:
    keep = np.ones(len(sets), bool)
    for subsets, supersets in _extensions(sets):
        keep[subsets[sets.counts[subsets] == sets.counts[supersets]]] = False
    return keep


def _maximal(sets: Itemsets, _: Question) -> Bools:
    keep = np.ones(len(sets), bool)
    for subsets, _supersets in _extensions(sets):
        keep[subsets] = False
    return keep


def _with_scarce_item(sets: Itemsets, question: Question) -> Bools:
    common = question.options["common"]
    if isinstance(common, Integral):
        return np.asarray(sets.rarest_items() >= int(common))
    is_scarce = np.ones(question.data.n_items, bool)
    is_scarce[question.data.codes_of(common)] = False
    levels = [is_scarce[sets.level(length + 1)[0]].any(axis=1) for length in range(len(sets.sizes))]
    return np.concatenate([np.zeros(0, bool), *levels])


def _share_of(counts: Ints, share: Fraction) -> Int64s:
    """The least whole numbers that reach a share of each count, without rounding or overflow."""
    return (-(-counts.astype(object) * share.numerator // share.denominator)).astype(np.int64)  # type: ignore[no-any-return]


def _item_supports(sets: Itemsets, question: Question) -> Bools:
    return sets.counts >= _share_of(question.data.item_counts, question.exact("beta"))[sets.rarest_items()]


def _relative_support(sets: Itemsets, question: Question) -> Bools:
    item_counts = question.data.item_counts
    common_count = minimum_count(len(question.data), question.options["common_support"], None)
    relative_counts = _share_of(item_counts, question.exact("min_relative_support"))
    return sets.counts >= np.where(item_counts >= common_count, common_count, relative_counts)[sets.rarest_items()]


def _similar_pairs(sets: Itemsets, question: Question) -> Bools:
    item_counts = question.data.item_counts
    either = item_counts[sets.rarest_items()] + item_counts[sets.commonest_items()] - sets.counts
    is_pair: Bools = sets.lengths() == 2
    return is_pair & (sets.counts >= _share_of(either, question.exact("min_similarity")))


_FILTERS: dict[Family, Callable[[Itemsets, Question], Bools]] = {
    Family.CLOSED: _closed,
    Family.MAXIMAL: _maximal,
    Family.WITH_SCARCE_ITEM: _with_scarce_item,
    Family.ITEM_SUPPORTS: _item_supports,
    Family.RELATIVE_SUPPORT: _relative_support,
    Family.SIMILAR_PAIRS: _similar_pairs,
}
