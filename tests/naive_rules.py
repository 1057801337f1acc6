"""Naive twins of the tools that judge and apply rules, written straight from the definitions."""

import functools
from collections import Counter
from fractions import Fraction
from itertools import product
from math import comb

from tests import naive

ITEMS = ("age=old", "age=young", "RX_1", "RX_2", "RX_3", "rash")
_MEMBERS = {"age": {"age=old", "age=young"}, "RX_*": {"RX_1", "RX_2", "RX_3"}, "*_1": {"RX_1"}}
NAMES = (*ITEMS, *_MEMBERS)


def members(*names):
    return set().union(*(_MEMBERS.get(name, {name}) for name in names))


def has_wanted_items(rows, left, right, wanted):
    """Whether the criteria that name items or lengths allow a rule. Names come as lists."""
    for side, items in ("antecedent", left), ("consequent", right):
        whole = wanted.get("consequent", []) if side == "consequent" else []
        needed = whole or wanted.get(f"{side}_has", [])
        allowed = members(*needed, *([] if whole else wanted.get(f"{side}s_from", ITEMS)))
        barred = members(*wanted.get(f"{side}_lacks", []), *wanted.get("exclude", []))
        longest = min(wanted.get(f"max_{side}_len", 99), len({frozenset(members(name)) for name in whole}) or 99)
        if not (items <= allowed - barred and len(items) <= longest and all(items & members(name) for name in needed)):
            return False
    rarest = min(Fraction(naive.count(rows, [item]), len(rows)) for item in left | right)
    return rarest < Fraction(str(wanted.get("rarest_item_below", 2)))


def possible_rules(rows, min_count, wanted):
    """By their number of items, how many rules the criteria allow among the frequent items."""
    frequent, sizes = [item for item in ITEMS if naive.count(rows, [item]) >= min_count], Counter()
    for places in product("lr-", repeat=len(frequent)):
        left, right = ({item for item, at in zip(frequent, places, strict=True) if at == side} for side in "lr")
        if left and right and has_wanted_items(rows, left, right, wanted):
            sizes[len(left | right)] += 1
    return sizes


@functools.cache
def fisher(both, left, right, n_rows):
    shared = range(both, min(left, right) + 1)
    return Fraction(sum(comb(left, k) * comb(n_rows - left, right - k) for k in shared), comb(n_rows, right))


def itemwise_p(rows, left, right):
    """Uncorrected."""
    count = functools.partial(naive.count, rows)
    return max(
        fisher(count(left | right), count(side), count((left | right) - {item}), count(side - {item}))
        for side in (left, right)
        for item in side
    )


def recommendations(ranked_rules, baskets, k):
    """(basket, item, rank of the rule), for rules as pairs of lists."""
    found = []
    for number, basket in enumerate(baskets):
        best = {}
        for rank, (antecedent, consequent) in enumerate(ranked_rules):
            if set(antecedent) <= set(basket):
                for item in consequent:
                    if item not in basket:
                        best.setdefault(item, rank)
        found += [(number, item, rank) for item, rank in list(best.items())[:k]]
    return found
