"""Operations on long arrays of codes, which NumPy would first widen to 64 bits or sort."""

import numpy as np

from miners.runtime.arrays import Bools, Int32s, Int64s, Ints
from miners.runtime.intrinsics import unsigned
from miners.runtime.jit import kernel
from miners.runtime.threads import spans

MISSING = -1

_ENTRIES_PER_CALL = 1 << 22


def recode(codes: Ints, new_codes: Ints, out: Int32s | None = None) -> Int32s:
    """Look each code up in `new_codes`. What is missing stays so.

    >>> recode(np.array([1, MISSING, 0]), np.array([7, 8])).tolist()
    [8, -1, 7]
    """
    recoded = np.empty(len(codes), np.int32) if out is None else out
    _look_up(np.require(codes, np.int32, ["C", "W"]), np.require(new_codes, np.int32, ["C", "W"]), recoded)
    return recoded


def keep_codes(codes: Ints, is_kept: Bools) -> Int32s:
    """Number the kept codes from 0, in their order. The others become missing."""
    return recode(codes, np.where(is_kept, np.cumsum(is_kept) - 1, MISSING))


def number_column(codes: Int32s, row_starts: Int64s, position: int, n_codes: int) -> tuple[Int32s, Int32s]:
    """Number the codes at one position of each row by first appearance. Returns the numbers, and each one's code."""
    numbers, distinct = np.empty(len(row_starts), np.int32), np.empty(n_codes, np.int32)
    n_distinct = _number_column(codes[position:], row_starts, np.zeros(n_codes, np.int32), numbers, distinct)
    return numbers, distinct[:n_distinct]


def group_entries(baskets: Int32s, entries: Int32s, n_baskets: int) -> tuple[Int64s, Int32s]:
    """A counting sort. Returns row offsets, and the entries in the order of their baskets."""
    offsets = np.zeros(n_baskets + 1, np.int64)
    np.cumsum(np.bincount(baskets, minlength=n_baskets), out=offsets[1:])
    if (baskets[1:] >= baskets[:-1]).all():
        return offsets, entries
    grouped, next_free = np.empty_like(entries), offsets.copy()
    for start, stop in spans(len(entries), _ENTRIES_PER_CALL):
        _scatter(baskets[start:stop], entries[start:stop], next_free, grouped)
    return offsets, grouped


@kernel
def _scatter(baskets: Int32s, entries: Int32s, next_free: Int64s, grouped: Int32s) -> None:
    for index in range(len(entries)):
        grouped[next_free[baskets[index]]] = entries[index]
        next_free[baskets[index]] += 1


@kernel
def _look_up(codes: Int32s, new_codes: Int32s, recoded: Int32s) -> None:
    for index in range(len(codes)):
        recoded[index] = new_codes[np.uint32(codes[index])] if codes[index] >= 0 else MISSING


@kernel
def _number_column(codes: Int32s, row_starts: Int64s, seen_as: Int32s, numbers: Int32s, distinct: Int32s) -> int:
    """`seen_as` starts as zeros, and holds each code's number plus one."""
    n_distinct = 0
    for row in range(len(row_starts)):
        code = codes[unsigned(row_starts[row])]
        if code != MISSING and not seen_as[code]:
            distinct[n_distinct] = code
            n_distinct += 1
            seen_as[code] = n_distinct
        numbers[row] = seen_as[code] - 1 if code != MISSING else MISSING
    return n_distinct
