"""The result of every itemset miner."""

import dataclasses
import functools
import operator
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from miners import labels as item_labels
from miners.core import digest, frames
from miners.core.stats import Stats
from miners.core.transactions import Transactions
from miners.errors import InputError
from miners.inputs.baskets import encode_baskets
from miners.inputs.canonical import canonical
from miners.runtime.arrays import Int64s, Ints
from miners.runtime.arrow import wrap
from miners.runtime.memory import Budget
from miners.runtime.threads import run_tasks, spans
from miners.thresholds import Number

if TYPE_CHECKING:
    import pandas as pd

    from miners.rules.result import Rules

BYTES_PER_SET = 20  # its count, and its offset and support in a frame
_SETS_PER_BLOCK = 1 << 20
_SETS_WORTH_THREADS = 500_000
_SETS_SHOWN = 10


class Level(NamedTuple):
    """The sets of one length: a row of codes and a count for each."""

    sets: Ints
    counts: Ints


def code_type(n_items: int) -> np.dtype[np.signedinteger[Any]]:
    """The narrowest type for the codes of so many items. It is signed, as Arrow's dictionaries prefer."""
    return np.dtype(np.int8 if n_items <= 2**7 else np.int16 if n_items <= 2**15 else np.int32)


def require_room(budget: Budget, sizes: ArrayLike, n_items: int) -> None:
    """Refuse a result that has at least `sizes[k - 1]` sets of each length k, if it and its frame would not fit."""
    width = code_type(n_items).itemsize
    sizes = np.asarray(sizes, np.float64)
    needed = float(sizes @ (BYTES_PER_SET + width * np.arange(1, len(sizes) + 1)))
    if not budget.allows(needed):
        total = sizes.sum()
        budget.require(
            needed, f"at least {total:,.0f} itemsets" if total < 2**53 else f"over {total * 0.99:.2g} itemsets"
        )


def sorted_level(level: Level) -> Level:
    """Put sets of one length, and the codes within each, in the canonical order."""
    sets = np.sort(level.sets, axis=1)
    order = np.lexsort(sets.T.astype(code_type(sets.max(initial=0) + 1)))  # narrow keys are sorted by radix
    return Level(sets[order, ::-1], level.counts[order])


