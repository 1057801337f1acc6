"""The result of every rule miner."""

import dataclasses
import functools
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from miners import labels as item_labels
from miners.core import digest, frames
from miners.errors import InputError
from miners.inputs.baskets import encode_baskets
from miners.rules.measures import COUNT_COLUMNS, MEASURES, Counts, spelled
from miners.rules.space import SearchSpace
from miners.rules.table import SetTable
from miners.runtime.arrays import Bools, Int32s
from miners.runtime.arrow import wrap
from miners.runtime.memory import Budget
from miners.runtime.threads import run_tasks, spans
from miners.thresholds import Number, whole

if TYPE_CHECKING:
    import pandas as pd

SPORADIC_KINDS = ("imperfectly", "perfectly")

_RULES_PER_BLOCK = 1 << 15  # the measures' intermediate arrays stay in the cache
_RULES_PER_DIGEST_BLOCK = 1 << 20
_RULES_SHOWN = 10


@dataclass(frozen=True, eq=False, repr=False)
class Rules:
    """Association rules, as flat arrays: each side is a position in `table`, and measures are computed on demand.

    Mined rules come in one canonical order: that of their itemsets, then by consequent.
    """

    table: SetTable
    antecedents: Int32s
    consequents: Int32s
    counts: Int32s
    n_rows: int
    perfectly_sporadic: Bools | None = None  # where a max_support applies: is every item below it?
    extra: Mapping[str, NDArray[Any]] = field(default_factory=dict)  # more numeric columns, such as p-values
    space: SearchSpace | None = None  # of the search that found them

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
        **fields: Any,
    ) -> Self:
        """From two columns of collections of labels, and their counts. The order is kept."""
        sides = encode_baskets(antecedents), encode_baskets(consequents)
        code_by_label: dict[Hashable, int] = {}
        recodings = [[code_by_label.setdefault(label, len(code_by_label)) for label in side.labels] for side in sides]
        lengths = np.concatenate([np.diff(side.offsets) for side in sides])
        side_counts = np.concatenate([np.asarray(antecedent_counts, np.int64), np.asarray(consequent_counts, np.int64)])
        counts = np.asarray(counts, np.int32)
        is_padded = any((side.codes < 0).any() for side in sides)
        if is_padded or not lengths.all() or not len(lengths) == len(side_counts) == 2 * len(counts):
            raise InputError("every rule needs an antecedent and a consequent without missing items, and three counts")
        items = np.concatenate(
            [np.array(new, np.int32)[side.codes] for new, side in zip(recodings, sides, strict=True)]
        )
        table = SetTable(np.concatenate([[0], lengths.cumsum()]), items, side_counts, list(code_by_label))
        positions = np.arange(len(lengths), dtype=np.int32)
        return cls(table, positions[: len(counts)], positions[len(counts) :], counts, n_rows, **fields)

    def __len__(self) -> int:
        return len(self.counts)

    def __repr__(self) -> str:
        return f"<Rules: {len(self):,} rules, from {self.n_rows:,} rows>"

    def _repr_html_(self) -> str:
        return frames.preview(self, self.select(slice(_RULES_SHOWN)).to_frame(), _RULES_SHOWN)

    @property
    def labels(self) -> item_labels.Labels:
        return self.table.labels

    @property
    def measures(self) -> list[str]:
        """The names of the numeric columns."""
        return [*COUNT_COLUMNS, *MEASURES, *self.extra]

    def sides(self, row: int) -> tuple[item_labels.Labels, item_labels.Labels]:
        """The labels in one rule's antecedent and consequent."""
        return self.table.labels_of(self.antecedents[row]), self.table.labels_of(self.consequents[row])

    def measure(self, name: str) -> NDArray[Any]:
        """One numeric column. Underscores may stand for the spaces in its name."""
        known = spelled(name, self.measures)
        return self._numbers([known])[known]

    def select(self, which: ArrayLike | slice) -> Self:
        """The rules that a Boolean mask, a slice or row numbers pick, in that order."""
        rows: Any = which if isinstance(which, slice) else np.asarray(which) if np.size(which) else slice(0)
        return dataclasses.replace(
            self,
            antecedents=np.ascontiguousarray(self.antecedents[rows]),
            consequents=np.ascontiguousarray(self.consequents[rows]),
            counts=np.ascontiguousarray(self.counts[rows]),
            perfectly_sporadic=None if self.perfectly_sporadic is None else self.perfectly_sporadic[rows],
            extra={name: column[rows] for name, column in self.extra.items()},
        )

    def where(self, **ranges: tuple[float | None, float | None]) -> Self:
        """The rules whose measures lie in inclusive ranges, as in `where(lift=(2, None), support=(None, 0.1))`."""
        kept = np.ones(len(self), np.bool_)
        for name, bounds in ranges.items():
            is_pair = isinstance(bounds, tuple | list) and len(bounds) == 2
            if not is_pair or any(isinstance(bound, str) or bound != bound for bound in bounds):
                raise InputError(f"give {name} as (lowest, highest), with None for no limit, not {bounds!r}")
            values = self.measure(name)
            for bound, compare in zip(bounds, (np.greater_equal, np.less_equal), strict=True):
                if bound is not None:
                    kept &= compare(values, bound)
        return self.select(kept)

    def sort(self, by: str, ascending: bool = False) -> Self:
        """Ordered by a measure, the highest first. Ties keep their order."""
        values = self.measure(by)
        return self.select(np.argsort(values if ascending else -values, kind="stable"))

    def top(self, k: int, by: str = "lift", ascending: bool = False) -> Self:
        """The first `k` rules of `sort(by, ascending)`, without sorting them all."""
        values = self.measure(by) if ascending else -self.measure(by)
        rows = np.arange(len(self)) if whole(k, "k") >= len(self) else _lowest(values, k)
        return self.select(rows[np.argsort(values[rows], kind="stable")])

    @property
    def n_tests(self) -> int | None:
        """How many rules the search could have formed from its items, up to the longest itemset that it met."""
        return None if self.space is None else self.space.size()

    def with_statistics(self, n_tests: int | None = None, level: Number = 0.95) -> Self:
        """With four more columns: a p-value, its correction for `n_tests` tests, and an interval for the confidence.

        The test is Fisher's, one-sided; the correction is Benjamini and Hochberg's; the interval is Wilson's.
        """
        from miners.rules.statistics import statistics

        if n_tests is None:
            if self.space is None:
                raise InputError("give n_tests, the number of rules that were searched to find these")
            n_tests = max(self.space.size(), len(self), 1)  # `select` can repeat a rule
        both, antecedent, consequent = self._numbers(COUNT_COLUMNS).values()
        columns = statistics(both, antecedent, consequent, self.n_rows, n_tests, level)
        return dataclasses.replace(self, extra={**self.extra, **columns})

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
        sides = run_tasks(self.table.lists, [self.antecedents, self.consequents], self._threads())
        antecedents, consequents = (frames.item_column(*side, self.labels, frozensets) for side in sides)
        columns = {"antecedents": antecedents, "consequents": consequents, **self._numbers(self.measures)}
        if self.perfectly_sporadic is not None:
            kinds = pd.Index(SPORADIC_KINDS)
            columns["sporadic"] = pd.Categorical.from_codes(self.perfectly_sporadic.astype(np.int8), kinds)
        return frames.frame(columns)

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

    def plot(self, *args: Any, **options: Any) -> Any:
        """A scatter plot of support, confidence and lift. See `miners.plots.scatter.scatter` for the options."""
        from miners.plots.scatter import scatter

        return scatter(self, *args, **options)

    @functools.cached_property
    def arrow_labels(self) -> Any:
        return item_labels.to_arrow(self.labels)

    def _threads(self) -> int | None:
        return None if len(self) > 2 * _RULES_PER_BLOCK else 1

    def _require_room(self) -> None:
        mean_length = len(self.table.items) / max(len(self.table.counts), 1)
        needed = len(self) * (8 * len(self.measures) + 2 * (4 + mean_length * self.table.items.itemsize))
        Budget().require(
            needed, f"a table of {len(self):,} rules", "take top(k) or where(...), or write them to a file"
        )

    def _numbers(self, names: Sequence[str]) -> dict[str, NDArray[Any]]:
        computed = [name for name in names if name not in self.extra]
        # One allocation gets huge pages, which are several times quicker to fill.
        lines = zip(computed, np.empty((len(computed), len(self))), strict=True)
        columns = {name: line.view(np.int64) if name in COUNT_COLUMNS else line for name, line in lines}

        def fill(block: tuple[int, int]) -> None:
            rows, of_set = slice(*block), self.table.counts
            exact = self.counts[rows], of_set.take(self.antecedents[rows]), of_set.take(self.consequents[rows])
            counts = Counts._make([*(column.astype(np.float64) for column in exact), float(self.n_rows)])
            for name, column in columns.items():
                column[rows] = MEASURES[name](counts) if name in MEASURES else exact[COUNT_COLUMNS.index(name)]

        run_tasks(fill, spans(len(self), _RULES_PER_BLOCK), self._threads(), "measuring rules")
        return {name: columns[name] if name in columns else self.extra[name].copy() for name in names}


def _lowest(values: NDArray[Any], k: int) -> NDArray[np.intp]:
    """The ascending positions of the `k` lowest values, the earliest among ties."""
    last = np.partition(values, k - 1)[k - 1]
    below = np.flatnonzero(values < last)
    return np.sort(np.concatenate([below, np.flatnonzero(values == last)[: k - len(below)]]))
