"""`Rules.where`: the criteria of a search, applied to rules that exist."""

import dataclasses
import functools
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from miners.core.display import counted
from miners.core.item_names import ItemNames, reusable
from miners.core.query import Data, as_transactions
from miners.core.selection import checked_range
from miners.core.set_lookup import Lookup, build_lookup
from miners.core.set_table import SetTable
from miners.errors import InputError
from miners.rules.criteria import KEYWORDS, Criteria, add_range
from miners.rules.emptiness import why_empty
from miners.rules.evaluation import ABSENT, codes_in, require_counted_in, subsets_in
from miners.rules.measures import ALL_COLUMNS, spelled
from miners.rules.post_filter import PostFilter
from miners.rules.space import SearchSpace, log_correction
from miners.rules.splits import Thresholds
from miners.rules.template import Template
from miners.runtime.arrays import Bools, Int32s, Int64s
from miners.runtime.intrinsics import product_exceeds
from miners.runtime.jit import kernel
from miners.runtime.threads import thread_count
from miners.thresholds import Number, count_limit, minimum_count

if TYPE_CHECKING:
    from miners.rules.result import Rules


def where(
    rules: "Rules",
    data: Data,
    min_support: Number | None,
    min_count: int | None,
    min_confidence: Number | None,
    max_len: int | None,
    threads: int | None,
    keywords: Mapping[str, Any],
) -> "Rules":
    given = {name: reusable(value) for name, value in keywords.items() if name in KEYWORDS}
    criteria = Criteria.of(0 if min_confidence is None else min_confidence, given, tuple(rules.extra))
    ranges, least = dict(criteria.where), None
    for name in keywords.keys() - KEYWORDS:
        add_range(ranges, spelled(name, (*ALL_COLUMNS, *rules.extra)), checked_range(keywords[name], name))
    if min_support is not None or min_count is not None:
        least = minimum_count(rules.n_rows, min_support, min_count)
        add_range(ranges, "count", (least, None))
    criteria = Criteria.of(criteria.min_confidence, given | {"where": ranges}, tuple(rules.extra))
    if data is not None:
        require_counted_in(data := as_transactions(data), rules, threads)
        rules = dataclasses.replace(rules, data=data)

    judge = _Judge(rules, criteria, least, max_len, thread_count(threads))
    kept = judge.passing(criteria)[0]
    if len(rules) and not len(kept):
        otherwise = f"none of the {counted(len(rules), 'rule')} has the items or the lengths that were asked for"
        return dataclasses.replace(kept, diagnose=functools.partial(why_empty, judge.passing, criteria, otherwise))
    return kept if criteria.top is None else kept.top(criteria.top, criteria.by, criteria.ascending)


def with_adjustment_last(find: Callable[[Criteria], "Rules"], criteria: Criteria) -> "Rules":
    """`find(criteria)`, unless they name the adjusted p-value: then all rules are found, adjusted and filtered."""
    if not criteria.needs_all_rules:
        return find(criteria)
    rules = find(criteria.but(where={}, top=None)).with_statistics()
    return rules.where(where=criteria.where, top=criteria.top, by=criteria.by, ascending=criteria.ascending)


