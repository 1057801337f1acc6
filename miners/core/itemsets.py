"""The result of every itemset miner."""

import dataclasses
import functools
import operator
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import TYPE_CHECKING, Any, NamedTuple, Self, Unpack, overload

import numpy as np
from numpy.typing import ArrayLike

from miners import labels as item_labels
from miners.core import digest, frames, itemset_criteria
from miners.core.consistency import check_itemsets, checked_n_rows, whole_counts
from miners.core.item_names import ItemNames, Items
from miners.core.query import Data, as_transactions
from miners.core.rule_keywords import RuleKeywords, spells_out_criteria
from miners.core.selection import Range, check_origin, lowest_first, mark_origin, picked_rows
from miners.core.set_table import SetTable, are_among
from miners.core.stats import Stats
from miners.core.transactions import Transactions
from miners.errors import InputError
from miners.inputs.baskets import encode_baskets
from miners.inputs.canonical import canonical
from miners.runtime.arrays import Bools, Int64s, Ints
from miners.runtime.arrow import wrap
from miners.runtime.memory import Budget
from miners.runtime.threads import run_tasks, spans
from miners.thresholds import Number, whole

if TYPE_CHECKING:
    import pandas as pd

    from miners.rules.result import Rules

BYTES_PER_SET = 20  # its count, and its offset and support in a frame
_SETS_PER_BLOCK = 1 << 20
_SETS_WORTH_THREADS = 500_000
_SETS_SHOWN = 10
_SETS_UNPACKED = 4096  # at a time, when iterating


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


@dataclass(frozen=True)
class Itemset:
    """One of the sets, as indexing and iterating give it."""

    items: frozenset[Hashable]
    count: int
    support: float


