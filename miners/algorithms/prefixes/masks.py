"""Sets of the first 64 items as bit masks, and vector instructions that handle eight of those items at once."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from miners.runtime.arrays import Int32s
from miners.runtime.intrinsics import can_extract_bits, element_address, extract_bits, intrinsic, popcount
from miners.runtime.jit import helper

MASK_ITEMS = 64
LANES = 8

Index = int | np.integer[Any]  # hot loops index by unsigned numbers, which need no check for a negative

ONE = np.uint64(1)
LANE_SHIFT = np.uint64(LANES)

_VECTOR = ir.VectorType(ir.IntType(32), LANES)
# For each byte, the lanes that its bits select, and their positions packed at the front.
_BITS = [[byte >> lane & 1 for lane in range(LANES)] for byte in range(256)]
_SELECTED = -np.array(_BITS, np.int32).ravel()
_POSITIONS = np.argsort(_SELECTED.reshape(-1, LANES), kind="stable").astype(np.int32).ravel()


@helper
def bit(item: Index) -> np.uint64:
    return ONE << np.uint64(item)


@helper
def below(item: Index) -> np.uint64:
    """The mask of the items before `item`."""
    return bit(item) - ONE if item < MASK_ITEMS else ~np.uint64(0)


@intrinsic
def highest_bit(_: Any, word: Any) -> Any:
    """The position of the highest set bit of a word that is not zero, as an int64."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.xor(builder.ctlz(args[0], cgutils.true_bit), ir.IntType(64)(63))

    return types.int64(types.uint64), build


@helper
def renumbered(mask: np.uint64, kept: np.uint64) -> np.uint64:
    """The items of `mask` that are in `kept`, each numbered by its rank in `kept`."""
    if can_extract_bits():
        return np.uint64(extract_bits(mask, kept))
    ranks, rest = np.uint64(0), mask & kept
    while rest:
        ranks |= bit(popcount(kept & (rest - ONE) & ~rest))
        rest &= rest - ONE
    return ranks


def _lane_operation(combine: Any) -> Any:
    """An intrinsic that sets eight int32 of `target` to `combine(builder, those, eight of table, value)`."""

    def operation(_: Any, target: Any, index: Any, table: Any, table_index: Any, value: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
            address = element_address(context, builder, target, args[0], args[1], _VECTOR)
            constants = builder.load(element_address(context, builder, table, args[2], args[3], _VECTOR), align=4)
            first_lane = builder.insert_element(_VECTOR(None), args[4], ir.IntType(32)(0))
            values = builder.shuffle_vector(first_lane, first_lane, _VECTOR(None))
            builder.store(combine(builder, builder.load(address, align=4), constants, values), address, align=4)

        return types.void(target, types.int64, table, types.int64, types.int32), build

    return intrinsic(operation)


_add_masked = _lane_operation(lambda builder, old, lanes, values: builder.add(old, builder.and_(lanes, values)))
_store_sums = _lane_operation(lambda builder, old, offsets, values: builder.add(offsets, values))


@helper
def add_to_lanes(counts: Int32s, first: Index, bits: np.uint64, amount: int) -> None:
    """Add `amount` to `counts[first + i]` for each bit i of the low byte. All eight counts must exist."""
    _add_masked(counts, first, _SELECTED, (np.int64(bits) & 255) * LANES, amount)


@helper
def append_lanes(values: Int32s, end: int, bits: np.uint64, first: int) -> int:
    """Append `first + i` for each bit i of the low byte, and return the new end. Needs room for eight."""
    _store_sums(values, end, _POSITIONS, (np.int64(bits) & 255) * LANES, first)
    return end + popcount(bits & np.uint64(255))  # type: ignore[no-any-return]
