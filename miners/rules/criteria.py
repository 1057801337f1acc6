"""What a user can ask of rules, checked and converted for the kernels in one place."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from miners import labels as item_labels
from miners.errors import InputError
from miners.rules.measures import COUNT_COLUMNS, MEASURES, spelled
from miners.rules.splits import ANTECEDENT, CONSEQUENT, REQUIRED, Filters, Sides
from miners.thresholds import Number, count_limit, exact, share, small_terms, whole

Items = Any  # one label, or a collection of labels
REDUNDANCIES = ("trivial", "unproductive")

_COLUMNS = (*COUNT_COLUMNS, *MEASURES)


@dataclass(frozen=True)
class Criteria:
    """The keywords that `Itemsets.rules`, `find_rules`, `rare_rules` and `explain_rule` share."""

    min_confidence: Number  # inclusive
    lift_above: Number | None = None  # strict
    max_support: Number | None = None  # strict
    antecedents_from: Items = None  # the items allowed on a side, besides those required there
    consequents_from: Items = None
    antecedent_has: Items = None  # the items that a side must hold, all of them
    consequent_has: Items = None
    consequent: Items = None  # the whole consequent
    max_antecedent_len: int | None = None
    max_consequent_len: int | None = None
    drop: str | None = None  # one of REDUNDANCIES
    where: Mapping[str, tuple[float | None, float | None]] | None = None  # ranges, as `Rules.where` takes them
    top: int | None = None  # keep what `Rules.top(top, by, ascending)` would
    by: str = "lift"
    ascending: bool = False

    def __post_init__(self) -> None:
        for name in ("max_antecedent_len", "max_consequent_len", "top"):
            if getattr(self, name) is not None:
                whole(getattr(self, name), name)
        if self.drop not in (None, *REDUNDANCIES):
            raise InputError(f"drop must be {' or '.join(REDUNDANCIES)}, not {self.drop!r}")
        if self.consequent is not None and not (self.consequents_from is None and self.consequent_has is None):
            raise InputError(
                "consequent names the whole consequent: give it without consequents_from or consequent_has"
            )
        if not isinstance(self.where or {}, Mapping):
            raise InputError(f"where must map measures to ranges, as in {{'lift': (2, None)}}, not be {self.where!r}")
        for name in self.where or {}:
            spelled(name, _COLUMNS)
        object.__setattr__(self, "by", spelled(self.by or "lift", _COLUMNS))

    def filters(self, n_rows: int, min_count: int = 1) -> Filters:
        confidence = small_terms(share(self.min_confidence, "min_confidence", zero_allowed=True), max(n_rows, 1))
        lift = Fraction(0) if self.lift_above is None else min(exact(self.lift_above, "lift_above"), Fraction(n_rows))
        if lift < 0 or max(lift.as_integer_ratio()) >= 2**63:
            raise InputError(f"lift_above must be zero or more, with at most 18 digits, not {self.lift_above}")
        limit = n_rows + 1 if self.max_support is None else count_limit(n_rows, self.max_support)
        return Filters(*confidence.as_integer_ratio(), *lift.as_integer_ratio(), min_count, limit, n_rows)

    def sides(self, labels: item_labels.Labels, only_frequent: bool = False) -> Sides:
        """The items' roles. If the labels are `only_frequent`, an allowed item that is not among them is no mistake."""
        target = () if self.consequent is None else (self.consequent, self.consequent)
        wishes = {
            ANTECEDENT: (self.antecedents_from, self.antecedent_has),
            CONSEQUENT: target or (self.consequents_from, self.consequent_has),
        }
        roles = np.zeros(len(labels), np.uint8)
        for side, (allowed, _) in wishes.items():
            roles[slice(None) if allowed is None else codes_of(allowed, labels, only_frequent, only_frequent)] |= side
        n_required = 0
        for side, (_, required) in wishes.items():
            codes = [] if required is None else codes_of(required, labels, only_frequent)
            if clashing := [labels[code] for code in codes if roles[code] & REQUIRED]:
                raise InputError(f"{clashing[0]!r} cannot be required on both sides of a rule")
            roles[codes] = side | REQUIRED
            n_required += len(codes)
        limits = (self.max_antecedent_len, self.max_consequent_len)
        return Sides(roles, n_required, *(min(int(limit or len(labels)), len(labels)) for limit in limits))


def codes_of(
    items: Items, labels: item_labels.Labels, only_frequent: bool = False, any_will_do: bool = False
) -> list[int]:
    """The distinct codes of one label or of a collection. A tuple that is itself a label stands for that item."""
    is_one = isinstance(items, str | bytes) or not isinstance(items, Iterable)
    wanted = [items] if is_one or (isinstance(items, Hashable) and items in labels) else list(items)
    if only_frequent:
        known = set(labels)
        unknown = [label for label in wanted if label not in known]
        if unknown and not (any_will_do and len(unknown) < len(wanted)):
            raise InputError(f"no itemset holds {unknown[0]!r}: it is too rare, or no item of the data")
        wanted = [label for label in wanted if label in known]
    return sorted(set(item_labels.codes_of(wanted, labels)))


def with_rare_consequents(sides: Sides, n_common: int) -> Sides:
    """Allow as a consequent only one item, and none of the first `n_common`."""
    roles = sides.roles.copy()
    roles[:n_common] &= ANTECEDENT | REQUIRED
    return sides._replace(roles=roles, max_consequent_len=1)