@dataclass(frozen=True, eq=False, repr=False)
class Itemsets:
    """Sets of items with their counts, as flat arrays.

    The order is canonical: by length, then by codes. Within a set the codes descend, so its rarest item is first.

    >>> sets = Itemsets.from_sets([["tea", "milk"], ["milk"], ["tea"]], [2, 2, 3], n_rows=4)
    >>> sets.labels, sets.sizes, sets.items.tolist(), sets.counts.tolist()
    (['tea', 'milk'], (2, 1), [0, 1, 1, 0], [3, 2, 2])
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
    is_trusted: bool = False  # true of what a miner made; any other sets are checked

    def __post_init__(self) -> None:
        if not self.is_trusted:
            is_complete = check_itemsets(self)
            if self.parts is None:
                object.__setattr__(self, "has_subsets", is_complete)

    @classmethod
    def from_levels(cls, levels: Sequence[Level], labels: item_labels.Labels, n_rows: int, **fields: Any) -> Self:
        """From the sets of length 1, 2, ..., each level in the canonical order. Only the labels in use are kept."""
        sizes = np.trim_zeros([len(counts) for _, counts in levels], "b")
        n_items = 1 + max((int(sets[-1, 0]) for sets, _ in levels if len(sets)), default=-1)
        flat = [np.empty(0, np.int8), *(sets.ravel() for sets, _ in levels)]
        items = np.concatenate(flat, dtype=code_type(n_items), casting="unsafe")
        counts = np.concatenate([np.empty(0, np.int64), *(counts for _, counts in levels)], dtype=np.int64)
        fields.setdefault("is_trusted", True)
        return cls(items, counts, tuple(sizes), labels[:n_items], n_rows, **fields)

    @classmethod
    def from_sets(
        cls,
        sets: Any,
        counts: ArrayLike,
        *,
        n_rows: int | None = None,
        data: Data = None,
        check: bool = True,
    ) -> Self:
        """From collections of labels in any order. Give the `data` that they were counted in, or its `n_rows`.

        Repeated sets and impossible counts are refused. `check=False` keeps them, so that a wrong answer can be shown.
        """
        offsets, codes, labels, _ = canonical(encode_baskets(sets))
        counts, lengths = whole_counts(counts), np.diff(offsets)
        if len(counts) != len(lengths) or not lengths.all():
            raise InputError("every itemset needs at least one item, and one count")
        if data is not None:
            data = as_transactions(data)
            n_rows, codes, labels = len(data), np.array(data.codes_of(labels), np.int32)[codes], data.labels
        elif n_rows is not None:
            n_rows = checked_n_rows(n_rows)
            # An item's own count is the largest of its sets', so a complete result gets its miner's codes back.
            largest = np.zeros(len(labels), np.int64)
            np.maximum.at(largest, codes, np.repeat(counts, lengths))
            by_label = np.array(item_labels.sorted_positions(labels), np.int64)
            order = by_label[np.argsort(-largest[by_label], kind="stable")]
            codes, labels = np.argsort(order).astype(np.int32)[codes], [labels[code] for code in order]
        else:
            raise InputError("give the data that the itemsets were counted in, or n_rows")
        levels = levels_of(offsets, codes, counts)
        fields = {"min_count": int(counts.min(initial=n_rows + 1)), "has_subsets": False, "is_trusted": not check}
        return cls.from_levels(levels, labels, n_rows, data=data, **fields)

    def __len__(self) -> int:
        return len(self.counts)

    def __repr__(self) -> str:
        return f"<Itemsets: {len(self):,} sets of up to {len(self.sizes)} items, from {self.n_rows:,} rows>"

    @overload
    def __getitem__(self, which: int) -> Itemset: ...
    @overload
    def __getitem__(self, which: ArrayLike | slice) -> Self: ...
    def __getitem__(self, which: Any) -> Itemset | Self:
        """One set by its position, or else what `select` gives."""
        if not isinstance(which, int | np.integer):
            return self.select(which)
        if not -len(self) <= which < len(self):
            raise IndexError(f"there is no itemset {which} among {len(self):,}")
        return self._unpacked(position := int(which) % len(self), position + 1)[0]

    def __iter__(self) -> Iterator[Itemset]:
        for span in spans(len(self), _SETS_UNPACKED):
            yield from self._unpacked(*span)

    def __and__(self, other: "Itemsets") -> Self:
        """The sets that `other` has too, with their counts here."""
        return self.select(self._are_in(other)) if isinstance(other, Itemsets) else NotImplemented

    def __sub__(self, other: "Itemsets") -> Self:
        """The sets that `other` lacks."""
        return self.select(~self._are_in(other)) if isinstance(other, Itemsets) else NotImplemented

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

    def families(self) -> list["Itemsets"]:
        """These sets, their `parts`, and the parts of those."""
        return [self, *([] if self.parts is None else self.parts.families())]

    def known_labels(self) -> item_labels.Labels:
        """The items that were searched. A result keeps only the labels that it uses; its source knows the others."""
        frequent = [] if self.data is None else self.data.labels[: self.data.n_reaching(self.min_count)]
        return max(self.labels, frequent, [] if self.parts is None else self.parts.known_labels(), key=len)

    def item_names(self) -> ItemNames:
        """The items that criteria may name."""
        return ItemNames(self.known_labels(), "itemset") if self.data is None else ItemNames(self.data.labels)

    def item_counts(self) -> Int64s:
        """For each of `item_names`, its count, or 0 if that is not known."""
        if self.data is not None:
            return self.data.item_counts
        counts = np.zeros(len(self.known_labels()), np.int64)
        for singles in (family.level(1) for family in self.families()):
            counts[singles.sets[:, 0]] = singles.counts
        return counts

    def select(self, which: ArrayLike | slice) -> Self:
        """The sets that a Boolean mask, a slice or row numbers pick, in the canonical order. They still give rules."""
        picked = np.zeros(len(self), np.bool_)
        picked[picked_rows(which, len(self))] = True
        check_origin(which, [self.items])
        masks = np.split(picked, np.cumsum(self.sizes, dtype=np.int64))
        levels = [Level(sets[mask], counts[mask]) for (sets, counts), mask in zip(self.levels(), masks, strict=False)]
        chosen = self.from_levels(levels, self.labels, self.n_rows, min_count=self.min_count)
        arrays = {"items": chosen.items, "counts": chosen.counts, "sizes": chosen.sizes, "labels": chosen.labels}
        return dataclasses.replace(self, **arrays, parts=self)  # type: ignore[arg-type]

    def where(
        self,
        *,
        min_support: Number | None = None,
        min_count: int | None = None,
        max_support: Number | None = None,
        count: Range | None = None,
        support: Range | None = None,
        min_len: int | None = None,
        max_len: int | None = None,
        items_from: Items = None,
        has: Items = None,
        exclude: Items = None,
        rarest_item_below: Number | None = None,
        top: int | None = None,
        data: Data = None,
    ) -> Self:
        """The sets that meet all the criteria, which mean what they do for rules. `top` keeps the highest counts.

        Sets that were read from a file may need their `data` for `rarest_item_below`.
        """
        kept = itemset_criteria.meet_counts(self, min_support, min_count, max_support, count, support)
        kept &= itemset_criteria.meet_lengths(self, min_len, max_len)
        kept &= itemset_criteria.meet_names(self, items_from, has, exclude)
        if rarest_item_below is not None:
            kept &= itemset_criteria.hold_a_rare_item(self, rarest_item_below, data)
        rows = np.flatnonzero(kept)
        return self.select(rows if top is None else rows[lowest_first(-self.counts[rows], whole(top, "top"))])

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
        frame = frames.frame({"itemsets": cells, "count": self._count_column, "support": supports})
        return mark_origin(frame, [self.items])

    def to_arrow(self, start: int = 0, stop: int | None = None) -> Any:
        """The frame's columns as an Arrow table, for all the sets or a slice of them."""
        import pyarrow as pa

        counts = self.counts[start:stop]
        cells = frames.list_array(*self.lists(start, stop), self.arrow_labels)
        columns = [cells, wrap(counts), wrap(self._supports(counts))]
        return pa.Table.from_arrays(columns, ["itemsets", "count", "support"])

    def to_dict(self) -> dict[frozenset[Hashable], int]:
        return dict(zip(frames.python_cells(*self.lists(), self.labels, frozenset), self.counts.tolist(), strict=True))

    @spells_out_criteria
    def rules(self, min_confidence: Number, *, threads: int | None = None, **criteria: Unpack[RuleKeywords]) -> "Rules":
        """Every split of a set into antecedent and consequent that meets the criteria, which `find_rules` explains."""
        from miners.rules.from_itemsets import rules_of

        return rules_of(self, min_confidence, threads, criteria)

    @spells_out_criteria
    def rule_batches(
        self, min_confidence: Number, *, threads: int | None = None, **criteria: Unpack[RuleKeywords]
    ) -> Iterator["Rules"]:
        """The same rules in the same order, a batch at a time, so that they need not fit in memory."""
        from miners.rules.from_itemsets import rule_batches_of

        return rule_batches_of(self, min_confidence, threads, criteria)

    @spells_out_criteria
    def count_rules(
        self, min_confidence: Number, *, threads: int | None = None, **criteria: Unpack[RuleKeywords]
    ) -> int:
        """`len(self.rules(...))`, without storing them."""
        from miners.rules.from_itemsets import count_rules_of

        return count_rules_of(self, min_confidence, threads, criteria)

    @functools.cached_property
    def arrow_labels(self) -> Any:
        return item_labels.to_arrow(self.labels)

    @functools.cached_property
    def _count_column(self) -> "pd.Series[int]":
        """While this Series lives, pandas copies the counts before it lets anyone write to a frame that shares them."""
        import pandas as pd

        return pd.Series(self.counts, copy=False)

    def _unpacked(self, start: int, stop: int) -> list[Itemset]:
        sets, counts = frames.python_cells(*self.lists(start, stop), self.labels, frozenset), self.counts[start:stop]
        return list(map(Itemset, sets, counts.tolist(), self._supports(counts).tolist()))

    def _are_in(self, other: "Itemsets") -> Bools:
        return are_among(*((SetTable.of([sets]), [np.arange(len(sets), dtype=np.int32)]) for sets in (self, other)))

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
