"""Rules straight from the data, with the criteria pushed into the search."""

import functools
from collections.abc import Iterator, Mapping
from typing import Any, Unpack

from miners.core.item_names import ItemNames
from miners.core.query import Data, Query, as_transactions, prepare
from miners.core.rule_keywords import RuleKeywords, RuleKeywordsBesideMaxSupport, spells_out_criteria
from miners.core.transactions import Transactions
from miners.errors import InputError, TooLargeError
from miners.rules.batches import RuleBatches
from miners.rules.best import Best
from miners.rules.constrained import ConstrainedSearch, longest_set
from miners.rules.criteria import Criteria
from miners.rules.emptiness import diagnosed
from miners.rules.filtering import with_adjustment_last
from miners.rules.forecast import SetLimits, TimeWatch
from miners.rules.generate import RuleGenerator
from miners.rules.result import Rules
from miners.rules.space import SearchSpace
from miners.rules.template import Template
from miners.runtime.progress import Progress
from miners.thresholds import Number, count_limit

_SETS_SURVEYED = 1 << 24
_WAYS_OUT = "raise min_support or min_count, set max_len, or name a consequent"
_SHORT_SET = 4  # items, besides the required ones


@spells_out_criteria
def find_rules(
    data: Data,
    min_support: Number | None = None,
    *,
    min_confidence: Number,
    min_count: int | None = None,
    max_len: int | None = None,
    threads: int | None = None,
    **criteria: Unpack[RuleKeywords],
) -> Rules:
    """What `mine(data, ...).rules(min_confidence, ...)` gives, without the work that the criteria rule out.

    An item is named by its label, by its table's column (`"income"`) or by a pattern (`"RX_*"`).

    min_confidence                      inclusive
    lift_above, max_support             strict
    where                               inclusive ranges of any measures, as in `{"jaccard": (0.2, None)}`
    significance                        the level at which each item must add something, corrected for the search
    drop                                `"trivial"` or `"unproductive"` rules are left out
    consequent                          the whole consequent: one item for each name
    antecedents_from, consequents_from  the items allowed on a side, besides those required there
    antecedent_has, consequent_has      the side holds an item for each name
    antecedent_lacks, consequent_lacks  the items barred from a side; `exclude` bars them from both
    rarest_item_below                   at least one item has a support below this
    max_antecedent_len, max_consequent_len, max_len
                                        the most items on a side, and on both together
    top, by, ascending                  only what `Rules.top(top, by, ascending)` would keep

    >>> find_rules([["p", "q", "r"]], min_count=1, min_confidence=1, consequent="r", max_len=2).sides(0)
    (['p'], ['r'])
    """
    return _rules(*_request(data, min_support, min_count, max_len, threads, min_confidence, criteria))


@spells_out_criteria
def find_rule_batches(
    data: Data,
    min_support: Number | None = None,
    *,
    min_confidence: Number,
    min_count: int | None = None,
    max_len: int | None = None,
    threads: int | None = None,
    rare: bool = False,
    **criteria: Unpack[RuleKeywords],
) -> Iterator[Rules]:
    """The rules of `find_rules` or, if `rare`, of `rare_rules`, a batch at a time. They need not fit in memory.

    The order is the canonical one if the itemsets fit, and else the search's own. It never depends on the threads.

    >>> sum(map(len, find_rule_batches([range(10)], min_count=1, min_confidence=1))) == 3**10 - 2**11 + 1
    True
    """
    query, template, wanted = _request(data, min_support, min_count, max_len, threads, min_confidence, criteria, rare)
    if wanted.top is not None or wanted.needs_all_rules:
        return iter([_rules(query, template, wanted)])
    return RuleBatches(_generators(query, template, wanted), functools.partial(_blocks, query, template), wanted)


@spells_out_criteria
def rare_rules(
    data: Data,
    min_support: Number | None = None,
    *,
    max_support: Number,
    min_confidence: Number,
    min_count: int | None = None,
    max_len: int | None = None,
    threads: int | None = None,
    **criteria: Unpack[RuleKeywordsBesideMaxSupport],
) -> Rules:
    """Every rule whose consequent is one item below `max_support`. The antecedent may hold any items.

    Only the rows of the rare items are mined. It takes the criteria of `find_rules`.

    >>> rows = [["fever", "rash", "measles"], ["fever"], ["fever"], ["rash"], ["rash"]]
    >>> rare_rules(rows, max_support=0.25, min_count=1, min_confidence=1).sides(0)
    (['rash', 'fever'], ['measles'])
    """
    keywords = {**criteria, "max_support": max_support}
    return _rules(*_request(data, min_support, min_count, max_len, threads, min_confidence, keywords, rare=True))


