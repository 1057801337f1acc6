"""From what a plug-in returns to itemsets or rules."""

import functools
import operator
import reprlib
from collections.abc import Hashable, Mapping, Sequence, Set
from typing import Any

import numpy as np
import pandas as pd

from miners.core.itemsets import Itemsets
from miners.core.transactions import Transactions
from miners.errors import MinersError
from miners.rules.result import Rules

_SIDES = ["antecedents", "consequents"]


def as_itemsets(found: Any, data: Transactions, has_subsets: bool = True) -> Itemsets:
    """Take a mapping from itemsets to counts, pairs of the two, or a frame as `Itemsets.to_frame` makes."""
    if isinstance(found, Itemsets):
        return found
    try:
        if isinstance(found, pd.DataFrame):
            sets, counts = _columns(found, ["itemsets"])
        else:
            pairs = [(items, count) for items, count in _pairs(found) if len(items)]
            sets, counts = [items for items, _ in pairs], [count for _, count in pairs]
        return itemsets_of(sets, _whole(counts), data, has_subsets)
    except (TypeError, ValueError):
        example = "{('milk', 'tea'): 25}"
        raise MinersError(f"returned {reprlib.repr(found)}; return itemsets with counts, as in {example}") from None


def itemsets_of(sets: Any, counts: Any, data: Transactions, has_subsets: bool = True) -> Itemsets:
    """Rules need the counts of all subsets. Where an answer lacks them, they are counted in the data.

    Impossible counts are kept, to be shown as a wrong answer.
    """
    return Itemsets.from_sets(sets, counts, n_rows=len(data), data=None if has_subsets else data, check=False)


def are_rules(found: Any) -> bool:
    if isinstance(found, Rules | pd.DataFrame):
        return isinstance(found, Rules) or _SIDES[0] in found.columns
    match next(iter(_pairs(found)), None) if isinstance(found, Mapping | list | tuple) else None:
        case [[Set() | [*_], Set() | [*_]], _]:
            return True
    return False


def as_rules(found: Any, data: Transactions) -> Rules:
    """Take a mapping from (antecedent, consequent) to counts, pairs of the two, or a frame of those three columns."""
    if isinstance(found, Rules):
        return found
    try:
        if isinstance(found, pd.DataFrame):
            *sides, counts = _columns(found, _SIDES)
        else:
            rules = [(left, right, count) for (left, right), count in _pairs(found)]
            *sides, counts = ([rule[at] for rule in rules] for at in range(3))
        antecedents, consequents = ([tuple(items) for items in side] for side in sides)
        side_counts = _counts_in(data, antecedents), _counts_in(data, consequents)
        return Rules.from_sets(antecedents, consequents, _whole(counts), *side_counts, n_rows=len(data), check=False)
    except (TypeError, ValueError):
        example = "{(('tea',), ('milk',)): 25}"
        raise MinersError(f"returned {reprlib.repr(found)}; return rules with counts, as in {example}") from None


def _pairs(found: Any) -> Any:
    return found.items() if isinstance(found, Mapping) else found


def _columns(frame: pd.DataFrame, names: list[str]) -> list[Any]:
    if not {*names, "count"} <= set(frame.columns):
        raise MinersError(
            f"returned a frame of {list(frame.columns)}; it needs the columns {', '.join(names)} and count"
        )
    return [frame[name] for name in (*names, "count")]


def _whole(counts: Any) -> Any:
    if (np.asarray(counts) % 1).any():
        raise MinersError("returned fractions; return the number of rows that hold each itemset")
    return np.asarray(counts).astype(np.int64)


def _counts_in(data: Transactions, sets: Sequence[tuple[Hashable, ...]]) -> list[int]:
    """Labels count by their text, as in a digest. An item that the data lacks is in no row."""
    code_of = {str(label): code for code, label in enumerate(data.labels)}
    row_of_entry = np.repeat(np.arange(len(data)), np.diff(data.offsets))

    @functools.cache
    def rows_with(label: Hashable) -> int:
        is_held = np.zeros(len(data), bool)
        is_held[row_of_entry[data.items == code_of.get(str(label), -1)]] = True
        return int.from_bytes(np.packbits(is_held).tobytes())

    counts = {items: functools.reduce(operator.and_, map(rows_with, items)).bit_count() for items in set(sets)}
    return [counts[items] for items in sets]
