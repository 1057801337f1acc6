"""How many rules were tried, which is what p-values are corrected for."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass

from miners.rules.template import Template


@dataclass(frozen=True, eq=False)
class SearchSpace:
    """The rules that a search could have reported. It follows from the data and the criteria, not from the route."""

    template: Template  # over the frequent items
    min_count: int
    longest_set: Callable[[Template, int], int]  # that a template allows at a minimum count; it may have to search

    @functools.cached_property
    def size(self) -> int:
        return sum(map(self.template.n_rules, range(2, self.longest_set(self.template, self.min_count) + 1)))

    def log_correction(self, length: int) -> float:
        return log_correction(self.template, length)


@dataclass(frozen=True)
class Holdout:
    """Rules that were chosen before their data was seen. Each is one test."""

    size: int

    def log_correction(self, length: int) -> float:
        return math.log(max(self.size, 1))


def log_correction(template: Template, length: int) -> float:
    """The rules of k items divide among them the share 2^(1-k) of the level. Those shares add up to 1."""
    return math.log(max(template.n_rules(length), 1)) + (length - 1) * math.log(2)
