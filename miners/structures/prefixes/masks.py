"""Sets of the first 64 items as bit masks, and vector instructions that handle eight of those items at once."""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from miners.runtime.arrays import Int32s
from miners.runtime.intrinsics import can_extract_bits, compiled_as, element_address, extract_bits, popcount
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


def _build_highest_bit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.xor(builder.ctlz(args[0], cgutils.true_bit), ir.IntType(64)(63))


@compiled_as(lambda word: types.int64(types.uint64), _build_highest_bit)
def highest_bit(word: np.uint64) -> int:
    """The position of the highest set bit of a word that is not zero."""
    return int(word).bit_length() - 1


@helper
def renumbered(mask: np.uint64, kept: np.uint64) -> np.uint64:
    """The items of `mask` that are in `kept`, each numbered by its rank in `kept`.

    >>> bin(renumbered(np.uint64(0b10011), np.uint64(0b10110)))
    '0b101'
    """
    if can_extract_bits():
        return np.uint64(extract_bits(mask, kept))
    ranks, rest = np.uint64(0), mask & kept
    while rest:
        ranks |= bit(popcount(kept & (rest - ONE) & ~rest))
        rest &= rest - ONE
    return ranks


def _lane_operation(combine: Any) -> Callable[[Callable[..., None]], Any]:
    """Compile a function as setting eight int32 of `target` to `combine(builder, those, eight of table, value)`."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        target, _, table, *_ = signature.args
        address = element_address(context, builder, target, args[0], args[1], _VECTOR)
        constants = builder.load(element_address(context, builder, table, args[2], args[3], _VECTOR), align=4)
        first_lane = builder.insert_element(_VECTOR(None), args[4], ir.IntType(32)(0))
        values = builder.shuffle_vector(first_lane, first_lane, _VECTOR(None))
        builder.store(combine(builder, builder.load(address, align=4), constants, values), address, align=4)
        return context.get_dummy_value()

    return compiled_as(
        lambda target, index, table, at, value: types.void(target, types.int64, table, types.int64, types.int32), build
    )


@_lane_operation(lambda builder, old, lanes, values: builder.add(old, builder.and_(lanes, values)))
def _add_masked(target: Int32s, index: int, table: Int32s, at: int, value: int) -> None:
    target[int(index) : int(index) + LANES] += table[at : at + LANES] & np.int32(value)


@_lane_operation(lambda builder, old, offsets, values: builder.add(offsets, values))
def _store_sums(target: Int32s, index: int, table: Int32s, at: int, value: int) -> None:
    target[int(index) : int(index) + LANES] = table[at : at + LANES] + np.int32(value)


@helper
def add_to_lanes(counts: Int32s, first: Index, bits: np.uint64, amount: int) -> None:
    """Add `amount` to `counts[first + i]` for each bit i of the low byte. All eight counts must exist."""
    _add_masked(counts, first, _SELECTED, (np.int64(bits) & 255) * LANES, amount)


@helper
def append_lanes(values: Int32s, end: int, bits: np.uint64, first: int) -> int:
    """Append `first + i` for each bit i of the low byte, and return the new end. Needs room for eight."""
    _store_sums(values, end, _POSITIONS, (np.int64(bits) & 255) * LANES, first)
    return end + popcount(bits & np.uint64(255))  # type: ignore[no-any-return]
