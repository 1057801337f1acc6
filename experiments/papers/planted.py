"""An experiment that the papers lack: which methods find rare rules that were planted in generated data."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from miners import datasets
from miners.datasets.quest.planting import Plant, PlantedRule
from miners.experiments.harness import Curve, Dataset, Job
from miners.experiments.papers.part import Setting
from miners.rules.result import Rules

BACKGROUND = "T10.I5.D100000.N500"
COUNTS, QUICK_COUNTS = (40, 20, 10, 5, 3), (10, 5)  # the rows that hold each planted rule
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


class Method(NamedTuple):
    algorithm: str
    options: dict[str, Any]
    limit: str  # what its definition keeps it from finding


_RARE, _CONFIDENT = {"max_support": MAX_SUPPORT}, {"min_confidence": MIN_CONFIDENCE}
_PLATEAU = "It stops raising its ceiling on items, by steps from 1%, at the first step that admits nothing new."

METHODS = {
    "Apriori": Method("apriori", {}, ""),
    "Apriori-Inverse": Method("inverse", _RARE, f"It admits no item with a support of {MAX_SUPPORT:.1%} or more."),
    "Fixed Threshold": Method(
        "inverse-fixed",
        _RARE | _CONFIDENT,
        f"It admits no item with a support of {MAX_SUPPORT / MIN_CONFIDENCE:.3%} or more.",
    ),
    "Adaptive Threshold": Method("inverse-adaptive", _RARE, _PLATEAU),
    "Hill Climbing": Method("inverse-hill-climbing", _RARE, _PLATEAU),
    "MSApriori": Method("msapriori", {"beta": 0.5}, "With β = 0.5, a set must be in half the rows of its rarest item."),
    "RSAA": Method(
        "rsaa",
        {"common_support": MAX_SUPPORT, "min_relative_support": 0.5},
        "A set with a rare item must be in half the rows of its rarest item.",
    ),
    "Min-hashing": Method(
        "min-hashing",
        {"min_similarity": 0.5},
        "It finds only pairs, of a similarity of at least 0.5, and may miss some.",
    ),
    "rare_rules": Method("rare-rules", _RARE | _CONFIDENT, f"Its consequents are below {MAX_SUPPORT:.1%}."),
}


def curves(setting: Setting) -> list[Curve]:
    """Every method is given the planted count as its minimum count: the highest that could find the rules."""
    points: dict[str, list[tuple[float, Job]]] = {name: [] for name in METHODS}
    background, kinds = setting.sized(BACKGROUND), [name for name in KINDS for _ in range(COPIES)]
    filters = _CONFIDENT | _RARE | {"lift_above": 1}
    for count in QUICK_COUNTS if setting.quick else COUNTS:
        plants = [Plant(count, CONFIDENCE, KINDS[kind].antecedent, KINDS[kind].consequent) for kind in kinds]
        transactions, planted = datasets.plant_rules(background, plants, setting.seed)
        data, judge = Dataset(background, transactions, setting.seed), functools.partial(score, planted, kinds)
        for name, (algorithm, options, _) in METHODS.items():
            job = Job(algorithm, data, count, options | {"max_len": MAX_LEN}, rules=filters, score=judge)
            points[name].append((count, job))
    return [Curve("planted", name, own, swept="min_count", stop_at_cap=True) for name, own in points.items()]


def score(planted: Sequence[PlantedRule], kinds: Sequence[str], rules: Rules) -> dict[str, float]:
    """The share of each kind of planted rule that was found, and the number of false discoveries.

    The background and each planted rule are independent sources of items. A rule is false if no source has items on
    both of its sides, since the sides are then independent. The background's own patterns are real.
    """
    source_of = {item: place for place, rule in enumerate(planted, 1) for item in rule.antecedent | rule.consequent}
    source_bits = np.array([1 << source_of.get(label, 0) for label in rules.labels], np.int64)  # type: ignore[call-overload]
    sides = map(rules.table.lists, (rules.antecedents, rules.consequents))
    left, right = (np.bitwise_or.reduceat(source_bits[codes], offsets[:-1]) for offsets, codes in sides)

    within_one_plant = rules.select((left == right) & (left > 1)).to_frame(frozensets=True)
    found = set(zip(within_one_plant["antecedents"], within_one_plant["consequents"], strict=True))
    is_found = np.array([(rule.antecedent, rule.consequent) in found for rule in planted])
    recalls = {f"recall_{kind}": float(is_found[np.array(kinds) == kind].mean()) for kind in kinds}
    return recalls | {"recall": float(is_found.mean()), "false_discoveries": int((left & right == 0).sum())}
