"""Counting the items that occur with one item, in time that follows the occurrences and not the number of items."""

from typing import NamedTuple

import numpy as np

from miners.runtime.arrays import Int32s
from miners.runtime.intrinsics import unsigned
from miners.runtime.jit import helper
from miners.runtime.sorting import sort_range
from miners.structures.prefixes.masks import LANE_SHIFT, LANES, MASK_ITEMS, add_to_lanes


class Tally(NamedTuple):
    """`counts` is by item, and all zeros between uses. `items` and `totals` list the frequent ones afterwards.

    The items 0 and 2 with the weight 3, and item 70 with the weights 3 and 1:

    >>> tally = new_tally(100)
    >>> tally_mask(tally, np.uint64(0b101), 100, 3)
    >>> n_seen = tally_item(tally, 70, 1, tally_item(tally, 70, 3, 0))
    >>> n_frequent = take_frequent(tally, 100, n_seen, 3)
    >>> tally.items[:n_frequent].tolist(), tally.totals[:n_frequent].tolist()
    ([0, 2, 70], [3, 3, 4])
    """

    counts: Int32s
    items: Int32s
    totals: Int32s


def new_tally(n_items: int) -> Tally:
    return Tally(*np.zeros((3, n_items + 2 * MASK_ITEMS), np.int32))


@helper
def tally_mask(tally: Tally, mask: np.uint64, bound: int, weight: int) -> None:
    """Count the items of a mask, which are all below `bound`."""
    for first in range(0, min(bound, MASK_ITEMS), LANES):
        add_to_lanes(tally.counts, first, mask, weight)
        mask >>= LANE_SHIFT


@helper
def tally_item(tally: Tally, item: int, weight: int, n_seen: int) -> int:
    """Count an item past the masks. Returns how many different such items have been seen."""
    before = tally.counts[np.uint32(item)]
    tally.counts[np.uint32(item)] = before + weight
    tally.items[unsigned(MASK_ITEMS + n_seen)] = item
    return n_seen + (before == 0)  # type: ignore[no-any-return]


@helper
def take_frequent(tally: Tally, bound: int, n_seen: int, min_count: int) -> int:
    """List the frequent items in ascending order, clear the counts, and return how many are listed."""
    counts, items, totals = tally
    n_masked = 0
    for item in range(unsigned(min(bound, MASK_ITEMS))):
        total = counts[item]
        items[unsigned(n_masked)], totals[unsigned(n_masked)], counts[item] = item, total, 0
        n_masked += total >= min_count
    n_frequent = n_masked
    for seen in range(unsigned(MASK_ITEMS), unsigned(MASK_ITEMS + n_seen)):
        unmasked = np.uint32(items[seen])
        is_frequent = counts[unmasked] >= min_count
        items[unsigned(n_frequent)] = unmasked
        counts[unmasked] *= is_frequent
        n_frequent += is_frequent
    sort_range(items, n_masked, n_frequent)
    for position in range(n_masked, n_frequent):
        totals[position], counts[items[position]] = counts[items[position]], 0
    return n_frequent
