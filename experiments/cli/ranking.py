"""The options of `rules` that filter and order by measures."""

import dataclasses
import math
import re
from typing import TYPE_CHECKING, Annotated, Any

from miners.errors import InputError
from miners.experiments.cli.options import OptionGroup, in_panel
from miners.experiments.cli.terminal import note

if TYPE_CHECKING:
    from miners import Rules

_ranking = in_panel("Filtering and ordering")
_CONDITION = re.compile(r"\s*([\w -]+?)\s*([<>]=?|=)\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|inf)\s*")
_STATISTICS = ["p_value", "adjusted_p_value", "confidence_low", "confidence_high"]
_ANY_VALUE = (-math.inf, math.inf)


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
        self.ranges: dict[str, tuple[float, float]] = {}
        significant = [] if self.significance is None else [f"adjusted_p_value<={self.significance}"]
        for measure, low, high in map(_parse_condition, [*(self.where or []), *significant]):
            lowest, highest = self.ranges.get(measure, _ANY_VALUE)
            self.ranges[measure] = max(low, lowest), min(high, highest)
        self.shown_measures = [self.by, *self.ranges, *(_STATISTICS[1:] if self.statistics else [])]
        self.statistics |= self.n_tests is not None or any(name in _STATISTICS for name in self.shown_measures)

    def pushed_down(self) -> dict[str, Any]:
        """The criteria that the search applies itself: none if p-values are adjusted, which takes all the rules."""
        criteria = {"where": self.ranges or None, "top": self.top, "by": self.by, "ascending": self.ascending}
        return {} if self.statistics else criteria

    def finish(self, rules: "Rules") -> "Rules":
        """Do what was not pushed down."""
        if not self.statistics:
            return rules
        rules, n_tests = rules.with_statistics(self.n_tests).where(**self.ranges), self.n_tests or rules.n_tests
        note(f"The p-values are Fisher's, adjusted by Benjamini-Hochberg for {_rounded(n_tests or 0)} tests.")
        return rules.top(self.top, self.by, self.ascending) if self.top else rules


def _rounded(number: int) -> str:
    from decimal import Decimal  # the number can be too large for a float

    return f"{number:,}" if number < 10**15 else f"{Decimal(number):.2e}"


def _spelled(measure: str) -> str:
    """A measure's name with underscores. An unknown one is refused here, before any work."""
    from miners.rules.measures import COUNT_COLUMNS, MEASURES, spelled

    return spelled(measure.replace("-", "_"), [*COUNT_COLUMNS, *MEASURES, *_STATISTICS]).replace(" ", "_")


def _parse_condition(text: str) -> tuple[str, float, float]:
    """A measure, and the least and the greatest value that pass."""
    if not (match := _CONDITION.fullmatch(text)):
        raise InputError(f"--where takes a measure, a comparison and a number in quotes, as in 'lift>=2', not {text!r}")
    comparison, bound = match[2], float(match[3])
    if "=" not in comparison:
        bound = math.nextafter(bound, math.inf if comparison == ">" else -math.inf)
    return _spelled(match[1]), -math.inf if "<" in comparison else bound, math.inf if ">" in comparison else bound
