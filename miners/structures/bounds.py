"""Certain lower bounds on the size of a result, so that a hopeless search is refused before it fills the memory."""

from math import comb

from miners.runtime.arrays import Floats, Int32s, Int64s, Ints
from miners.runtime.intrinsics import unsigned
from miners.runtime.jit import helper, kernel

LENGTHS_FORECAST = 64  # a set that is longer still has too many subsets for any budget

_LENGTHS_SUMMED = 40  # enough to pass any budget, and few enough for the sum to fit a float


def subset_sizes(n_items: int, max_len: int, n_unreported: int = 0) -> list[float]:
    """How many subsets of each length one frequent set brings, without those of only its first `n_unreported` items.

    >>> subset_sizes(4, max_len=3), subset_sizes(4, max_len=3, n_unreported=2)
    ([4.0, 6.0, 4.0], [2.0, 5.0, 4.0])
    """
    lengths = range(1, min(n_items, max_len, _LENGTHS_SUMMED) + 1)
    return [float(comb(n_items, length) - comb(min(n_items, n_unreported), length)) for length in lengths]


@kernel
def add_sure_sets(
    sets: Ints, counts: Ints, links: Int32s, parent_counts: Ints, min_counts: Int64s, sizes: Floats
) -> None:
    """Add to `sizes[j]` the sets that have j more items than `sets` and are certain to be frequent.

    Each child loses some of its parent's rows. If the parent can spare the sum of several children's losses, then
    their union is frequent, however the lost rows overlap.
    """
    start = 0
    while start < len(sets):
        parent, stop = links[start, -1], start + 1
        while stop < len(sets) and links[stop, -1] == parent:
            stop += 1
        spare = parent_counts[parent] - min_counts[sets[start, 0]]
        for joined in range(2, min(stop - start, len(sizes)) + 1):
            thrifty = 0
            for child in range(unsigned(start), unsigned(stop)):
                thrifty += (parent_counts[parent] - counts[child]) * joined <= spare
            if thrifty < joined:
                break
            sizes[joined - 1] += _choose(thrifty, joined)
        start = stop
    sizes[0] += len(sets)


@helper
def _choose(n: int, k: int) -> float:
    ways = 1.0
    for taken in range(min(k, n - k)):
        ways = ways * (n - taken) / (taken + 1)
    return min(ways, 1e200)  # finite, so that sums of it can still be printed
