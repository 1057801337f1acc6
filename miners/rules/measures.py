"""The one table of measures, and the names of all numeric columns. The measures of the frame have mlxtend's names.

Each is computed from the four whole counts with a single division, so that a value which is exactly 0.75 compares
equal to 0.75. A side that no row holds, as happens in other data, makes it 0/0 and so NaN.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from miners.errors import InputError
from miners.runtime.arrays import Floats

COUNT_COLUMNS = ("count", "antecedent count", "consequent count")
ADJUSTED_P, ITEMWISE_P = "adjusted p value", "itemwise p value"
STATISTICS = (
    "p value",
    ADJUSTED_P,
    "confidence low",
    "confidence high",
    "odds ratio",
    "odds ratio low",
    "odds ratio high",
    "relative risk",
    "relative risk low",
    "relative risk high",
)


class RuleCounts(NamedTuple):
    """For each rule, the rows that hold both sides, the antecedent and the consequent; and all rows."""

    both: Floats
    antecedent: Floats
    consequent: Floats
    rows: float

    @property
    def excess(self) -> Floats:
        """How far the joint count passes what independence would give, times the number of rows."""
        return self.both * self.rows - self.antecedent * self.consequent

    def others(self, side: Floats) -> Floats:
        """The rows without a side, or 1 if there is none: a side that is in every row is no reason for 0/0."""
        return np.maximum(self.rows - side, 1)


def _zhang(n: RuleCounts) -> Floats:
    return n.excess / np.maximum(n.both * n.others(n.antecedent), n.antecedent * (n.consequent - n.both))


MEASURES: dict[str, Callable[[RuleCounts], Floats]] = {
    "antecedent support": lambda n: n.antecedent / n.rows,
    "consequent support": lambda n: n.consequent / n.rows,
    "support": lambda n: n.both / n.rows,
    "confidence": lambda n: n.both / n.antecedent,
    "lift": lambda n: n.both * n.rows / (n.antecedent * n.consequent),
    "representativity": lambda n: np.ones_like(n.both),  # the share of rows with no unknown value: all, here
    "leverage": lambda n: n.excess / n.rows**2,
    "conviction": lambda n: n.antecedent * n.others(n.consequent) / (n.rows * (n.antecedent - n.both)),
    "zhangs_metric": _zhang,
    "jaccard": lambda n: n.both / (n.antecedent + n.consequent - n.both),
    "certainty": lambda n: n.excess / (n.antecedent * n.others(n.consequent)),
    "kulczynski": lambda n: n.both * (n.antecedent + n.consequent) / (2 * n.antecedent * n.consequent),
}
ALL_COLUMNS = (*COUNT_COLUMNS, *MEASURES, *STATISTICS, ITEMWISE_P)


def spelled(name: str, known: Iterable[str]) -> str:
    """The known column that `name` means. Underscores may stand for its spaces."""
    by_spelling = {column.lower().replace(" ", "_"): column for column in known}
    if (column := by_spelling.get(str(name).lower().replace(" ", "_"))) is None:
        raise InputError(f"there is no measure {name!r}; choose from {', '.join(by_spelling)}")
    return column


def is_lowest_first(by: str, ascending: bool | None) -> bool:
    """Unless the user says otherwise the best come first: the lowest p-values, and the highest of anything else.

    >>> is_lowest_first("p_value", None), is_lowest_first("lift", None), is_lowest_first("p value", False)
    (True, False, False)
    """
    if ascending is None:
        return str(by).lower().replace("_", " ").endswith("p value")
    if not isinstance(ascending, int | np.bool_):
        raise InputError(f"ascending must be True or False, not {ascending!r}")
    return bool(ascending)
