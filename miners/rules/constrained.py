"""Mining only the itemsets that can give a wanted rule, all at once or a portion at a time.

Those of their subsets that this misses, such as an antecedent of common items, are counted later in the whole data.
"""

import dataclasses
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from miners.algorithms.eclat.api import count_frequent, frequent_sets
from miners.core.itemsets import Itemsets
from miners.core.query import Query
from miners.core.set_table import SetTable
from miners.errors import TooLargeError
from miners.rules.generate import RuleSource
from miners.rules.projection import RuleProjection
from miners.rules.splits import REQUIRED
from miners.rules.template import Template
from miners.runtime.arrays import Bools, Words
from miners.runtime.memory import Budget

_BYTES_PER_SET, _BYTES_PER_ITEM = 96, 8  # for each set in the generator's table and index, copies included
_SETS_PER_PORTION = 1 << 20
_MOST_HALVINGS = 8
_SETS_MEASURED = 1 << 30  # to find the longest; no memory holds more for their rules
_LONGEST_SPLIT = 64  # a longer set has too many subsets to give rules


class Portion(NamedTuple):
    """The sets of `projection` whose first item, which has their highest code, is `first` or a later one."""

    projection: RuleProjection
    first: int
    with_empty: bool  # whether the held items alone are one of the sets


class ConstrainedSearch:
    """`min_count` may be raised and `max_len` lowered between portions."""

    def __init__(self, query: Query, template: Template) -> None:
        """The template is over the frequent items."""
        self.data, self.threads, self.min_count = query.data, query.threads, query.min_count
        self.max_len, self._template, self._labels = template.longest, template, query.data.labels[: query.n_frequent]
        self.portion_size, budget = _SETS_PER_PORTION, Budget()
        while self.portion_size > 1 and not budget.allows(4 * self.portion_size * _BYTES_PER_SET):
            self.portion_size //= 2
        # Of the groups that every itemset needs an item from, the search follows the scarcest.
        needs = map(self._over_all_items, template.itemset_needs())
        self._one_of = min(needs, key=lambda items: self.data.item_counts[items].sum(), default=None)
        roles, projection = template.sides.roles, RuleProjection.whole(self.data)
        if self._one_of is not None or not roles.all() or template.sides.n_required:
            allowed, required = self._over_all_items(roles > 0), self._over_all_items(roles >= REQUIRED)
            projection = projection.narrowed(allowed, required, self._one_of, self.min_count, self.threads)
        first = 0 if self._one_of is None else int(np.append(self._one_of[projection.codes], True).argmax())
        self.everything = Portion(projection, first, with_empty=True)

    def mine(self, portion: Portion) -> RuleSource:
        """A portion's sets, in the codes of the whole data."""
        projection, data, marks = portion.projection, self.data, self._marks(portion)
        found, n_held = frequent_sets(self.query_of(projection), portion.first), len(projection.held)
        _require_room_for_rules(found, n_held)
        if projection.data is data:
            itemsets = dataclasses.replace(found, data=data, has_subsets=not marks.any())
        else:
            with_empty = portion.with_empty and len(projection.data) >= self.min_count and n_held <= self.max_len
            one_of = np.ones(data.n_items, np.bool_) if self._one_of is None else self._one_of
            fields = {"min_count": self.min_count, "data": data, "has_subsets": not marks.any()}
            itemsets = Itemsets.from_levels(
                projection.restored(found, one_of, with_empty), data.labels, len(data), **fields
            )
        return RuleSource(itemsets, self._template, self._labels, self.threads, marks)

    def sizes(self, portion: Portion, most: int, max_len: int | None = None) -> Counter[int] | None:
        """How many sets a portion has of each length, without the held items; None if there are more than `most`."""
        try:
            return Counter(count_frequent(self.query_of(portion.projection, max_len), portion.first, most))
        except TooLargeError:
            return None

    def portions(self) -> Iterator[Portion]:
        """All the sets, in portions that are small enough for the memory."""
        return self._halved(self.everything)

    def query_of(self, projection: RuleProjection, max_len: int | None = None) -> Query:
        max_len, data = (max_len or self.max_len) - len(projection.held), projection.data
        n_items = data.n_reaching(self.min_count) if data is self.data else data.n_items
        return Query(data, self.min_count, max(max_len, 1), self.threads, n_items if max_len > 0 else 0)

    def sure_part(self, min_count: int, max_len: int) -> Query:
        """A query whose sets would all be visited at these limits, for a forecast that errs on the short side."""
        projection, first, _ = self.everything
        if self._one_of is not None:  # those that hold the commonest of the needed items
            is_first = np.arange(projection.data.n_items) == first
            projection = projection.narrowed(~is_first, is_first, None, min_count, self.threads)
        return dataclasses.replace(self.query_of(projection, max_len), min_count=min_count)

    def _halved(self, portion: Portion) -> Iterator[Portion]:
        """Halve the range of first items until it has few sets. One item with too many is held, and its rows cut up."""
        projection, first, _ = portion = self._cut(portion, portion.projection.data.n_items)
        n_items = projection.data.n_items
        # Each held item doubles the subsets that the rules need.
        if self.sizes(portion, max(self.portion_size >> min(len(projection.held), _MOST_HALVINGS), 1)) is not None:
            yield portion
        elif n_items - first > 1:
            middle = (first + n_items) // 2
            yield from self._halved(self._cut(portion, middle))
            yield from self._halved(Portion(projection, middle, with_empty=False))
        else:
            is_last = np.arange(n_items) == first
            rows_of_last = projection.narrowed(~is_last, is_last, None, self.min_count, self.threads)
            yield from self._halved(Portion(rows_of_last, 0, with_empty=True))

    def _cut(self, portion: Portion, stop: int) -> Portion:
        """Without the items from `stop` on, and those that a risen minimum count has ruled out."""
        counts = portion.projection.data.item_counts
        kept = (np.arange(len(counts)) < stop) & (counts >= self.min_count)
        projection = portion.projection.narrowed(kept, np.zeros_like(kept), None, self.min_count, self.threads)
        return portion._replace(projection=projection, first=int(kept[: portion.first].sum()))

    def _over_all_items(self, of_frequent: Bools) -> Bools:
        return np.pad(of_frequent, (0, self.data.n_items - len(of_frequent)))

    def _marks(self, portion: Portion) -> Words:
        """A bit for each group of items that every set of the portion has one of."""
        marks, held = np.zeros(self.data.n_items, np.uint64), portion.projection.held
        if self._one_of is not None:
            marks[self._one_of] = 1
        if not portion.with_empty:
            marks[portion.projection.codes[portion.first :]] |= 2
        # Sets with too many held items for a word have too many subsets for any memory, and are refused.
        marks[held] |= 4 << np.arange(len(held), dtype=np.uint64)
        return marks


