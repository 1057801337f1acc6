"""Operations on a *strip*: 16 neighbouring item codes, held in vector registers.

Most rows fit one strip. A loop over a row's items ends after a different number each time, and the processor's wrong
guess of where costs more than the items do. A strip takes the same few steps whatever the row's length.

A whole strip is always written, so a target needs that much room. Nothing is read beyond the end of a source.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from miners.runtime.arrays import Int32s
from miners.runtime.intrinsics import call_llvm, compiled_as, element_address, repeated, shuffle, vector_address
from miners.runtime.jit import helper

STRIP = 16

_BEYOND_ALL_CODES = 2**31 - 1
_I32, _I64 = ir.IntType(32), ir.IntType(64)
_CODES = ir.VectorType(_I32, STRIP)


def _load_first(context: Any, builder: Any, kind: Any, array: Any, start: Any, length: Any) -> Any:
    """The strip from `start` on, in which the lanes from `length` on are larger than any code."""
    clipped = builder.select(builder.icmp_signed("<", length, _I64(STRIP)), length, _I64(STRIP))
    is_wanted = builder.icmp_signed("<", _CODES(list(range(STRIP))), repeated(builder, clipped, _CODES))
    address, beyond = element_address(context, builder, kind, array, start, _CODES), _CODES([_BEYOND_ALL_CODES] * STRIP)
    size = context.make_array(kind)(context, builder, array).nitems
    # Most processors take a masked load lane by lane, so it is kept for the end of the array.
    with builder.if_else(builder.icmp_signed("<=", builder.add(start, _I64(STRIP)), size), likely=True) as branches:
        with branches[0]:
            whole, whole_block = builder.select(is_wanted, builder.load(address, align=4), beyond), builder.block
        with branches[1]:
            arguments = [address, _I32(4), is_wanted, beyond]
            last, last_block = call_llvm(builder, "llvm.masked.load.v16i32.p0", _CODES, arguments), builder.block
    strip = builder.phi(_CODES)
    strip.add_incoming(whole, whole_block)
    strip.add_incoming(last, last_block)
    return strip


def _first(source: Int32s, start: int, length: int) -> Int32s:
    strip = np.full(STRIP, _BEYOND_ALL_CODES, np.int32)
    strip[: min(length, STRIP)] = source[int(start) : int(start + min(length, STRIP))]
    return strip


def _store(context: Any, builder: Any, kind: Any, array: Any, start: Any, strip: Any) -> None:
    builder.store(strip, vector_address(context, builder, kind, array, start, _CODES), align=4)


def _build_copy_below(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    strip = _load_first(context, builder, signature.args[0], *args[:3])
    _store(context, builder, signature.args[4], args[4], args[5], strip)
    is_below = builder.icmp_signed("<", strip, repeated(builder, args[3], _CODES))
    return builder.ctpop(builder.zext(builder.bitcast(is_below, ir.IntType(STRIP)), _I64))


@compiled_as(
    lambda source, start, length, bound, target, at: types.int64(source, *[types.int64] * 3, target, types.int64),
    _build_copy_below,
)
def copy_below(source: Int32s, start: int, length: int, bound: int, target: Int32s, at: int) -> int:
    """Copy the first strip of `length` ascending codes, and return how many of it are below `bound`.

    >>> copy_below(np.array([9, 2, 5, 7, 1], np.int32), 1, 3, 6, np.empty(STRIP, np.int32), 0)
    2
    """
    target[int(at) : int(at) + STRIP] = strip = _first(source, start, length)
    return int((strip < bound).sum())


def _build_fill_strip(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    _store(context, builder, signature.args[0], args[0], args[1], repeated(builder, args[2], _CODES))
    return context.get_dummy_value()


@compiled_as(lambda target, at, value: types.void(target, types.int64, types.int64), _build_fill_strip)
def fill_strip(target: Int32s, at: int, value: int) -> None:
    target[int(at) : int(at) + STRIP] = np.full(STRIP, value)


def _lower_and_higher(builder: Any, one: Any, other: Any) -> tuple[Any, Any]:
    is_lower = builder.icmp_signed("<", one, other)
    return builder.select(is_lower, one, other), builder.select(is_lower, other, one)


def _exchanged(builder: Any, strip: Any, differences: list[int]) -> Any:
    """For each of the bit patterns in turn, put in order every two lanes whose numbers differ in just those bits."""
    for bits in differences:
        partners = shuffle(builder, strip, strip, [lane ^ bits for lane in range(STRIP)])
        sides = [lane if lane < lane ^ bits else STRIP + lane for lane in range(STRIP)]
        strip = shuffle(builder, *_lower_and_higher(builder, strip, partners), sides)
    return strip


def _build_sort_strip(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """Batcher's bitonic network. To merge two runs, compare one with the other's mirror image, and then halve."""
    strip = _load_first(context, builder, signature.args[0], *args[:3])
    strip = _exchanged(builder, strip, [1, 3, 1, 7, 2, 1, 15, 4, 2, 1])
    _store(context, builder, signature.args[3], args[3], args[4], strip)
    return context.get_dummy_value()


@compiled_as(
    lambda source, start, length, target, at: types.void(source, types.int64, types.int64, target, types.int64),
    _build_sort_strip,
)
def _sort_strip(source: Int32s, start: int, length: int, target: Int32s, at: int) -> None:
    target[int(at) : int(at) + STRIP] = np.sort(_first(source, start, length))


def _build_merge_strips(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    addresses = [vector_address(context, builder, signature.args[0], args[0], start, _CODES) for start in args[1:]]
    one, other = (builder.load(address, align=4) for address in addresses)
    halves = _lower_and_higher(builder, one, shuffle(builder, other, other, list(range(STRIP))[::-1]))
    for half, address in zip(halves, addresses, strict=True):
        builder.store(_exchanged(builder, half, [8, 4, 2, 1]), address, align=4)
    return context.get_dummy_value()


@compiled_as(lambda codes, low, high: types.void(codes, types.int64, types.int64), _build_merge_strips)
def _merge_strips(codes: Int32s, low: int, high: int) -> None:
    """Of two sorted strips, leave the lower half of their codes in the first, and the rest in the second."""
    places = np.add.outer([int(low), int(high)], np.arange(STRIP)).ravel()
    codes[places] = np.sort(codes[places])


@helper
def sort_into(source: Int32s, start: int, length: int, target: Int32s, at: int) -> None:
    """Write `length` codes in ascending order. The network that sorts a strip's lanes sorts the strips too.

    >>> target = np.empty(3 * STRIP, np.int32)
    >>> sort_into(np.arange(50, 0, -1, dtype=np.int32), 10, 40, target, 0)
    >>> target[:40].tolist() == list(range(1, 41))
    True
    """
    done = 0
    while done < length:
        _sort_strip(source, start + done, length - done, target, at + done)
        done += STRIP
    run = STRIP
    while run < length:
        distance, bits = run, 2 * run - STRIP
        while distance >= STRIP:
            high = distance
            while high < length:
                _merge_strips(target, at + (high ^ bits), at + high)
                high = (high + STRIP) | distance
            bits = distance = distance >> 1
        run *= 2
