"""Planting rules of known count and confidence in generated data, to see which methods find them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from miners.core.transactions import Transactions
from miners.datasets.quest.generator import Records, draw_sets, merge, seeded
from miners.datasets.quest.parameters import Quest
from miners.errors import InputError
from miners.runtime.arrays import Int64s
from miners.thresholds import exact, minimum_count


@dataclass(frozen=True)
class Plant:
    """A rule to plant on items of its own, in exactly `count` records and with at least `confidence`.

    Each item is given as its support in the whole data, or as None if it occurs only with the rule. So the default
    is perfectly sporadic, `consequent=0.3` is imperfectly sporadic, and `antecedent=(0.3, 0.3)` is a rare
    consequent of two common items that meet nowhere else.
    """

    count: int
    confidence: float = 1.0
    antecedent: Sequence[float | None] = (None, None)
    consequent: float | None = None


class PlantedRule(NamedTuple):
    antecedent: frozenset[int]
    consequent: frozenset[int]
    rule_count: int
    antecedent_count: int
    consequent_count: int

    @property
    def confidence(self) -> float:
        return self.rule_count / self.antecedent_count


def plant_rules(
    name: str | Quest | Sequence[Quest], plants: Sequence[Plant], seed: int = 0
) -> tuple[Transactions, list[PlantedRule]]:
    """Return `generate(name, seed)` with the rules added, and each rule as planted.

    The new items are numbered after QUEST's. They are independent of those, and of the other rules' items.
    """
    random = seeded(seed)
    sets = draw_sets(name, random)
    n_rows = len(sets[0].lengths)
    planted = []
    for plant, stream in zip(plants, random.spawn(len(plants)), strict=True):
        first_item = sum(records.n_items for records in sets)
        antecedent_count = _antecedent_count(plant, n_rows)
        rows_by_item = _place(plant, antecedent_count, n_rows, stream)
        sets.append(_as_records(rows_by_item, n_rows))
        *antecedent, consequent = range(first_item, first_item + len(rows_by_item))
        counts = plant.count, antecedent_count, len(rows_by_item[-1])
        planted.append(PlantedRule(frozenset(antecedent), frozenset([consequent]), *counts))
    return merge(sets), planted


def _antecedent_count(plant: Plant, n_rows: int) -> int:
    confidence = exact(plant.confidence, "confidence")
    if not (
        isinstance(plant.count, Integral) and plant.antecedent and 1 <= plant.count <= confidence * n_rows <= n_rows
    ):
        raise InputError(f"{plant} needs an antecedent, a confidence up to 1 and a count that fits {n_rows:,} records")
    return math.floor(plant.count / confidence)


def _place(plant: Plant, antecedent_count: int, n_rows: int, random: Generator) -> list[Int64s]:
    """The rows of each antecedent item, then those of the consequent."""

    def spread(own: Int64s, support: float | None, free: Int64s) -> Int64s:
        extra = 0 if support is None else minimum_count(n_rows, support, None) - len(own)
        if not 0 <= extra <= len(free):
            raise InputError(
                f"an item of {plant} can be in {len(own):,} to {len(own) + len(free):,} of {n_rows:,} records"
            )
        return np.concatenate([own, random.choice(free, extra, replace=False)])

    covered, others = np.split(random.permutation(n_rows), [antecedent_count])
    # Every other row bars one antecedent item, so that the whole antecedent occurs nowhere else.
    size = len(plant.antecedent)
    barred = np.arange(len(others)) % size if None not in plant.antecedent else np.full(len(others), -1)
    antecedent = [spread(covered, support, others[barred != slot]) for slot, support in enumerate(plant.antecedent)]
    return [*antecedent, spread(covered[: plant.count], plant.consequent, others)]


def _as_records(rows_by_item: list[Int64s], n_rows: int) -> Records:
    rows = np.concatenate(rows_by_item)
    items = np.repeat(np.arange(len(rows_by_item), dtype=np.int32), list(map(len, rows_by_item)))
    return Records(np.bincount(rows, minlength=n_rows), items[np.argsort(rows)], len(rows_by_item))
