"""The options of `rules` and `evaluate` that filter and order by measures, and the table of the best rules."""

import dataclasses
import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from miners import datasets
from miners.core.display import printable
from miners.errors import InputError
from miners.experiments.cli.declaring import OptionGroup, under_heading
from miners.experiments.cli.terminal import figure, note, print_rows, with_option_names

if TYPE_CHECKING:
    from miners import Rules

_ranking = under_heading("Filtering and ordering")
_CONDITION = re.compile(r"\s*([\w -]+?)\s*([<>]=?|=)\s*([-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|inf))\s*")
_USUAL_MEASURES = ["count", "support", "confidence", "lift"]
_SHOWN_STATISTICS = ["adjusted_p_value", "confidence_low", "confidence_high", "odds_ratio", "relative_risk"]
_ITEMWISE = "itemwise_p_value"
_NO_VALUE = (math.inf, -math.inf)


@dataclasses.dataclass
class RankingOptions(OptionGroup):
    where: Annotated[list[str] | None, _ranking("A condition on any measure, such as 'lift>=2'. Repeatable.")] = None
    sort: Annotated[str | None, _ranking("The measure to order by; it orders -o too.", show_default="lift")] = None
    ascending: Annotated[
        bool | None, _ranking("The direction.", "--ascending/--descending", show_default="the best first")
    ] = None
    top: Annotated[int | None, _ranking("Keep only so many of the best rules.", min=1)] = None
    statistics: Annotated[
        bool, _ranking("Add p-values, the odds ratio, the relative risk and intervals.", "--statistics")
    ] = False
    significance: Annotated[
        float | None, _ranking("Keep a rule only if each item adds something significant at this level.", min=0, max=1)
    ] = None
    n_tests: Annotated[
        int | None, _ranking("Tests that adjusted_p_value corrects for.", show_default="all rules searched")
    ] = None

    def __post_init__(self) -> None:
        from miners.rules.criteria import add_range
        from miners.rules.measures import is_lowest_first

        self.shown_measures = [*_USUAL_MEASURES, *(_SHOWN_STATISTICS if self.statistics else [])]
        self._notes_adjustment = self.statistics = self.statistics or self.n_tests is not None
        if self.significance is not None:
            self.shown_measures.append(_ITEMWISE)
            self.statistics = True
        self.by = self._show(self.sort or "lift")
        self.lowest_first = is_lowest_first(self.by, self.ascending)
        self.ranges: dict[str, Any] = {}
        for measure, bounds in map(_parse_condition, self.where or []):
            add_range(self.ranges, self._show(measure), bounds)

    @property
    def needs_all_rules(self) -> bool:
        """Whether no rule can be written before the last is found."""
        return bool(self.statistics or self.top or self._orders_the_file)

    def require_measure(self, measure: str) -> str:
        """Its name with underscores. An unknown one is refused here, before any work."""
        from miners.rules.measures import ALL_COLUMNS, ITEMWISE_P, STATISTICS, spelled

        known = spelled(measure.replace("-", "_"), ALL_COLUMNS)
        self.statistics |= known in STATISTICS
        if known == ITEMWISE_P and self.significance is None:
            self.significance = 1  # which adds the column and keeps every rule
        return known.replace(" ", "_")

    def pushed_down(self) -> dict[str, Any]:
        """The criteria that the search applies itself. Adjusting p-values takes the rules that the others leave out."""
        later = {"where": self.ranges, "top": self.top, "by": self.by, "ascending": self.lowest_first}
        return {"significance": self.significance} | ({} if self.statistics else later)

    def finish(self, rules: "Rules") -> "Rules":
        """Do what was not pushed down."""
        if not self.statistics:
            return rules
        rules = rules.with_statistics(self.n_tests)
        if self.significance is not None:
            note("The itemwise p-value is the largest of Fisher's for the rule's items, corrected for the search.")
        if len(rules) and (self._notes_adjustment or "adjusted_p_value" in self.shown_measures):
            n_tests = _rounded(self.n_tests or rules.n_tests or 0)
            note(f"The adjusted p-values are Fisher's, corrected by Benjamini-Hochberg for {n_tests} tests.")
        return rules.where(where=self.ranges, top=self.top, by=self.by, ascending=self.lowest_first)

    def write(self, rules: "Rules", out: Path | None, threads: int | None) -> None:
        if out:
            datasets.write(rules.sort(self.by, self.lowest_first) if self._orders_the_file else rules, out, threads)

    def print_best(self, summary: str, rules: "Rules", show: int, also: Sequence[str] = ()) -> None:
        """The summary, and then the best rules or the reason that there are none."""
        from miners.rules.display import side_texts

        order = f" By {self.by}, {'lowest' if self.lowest_first else 'highest'} first:" if len(rules) and show else ""
        print(summary + order)
        if reason := rules.why_empty:
            print(printable(with_option_names(f"{reason[0].upper()}{reason[1:]}.")))
        if not order:
            return
        best, names = rules.top(show, self.by, self.lowest_first), list(dict.fromkeys([*self.shown_measures, *also]))
        columns = [list(map(figure, best.measure(name).tolist())) for name in names]
        if best.perfectly_sporadic is not None:
            names.append("sporadic")
            columns.append(["perfectly" if is_perfect else "imperfectly" for is_perfect in best.perfectly_sporadic])
        rows = [[*sides, *figures] for sides, *figures in zip(side_texts(best), *columns, strict=True)]
        print_rows(["if", "then", *names], rows, 2)

    @property
    def _orders_the_file(self) -> bool:
        return self.sort is not None or self.ascending is not None

    def _show(self, measure: str) -> str:
        self.shown_measures.append(name := self.require_measure(measure))
        return name


def _rounded(number: int) -> str:
    from decimal import Decimal  # the number can be too large for a float

    return f"{number:,}" if number < 10**15 else f"{Decimal(number):.2e}"


def _parse_condition(text: str) -> tuple[str, tuple[float | None, float | None]]:
    """A measure, and the least and the greatest value that pass.

    >>> _parse_condition("lift >= 2"), _parse_condition("conviction>inf")
    (('lift', (2.0, None)), ('conviction', (inf, -inf)))
    """
    if not (match := _CONDITION.fullmatch(text)):
        raise InputError(f"--where takes a measure, a comparison and a number in quotes, as in 'lift>=2', not {text!r}")
    measure, comparison, bound = match[1], match[2], float(match[3])
    if "=" not in comparison:
        if bound == (beyond := math.inf if comparison == ">" else -math.inf):
            return measure, _NO_VALUE
        bound = math.nextafter(bound, beyond)
    return measure, (None if "<" in comparison else bound, None if ">" in comparison else bound)
