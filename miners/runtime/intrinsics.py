"""Processor instructions that Numba does not expose. Only compiled code can call them."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic as _numba_intrinsic

intrinsic: Callable[[Callable[..., Any]], Any] = _numba_intrinsic

_I32, _I64 = ir.IntType(32), ir.IntType(64)


def _call(builder: Any, name: str, returns: Any, arguments: list[Any]) -> Any:
    kind = ir.FunctionType(returns, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def element_address(context: Any, builder: Any, kind: Any, array: Any, index: Any, pointee: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), pointee.as_pointer())


def _has_extract_bits() -> bool:
    return "+bmi2" in cpu_target.target_context.codegen().magic_tuple()[2]


@intrinsic
def popcount(_: Any, word: Any) -> Any:
    """The number of set bits in a 64-bit word, as an int64. Loops over it vectorise."""
    return types.int64(types.uint64), lambda context, builder, signature, args: builder.ctpop(args[0])


@intrinsic
def lowest_bit(_: Any, word: Any) -> Any:
    """The position of the lowest set bit of a word that is not zero, as an int64."""
    return types.int64(types.uint64), lambda context, builder, signature, args: builder.cttz(args[0], cgutils.true_bit)


@intrinsic
def can_extract_bits(_: Any) -> Any:
    """Whether this processor has the instruction behind `extract_bits`."""
    return types.boolean(), lambda *_: ir.IntType(1)(_has_extract_bits())


@intrinsic
def extract_bits(_: Any, word: Any, mask: Any) -> Any:
    """The bits of `word` that `mask` selects, packed at the low end. Guard it with `can_extract_bits()`."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _call(builder, "llvm.x86.bmi.pext.64", _I64, list(args)) if _has_extract_bits() else _I64(0)

    return types.uint64(types.uint64, types.uint64), build


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start loading `array[index]` into the cache. An index out of range does no harm."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = element_address(context, builder, array, args[0], args[1], ir.IntType(8))
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), [address, _I32(0), _I32(3), _I32(1)])

    return types.void(array, types.int64), build


@intrinsic
def store_word(_: Any, array: Any, index: Any, word: Any) -> Any:
    """Write a word over the eight bytes from `array[index]` on."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], element_address(context, builder, array, args[0], args[1], _I64), align=1)

    return types.void(array, types.int64, types.uint64), build


@intrinsic
def load_word(_: Any, array: Any, index: Any) -> Any:
    """The eight bytes from `array[index]` on, as one word."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(element_address(context, builder, array, args[0], args[1], _I64), align=1)

    return types.uint64(array, types.int64), build


@intrinsic
def product_exceeds(_: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """Whether a·b > c·d, for numbers that are not negative. The products have 128 bits, so they cannot overflow."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        wide = [builder.zext(value, ir.IntType(128)) for value in args]
        return builder.icmp_unsigned(">", builder.mul(*wide[:2]), builder.mul(*wide[2:]))

    return types.boolean(*[types.int64] * 4), build
