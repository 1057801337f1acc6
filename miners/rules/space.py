"""How many rules a search could have reported: the number of tests to correct for."""

from math import comb
from typing import NamedTuple

import numpy as np

from miners.rules.splits import ANTECEDENT, CONSEQUENT, REQUIRED, Sides


class SearchSpace(NamedTuple):
    items_by_role: list[int]
    max_antecedent_len: int
    max_consequent_len: int
    max_len: int

    @classmethod
    def of(cls, sides: Sides, max_len: int) -> "SearchSpace":
        items_by_role = np.bincount(sides.roles, minlength=2 * REQUIRED).tolist()
        return cls(items_by_role, sides.max_antecedent_len, sides.max_consequent_len, max_len)

    def size(self) -> int:
        """The pairs of disjoint sides that the items can form, whether or not any row holds them."""
        items, either = self.items_by_role, self.items_by_role[ANTECEDENT | CONSEQUENT]
        fixed_left, fixed_right = items[ANTECEDENT | REQUIRED], items[CONSEQUENT | REQUIRED]
        return sum(
            comb(either, shared)
            * comb(items[CONSEQUENT], right - fixed_right - shared)
            * comb(items[ANTECEDENT] + either - shared, left - fixed_left)
            for right in range(max(fixed_right, 1), min(self.max_consequent_len, self.max_len) + 1)
            for left in range(max(fixed_left, 1), min(self.max_antecedent_len, self.max_len - right) + 1)
            for shared in range(min(either, right - fixed_right) + 1)
        )
