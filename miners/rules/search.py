"""`find_rules` and `rare_rules`: rules straight from the data, with the criteria pushed into the search."""

import dataclasses
from collections import Counter
from typing import Any

import numpy as np

from miners.core.query import Data, as_transactions, prepare
from miners.rules.best import Best
from miners.rules.constrained import BYTES_PER_SET, ConstrainedSearch
from miners.rules.criteria import Criteria, with_rare_consequents
from miners.rules.generate import RuleGenerator
from miners.rules.result import Rules
from miners.rules.space import SearchSpace
from miners.runtime.memory import Budget
from miners.runtime.progress import Progress
from miners.thresholds import Number, count_limit

_SETS_PER_BATCH = 1 << 20
_SETS_SURVEYED = 1 << 24
_SHORT_SET = 4  # items, besides the required ones
_LONGEST_SPLIT = 64  # a longer set has too many subsets to give rules


def find_rules(
    data: Data,
    min_support: Number | None = None,
    *,
    min_confidence: Number,
    min_count: int | None = None,
    max_len: int | None = None,
    threads: int | None = None,
    **criteria: Any,
) -> Rules:
    """What `mine(data, ...).rules(min_confidence, **criteria)` gives, without the work that the criteria rule out.

    `miners.rules.criteria.Criteria` lists the criteria. `max_len` limits both sides together.

    >>> find_rules([["p", "q", "r"]], min_count=1, min_confidence=1, consequent="r", max_len=2).sides(0)
    (['p'], ['r'])
    """
    query = prepare(as_transactions(data), min_support, min_count, max_len, threads)
    wanted = Criteria(min_confidence, **criteria)
    return _rules(ConstrainedSearch(query, wanted.sides(query.data.labels)), wanted)


def rare_rules(
    data: Data,
    min_support: Number | None = None,
    *,
    max_support: Number,
    min_confidence: Number,
    min_count: int | None = None,
    max_len: int | None = None,
    threads: int | None = None,
    **criteria: Any,
) -> Rules:
    """Every rule whose consequent is one item below `max_support`. The antecedent may hold any items.

    Only the rows of the rare items are mined. It takes the criteria of `find_rules`.

    >>> rows = [["fever", "rash", "measles"], ["fever"], ["fever"], ["rash"], ["rash"]]
    >>> rare_rules(rows, max_support=0.25, min_count=1, min_confidence=1).sides(0)
    (['rash', 'fever'], ['measles'])
    """
    query = prepare(as_transactions(data), min_support, min_count, max_len, threads)
    wanted = Criteria(min_confidence, max_support=max_support, **criteria)
    n_common = query.data.n_reaching(count_limit(len(query.data), max_support))
    return _rules(ConstrainedSearch(query, with_rare_consequents(wanted.sides(query.data.labels), n_common)), wanted)


def _rules(search: ConstrainedSearch, criteria: Criteria) -> Rules:
    criteria.filters(len(search.data))  # a bad threshold is reported before anything is mined
    if criteria.top is not None:
        return _top_rules(search, criteria)
    itemsets, marks = search.mine(search.everything)
    return RuleGenerator(itemsets, criteria, search.sides, search.threads, marks).rules()


def _top_rules(search: ConstrainedSearch, criteria: Criteria) -> Rules:
    best, budget, batch_size = Best(criteria), Budget(), _SETS_PER_BATCH
    while not budget.allows(4 * batch_size * BYTES_PER_SET):
        batch_size //= 2
    filters, n_held = criteria.filters(len(search.data), search.min_count), len(search.everything.part.held)
    sizes = search.sizes(search.everything, _SETS_SURVEYED)
    space = SearchSpace.of(search.sides, min(n_held + _longest_set(search, sizes), search.max_len))
    is_one_batch = sizes is not None and sizes.total() << n_held <= batch_size
    lengths = [(0, search.max_len)] if is_one_batch else _rounds(search, sizes)
    with Progress("batches of itemsets") as progress:
        n_done = 0
        for shortest, longest in lengths:
            search.max_len = best.longest_contender(filters, longest, search.data)
            for batch in [search.everything] if is_one_batch else search.small_batches(search.everything, batch_size):
                itemsets, marks = search.mine(batch)
                RuleGenerator(itemsets, criteria, search.sides, search.threads, marks).offer_to(best, shortest)
                search.min_count = best.tightened(filters, shortest).min_count
                search.max_len = best.longest_contender(filters, search.max_len, search.data)
                progress.show(n_done := n_done + 1)
    return dataclasses.replace(best.rules(), space=space)


def _rounds(search: ConstrainedSearch, sizes: Counter[int] | None) -> list[tuple[int, int]]:
    """Ranges of lengths. If few sets are short, they come first: their rules set a bar that spares most of the work."""
    short = len(search.everything.part.held) + _SHORT_SET
    if short < search.max_len:
        if sizes is None:
            are_few = search.sizes(search.everything, _SETS_SURVEYED, short) is not None
        else:
            are_few = sizes[_SHORT_SET + 1] > sizes[_SHORT_SET]
        if are_few:
            return [(0, short), (short + 1, search.max_len)]
    return [(0, search.max_len)]


def _longest_set(search: ConstrainedSearch, sizes: Counter[int] | None) -> int:
    """Without the held items. If the sets were too many to count, a bound: the length that enough rows reach."""
    if sizes is not None:
        return max(sizes, default=0)
    row_lengths = np.sort(np.diff(search.everything.part.data.offsets))
    return min(int(row_lengths[-search.min_count]), _LONGEST_SPLIT)
