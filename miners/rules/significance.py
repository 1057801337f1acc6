"""The itemwise test: does every item of a rule add something significant? It follows Webb (2007, 2008).

For an item x of the antecedent X, Fisher's one-sided test asks whether the consequent is likelier among the rows that
hold X than among those that hold the rest of X but lack x. The consequent's items are tested the same way, with the
sides exchanged. A rule's p-value is the largest of these, times a correction for the search.
"""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from miners.core.set_lookup import Lookup, count_of, key_of
from miners.rules.statistics import fisher_log_p
from miners.runtime.arrays import Floats, Int32s, Int64s, Ints
from miners.runtime.intrinsics import unsigned
from miners.runtime.jit import helper, kernel
from miners.runtime.threads import run_tasks, spans

if TYPE_CHECKING:
    from miners.rules.result import Rules

_RULES_PER_CALL = 1 << 16
_LOG_2 = math.log(2)


def itemwise_p_values(
    rules: "Rules", lookup: Lookup, log_correction: Callable[[int], float], level: float, threads: int | None = 1
) -> Floats:
    """The corrected p-values. One that is above `level` may be too low, as its other items are then not tested.

    `lookup` holds all subsets of the rules' itemsets.
    """
    table, log_p = rules.table, np.empty(len(rules))
    longest = int((table.lengths(rules.antecedents) + table.lengths(rules.consequents)).max(initial=0))
    corrections = np.array([0.0, 0.0, *map(log_correction, range(2, longest + 1))])
    # A little above the level, so that rounding cannot keep a rule whose testing was cut short.
    give_up_above = math.log(level) + 1e-9

    def test(span: tuple[int, int]) -> None:
        rows = slice(*span)
        columns = rules.antecedents[rows], rules.consequents[rows], rules.counts[rows]
        _test_rules(*table[:3], *columns, rules.n_rows, lookup, corrections, give_up_above, log_p[rows])

    run_tasks(test, spans(len(rules), _RULES_PER_CALL), threads, "testing rules")
    np.exp(log_p.clip(max=0), out=log_p)
    return log_p


@kernel
def _test_rules(
    offsets: Int64s,
    items: Ints,
    set_counts: Int64s,
    antecedents: Int32s,
    consequents: Int32s,
    counts: Int32s,
    n_rows: int,
    lookup: Lookup,
    log_corrections: Floats,
    give_up_above: float,
    log_p: Floats,
) -> None:
    for rule in range(len(counts)):
        left, right, both = antecedents[rule], consequents[rule], int(np.int64(counts[rule]))
        left_codes, right_codes = items[offsets[left] : offsets[left + 1]], items[offsets[right] : offsets[right + 1]]
        whole_key = key_of(left_codes, lookup) + key_of(right_codes, lookup)
        correction, worst = log_corrections[len(left_codes) + len(right_codes)], -np.inf
        for codes, side_count in ((left_codes, set_counts[left]), (right_codes, set_counts[right])):
            side_key = key_of(codes, lookup)
            for code in codes:
                if worst <= give_up_above:
                    item_key = lookup.item_keys[unsigned(code)]
                    rest = n_rows if len(codes) == 1 else count_of(side_key - item_key, lookup)
                    rest_with_other_side = count_of(whole_key - item_key, lookup)
                    worst = max(worst, _corrected_log_p(both, side_count, rest_with_other_side, rest, correction))
        log_p[rule] = worst


@helper
def _corrected_log_p(both: int, left: int, right: int, n_rows: int, correction: float) -> float:
    if both * n_rows <= left * right and correction >= _LOG_2:
        return 0.0  # a count that is not above its mean has a p-value of at least a half
    return fisher_log_p(both, left, right, n_rows) + correction
