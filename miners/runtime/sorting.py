"""Sorting and searching inside kernels. Numba's own versions allocate and take a second each to compile."""

from miners.runtime.arrays import Floats, Ints
from miners.runtime.intrinsics import unsigned
from miners.runtime.jit import helper


@helper
def sort_range(values: Ints, start: int, stop: int) -> None:
    """Sort `values[start:stop]` in place, by Shell's method."""
    gap = stop - start
    while gap > 1:
        gap = (5 * gap - 1) // 11 if gap > 12 else 1
        for position in range(start + gap, stop):
            value = values[unsigned(position)]
            while position - gap >= start and values[unsigned(position - gap)] > value:
                values[unsigned(position)] = values[unsigned(position - gap)]
                position -= gap
            values[unsigned(position)] = value


@helper
def lower_bound(values: Ints | Floats, start: int, stop: int, wanted: float) -> int:
    """The first position in the ascending `values[start:stop]` that holds `wanted` or more; `stop` if none does.

    >>> lower_bound([2, 4, 4, 7], 0, 4, 4)
    1
    """
    low, high = start, stop
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if values[unsigned(middle)] < wanted else (low, middle)
    return low


@helper
def near_lower_bound(values: Ints, start: int, stop: int, wanted: int) -> int:
    """`lower_bound`, in steps that grow with its distance from `start` and not with the range.

    >>> near_lower_bound([2, 4, 4, 7, 9], 1, 5, 8)
    4
    """
    low, reach = start, 0
    while start + reach < stop and values[unsigned(start + reach)] < wanted:
        low, reach = start + reach + 1, 2 * reach + 1
    return lower_bound(values, low, min(start + reach, stop), wanted)


@helper
def range_holds(values: Ints, start: int, stop: int, wanted: int) -> bool:
    """Whether the ascending `values[start:stop]` holds `wanted`."""
    position = lower_bound(values, start, stop, wanted)
    return position < stop and values[unsigned(position)] == wanted