def longest_set(query: Query, template: Template, min_count: int) -> int:
    """`Template.longest_in` all the frequent sets. If they are too many, a bound: the length that enough rows reach."""
    search = ConstrainedSearch(query, template)
    search.min_count, projection = min_count, search.everything.projection
    if (sizes := search.sizes(search.everything, _SETS_MEASURED)) is None:
        row_lengths = np.sort(np.diff(projection.data.offsets))
        return min(len(projection.held) + min(int(row_lengths[-min_count]), _LONGEST_SPLIT), search.max_len)
    bound, longest = min(len(projection.held) + max(sizes, default=0), search.max_len), 0
    if not template.itemset_needs():
        return bound if len(projection.data) >= min_count else 0
    for portion in search.portions():
        longest = max(longest, template.longest_in(SetTable.of([search.mine(portion).itemsets]), min_count))
        if longest == bound:
            break
    return longest


def _require_room_for_rules(found: Itemsets, n_held: int) -> None:
    """Refuse now what would be refused only after the subsets were counted. Each held item doubles the sets."""
    copies = 2 ** min(n_held, 64)
    needed = copies * (len(found) * _BYTES_PER_SET + len(found.items) * _BYTES_PER_ITEM)
    ways_out = "raise min_support or min_count, set max_len, keep only the top k, or take the rules in batches"
    Budget().require(needed, f"the rules of at least {copies * len(found):,} itemsets", ways_out)