class _Judge:
    """Holds the rules that have the wanted sides, and finds the counts that the other criteria need."""

    def __init__(
        self, rules: "Rules", criteria: Criteria, min_count: int | None, max_len: int | None, threads: int
    ) -> None:
        self._rules, self._min_count, self._threads = rules, min_count, threads
        self._names = ItemNames(rules.labels, "rule")
        if rules.data is not None and (criteria.names_items or criteria.significance or criteria.rarest_item_below):
            # The data's other items get the next codes: they may be named, and a search would have tried them.
            self._others = np.setdiff1d(np.arange(rules.data.n_items), codes_in(rules.data, rules))
            self._names = ItemNames(rules.labels + [rules.data.labels[code] for code in self._others])
        self._template = criteria.template(self._names, rules.n_rows, self._item_counts, max_len)
        if not (is_allowed := self._template.allows(rules.table, rules.antecedents, rules.consequents)).all():
            rules = rules.select(is_allowed)
        if isinstance(space := rules.space, SearchSpace):  # as if the search itself had been given these criteria
            template = space.template & self._template.first(len(rules.labels))
            if min_count is not None and min_count > space.min_count:
                template = template.among(self._item_counts()[: len(rules.labels)] >= min_count)
            space = SearchSpace(template, max(space.min_count, min_count or 0), space.longest_set)
        self._rules = dataclasses.replace(rules, space=space)

    def passing(self, criteria: Criteria) -> list["Rules"]:
        rules = self._rules
        if criteria.min_confidence or criteria.lift_above is not None or criteria.max_support is not None:
            thresholds, kept = criteria.thresholds(rules.n_rows), np.empty(len(rules), np.bool_)
            asks_lift = criteria.lift_above is not None
            _compare(
                rules.table.counts, rules.antecedents, rules.consequents, rules.counts, thresholds, asks_lift, kept
            )
            rules = rules.select(kept)
        rules = PostFilter(criteria, [], self._subsets, self._log_correction, self._threads)(rules)
        if criteria.max_support is not None:
            is_perfect = None
            if rules.data is not None or rules.subsets is not None:
                is_common = self._item_counts() >= count_limit(rules.n_rows, criteria.max_support)
                is_perfect = hold_none(is_common, rules.table, rules.antecedents, rules.consequents)
            rules = dataclasses.replace(rules, perfectly_sporadic=is_perfect)
        return [rules]

    def _item_counts(self) -> Int64s:
        """By code, for all of `_names`."""
        rules = self._rules
        if rules.data is not None:
            codes = codes_in(rules.data, rules)
            if len(self._names.labels) > len(codes):
                codes = np.concatenate([codes, self._others])
            return np.where(codes == ABSENT, 0, np.append(rules.data.item_counts, 0)[codes])
        if rules.subsets is not None:
            return rules.subsets.item_counts()
        raise InputError("rarest_item_below needs the count of each item, which these rules lack: give data=")

    def _subsets(self, rules: "Rules") -> Lookup:
        if rules.subsets is not None:
            return build_lookup(rules.subsets)
        if rules.data is not None:
            return subsets_in(rules.data, rules, self._threads)
        raise InputError("drop and significance need the counts of shorter rules, which these rules lack: give data=")

    def _log_correction(self, length: int) -> float:
        if (space := self._rules.space) is not None:
            return space.log_correction(length)
        return log_correction(self._template_of_any_search, length)

    @functools.cached_property
    def _template_of_any_search(self) -> Template:
        """Rules from a file do not say what was searched, so it is taken to be all that these criteria allow."""
        return self._template.among(self._item_counts() >= (self._min_count or 1))


def hold_none(is_barred: Bools, table: SetTable, antecedents: Int32s, consequents: Int32s) -> Bools:
    return ~(table.holds_any(is_barred, antecedents) | table.holds_any(is_barred, consequents))


@kernel
def _compare(
    set_counts: Int64s,
    antecedents: Int32s,
    consequents: Int32s,
    counts: Int32s,
    thresholds: Thresholds,
    asks_lift: bool,
    kept: Bools,
) -> None:
    """Confidence, lift and the highest support, exactly. A missing measure passes no threshold."""
    for rule in range(len(counts)):
        both, left, right = np.int64(counts[rule]), set_counts[antecedents[rule]], set_counts[consequents[rule]]
        is_confident = both * thresholds.confidence_denominator >= max(left, 1) * thresholds.confidence_numerator
        together, apart = both * thresholds.n_rows, left * right
        has_lift = product_exceeds(together, thresholds.lift_denominator, apart, thresholds.lift_numerator)
        kept[rule] = is_confident and (has_lift or not asks_lift) and both < thresholds.count_limit