def template_for(data: Transactions, criteria: Criteria, max_len: int | None, rare: bool) -> Template:
    """Over all the data's items."""
    template = criteria.template(ItemNames(data.labels), len(data), lambda: data.item_counts, max_len)
    if not rare:
        return template
    if criteria.max_support is None:
        raise InputError("give the max_support that a rare consequent is below")
    return template.with_rare_consequents(data.n_reaching(count_limit(len(data), criteria.max_support)))


def _request(
    data: Data,
    min_support: Number | None,
    min_count: int | None,
    max_len: int | None,
    threads: int | None,
    min_confidence: Number,
    keywords: Mapping[str, Any],
    rare: bool = False,
) -> tuple[Query, Template, Criteria]:
    criteria = Criteria.of(min_confidence, keywords)
    query = prepare(as_transactions(data), min_support, min_count, max_len, threads)
    criteria.thresholds(len(query.data))  # a bad one is reported before anything is mined
    return query, template_for(query.data, criteria, max_len, rare).first(query.n_frequent), criteria


def _rules(query: Query, template: Template, criteria: Criteria) -> Rules:
    def find(criteria: Criteria) -> Rules:
        search = ConstrainedSearch(query, template)
        if criteria.top is None:
            return RuleGenerator(search.mine(search.everything), criteria).rules()
        space = _space(query, template)
        return diagnosed(
            _top_rules(search, criteria, space), functools.partial(_blocks, query, template), criteria, space
        )

    return with_adjustment_last(find, criteria)


def _space(query: Query, template: Template) -> SearchSpace:
    """Of a search that never holds all its itemsets."""
    return SearchSpace(template, query.min_count, functools.partial(longest_set, query))


def _generators(query: Query, template: Template, criteria: Criteria) -> Iterator[RuleGenerator]:
    """One for all the itemsets if they fit in memory, or else one for each part of them."""
    search, space = ConstrainedSearch(query, template), _space(query, template)
    try:
        whole = RuleGenerator(search.mine(search.everything), criteria)
    except TooLargeError:
        whole = None
    if whole:
        yield whole
        return
    # The pace of a stream is its consumer's, so only a search that is too long at any pace is refused.
    TimeWatch(search, lambda: (search.min_count, search.max_len), _WAYS_OUT).check()
    for portion in search.portions():
        yield RuleGenerator(search.mine(portion), criteria, space)


def _blocks(query: Query, template: Template, criteria: Criteria) -> Iterator[Rules]:
    search, space = ConstrainedSearch(query, template), _space(query, template)
    for portion in search.portions():
        yield from RuleGenerator(search.mine(portion), criteria, space).blocks()


def _top_rules(search: ConstrainedSearch, criteria: Criteria, space: SearchSpace) -> Rules:
    best = Best(criteria.top or 1, criteria.by, criteria.ascending)
    thresholds = criteria.thresholds(len(search.data), search.min_count)

    def limits_for(shortest: int, longest: int) -> SetLimits:
        """What the best rules so far leave to be searched in a round."""
        return best.tightened(thresholds, shortest).min_count, best.longest_contender(thresholds, longest, search.data)

    with Progress("portions of itemsets") as progress:
        n_done = 0
        for shortest, longest in _rounds(search):
            limits = functools.partial(limits_for, shortest, longest)
            search.min_count, search.max_len = limits()
            watch = TimeWatch(search, limits, _WAYS_OUT)
            for portion in search.portions() if search.max_len >= shortest else []:
                RuleGenerator(search.mine(portion), criteria, space).offer_to(best, shortest, watch)
                search.min_count, search.max_len = limits()
                progress.show(n_done := n_done + 1)
    return best.rules()


def _rounds(search: ConstrainedSearch) -> list[tuple[int, int]]:
    """Ranges of lengths. If few sets are short, they come first: their rules set a bar that spares most of the work."""
    short = len(search.everything.projection.held) + _SHORT_SET
    if short < search.max_len:
        sizes = search.sizes(search.everything, _SETS_SURVEYED)
        if sizes is None:
            are_few = search.sizes(search.everything, _SETS_SURVEYED, short) is not None
        else:
            are_few = sizes.total() > search.portion_size and sizes[_SHORT_SET + 1] > sizes[_SHORT_SET]
        if are_few:
            return [(0, short), (short + 1, search.max_len)]
    return [(0, search.max_len)]