@dataclass(frozen=True, eq=False, repr=False)
class Itemsets:
    """Sets of items with their counts, as flat arrays.

    The order is canonical: by length, then by codes. Within a set the codes descend, so its rarest item is first.
    """

    items: Ints
    counts: Int64s
    sizes: tuple[int, ...]  # how many sets have one item, two items, ...
    labels: item_labels.Labels
    n_rows: int
    min_count: int
    stats: Stats = field(default_factory=Stats)
    max_support: Fraction | None = None  # applied to the rules
    # Rules need the count of every subset. `has_subsets` says that these sets and `parts` hold them all between
    # them; if not, the missing ones are counted in `data`.
    has_subsets: bool = True
    parts: "Itemsets | None" = None
    data: Transactions | None = None
    covers_frequent: bool = False  # their subsets are all the frequent sets of `data`, which are quicker to mine

    @classmethod
    def from_levels(cls, levels: Sequence[Level], labels: item_labels.Labels, n_rows: int, **fields: Any) -> Self:
        """From the sets of length 1, 2, ..., each level in the canonical order. Only the labels in use are kept."""
        sizes = np.trim_zeros([len(counts) for _, counts in levels], "b")
        n_items = 1 + max((int(sets[-1, 0]) for sets, _ in levels if len(sets)), default=-1)
        flat = [np.empty(0, np.int8), *(sets.ravel() for sets, _ in levels)]
        items = np.concatenate(flat, dtype=code_type(n_items), casting="unsafe")
        counts = np.concatenate([np.empty(0, np.int64), *(counts for _, counts in levels)], dtype=np.int64)
        return cls(items, counts, tuple(sizes), labels[:n_items], n_rows, **fields)

    @classmethod
    def from_sets(
        cls, sets: Any, counts: ArrayLike, *, n_rows: int | None = None, data: Transactions | None = None
    ) -> Self:
        """From collections of labels in any order. Give the `data` that they were counted in, or its `n_rows`."""
        offsets, codes, labels, _ = canonical(encode_baskets(sets))
        counts, lengths = np.asarray(counts, np.int64), np.diff(offsets)
        if len(counts) != len(lengths) or not lengths.all():
            raise InputError("every itemset needs at least one item, and one count")
        if data is not None:
            n_rows, codes, labels = len(data), np.array(data.codes_of(labels), np.int32)[codes], data.labels
        elif n_rows is not None:
            # An item's own count is the largest of its sets', so a complete result gets its miner's codes back.
            largest = np.zeros(len(labels), np.int64)
            np.maximum.at(largest, codes, np.repeat(counts, lengths))
            by_label = np.array(item_labels.sorted_positions(labels), np.int64)
            order = by_label[np.argsort(-largest[by_label], kind="stable")]
            codes, labels = np.argsort(order).astype(np.int32)[codes], [labels[code] for code in order]
        else:
            raise InputError("give the data that the itemsets were counted in, or n_rows")
        levels = levels_of(offsets, codes, counts)
        min_count = int(counts.min(initial=n_rows + 1))
        return cls.from_levels(levels, labels, n_rows, min_count=min_count, has_subsets=False, data=data)

    def __len__(self) -> int:
        return len(self.counts)

    def __repr__(self) -> str:
        return f"<Itemsets: {len(self):,} sets of up to {len(self.sizes)} items, from {self.n_rows:,} rows>"

    def _repr_html_(self) -> str:
        return frames.preview(self, self.select(np.arange(min(len(self), _SETS_SHOWN))).to_frame(), _SETS_SHOWN)

    def level(self, length: int) -> Level:
        """Views of the sets with `length` items."""
        shorter, size = self.sizes[: length - 1], sum(self.sizes[length - 1 : length])
        first, first_item = sum(shorter), sum(k * n for k, n in enumerate(shorter, 1))
        sets = self.items[first_item : first_item + size * length].reshape(size, length)
        return Level(sets, self.counts[first : first + size])

    def levels(self) -> Iterator[Level]:
        return map(self.level, range(1, len(self.sizes) + 1))

    def lengths(self) -> Ints:
        return np.repeat(np.arange(1, len(self.sizes) + 1, dtype=code_type(len(self.sizes) + 1)), self.sizes)

    def rarest_items(self) -> Ints:
        return np.concatenate([self.items[:0], *(sets[:, 0] for sets, _ in self.levels())])

    def commonest_items(self) -> Ints:
        return np.concatenate([self.items[:0], *(sets[:, -1] for sets, _ in self.levels())])

    def select(self, which: ArrayLike) -> Self:
        """The sets that a Boolean mask or row numbers pick, in the canonical order. They can still give rules."""
        which, picked = np.asarray(which), np.zeros(len(self), np.bool_)
        picked[which if which.dtype == np.bool_ else which.astype(np.int64)] = True
        masks = np.split(picked, np.cumsum(self.sizes, dtype=np.int64))
        levels = [Level(sets[mask], counts[mask]) for (sets, counts), mask in zip(self.levels(), masks, strict=False)]
        chosen = self.from_levels(levels, self.labels, self.n_rows, min_count=self.min_count)
        arrays = {"items": chosen.items, "counts": chosen.counts, "sizes": chosen.sizes, "labels": chosen.labels}
        return dataclasses.replace(self, **arrays, parts=self)  # type: ignore[arg-type]

    def digest(self) -> str:
        """Equal for equal sets and counts, whichever program found them."""
        item_keys, total = item_labels.hashes(self.labels), 0
        for start, stop in spans(len(self), _SETS_PER_BLOCK):
            total += int(
                digest.fold(digest.set_keys(*self.lists(start, stop), item_keys), self.counts[start:stop]).sum()
            )
        return digest.hex_digest(len(self), total)

    def lists(self, start: int = 0, stop: int | None = None) -> tuple[Ints, Ints]:
        """The offsets and codes of the sets from `start` to `stop`."""
        bounds = np.cumsum([0, *self.sizes])
        start, stop, _ = slice(start, stop).indices(len(self))
        lengths = np.arange(1, len(bounds))
        first_item = int(np.diff(bounds.clip(0, start)) @ lengths)
        sizes = np.diff(bounds.clip(start, max(start, stop)))
        n_entries = int(sizes @ lengths)
        offsets = np.empty(sizes.sum() + 1, frames.offset_type(n_entries))
        frames.fill_offsets(sizes, offsets)
        return offsets, self.items[first_item : first_item + n_entries]

    def to_frame(self, frozensets: bool = False) -> "pd.DataFrame":
        """The columns itemsets, count and support. `frozensets=True` gives mlxtend's form."""
        parts: list[Callable[[], Any]] = [self.lists, lambda: self._supports(self.counts)]
        (offsets, codes), supports = run_tasks(operator.call, parts, None if len(self) > _SETS_WORTH_THREADS else 1)
        cells = frames.item_column(offsets, codes, self.labels, frozensets)
        return frames.frame({"itemsets": cells, "count": self._count_column, "support": supports})

    def to_arrow(self, start: int = 0, stop: int | None = None) -> Any:
        """The frame's columns as an Arrow table, for all the sets or a slice of them."""
        import pyarrow as pa

        counts = self.counts[start:stop]
        cells = frames.list_array(*self.lists(start, stop), self.arrow_labels)
        columns = [cells, wrap(counts), wrap(self._supports(counts))]
        return pa.Table.from_arrays(columns, ["itemsets", "count", "support"])

    def to_dict(self) -> dict[frozenset[Hashable], int]:
        return dict(zip(frames.python_cells(*self.lists(), self.labels, frozenset), self.counts.tolist(), strict=True))

    def rules(self, min_confidence: Number, *, threads: int | None = None, **criteria: Any) -> "Rules":
        """Every split of a set into antecedent and consequent that meets the criteria.

        `min_confidence` is inclusive; `lift_above` and `max_support` are strict. `miners.rules.criteria.Criteria`
        lists the others: the items and lengths of each side, `drop` for redundant rules, and the `top` k.
        """
        from miners.rules.generate import RuleGenerator

        return RuleGenerator.of(self, min_confidence, threads, **criteria).rules()

    def count_rules(self, min_confidence: Number, *, threads: int | None = None, **criteria: Any) -> int:
        """`len(self.rules(...))`, without storing them."""
        from miners.rules.generate import RuleGenerator

        return RuleGenerator.of(self, min_confidence, threads, **criteria).count()

    @functools.cached_property
    def arrow_labels(self) -> Any:
        return item_labels.to_arrow(self.labels)

    @functools.cached_property
    def _count_column(self) -> "pd.Series[int]":
        """While this Series lives, pandas copies the counts before it lets anyone write to a frame that shares them."""
        import pandas as pd

        return pd.Series(self.counts, copy=False)

    def _supports(self, counts: Int64s) -> Any:
        return counts / max(self.n_rows, 1)


def levels_of(offsets: Ints, codes: Ints, counts: Ints) -> list[Level]:
    """Group sets of mixed lengths, in any order, into canonical levels."""
    lengths = np.diff(offsets)
    by_length = np.argsort(lengths, kind="stable")
    groups = np.split(by_length, np.bincount(lengths).cumsum())[1:-1]
    return [
        sorted_level(Level(codes[offsets[rows, None] + np.arange(length)], counts[rows]))
        for length, rows in enumerate(groups, 1)
    ]
