"""The evidence for any one rule: its rows, its counts, and what keeps it out of a result."""

import dataclasses
import functools
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from miners.core.display import set_text
from miners.core.item_names import ItemNames, Items, reusable
from miners.core.query import Data, as_transactions
from miners.core.rule_keywords import RuleKeywords, spells_out_criteria
from miners.core.selection import within
from miners.core.transactions import Transactions
from miners.errors import InputError
from miners.labels import Labels
from miners.rules.criteria import Criteria
from miners.rules.evaluation import subsets_in
from miners.rules.measures import ADJUSTED_P, ITEMWISE_P
from miners.rules.redundancy import informative
from miners.rules.result import Rules
from miners.rules.search import template_for
from miners.rules.significance import itemwise_p_values
from miners.rules.space import log_correction
from miners.rules.splits import ANTECEDENT, CONSEQUENT, EITHER
from miners.rules.template import Template
from miners.runtime.arrays import Int64s
from miners.runtime.threads import thread_count
from miners.thresholds import Number, exact, minimum_count

_ROWS_SHOWN = 10


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """Rows are numbered from 0, in the order of the data. Their IDs are those of `Transactions.ids`."""

    antecedent: Labels
    consequent: Labels
    supporting_rows: Int64s  # hold both sides
    contradicting_rows: Int64s  # hold the antecedent but not the whole consequent
    consequent_count: int
    n_rows: int
    supporting_ids: NDArray[Any]
    contradicting_ids: NDArray[Any]
    reasons: list[str] = dataclasses.field(default_factory=list)  # why the given thresholds keep the rule out

    @property
    def count(self) -> int:
        return len(self.supporting_rows)

    @property
    def antecedent_count(self) -> int:
        return self.count + len(self.contradicting_rows)

    @property
    def rule(self) -> Rules:
        """The rule as `Rules`, for its measures and statistics. It is empty if no row holds both sides."""
        counts = [self.count], [self.antecedent_count], [self.consequent_count]
        return Rules.from_sets([self.antecedent], [self.consequent], *counts, n_rows=self.n_rows).select(
            [self.count > 0]
        )

    def __repr__(self) -> str:
        lines = [
            f"{set_text(self.antecedent)} -> {set_text(self.consequent)}",
            f"Of {self.n_rows:,} rows, {self.antecedent_count:,} hold the antecedent, "
            f"{self.consequent_count:,} the consequent and {self.count:,} both.",
        ]
        if self.count:
            rule = self.rule.with_statistics(n_tests=1)
            value = {name: f"{rule.measure(name)[0]:.4g}" for name in rule.measures}
            lines.append(
                f"Confidence {value['confidence']} (95% interval {value['confidence low']} to "
                f"{value['confidence high']}), lift {value['lift']}, uncorrected p-value {value['p value']}."
            )
        lines += [f"Supporting rows: {_listed(self.supporting_ids)}"]
        lines += [f"Contradicting rows: {_listed(self.contradicting_ids)}"]
        return "\n".join(
            lines + ([f"Kept out: {reason}." for reason in self.reasons] or ["No threshold keeps it out."])
        )


@spells_out_criteria
def explain_rule(
    data: Data,
    left: Items,
    right: Items,
    /,
    min_support: Number | None = None,
    *,
    min_count: int | None = None,
    min_confidence: Number = 0,
    max_len: int | None = None,
    threads: int | None = None,
    rare: bool = False,
    **criteria: Unpack[RuleKeywords],
) -> Explanation:
    """Count a rule in the data and hold it against the arguments of `find_rules` or, if `rare`, of `rare_rules`.

    `left` and `right` are its antecedent and its consequent, each a label or a collection of labels. Whether the rule
    is among the `top` k is not judged, nor is its adjusted p-value: both depend on all the other rules.

    >>> explain_rule([["tea", "milk"], ["tea"]], "tea", "milk", min_confidence=0.6).reasons
    ['its confidence, 1/2, is below min_confidence 0.6']
    """
    data, wanted, threads = as_transactions(data), Criteria.of(min_confidence, criteria), thread_count(threads)
    names = ItemNames(data.labels)
    antecedent, consequent = (sorted(set(data.codes_of(names.listed(reusable(side))))) for side in (left, right))
    if not antecedent or not consequent or set(antecedent) & set(consequent):
        raise InputError("a rule needs at least one item on each side, and no item on both")
    template = template_for(data, wanted, max_len, rare=False)
    least = 1 if min_support is None and min_count is None else minimum_count(len(data), min_support, min_count)
    least = min_count or least  # as given, even if it is past the number of rows
    searched = template_for(data, wanted, max_len, rare).first(data.n_reaching(least))

    found = _counted(data, antecedent, consequent)
    found.reasons.extend(_threshold_reasons(found, least, wanted, rare))
    found.reasons.extend(_side_reasons(antecedent, consequent, data.labels, template, wanted))
    if found.count:
        found.reasons.extend(_post_filter_reasons(found.rule, data, searched, wanted, threads))
    return found


