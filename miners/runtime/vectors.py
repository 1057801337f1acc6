"""Operations on 64 neighbouring cells at once, which LLVM turns into whatever vector instructions the processor has.

Numba's loops vectorise only where they are long and nothing moves between lanes. These are neither.
"""

from typing import Any, TypeVar

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numpy.typing import NDArray

from miners.runtime.arrays import Words
from miners.runtime.intrinsics import compiled_as, element_address, repeated, shuffle, vector_address

LANES = 64

Cells = NDArray[np.int32] | NDArray[np.uint32]  # counts, which combine by adding, or masks, which combine by AND
Array = TypeVar("Array", bound=NDArray[Any])

_I8, _I32, _I64 = ir.IntType(8), ir.IntType(32), ir.IntType(64)
_VECTOR, _BYTES = ir.VectorType(_I32, LANES), ir.VectorType(_I8, LANES)


def _build_window(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, args[0])
    start, length = args[1:]
    if context.enable_boundscheck:
        for end in (start, builder.add(start, length)):
            cgutils.do_boundscheck(context, builder, end, builder.add(array.nitems, _I64(1)))
    array.data = builder.gep(array.data, [start])
    array.nitems = length
    array.shape = cgutils.pack_array(builder, [length])
    return array._getvalue()


@compiled_as(lambda array, start, length: array(array, types.int64, types.int64), _build_window)
def window(array: Array, start: int, length: int) -> Array:
    """`array[start:start + length]`, which must lie inside it. A slice is clipped, and that takes a dozen steps."""
    if not 0 <= start <= start + length <= len(array):
        raise IndexError("a window lies outside its array")
    return array[int(start) : int(start + length)]  # type: ignore[return-value]


def _lanes_at(context: Any, builder: Any, kind: Any, array: Any, start: Any) -> Any:
    return vector_address(context, builder, kind, array, start, _VECTOR)


def _combine(builder: Any, kind: Any, one: Any, other: Any) -> Any:
    return builder.add(one, other) if kind.dtype.signed else builder.and_(one, other)


def _set_lanes(builder: Any, word: Any) -> Any:
    """For each of the 64 lanes, whether the word has that bit."""
    own_bytes = builder.bitcast(word, ir.VectorType(_I8, 8))
    spread = shuffle(builder, own_bytes, own_bytes, [lane // 8 for lane in range(LANES)])
    own_bits = _BYTES([1 << lane % 8 for lane in range(LANES)])
    return builder.icmp_unsigned("==", builder.and_(spread, own_bits), own_bits)


def _build_transpose_word(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """Eight sets at a time are gathered in bytes, which take a quarter of the vectors. The last set goes in first."""
    bits, first, stride, n_sets, masks = args
    rows, row_bytes = cgutils.alloca_once(builder, _VECTOR), cgutils.alloca_once(builder, _BYTES)
    builder.store(_VECTOR(None), rows)
    with cgutils.for_range_slice(builder, _I64(0), n_sets, _I64(8)) as (start, _):
        n_left = builder.sub(n_sets, start)
        n_gathered = builder.select(builder.icmp_signed("<", n_left, _I64(8)), n_left, _I64(8))
        last = builder.add(start, builder.sub(n_gathered, _I64(1)))
        builder.store(_BYTES(None), row_bytes)
        with cgutils.for_range(builder, n_gathered) as loop:
            position = builder.add(first, builder.mul(builder.sub(last, loop.index), stride))
            word = builder.load(element_address(context, builder, signature.args[0], bits, position, _I64))
            before = builder.load(row_bytes)
            new_bits = builder.zext(_set_lanes(builder, word), _BYTES)
            builder.store(builder.add(builder.add(before, before), new_bits), row_bytes)
        widened = builder.shl(builder.zext(builder.load(row_bytes), _VECTOR), repeated(builder, start, _VECTOR))
        builder.store(builder.or_(builder.load(rows), widened), rows)
    builder.store(builder.load(rows), _lanes_at(context, builder, signature.args[4], masks, _I64(0)), align=4)
    return context.get_dummy_value()


@compiled_as(lambda bits, first, stride, n, masks: types.void(bits, *[types.int64] * 3, masks), _build_transpose_word)
def transpose_word(bits: Words, first: int, stride: int, n_sets: int, masks: NDArray[np.uint32]) -> None:
    """Make bit i of `masks[r]` bit r of `bits[first + i * stride]`, for at most 32 values of i.

    >>> masks = np.empty(LANES, np.uint32)
    >>> transpose_word(np.array([0b011, 0b110], np.uint64), 0, 1, 2, masks)
    >>> masks[:4].tolist()
    [1, 3, 2, 0]
    """
    sets = np.arange(n_sets, dtype=np.uint64)[:, None]
    held = bits[first + stride * sets.astype(np.int64)] >> np.arange(LANES, dtype=np.uint64) & 1
    masks[:LANES] = (held << sets).sum(axis=0)


def _build_combine_blocks(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    target, source = (_lanes_at(context, builder, signature.args[0], args[0], start) for start in args[1:])
    both = _combine(builder, signature.args[0], builder.load(target, align=4), builder.load(source, align=4))
    builder.store(both, target, align=4)
    return context.get_dummy_value()


@compiled_as(lambda cells, target, source: types.void(cells, types.int64, types.int64), _build_combine_blocks)
def combine_blocks(cells: Cells, target: int, source: int) -> None:
    """Combine the 64 cells from `source` on into those from `target` on."""
    block = cells[target : target + LANES]
    combine = np.add if cells.dtype == np.int32 else np.bitwise_and
    combine(block, cells[source : source + LANES], out=block)


def _build_combine_supersets(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    address = _lanes_at(context, builder, signature.args[0], *args)
    block = builder.load(address, align=4)
    neutral = _VECTOR([0 if signature.args[0].dtype.signed else -1] * LANES)
    for bit in (1, 2, 4, 8, 16, 32):
        partners = [LANES + lane if lane & bit else lane | bit for lane in range(LANES)]
        block = _combine(builder, signature.args[0], block, shuffle(builder, block, neutral, partners))
    builder.store(block, address, align=4)
    return context.get_dummy_value()


@compiled_as(lambda cells, start: types.void(cells, types.int64), _build_combine_supersets)
def combine_supersets(cells: Cells, start: int) -> None:
    """Among the 64 cells from `start` on, combine into each those whose position has all the bits of its own."""
    for bit in (1, 2, 4, 8, 16, 32):
        halves = cells[start : start + LANES].reshape(-1, 2, bit)
        (np.add if cells.dtype == np.int32 else np.bitwise_and)(halves[:, 0], halves[:, 1], out=halves[:, 0])


def _build_reaching(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    cells, start, least, step = args
    block = builder.load(_lanes_at(context, builder, signature.args[0], cells, start), align=4)
    steps = builder.mul(repeated(builder, step, _VECTOR), _VECTOR(list(range(LANES))))
    bounds = builder.add(repeated(builder, least, _VECTOR), steps)
    return builder.bitcast(builder.icmp_unsigned(">=", block, bounds), _I64)


@compiled_as(lambda cells, start, least, step: types.uint64(cells, *[types.int64] * 3), _build_reaching)
def reaching(cells: Cells, start: int, least: int, step: int) -> np.uint64:
    """A word whose bit i says that `cells[start + i] >= least + i * step`."""
    reached = cells[start : start + LANES] >= int(least) + step * np.arange(LANES)
    return np.uint64(np.packbits(reached, bitorder="little").view(np.uint64)[0])
