"""The options of `rules` that filter and order by measures."""

import dataclasses
import operator
import re
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

from miners.errors import InputError
from miners.experiments.cli.options import OptionGroup, in_panel
from miners.experiments.cli.terminal import note

if TYPE_CHECKING:
    from miners import Rules

_ranking = in_panel("Filtering and ordering")
_COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt, "=": operator.eq}
_CONDITION = re.compile(r"\s*([\w -]+?)\s*([<>]=?|=)\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|inf)\s*")
_STATISTICS = ["p_value", "adjusted_p_value", "confidence_low", "confidence_high"]


class Condition(NamedTuple):
    measure: str
    comparison: str
    bound: float

    def __str__(self) -> str:
        return f"{self.measure}{self.comparison}{self.bound:g}"

    def filter(self, rules: "Rules") -> "Rules":
        return rules.select(_COMPARISONS[self.comparison](rules.measure(self.measure), self.bound))


@dataclasses.dataclass
class Ranking(OptionGroup):
    where: Annotated[list[str] | None, _ranking("A condition on any measure, such as 'lift>=2'. Repeatable.")] = None
    sort: Annotated[str | None, _ranking("The measure to order by; it orders -o too.", show_default="lift")] = None
    ascending: Annotated[bool, _ranking("Lowest first, as p-values always are.", "--ascending")] = False
    top: Annotated[int | None, _ranking("Keep only so many of the best rules.", min=1)] = None
    statistics: Annotated[bool, _ranking("Add p-values and an interval for the confidence.", "--statistics")] = False
    significance: Annotated[float | None, _ranking("Keep adjusted p-values up to this.", min=0, max=1)] = None
    n_tests: Annotated[int | None, _ranking("Tests to correct for.", show_default="all rules searched")] = None

    def __post_init__(self) -> None:
        self.by = _spelled(self.sort or "lift")
        self.ascending |= self.by.endswith("p_value")
        self.conditions = list(map(_parse_condition, self.where or []))
        if self.significance is not None:
            self.conditions.append(Condition("adjusted_p_value", "<=", self.significance))
        self._named = [self.by, *(condition.measure for condition in self.conditions)]
        self.statistics |= self.n_tests is not None or any(name in _STATISTICS for name in self._named)

    def shown_measures(self) -> list[str]:
        return self._named + (_STATISTICS[1:] if self.statistics else [])

    def pushed_down(self) -> dict[str, Any]:
        """What the search can do itself. The best rules are known only after any filter or correction."""
        is_first_step = self.top and not self.conditions and not self.statistics
        return {"top": self.top, "by": self.by, "ascending": self.ascending} if is_first_step else {}

    def apply(self, rules: "Rules") -> "Rules":
        if self.statistics:
            rules, n_tests = rules.with_statistics(self.n_tests), self.n_tests or rules.n_tests
            note(f"The p-values are Fisher's, adjusted by Benjamini-Hochberg for {_rounded(n_tests or 0)} tests.")
        for condition in self.conditions:
            rules = condition.filter(rules)
        return rules.top(self.top, self.by, self.ascending) if self.top else rules


def _rounded(number: int) -> str:
    from decimal import Decimal  # the number can be too large for a float

    return f"{number:,}" if number < 10**15 else f"{Decimal(number):.2e}"


def _spelled(measure: str) -> str:
    """A measure's name with underscores. An unknown one is refused here, before any work."""
    from miners.rules.measures import COUNT_COLUMNS, MEASURES, spelled

    return spelled(measure.replace("-", "_"), [*COUNT_COLUMNS, *MEASURES, *_STATISTICS]).replace(" ", "_")


def _parse_condition(text: str) -> Condition:
    if not (match := _CONDITION.fullmatch(text)):
        raise InputError(f"--where takes a measure, a comparison and a number in quotes, as in 'lift>=2', not {text!r}")
    return Condition(_spelled(match[1]), match[2], float(match[3]))
