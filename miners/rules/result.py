"""The result of every rule miner."""

import dataclasses
import functools
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from miners import labels as item_labels
from miners.core import digest, frames
from miners.core.consistency import MOST_ROWS, check_rules, whole_counts
from miners.core.display import counted, set_text
from miners.core.query import Data
from miners.core.rule_keywords import spells_out_criteria
from miners.core.selection import check_origin, lowest_first, mark_origin, picked_rows
from miners.core.set_table import SetTable, are_among
from miners.core.transactions import Transactions
from miners.errors import InputError
from miners.inputs.baskets import encode_baskets
from miners.rules import evaluation, filtering, recommending, statistics
from miners.rules.measures import (
    ADJUSTED_P,
    COUNT_COLUMNS,
    ITEMWISE_P,
    MEASURES,
    STATISTICS,
    is_lowest_first,
    measured,
    spelled,
)
from miners.rules.space import Holdout, SearchSpace
from miners.runtime.arrays import Bools, Int32s, Int64s
from miners.runtime.arrow import wrap
from miners.runtime.memory import Budget
from miners.runtime.threads import spans
from miners.thresholds import Number, whole

if TYPE_CHECKING:
    import pandas as pd

SPORADIC_KINDS = ("imperfectly", "perfectly")

_RULES_PER_DIGEST_BLOCK = 1 << 20
_RULES_SHOWN = 10
_RULES_UNPACKED = 4096  # at a time, when iterating


@dataclass(frozen=True)
class Rule:
    """One of the rules, as indexing and iterating give it."""

    antecedent: frozenset[Hashable]
    consequent: frozenset[Hashable]
    count: int
    antecedent_count: int
    consequent_count: int
    support: float
    confidence: float
    lift: float

    def __str__(self) -> str:
        left, right = (set_text(sorted(side, key=item_labels.text)) for side in (self.antecedent, self.consequent))
        return f"{left} -> {right} (count {self.count:,}, confidence {self.confidence:.3g}, lift {self.lift:.3g})"


