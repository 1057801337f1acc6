"""The one table of measures. The names are mlxtend's.

Each is computed from the four whole counts with a single division, so that a value which is exactly 0.75 compares
equal to 0.75.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from miners.errors import InputError
from miners.runtime.arrays import Floats

COUNT_COLUMNS = ("count", "antecedent count", "consequent count")


class Counts(NamedTuple):
    """For each rule, the rows that hold both sides, the antecedent and the consequent; and all rows."""

    both: Floats
    antecedent: Floats
    consequent: Floats
    rows: float

    @property
    def excess(self) -> Floats:
        """How far the joint count passes what independence would give, times the number of rows."""
        return self.both * self.rows - self.antecedent * self.consequent


def _ratio(numerator: Floats, denominator: Floats, if_undefined: float) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(denominator == 0, if_undefined, numerator / denominator)


def _zhang(counts: Counts) -> Floats:
    both, antecedent, consequent, rows = counts
    return _ratio(counts.excess, np.maximum(both * (rows - antecedent), antecedent * (consequent - both)), 0)


MEASURES: dict[str, Callable[[Counts], Floats]] = {
    "antecedent support": lambda n: n.antecedent / n.rows,
    "consequent support": lambda n: n.consequent / n.rows,
    "support": lambda n: n.both / n.rows,
    "confidence": lambda n: n.both / n.antecedent,
    "lift": lambda n: n.both * n.rows / (n.antecedent * n.consequent),
    "representativity": lambda n: np.ones_like(n.both),  # the share of rows with no unknown value: all, here
    "leverage": lambda n: n.excess / n.rows**2,
    "conviction": lambda n: _ratio(n.antecedent * (n.rows - n.consequent), n.rows * (n.antecedent - n.both), np.inf),
    "zhangs_metric": _zhang,
    "jaccard": lambda n: n.both / (n.antecedent + n.consequent - n.both),
    "certainty": lambda n: _ratio(n.excess, n.antecedent * (n.rows - n.consequent), 0),
    "kulczynski": lambda n: n.both * (n.antecedent + n.consequent) / (2 * n.antecedent * n.consequent),
}


def spelled(name: str, known: Iterable[str]) -> str:
    """The known column that `name` means. Underscores may stand for its spaces."""
    by_spelling = {column.replace(" ", "_"): column for column in known}
    if (column := by_spelling.get(str(name).lower().replace(" ", "_"))) is None:
        raise InputError(f"there is no measure {name!r}; choose from {', '.join(by_spelling)}")
    return column
