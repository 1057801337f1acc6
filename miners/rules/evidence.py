"""The evidence for any one rule: its rows, its counts, and what keeps it out of a result."""

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from miners.core.display import set_text
from miners.core.itemsets import Itemsets, Level
from miners.core.query import Data, as_transactions
from miners.core.transactions import Transactions
from miners.errors import InputError
from miners.labels import Labels
from miners.rules.criteria import Criteria, codes_of
from miners.rules.result import Rules
from miners.rules.splits import ANTECEDENT, CONSEQUENT, REQUIRED
from miners.runtime.arrays import Int64s
from miners.thresholds import Number, minimum_count, whole

_ROWS_SHOWN = 10


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """Rows are numbered from 0, in the order of the data."""

    antecedent: Labels
    consequent: Labels
    supporting_rows: Int64s  # hold both sides
    contradicting_rows: Int64s  # hold the antecedent but not the whole consequent
    consequent_count: int
    n_rows: int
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
        lines += [f"Supporting rows: {_listed(self.supporting_rows)}"]
        lines += [f"Contradicting rows: {_listed(self.contradicting_rows)}"]
        return "\n".join(
            lines + ([f"Kept out: {reason}." for reason in self.reasons] or ["No threshold keeps it out."])
        )


def explain_rule(
    data: Data,
    antecedent: Any,
    consequent: Any,
    /,
    min_support: Number | None = None,
    *,
    min_count: int | None = None,
    min_confidence: Number = 0,
    max_len: int | None = None,
    threads: int | None = None,
    rare: bool = False,
    **criteria: Any,
) -> Explanation:
    """Count a rule in the data and hold it against the arguments of `find_rules` or, if `rare`, of `rare_rules`.

    Each side is a label or a collection of labels. Whether the rule is among the `top` k is not judged.

    >>> explain_rule([["tea", "milk"], ["tea"]], "tea", "milk", min_confidence=0.6).reasons
    ['its confidence, 1/2, is below min_confidence 0.6']
    """
    data, wanted = as_transactions(data), Criteria(min_confidence, **criteria)
    left, right = codes_of(antecedent, data.labels), codes_of(consequent, data.labels)
    if not left or not right or set(left) & set(right):
        raise InputError("a rule needs at least one item on each side, and no item on both")
    if rare and wanted.max_support is None:
        raise InputError("give the max_support that a rare consequent is below")
    left_rows, right_rows = _rows_with(left, data), _rows_with(right, data)
    is_supporting = np.isin(left_rows, right_rows, kind="table")
    sides = ([data.labels[code] for code in reversed(side)] for side in (left, right))
    found = Explanation(
        next(sides), next(sides), left_rows[is_supporting], left_rows[~is_supporting], len(right_rows), len(data)
    )
    least = 1 if min_support is None and min_count is None else minimum_count(len(data), min_support, min_count)
    least = min_count or least  # as given, even if it is past the number of rows
    found.reasons.extend(_threshold_reasons(found, least, wanted, rare))
    found.reasons.extend(_side_reasons(left, right, data.labels, max_len, wanted))
    if found.count and wanted.drop and _is_redundant(found, sorted(left + right), data, wanted.drop, threads):
        found.reasons.append(f"it is {wanted.drop}: a part of its antecedent does as well")
    return found


def _rows_with(codes: list[int], data: Transactions) -> Int64s:
    is_wanted = np.zeros(data.n_items, np.bool_)
    is_wanted[codes] = True
    owners = np.searchsorted(data.offsets, np.flatnonzero(is_wanted[data.items]), side="right") - 1
    return np.flatnonzero(np.bincount(owners) == len(codes))


def _listed(rows: Int64s) -> str:
    more = f" and {len(rows) - _ROWS_SHOWN:,} more" if len(rows) > _ROWS_SHOWN else ""
    return ", ".join(map(str, rows[:_ROWS_SHOWN])) + more or "none"


def _threshold_reasons(found: Explanation, min_count: int, wanted: Criteria, rare: bool) -> Iterator[str]:
    count, n_rows, filters = found.count, found.n_rows, wanted.filters(found.n_rows)
    if count < min_count:
        yield f"its count, {count:,}, is below the minimum of {min_count:,}"
    if count >= filters.count_limit:
        yield f"its support, {count}/{n_rows}, is not below max_support {wanted.max_support}"
    if rare and len(found.consequent) > 1:
        yield "a rare consequent is one item"
    elif rare and found.consequent_count >= filters.count_limit:
        support = f"{found.consequent_count}/{n_rows}"
        yield f"its consequent's support, {support}, is not below max_support {wanted.max_support}"
    if not count:
        return
    confidence = Fraction(count, found.antecedent_count)
    if confidence < Fraction(filters.confidence_numerator, filters.confidence_denominator):
        yield f"its confidence, {count}/{found.antecedent_count}, is below min_confidence {wanted.min_confidence}"
    lift = confidence * n_rows / found.consequent_count
    if lift <= Fraction(filters.lift_numerator, filters.lift_denominator):
        yield f"its lift, {float(lift):.4g}, is not above {wanted.lift_above}"
    for name, bounds in (wanted.where or {}).items():
        if not len(found.rule.where(**{name: bounds})):
            yield f"its {name}, {found.rule.measure(name)[0]:.4g}, is outside the range {bounds}"


def _side_reasons(
    left: list[int], right: list[int], labels: Labels, max_len: int | None, wanted: Criteria
) -> Iterator[str]:
    if max_len is not None and len(left + right) > whole(max_len, "max_len"):
        yield f"it has {len(left + right)} items, more than max_len {max_len}"
    roles = wanted.sides(labels).roles
    for name, codes, side, longest in (
        ("antecedent", left, ANTECEDENT, wanted.max_antecedent_len),
        ("consequent", right, CONSEQUENT, wanted.max_consequent_len),
    ):
        if longest is not None and len(codes) > longest:
            yield f"its {name} has {len(codes)} items, more than max_{name}_len {longest}"
        if barred := [labels[code] for code in codes if not roles[code] & side]:
            yield f"its {name} may not hold {set_text(barred)}"
        if lacking := [labels[code] for code in np.flatnonzero(roles == side | REQUIRED) if code not in codes]:
            yield f"its {name} lacks {set_text(lacking)}"


def _is_redundant(found: Explanation, codes: list[int], data: Transactions, drop: str, threads: int | None) -> bool:
    """Ask the generator for this one rule, from its one itemset."""
    levels = [Level(np.empty((0, length), np.int32), np.empty(0, np.int64)) for length in range(1, len(codes))]
    levels.append(Level(np.array([codes[::-1]]), np.array([found.count])))
    itemset = Itemsets.from_levels(levels, data.labels, len(data), min_count=1, has_subsets=False, data=data)
    return not itemset.count_rules(0, consequent=found.consequent, drop=drop, threads=threads)
