"""What a user can ask of rules, checked and converted for the kernels in one place."""

import dataclasses
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import numpy as np

from miners.core.item_names import ItemNames, Items, reusable
from miners.core.selection import Range, checked_range
from miners.errors import InputError
from miners.rules.measures import ADJUSTED_P, ALL_COLUMNS, ITEMWISE_P, is_lowest_first, spelled
from miners.rules.splits import ANTECEDENT, CONSEQUENT, EITHER, Thresholds
from miners.rules.template import Need, Template
from miners.runtime.arrays import Int64s
from miners.thresholds import Number, count_limit, exact, share, small_terms, whole

REDUNDANCIES = ("trivial", "unproductive")
MOST_GROUPS = 10  # counting the rules that they allow takes 2^10 terms

_ITEM_KEYWORDS = (
    "consequent",
    "antecedents_from",
    "consequents_from",
    "antecedent_has",
    "consequent_has",
    "antecedent_lacks",
    "consequent_lacks",
    "exclude",
)
_ANY_EXCESS = -(2**62)


@dataclass(frozen=True, eq=False)
class Criteria:
    """The keywords that all makers and filters of rules share. `find_rules` explains them."""

    min_confidence: Number = 0
    lift_above: Number | None = None
    max_support: Number | None = None
    significance: Number | None = None
    consequent: Items = None
    antecedents_from: Items = None
    consequents_from: Items = None
    antecedent_has: Items = None
    consequent_has: Items = None
    antecedent_lacks: Items = None
    consequent_lacks: Items = None
    exclude: Items = None
    rarest_item_below: Number | None = None
    max_antecedent_len: int | None = None
    max_consequent_len: int | None = None
    drop: str | None = None
    where: Mapping[str, Range] = field(default_factory=dict)
    top: int | None = None
    by: str = "lift"
    ascending: bool = False

    @classmethod
    def of(cls, min_confidence: Number, keywords: Mapping[str, Any], extra_columns: tuple[str, ...] = ()) -> "Criteria":
        """From a user's keywords, among which None means that one was not given."""
        if unknown := keywords.keys() - KEYWORDS:
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
        given = {name: reusable(value) for name, value in keywords.items() if value is not None}
        columns = (*ALL_COLUMNS, *extra_columns)
        if not isinstance(ranges := given.get("where", {}), Mapping):
            raise InputError(f"where must map measures to ranges, as in {{'lift': (2, None)}}, not be {ranges!r}")
        given["where"] = {}
        for name, bounds in ranges.items():
            add_range(given["where"], spelled(name, columns), checked_range(bounds, name))
        given["by"] = spelled(given.get("by", "lift"), columns)
        given["ascending"] = is_lowest_first(given["by"], given.get("ascending"))
        if ITEMWISE_P in (given["by"], *given["where"]) and ITEMWISE_P not in extra_columns:
            given.setdefault("significance", 1)  # which adds the column and keeps every rule
        return cls(min_confidence, **given)

    def __post_init__(self) -> None:
        share(self.min_confidence, "min_confidence", zero_allowed=True)
        for name in ("max_support", "significance", "rarest_item_below"):
            if getattr(self, name) is not None:
                share(getattr(self, name), name)
        for name in ("max_antecedent_len", "max_consequent_len", "top"):
            if getattr(self, name) is not None:
                whole(getattr(self, name), name)
        if self.drop is not None and not (isinstance(self.drop, str) and self.drop in REDUNDANCIES):
            raise InputError(f"drop must be {' or '.join(REDUNDANCIES)}, not {self.drop!r}")
        if self.consequent is not None and not (self.consequents_from is None and self.consequent_has is None):
            raise InputError(
                "consequent names the whole consequent: give it without consequents_from or consequent_has"
            )

    def but(self, **changes: Any) -> "Criteria":
        return dataclasses.replace(self, **changes)

    @property
    def names_items(self) -> bool:
        return any(getattr(self, name) is not None for name in _ITEM_KEYWORDS)

    @property
    def needs_all_rules(self) -> bool:
        """A rule's adjusted p-value depends on the other rules."""
        return ADJUSTED_P in self.where or (self.top is not None and self.by == ADJUSTED_P)

    def thresholds(self, n_rows: int, min_count: int = 1) -> Thresholds:
        confidence = small_terms(share(self.min_confidence, "min_confidence", zero_allowed=True), max(n_rows, 1))
        lift = Fraction(0) if self.lift_above is None else min(exact(self.lift_above, "lift_above"), Fraction(n_rows))
        if lift < 0 or max(lift.as_integer_ratio()) >= 2**63:
            raise InputError(f"lift_above must be zero or more, with at most 18 digits, not {self.lift_above}")
        limit = n_rows + 1 if self.max_support is None else count_limit(n_rows, self.max_support)
        ratios = *confidence.as_integer_ratio(), *lift.as_integer_ratio()
        return Thresholds(*ratios, _ANY_EXCESS, min_count, limit, n_rows)

    def template(
        self, names: ItemNames, n_rows: int, item_counts: Callable[[], Int64s], max_len: int | None = None
    ) -> Template:
        """`item_counts` is called only if a criterion needs them."""
        n_items = len(names.labels)
        allowed, needs, n_consequents = np.zeros(n_items, np.uint8), [], self.max_consequent_len
        wishes = {
            ANTECEDENT: (self.antecedents_from, self.antecedent_has, self.antecedent_lacks),
            CONSEQUENT: (self.consequents_from, self.consequent_has, self.consequent_lacks),
        }
        if self.consequent is not None:  # one item for each name, and no other
            wishes[CONSEQUENT] = ([], self.consequent, self.consequent_lacks)
            n_consequents = min(n_consequents or n_items, len(set(map(tuple, names.each(self.consequent)))))
        required: set[int] = set()
        for side, (listed, wanted, unwanted) in wishes.items():
            is_allowed = np.ones(n_items, np.bool_) if listed is None else names.mask(listed)
            groups = [] if wanted is None else names.each(wanted)
            for codes in groups:
                is_allowed[codes] = True
                needs.append(Need(names.mask_of(codes), side))
            singles = {codes[0] for codes in groups if len(codes) == 1}
            if clashing := singles & required:
                raise InputError(f"{names.labels[min(clashing)]!r} cannot be required on both sides of a rule")
            required = singles
            for barred in (unwanted, self.exclude):
                if barred is not None:
                    is_allowed &= ~names.mask(barred)
            allowed[is_allowed] |= side
        if sum(np.count_nonzero(need.items) > 1 for need in needs) > MOST_GROUPS:
            raise InputError(f"at most {MOST_GROUPS} columns or patterns can be required of a rule")
        if self.rarest_item_below is not None:
            needs.append(Need(item_counts() < count_limit(n_rows, self.rarest_item_below), EITHER))
        limits = self.max_antecedent_len, n_consequents, None if max_len is None else whole(max_len, "max_len")
        return Template(
            allowed, tuple(needs), *(n_items if limit is None else min(int(limit), n_items) for limit in limits)
        )


KEYWORDS = frozenset(each.name for each in dataclasses.fields(Criteria)) - {"min_confidence"}


def add_range(ranges: dict[str, Range], name: str, bounds: Range) -> None:
    """Narrow a measure's range by another."""
    lows, highs = (
        [bound for bound in pair if bound is not None] for pair in zip(bounds, ranges.get(name, bounds), strict=True)
    )
    ranges[name] = max(lows, default=None), min(highs, default=None)
