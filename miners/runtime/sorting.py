"""Sorting and searching inside kernels. Numba's own versions allocate and take a second each to compile."""

import numpy as np

from miners.runtime.arrays import Ints
from miners.runtime.jit import helper


@helper
def sort_range(values: Ints, start: int, stop: int) -> None:
    """Sort `values[start:stop]` in place, by Shell's method."""
    gap = stop - start
    while gap > 1:
        gap = (5 * gap - 1) // 11 if gap > 12 else 1
        for position in range(start + gap, stop):
            value = values[np.uint64(position)]
            while position - gap >= start and values[np.uint64(position - gap)] > value:
                values[np.uint64(position)] = values[np.uint64(position - gap)]
                position -= gap
            values[np.uint64(position)] = value


@helper
def range_holds(values: Ints, start: int, stop: int, wanted: int) -> bool:
    """Whether the ascending `values[start:stop]` holds `wanted`."""
    low, high = start, stop
    while low < high:
        middle = (low + high) >> 1
        if values[np.uint64(middle)] < wanted:
            low = middle + 1
        else:
            high = middle
    return low < stop and values[np.uint64(low)] == wanted
