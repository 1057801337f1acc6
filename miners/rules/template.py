"""The rules that the criteria allow, as far as their items decide it."""

import dataclasses
import functools
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from miners.core.set_table import SetTable
from miners.rules.splits import ANTECEDENT, CONSEQUENT, EITHER, REQUIRED, Sides
from miners.runtime.arrays import Bools, Bytes, Int32s


class Need(NamedTuple):
    """A rule must hold one of the items, on one of the sides."""

    items: Bools
    sides: int


@dataclass(frozen=True, eq=False)
class Template:
    """Of three items, let the last be the only consequent. Then 0 -> 2, 1 -> 2 and 0, 1 -> 2 are allowed:

    >>> template = Template(np.array([ANTECEDENT, ANTECEDENT, CONSEQUENT], np.uint8), (), 3, 3, 3)
    >>> template.n_rules(2), template.n_rules(3)
    (2, 1)
    """

    allowed: Bytes  # by code, the sides that an item may be on
    needs: tuple[Need, ...]
    max_antecedent_len: int
    max_consequent_len: int
    max_len: int

    def __and__(self, other: "Template") -> "Template":
        """What both allow. They share their codes."""
        return Template(
            self.allowed & other.allowed,
            self.needs + other.needs,
            min(self.max_antecedent_len, other.max_antecedent_len),
            min(self.max_consequent_len, other.max_consequent_len),
            min(self.max_len, other.max_len),
        )

    def first(self, n_items: int) -> "Template":
        """Over only the first items, such as the frequent ones."""
        needs = tuple(Need(items[:n_items], sides) for items, sides in self.needs)
        return dataclasses.replace(self, allowed=self.allowed[:n_items], needs=needs)

    def among(self, is_kept: Bools) -> "Template":
        return dataclasses.replace(self, allowed=self.allowed * is_kept)

    def with_rare_consequents(self, n_common: int) -> "Template":
        """Allow as a consequent only one item, and none of the first `n_common`."""
        allowed = self.allowed.copy()
        allowed[:n_common] &= ANTECEDENT
        return dataclasses.replace(self, allowed=allowed, max_consequent_len=1)

    @functools.cached_property
    def sides(self) -> Sides:
        """What the generator's kernel can enforce: all but the `groups`. A need that one item alone meets is a role."""
        roles = self.allowed.copy()
        for items, sides in self.needs:
            codes = np.flatnonzero(items & (roles & sides > 0))
            if len(codes) == 1 and sides != EITHER:
                roles[codes] = sides | REQUIRED
        n_required = int(np.count_nonzero(roles >= REQUIRED))
        return Sides(roles, n_required, self.max_antecedent_len, self.max_consequent_len)

    @functools.cached_property
    def groups(self) -> list[Need]:
        """The needs that the roles leave open, each with just the items that could meet it."""
        roles, groups = self.sides.roles, {}
        for items, sides in self.needs:
            usable = items & (roles & sides > 0)
            is_whole_side = any(sides & side and not (roles[~usable] & side).any() for side in (ANTECEDENT, CONSEQUENT))
            if not is_whole_side and not (roles[usable] >= REQUIRED).any():
                groups[usable.tobytes(), sides] = Need(usable, sides)
        return list(groups.values())

    @functools.cached_property
    def longest(self) -> int:
        """The most items in a rule."""
        n_left, n_right = (int(np.count_nonzero(self.sides.roles & side)) for side in (ANTECEDENT, CONSEQUENT))
        return min(self.max_len, min(self.max_antecedent_len, n_left) + min(self.max_consequent_len, n_right))

    def itemset_needs(self) -> list[Bools]:
        """Besides the required items, every itemset that gives a rule holds an item of each of these."""
        roles = self.sides.roles
        sides = [roles & side > 0 for side in (ANTECEDENT, CONSEQUENT)]
        is_optional = (roles > 0) & (roles < REQUIRED)
        restricted = [side for side in sides if (is_optional & ~side).any() and not (roles[side] >= REQUIRED).any()]
        return restricted + [group.items for group in self.groups]

    def longest_in(self, table: SetTable, min_count: int) -> int:
        """The length of the longest set that has the items for a rule."""
        roles, lengths = self.sides.roles, np.diff(table.offsets)
        fits = (lengths <= self.longest) & (table.counts >= min_count) & ~table.holds_any(roles == 0)
        fits &= table.keys((roles >= REQUIRED).astype(np.uint64)) == self.sides.n_required
        for items in self.itemset_needs():
            fits &= table.holds_any(items)
        return int(lengths[fits].max(initial=0))

    def allows(self, table: SetTable, antecedents: Int32s, consequents: Int32s) -> Bools:
        kept = meet(self.needs, table, antecedents, consequents)
        sides = [(ANTECEDENT, antecedents, self.max_antecedent_len), (CONSEQUENT, consequents, self.max_consequent_len)]
        for side, sets, longest in sides:
            if (is_barred := self.allowed & side == 0).any():
                kept &= ~table.holds_any(is_barred, sets)
            if longest < len(self.allowed):
                kept &= table.lengths(sets) <= longest
        if self.max_len < len(self.allowed):
            kept &= table.lengths(antecedents) + table.lengths(consequents) <= self.max_len
        return kept

    def n_rules(self, length: int) -> int:
        """How many rules of so many items are allowed, whether or not any row holds them.

        By inclusion and exclusion: a rule that misses some groups is one whose sides may not hold their items.
        """
        return sum(sign * self._n_pairs_of_sides(by_role, length) for sign, by_role in self._items_by_role)

    @functools.cached_property
    def _items_by_role(self) -> list[tuple[int, list[int]]]:
        """For each choice of missed groups: its sign, and how many items then have each role."""
        terms = []
        for n_missed in range(len(self.groups) + 1):
            for missed in itertools.combinations(self.groups, n_missed):
                roles = self.sides.roles.copy()
                for items, sides in missed:
                    roles[items] &= EITHER ^ sides
                terms.append(((-1) ** n_missed, np.bincount(roles, minlength=2 * REQUIRED).tolist()))
        return terms

    def _n_pairs_of_sides(self, by_role: list[int], length: int) -> int:
        either, fixed_left, fixed_right = (
            by_role[role] for role in (EITHER, ANTECEDENT | REQUIRED, CONSEQUENT | REQUIRED)
        )
        fewest_right = max(fixed_right, 1, length - self.max_antecedent_len)
        return sum(
            math.comb(either, shared)
            * math.comb(by_role[CONSEQUENT], right - fixed_right - shared)
            * math.comb(by_role[ANTECEDENT] + either - shared, length - right - fixed_left)
            for right in range(fewest_right, min(self.max_consequent_len, length - max(fixed_left, 1)) + 1)
            for shared in range(min(either, right - fixed_right) + 1)
        )


def meet(needs: Sequence[Need], table: SetTable, antecedents: Int32s, consequents: Int32s) -> Bools:
    """Which rules meet all the needs."""
    kept = np.ones(len(antecedents), np.bool_)
    for items, sides in needs:
        columns = [sets for side, sets in ((ANTECEDENT, antecedents), (CONSEQUENT, consequents)) if sides & side]
        kept &= np.any([table.holds_any(items, sets) for sets in columns], axis=0)
    return kept
