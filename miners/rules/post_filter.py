"""The tests of finished rules that the generator and `Rules.where` share: those that its kernel does not make."""

import functools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from miners.core.selection import within
from miners.core.set_lookup import Lookup
from miners.rules.criteria import Criteria
from miners.rules.measures import ITEMWISE_P
from miners.rules.redundancy import informative
from miners.rules.significance import itemwise_p_values
from miners.rules.template import Need, meet
from miners.thresholds import exact

if TYPE_CHECKING:
    from miners.rules.result import Rules


class PostFilter:
    """`subsets` gives a lookup of all subsets of some rules' itemsets. It is called only if a test needs one."""

    def __init__(
        self,
        criteria: Criteria,
        groups: Sequence[Need],
        subsets: Callable[["Rules"], Lookup],
        log_correction: Callable[[int], float],
        threads: int | None = 1,
    ) -> None:
        self._criteria, self._groups, self._subsets, self._threads = criteria, groups, subsets, threads
        self._log_correction = functools.cache(log_correction)
        self.is_needed = bool(groups or criteria.drop or criteria.significance or criteria.where)

    def __call__(self, rules: "Rules") -> "Rules":
        criteria = self._criteria
        if self._groups:
            rules = rules.select(meet(self._groups, rules.table, rules.antecedents, rules.consequents))
        if criteria.drop or criteria.significance:
            lookup = self._subsets(rules)
        if criteria.drop:
            rules = rules.select(informative(rules, lookup, productive=criteria.drop == "unproductive"))
        if criteria.significance:
            level = float(exact(criteria.significance, "significance"))
            p_values = itemwise_p_values(rules, lookup, self._log_correction, level, self._threads)
            rules = rules.with_columns({ITEMWISE_P: p_values}).select(p_values <= level)
        if criteria.where:
            masks = [within(rules.measure(name), bounds) for name, bounds in criteria.where.items()]
            rules = rules.select(np.all(masks, axis=0))
        return rules
