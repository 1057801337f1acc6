"""Showing how an answer differs from another."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from miners.core.display import set_text
from miners.core.itemsets import Itemsets
from miners.rules.result import Rules
from miners.runtime.arrays import Words

_EXAMPLES = 3
_COUNTS = ["count", "antecedent count", "consequent count"]


def describe_difference(answer: Itemsets | Rules, expected: Itemsets | Rules, *, may_miss: bool = False) -> str:
    """A line of totals, then a few missing, extra and miscounted itemsets or rules. Empty if there are none."""
    if isinstance(answer, Rules) != isinstance(expected, Rules):
        return f"it returned {type(answer).__name__} where {type(expected).__name__} were asked for"
    found, right = _Keyed(answer), _Keyed(expected)
    repeated = found.keys.duplicated()
    match = right.keys.get_indexer(found.keys)
    shared = np.flatnonzero((match >= 0) & ~repeated)
    kinds = {
        "missing": (right, np.flatnonzero(~right.keys.isin(found.keys) & (not may_miss))),
        "extra": (found, np.flatnonzero(match < 0)),
        "miscounted": (found, shared[(found.counts[shared] != right.counts[match[shared]]).any(axis=1)]),
        "repeated": (found, np.flatnonzero(repeated)),
    }
    lines = [", ".join(f"{len(rows):,} {kind}" for kind, (_, rows) in kinds.items() if len(rows))]
    for kind, (side, rows) in kinds.items():
        for row in rows[:_EXAMPLES]:
            correction = f", should be {right.count_text(match[row])}" if kind == "miscounted" else ""
            lines.append(f"  {kind}: {side.items_text(row)}, count {side.count_text(row)}{correction}")
    return "\n".join(lines)


def keys_of(result: Itemsets | Rules) -> "pd.Index[int]":
    """A hash for each itemset or rule, by which two results can be intersected."""
    return _Keyed(result).keys


class _Keyed:
    """A result whose rows are known by a hash of their labels, so that two results can be joined."""

    def __init__(self, result: Itemsets | Rules) -> None:
        table = result.to_arrow()
        names = ["antecedents", "consequents"] if isinstance(result, Rules) else ["itemsets"]
        self._labels = np.array([str(label) for label in result.labels], object)
        self._sides = [table[name].combine_chunks() for name in names]
        hashes = [self._hashes(side) * np.uint64(2 * at + 1) for at, side in enumerate(self._sides)]
        self.keys: pd.Index[int] = pd.Index(np.sum(hashes, axis=0))
        self.counts = np.column_stack([table[name].to_numpy() for name in _COUNTS if name in table.column_names])

    def _hashes(self, side: pa.Array) -> Words:
        item_hashes = pd.util.hash_array(self._labels)[side.values.indices.to_numpy()]
        sums: Words = np.concatenate([np.zeros(1, np.uint64), item_hashes.cumsum()])[side.offsets.to_numpy()]
        return np.diff(sums)

    def items_text(self, row: Any) -> str:
        sides = [sorted(self._labels[side[row].values.indices.to_numpy()]) for side in self._sides]
        return " -> ".join("{" + set_text(labels) + "}" for labels in sides)

    def count_text(self, row: Any) -> str:
        return "/".join(f"{count:,}" for count in self.counts[row])