@dataclass(frozen=True, eq=False, repr=False)
class Rules:
    """Association rules, as flat arrays: each side is a position in `table`, and measures are computed on demand.

    Mined rules come in one canonical order: that of their itemsets, then by consequent.

    >>> rules = Rules.from_sets([["tea", "jam"]], [["milk"]], [3], [4], [5], n_rows=10)
    >>> print(rules[0])
    jam, tea -> milk (count 3, confidence 0.75, lift 1.5)
    >>> rules.table.labels_of(rules.consequents[0]), rules.table.counts.tolist()
    (['milk'], [4, 5])
    """

    table: SetTable
    antecedents: Int32s
    consequents: Int32s
    counts: Int32s
    n_rows: int
    perfectly_sporadic: Bools | None = None  # where a max_support applies: is every item below it?
    extra: Mapping[str, NDArray[Any]] = field(default_factory=dict)  # more numeric columns, such as p-values
    space: SearchSpace | Holdout | None = None  # the tests that p-values are corrected for
    # Either of these can give the counts of shorter rules and of items, which some criteria need.
    subsets: SetTable | None = None
    data: Transactions | None = None
    diagnose: Callable[[], str] | None = None  # gives `why_empty`
    is_trusted: bool = False  # true of what the generator made; any other rules are checked

    def __post_init__(self) -> None:
        if not self.is_trusted:
            check_rules(self.table, self.antecedents, self.consequents, self.counts, self.n_rows)
            kinds = [] if self.perfectly_sporadic is None else [self.perfectly_sporadic]
            if any(np.shape(column) != (len(self),) for column in (*kinds, *self.extra.values())):
                raise InputError("every further column needs one value for each rule")
            object.__setattr__(self, "is_trusted", True)

    @classmethod
    def from_sets(
        cls,
        antecedents: Any,
        consequents: Any,
        counts: ArrayLike,
        antecedent_counts: ArrayLike,
        consequent_counts: ArrayLike,
        *,
        n_rows: int,
        check: bool = True,
        **fields: Any,
    ) -> Self:
        """From two columns of collections of labels, and their counts. The order is kept.

        Impossible counts are refused. `check=False` keeps them, so that a wrong answer can be shown.
        """
        sides = encode_baskets(antecedents), encode_baskets(consequents)
        code_by_label: dict[Hashable, int] = {}
        recodings = [[code_by_label.setdefault(label, len(code_by_label)) for label in side.labels] for side in sides]
        lengths = np.concatenate([np.diff(side.offsets) for side in sides])
        by_side = whole_counts(antecedent_counts), whole_counts(consequent_counts)
        counts = whole_counts(counts)
        if len(counts) and not 0 <= counts.min() <= counts.max() <= MOST_ROWS:
            raise InputError(f"a rule's count must be from 0 to {MOST_ROWS:,}")
        is_padded = any((side.codes < 0).any() for side in sides)
        if (
            is_padded
            or not lengths.all()
            or {len(counts)} != {len(side.offsets) - 1 for side in sides} | set(map(len, by_side))
        ):
            raise InputError("every rule needs an antecedent and a consequent without missing items, and three counts")
        items = np.concatenate(
            [np.array(new, np.int32)[side.codes] for new, side in zip(recodings, sides, strict=True)]
        )
        table = SetTable(np.concatenate([[0], lengths.cumsum()]), items, np.concatenate(by_side), list(code_by_label))
        positions = np.arange(len(lengths), dtype=np.int32)
        columns = positions[: len(counts)], positions[len(counts) :], counts.astype(np.int32)
        return cls(table, *columns, n_rows, is_trusted=not check, **fields)

    def __len__(self) -> int:
        return len(self.counts)

    def __repr__(self) -> str:
        reason = f": {self.why_empty}" if self.why_empty else ""
        return f"<Rules: {counted(len(self), 'rule')}, from {counted(self.n_rows, 'row')}{reason}>"

    def _repr_html_(self) -> str:
        return frames.preview(self, self.select(slice(_RULES_SHOWN)).to_frame(), _RULES_SHOWN)

    @overload
    def __getitem__(self, which: int) -> Rule: ...
    @overload
    def __getitem__(self, which: ArrayLike | slice) -> Self: ...
    def __getitem__(self, which: Any) -> Rule | Self:
        """One rule by its position, or else what `select` gives."""
        if not isinstance(which, int | np.integer):
            return self.select(which)
        if not -len(self) <= which < len(self):
            raise IndexError(f"there is no rule {which} among {len(self):,}")
        return next(iter(self.select(int(which))))

    def __iter__(self) -> Iterator[Rule]:
        for span in spans(len(self), _RULES_UNPACKED):
            part = self.select(slice(*span))
            sides = [frames.python_cells(*self.table.lists(sets), self.labels, frozenset) for sets in part._sides]
            numbers = part._numbers([*COUNT_COLUMNS, "support", "confidence", "lift"])
            yield from map(Rule, *sides, *(column.tolist() for column in numbers.values()))

    def __and__(self, other: "Rules") -> Self:
        """The rules whose two sides are those of a rule of `other`. They keep their order and their counts."""
        return self.select(self._are_in(other)) if isinstance(other, Rules) else NotImplemented

    def __sub__(self, other: "Rules") -> Self:
        """The rules that `other` lacks."""
        return self.select(~self._are_in(other)) if isinstance(other, Rules) else NotImplemented

    @property
    def labels(self) -> item_labels.Labels:
        return self.table.labels

    @property
    def measures(self) -> list[str]:
        """The names of the numeric columns."""
        return [*COUNT_COLUMNS, *MEASURES, *self.extra]

    @property
    def known_measures(self) -> list[str]:
        """The names that `measure` takes: the columns, and the statistics, which it computes if they are none."""
        return [*self.measures, *STATISTICS]

    @functools.cached_property
    def why_empty(self) -> str | None:
        """If a search or `where` left no rule: the threshold that did it. Finding out repeats some of the search."""
        return self.diagnose() if self.diagnose and not len(self) else None

    def sides(self, row: int) -> tuple[item_labels.Labels, item_labels.Labels]:
        """The labels in one rule's antecedent and consequent."""
        return self.table.labels_of(self.antecedents[row]), self.table.labels_of(self.consequents[row])

    def measure(self, name: str) -> NDArray[Any]:
        """One numeric column. Underscores may stand for the spaces in its name."""
        if (known := spelled(name, [*self.known_measures, ITEMWISE_P])) in self.measures:
            return self._numbers([known])[known]
        if known == ITEMWISE_P:
            return self.where(significance=1).extra[known]
        if known == ADJUSTED_P:
            return self.with_statistics().extra[known]
        return statistics.one_statistic(known, *self._whole_counts(), self.n_rows)

    def select(self, which: ArrayLike | slice) -> Self:
        """The rules that a Boolean mask, a slice or row numbers pick, in that order.

        A mask from this result's frame is read by its index, so the frame may have been sorted.
        """
        rows: Any = picked_rows(which, len(self)) if not _is_plain_slice(which) else which
        check_origin(which, self._sides)
        return dataclasses.replace(
            self,
            antecedents=self.antecedents[rows],
            consequents=self.consequents[rows],
            counts=self.counts[rows],
            perfectly_sporadic=None if self.perfectly_sporadic is None else self.perfectly_sporadic[rows],
            extra={name: column[rows] for name, column in self.extra.items()},
        )

    @spells_out_criteria
    def where(
        self,
        *,
        data: Data = None,
        min_support: Number | None = None,
        min_count: int | None = None,
        min_confidence: Number | None = None,
        max_len: int | None = None,
        threads: int | None = None,
        **ranges: Any,
    ) -> Self:
        """The rules that meet any criteria of `find_rules`, and whose measures lie in inclusive ranges.

        An example is `where(consequent="milk", lift=(2, None), drop="unproductive")`. Rules that were read from a file
        need their `data` for `drop`, `significance` and `rarest_item_below`.
        """
        return filtering.where(self, data, min_support, min_count, min_confidence, max_len, threads, ranges)  # type: ignore[return-value]

    def sort(self, by: str, ascending: bool | None = None) -> Self:
        """Ordered by a measure, the best first: the lowest p-values, or else the highest. Ties keep their order."""
        return self.select(self.ranking(len(self), by, ascending))

    def top(self, k: int, by: str = "lift", ascending: bool | None = None) -> Self:
        """The first `k` rules of `sort(by, ascending)`, without sorting them all."""
        return self.select(self.ranking(whole(k, "k"), by, ascending))

    def ranking(self, k: int, by: str, ascending: bool | None) -> Int64s:
        """The positions of the `top` rules. A missing value ranks last."""
        values = self.measure(by)
        return lowest_first(values if is_lowest_first(by, ascending) else -values, k)

    @property
    def n_tests(self) -> int | None:
        """How many rules the search could have formed from its items, up to the longest itemset that it allows."""
        return None if self.space is None else self.space.size

    def with_statistics(self, n_tests: int | None = None, level: Number = statistics.USUAL_LEVEL) -> Self:
        """With a p-value, its correction for `n_tests` tests, and the odds ratio and the relative risk as columns.

        The test is Fisher's, one-sided, and the correction is Benjamini and Hochberg's. The confidence and the two
        ratios get intervals at `level`.
        """
        if n_tests is None:
            if self.space is None:
                raise InputError("give n_tests, the number of rules that were searched to find these")
            n_tests = max(self.space.size, len(self), 1) if len(self) else 1  # `select` can repeat a rule
        return self.with_columns(statistics.statistics(*self._whole_counts(), self.n_rows, n_tests, level))

    def with_columns(self, columns: Mapping[str, NDArray[Any]]) -> Self:
        if any(np.shape(column) != (len(self),) for column in columns.values()):
            raise InputError("every further column needs one value for each rule")
        return dataclasses.replace(self, extra={**self.extra, **columns})

    def evaluate(self, data: Data, *, threads: int | None = None) -> Self:
        """The same rules in the same order, counted in other data. An item that it lacks is in no row there."""
        return evaluation.evaluate(self, data, threads)  # type: ignore[return-value]

    def recommend(
        self,
        baskets: Data,
        k: int = 5,
        *,
        by: str = "confidence",
        ascending: bool | None = None,
        threads: int | None = None,
    ) -> "pd.DataFrame":
        """For each basket, up to `k` items that it lacks, each with the best rule whose antecedent it holds.

        >>> rules = Rules.from_sets([["tea"], ["tea"]], [["jam"], ["milk"]], [2, 3], [4, 4], [5, 5], n_rows=10)
        >>> rules.recommend([["tea"], ["tea", "milk"], ["salt"]], k=1)[["basket", "item", "confidence"]]
           basket  item  confidence
        0       0  milk        0.75
        1       1   jam        0.50
        """
        return recommending.recommend(self, baskets, k, by, ascending, threads)

    def digest(self) -> str:
        """Equal for equal rules and counts, in any order, whichever program found them."""
        keys = digest.fold(self.table.keys(item_labels.hashes(self.labels)), self.table.counts)
        total = 0
        for start, stop in spans(len(self), _RULES_PER_DIGEST_BLOCK):
            antecedents = digest.fold(keys[self.antecedents[start:stop]], self.counts[start:stop].astype(np.int64))
            total += int(digest.fold(antecedents, keys[self.consequents[start:stop]].view(np.int64)).sum())
        return digest.hex_digest(len(self), total)

    def to_frame(self, frozensets: bool = False) -> "pd.DataFrame":
        """The two sides, the three counts and every measure. `frozensets=True` gives mlxtend's form."""
        import pandas as pd

        self._require_room()
        columns = self.side_columns(frozensets) | self._numbers(self.measures)
        if self.perfectly_sporadic is not None:
            kinds = pd.Index(SPORADIC_KINDS)
            columns["sporadic"] = pd.Categorical.from_codes(self.perfectly_sporadic.astype(np.int8), kinds)
        return mark_origin(frames.frame(columns), self._sides)

    def side_columns(self, frozensets: bool = False) -> dict[str, Any]:
        """The frame's first two columns."""
        offsets, items, _, labels = self.table
        columns = [frames.item_column(offsets, items, labels, frozensets, rows=sets) for sets in self._sides]
        return dict(zip(("antecedents", "consequents"), columns, strict=True))

    def to_arrow(self, start: int = 0, stop: int | None = None) -> Any:
        """The frame's columns as an Arrow table, for all the rules or a slice of them."""
        import pyarrow as pa

        part = self.select(slice(start, stop))
        part._require_room()
        sides = {"antecedents": part.antecedents, "consequents": part.consequents}
        columns = {name: frames.list_array(*self.table.lists(sets), self.arrow_labels) for name, sets in sides.items()}
        columns |= {name: wrap(values) for name, values in part._numbers(self.measures).items()}
        if part.perfectly_sporadic is not None:
            kinds = item_labels.to_arrow([*SPORADIC_KINDS])
            columns["sporadic"] = kinds.take(wrap(part.perfectly_sporadic.astype(np.int8)))
        return pa.Table.from_arrays(list(columns.values()), list(columns))

    def plot(
        self,
        label: int = 5,
        by: str = "lift",
        ascending: bool | None = None,
        ax: Any = None,
        *,
        x: str = "support",
        y: str = "confidence",
        color: str = "lift",
    ) -> Any:
        """A scatter plot of three measures, which names the `label` best rules. Returns the axes."""
        from miners.plots.scatter import scatter

        return scatter(self, label, by, ascending, ax, x=x, y=y, color=color)

    def graph(self, top: int = 20, by: str = "lift", ascending: bool | None = None, ax: Any = None) -> Any:
        """The `top` rules as a graph of their items. Returns the axes."""
        from miners.plots.graph import graph

        return graph(self, top, by, ascending, ax)

    @functools.cached_property
    def arrow_labels(self) -> Any:
        return item_labels.to_arrow(self.labels)

    @property
    def _sides(self) -> list[Int32s]:
        return [self.antecedents, self.consequents]

    def _are_in(self, other: "Rules") -> Bools:
        return are_among((self.table, self._sides), (other.table, other._sides))

    def _whole_counts(self) -> tuple[Int64s, Int64s, Int64s]:
        both, antecedent, consequent = self._numbers(COUNT_COLUMNS).values()
        return both, antecedent, consequent

    def _require_room(self) -> None:
        mean_length = len(self.table.items) / max(len(self.table.counts), 1)
        needed = len(self) * (8 * len(self.measures) + 2 * (4 + mean_length * self.table.items.itemsize))
        Budget().require(
            needed, f"a table of {len(self):,} rules", "take top(k) or where(...), or write them to a file"
        )

    def _numbers(self, names: Sequence[str]) -> dict[str, NDArray[Any]]:
        computed = [name for name in names if name not in self.extra]
        columns = measured(computed, self.table.counts, self.antecedents, self.consequents, self.counts, self.n_rows)
        return {name: columns[name] if name in columns else self.extra[name].copy() for name in names}


def _is_plain_slice(which: Any) -> bool:
    """Whether it picks a run of rules, which a view can share."""
    return (
        isinstance(which, slice) and which.step is None and {type(which.start), type(which.stop)} <= {int, type(None)}
    )