def _counted(data: Transactions, antecedent: list[int], consequent: list[int]) -> Explanation:
    left_rows, right_rows = _rows_with(antecedent, data), _rows_with(consequent, data)
    is_supporting = np.isin(left_rows, right_rows, kind="table")
    left, right = ([data.labels[code] for code in reversed(side)] for side in (antecedent, consequent))
    rows = left_rows[is_supporting], left_rows[~is_supporting]
    return Explanation(left, right, *rows, len(right_rows), len(data), data.ids[rows[0]], data.ids[rows[1]])


def _rows_with(codes: list[int], data: Transactions) -> Int64s:
    is_wanted = np.zeros(data.n_items, np.bool_)
    is_wanted[codes] = True
    owners = np.searchsorted(data.offsets, np.flatnonzero(is_wanted[data.items]), side="right") - 1
    return np.flatnonzero(np.bincount(owners) == len(codes))


def _listed(rows: NDArray[Any]) -> str:
    more = f" and {len(rows) - _ROWS_SHOWN:,} more" if len(rows) > _ROWS_SHOWN else ""
    return ", ".join(map(str, rows[:_ROWS_SHOWN])) + more or "none"


def _threshold_reasons(found: Explanation, min_count: int, wanted: Criteria, rare: bool) -> Iterator[str]:
    count, n_rows, thresholds = found.count, found.n_rows, wanted.thresholds(found.n_rows)
    if count < min_count:
        yield f"its count, {count:,}, is below the minimum of {min_count:,}"
    if count >= thresholds.count_limit:
        yield f"its support, {count}/{n_rows}, is not below max_support {wanted.max_support}"
    if rare and len(found.consequent) > 1:
        yield "a rare consequent is one item"
    elif rare and found.consequent_count >= thresholds.count_limit:
        support = f"{found.consequent_count}/{n_rows}"
        yield f"its consequent's support, {support}, is not below max_support {wanted.max_support}"
    if not count:
        return
    confidence = Fraction(count, found.antecedent_count)
    if confidence < Fraction(thresholds.confidence_numerator, thresholds.confidence_denominator):
        yield f"its confidence, {count}/{found.antecedent_count}, is below min_confidence {wanted.min_confidence}"
    lift = confidence * n_rows / found.consequent_count
    if lift <= Fraction(thresholds.lift_numerator, thresholds.lift_denominator):
        yield f"its lift, {float(lift):.4g}, is not above {wanted.lift_above}"


def _side_reasons(
    left: list[int], right: list[int], labels: Labels, template: Template, wanted: Criteria
) -> Iterator[str]:
    if len(left + right) > template.max_len:
        yield f"it has {len(left + right)} items, more than max_len {template.max_len}"
    for name, codes, side, longest in (
        ("antecedent", left, ANTECEDENT, template.max_antecedent_len),
        ("consequent", right, CONSEQUENT, template.max_consequent_len),
    ):
        if len(codes) > longest:
            limit = f"max_{name}_len {longest}" if getattr(wanted, f"max_{name}_len") == longest else "were named"
            yield f"its {name} has {len(codes)} items, more than {limit}"
        if barred := [labels[code] for code in codes if not template.allowed[code] & side]:
            yield f"its {name} may not hold {set_text(barred)}"
        for items, sides in template.needs:
            if sides == side and not items[codes].any():
                choice = [labels[code] for code in np.flatnonzero(items)]
                more = f" or {len(choice) - 1:,} more of its kind" if len(choice) > 1 else ""
                yield f"its {name} lacks {set_text(choice[:1])}{more}"
    if any(sides == EITHER and not items[left + right].any() for items, sides in template.needs):
        yield f"none of its items is as rare as rarest_item_below {wanted.rarest_item_below}"


def _post_filter_reasons(
    rule: Rules, data: Transactions, searched: Template, wanted: Criteria, threads: int
) -> Iterator[str]:
    if wanted.drop or wanted.significance:
        subsets = subsets_in(data, rule, threads)
    if wanted.drop and not informative(rule, subsets, productive=wanted.drop == "unproductive")[0]:
        yield f"it is {wanted.drop}: a part of its antecedent does as well"
    if wanted.significance:
        p_value = itemwise_p_values(rule, subsets, functools.partial(log_correction, searched), level=1)
        rule = rule.with_columns({ITEMWISE_P: p_value})
        if p_value[0] > float(exact(wanted.significance, "significance")):
            yield f"its itemwise p-value, {p_value[0]:.4g}, is above the significance level {wanted.significance}"
    for name, bounds in wanted.where.items():
        if name != ADJUSTED_P and not within(rule.measure(name), bounds)[0]:
            yield f"its {name}, {rule.measure(name)[0]:.4g}, is outside the range {bounds}"
