"""An experiment that the papers lack: which methods find rare rules that were planted in generated data."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from miners import datasets
from miners.core.transactions import Transactions
from miners.datasets.quest.planting import Plant, PlantedRule
from miners.experiments.papers.part import QUICK_RECORDS
from miners.rules.result import Rules

QUICK = {"quest": {"D": QUICK_RECORDS}, "min_counts": [10, 5], "repeats": 1, "time_cap": 1}
SIGNIFICANCE = 0.05
COPIES = 4  # of each kind
CONFIDENCE = 0.9
MIN_CONFIDENCE, MAX_SUPPORT, MAX_LEN = 0.8, 0.005, 3
SCATTERED, NEARLY_RARE, COMMON = 0.003, 0.0055, 0.1  # supports of planted items that also occur outside their rule


class Kind(NamedTuple):
    title: str
    antecedent: Sequence[float | None]  # each item's support; None if it occurs only with the rule
    consequent: float | None


KINDS = {
    "pair": Kind("rare → rare", [None], None),
    "triple": Kind("rare, rare → rare", [None, None], None),
    "nearly_rare": Kind("rare, rare → nearly rare", [None, None], NEARLY_RARE),
    "common_consequent": Kind("rare, rare → common", [None, None], COMMON),
    "common_antecedent": Kind("common, common → rare", [COMMON, COMMON], None),
    "other_causes": Kind("common, common → scattered", [COMMON, COMMON], SCATTERED),
}


RISING_CEILINGS = ["Adaptive Threshold", "Hill Climbing"]
_PLATEAU = "It stops raising its ceiling on items, by steps from 1%, at the first step that admits nothing new."
# What each method's definition keeps it from finding.
LIMITS = {
    "Apriori": "",
    "Apriori-Inverse": f"It admits no item with a support of {MAX_SUPPORT:.1%} or more.",
    "Fixed Threshold": f"It admits no item with a support of {MAX_SUPPORT / MIN_CONFIDENCE:.3%} or more.",
    **dict.fromkeys(RISING_CEILINGS, _PLATEAU),
    "MSApriori": "With β = 0.5, a set must be in half the rows of its rarest item.",
    "RSAA": "A set with a rare item must be in half the rows of its rarest item.",
    "Min-hashing": "It finds only pairs, of a similarity of at least 0.5, and may miss some.",
    "rare_rules": f"Its consequents are below {MAX_SUPPORT:.1%}.",
}

Truth = tuple[Sequence[PlantedRule], Sequence[str]]  # the planted rules, and the kind of each


def plant(name: str, seed: int, min_count: int) -> tuple[Transactions, Truth]:
    kinds = [kind for kind in KINDS for _ in range(COPIES)]
    plants = [Plant(min_count, CONFIDENCE, KINDS[kind].antecedent, KINDS[kind].consequent) for kind in kinds]
    transactions, planted = datasets.plant_rules(name, plants, seed)
    return transactions, (planted, kinds)


def score(rules: Rules, truth: Truth) -> dict[str, float]:
    """The `judged` figures of the rules, and of those that pass `significance=`."""
    significant = rules.where(significance=SIGNIFICANCE)
    after = {"size": len(significant), **judged(significant, truth)}
    return judged(rules, truth) | {f"significant_{name}": value for name, value in after.items()}


def judged(rules: Rules, truth: Truth) -> dict[str, float]:
    """The share of each kind of planted rule that was found, and the numbers of false and of padded rules.

    The background and each planted rule are independent sources of items. A rule is false if no source has items on
    both of its sides, since the sides are then independent. It is padded if it is not false, but a source has items on
    only one side. The background's own patterns are real.
    """
    planted, kinds = truth
    source_of = {item: place for place, rule in enumerate(planted, 1) for item in rule.antecedent | rule.consequent}
    source_bits = np.array([1 << source_of.get(label, 0) for label in rules.labels], np.int64)  # type: ignore[call-overload]
    sides = map(rules.table.lists, (rules.antecedents, rules.consequents))
    left, right = (np.bitwise_or.reduceat(source_bits[codes], offsets[:-1]) for offsets, codes in sides)

    within_one_plant = rules.select((left == right) & (left > 1)).to_frame(frozensets=True)
    found = set(zip(within_one_plant["antecedents"], within_one_plant["consequents"], strict=True))
    is_found = np.array([(rule.antecedent, rule.consequent) in found for rule in planted])
    recalls = {f"recall_{kind}": float(is_found[np.array(kinds) == kind].mean()) for kind in kinds}
    is_false = left & right == 0
    errors = {"false_discoveries": int(is_false.sum()), "padded": int((~is_false & (left != right)).sum())}
    return recalls | {"recall": float(is_found.mean())} | errors
