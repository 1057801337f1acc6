"""Processor instructions that Numba does not expose. Each is a plain function, and is compiled as its instruction."""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from miners.runtime.arrays import Bytes

_I32, _I64 = ir.IntType(32), ir.IntType(64)
# These run pext as microcode, in up to about 290 cycles: AMD's Excavator, Zen 1 and Zen 2.
_SLOW_AT_PEXT = ("bdver4", "znver1", "znver2")


def compiled_as(signature: Callable[..., Any], build: Callable[..., Any]) -> Callable[[Callable[..., Any]], Any]:
    """In compiled code, replace a function by what `build(context, builder, signature, args)` emits.

    `signature` is given the types of the arguments.
    """

    def register(plain: Callable[..., Any]) -> Any:
        type_callable(plain)(lambda context: signature)
        lower_builtin(plain, types.VarArg(types.Any))(build)
        return plain

    return register


def element_address(context: Any, builder: Any, kind: Any, array: Any, index: Any, pointee: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), pointee.as_pointer())


def vector_address(context: Any, builder: Any, kind: Any, array: Any, start: Any, vector: Any) -> Any:
    if context.enable_boundscheck:
        length = context.make_array(kind)(context, builder, array).nitems
        cgutils.do_boundscheck(context, builder, builder.add(start, _I64(vector.count - 1)), length)
    return element_address(context, builder, kind, array, start, vector)


def shuffle(builder: Any, one: Any, other: Any, lanes: list[int]) -> Any:
    """A vector of these lanes, which are numbered through `one` and on through `other`."""
    return builder.shuffle_vector(one, other, ir.VectorType(_I32, len(lanes))(lanes))


def repeated(builder: Any, number: Any, vector: Any) -> Any:
    first = builder.insert_element(vector(ir.Undefined), builder.trunc(number, vector.element), _I32(0))
    return shuffle(builder, first, first, [0] * vector.count)


def call_llvm(builder: Any, name: str, returns: Any, arguments: list[Any]) -> Any:
    kind = ir.FunctionType(returns, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def has_fast_pext(processor: str, features: str) -> bool:
    """By LLVM's names for a processor and its features.

    >>> has_fast_pext("znver3", "+avx2,+bmi2"), has_fast_pext("znver2", "+avx2,+bmi2"), has_fast_pext("apple-m1", "")
    (True, False, False)
    """
    return "+bmi2" in features and processor not in _SLOW_AT_PEXT


def _targets_fast_pext(context: Any) -> bool:
    _, processor, features = context.codegen().magic_tuple()
    return has_fast_pext(processor, features)


@compiled_as(lambda number: types.uint64(types.uint64), lambda context, builder, signature, args: args[0])
def unsigned(number: int) -> int:
    """A number as an index. Numba then skips its test for a negative one, which lets a loop vectorise."""
    return int(number) % 2**64


def _build_in_range(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    number, start, stop = args
    return builder.icmp_unsigned("<", builder.sub(number, start), builder.sub(stop, start))


@compiled_as(lambda number, start, stop: types.boolean(*[types.int64] * 3), _build_in_range)
def in_range(number: int, start: int, stop: int) -> bool:
    """`start <= number < stop` in one comparison, where `start <= stop`."""
    return bool(start <= number < stop)


@compiled_as(lambda word: types.int64(types.uint64), lambda context, builder, signature, args: builder.ctpop(args[0]))
def popcount(word: np.uint64) -> int:
    """The number of set bits in a 64-bit word. Loops over it vectorise."""
    return (int(word) % 2**64).bit_count()


@compiled_as(
    lambda word: types.int64(types.uint64),
    lambda context, builder, signature, args: builder.cttz(args[0], cgutils.true_bit),
)
def lowest_bit(word: np.uint64) -> int:
    """The position of the lowest set bit of a word that is not zero.

    >>> lowest_bit(0b10100)
    2
    """
    return (int(word) & -int(word)).bit_length() - 1


@compiled_as(lambda: types.boolean(), lambda context, *_: ir.IntType(1)(_targets_fast_pext(context)))
def can_extract_bits() -> bool:
    """Whether `extract_bits` is one quick instruction. Uncompiled it says yes, so that both paths can be debugged."""

    return bool(config.CPU_NAME != "generic")


def _build_vector_bytes(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    features = context.codegen().magic_tuple()[2]
    return _I64(64 if "+avx512bw" in features else 32 if "+avx2" in features else 16)


@compiled_as(lambda: types.int64(), _build_vector_bytes)
def vector_bytes() -> int:
    """The size of the processor's vector registers."""
    return 16


def _build_extract_bits(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return call_llvm(builder, "llvm.x86.bmi.pext.64", _I64, list(args)) if _targets_fast_pext(context) else _I64(0)


@compiled_as(lambda word, mask: types.uint64(types.uint64, types.uint64), _build_extract_bits)
def extract_bits(word: np.uint64, mask: np.uint64) -> np.uint64:
    """The bits of `word` that `mask` selects, packed at the low end. Guard it with `can_extract_bits()`.

    >>> bin(extract_bits(0b110010, 0b101011))
    '0b1010'
    """
    selected = [int(word) >> bit & 1 for bit in range(int(mask).bit_length()) if int(mask) >> bit & 1]
    return np.uint64(sum(bit << position for position, bit in enumerate(selected)))


def build_prefetch(context: Any, builder: Any, address: Any) -> Any:
    pointer = builder.bitcast(address, cgutils.voidptr_t)
    call_llvm(builder, "llvm.prefetch.p0", ir.VoidType(), [pointer, _I32(0), _I32(3), _I32(1)])
    return context.get_dummy_value()


def _build_prefetch_element(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    address = element_address(context, builder, signature.args[0], args[0], args[1], ir.IntType(8))
    return build_prefetch(context, builder, address)


@compiled_as(lambda array, index: types.void(array, types.int64), _build_prefetch_element)
def prefetch(array: Any, index: int) -> None:
    """Start loading `array[index]` into the cache. An index out of range does no harm."""


def _build_store_word(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    builder.store(args[2], element_address(context, builder, signature.args[0], args[0], args[1], _I64), align=1)
    return context.get_dummy_value()


@compiled_as(lambda array, index, word: types.void(array, types.int64, types.uint64), _build_store_word)
def store_word(array: Bytes, index: int, word: np.uint64) -> None:
    """Write a word over the eight bytes from `array[index]` on."""
    array[int(index) : int(index) + 8].view(np.uint64)[0] = word


def _build_load_word(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.load(element_address(context, builder, signature.args[0], args[0], args[1], _I64), align=1)


@compiled_as(lambda array, index: types.uint64(array, types.int64), _build_load_word)
def load_word(array: Bytes, index: int) -> np.uint64:
    """The eight bytes from `array[index]` on, as one word."""
    return np.uint64(array[int(index) : int(index) + 8].view(np.uint64)[0])


def _build_product_exceeds(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    wide = [builder.zext(value, ir.IntType(128)) for value in args]
    return builder.icmp_unsigned(">", builder.mul(*wide[:2]), builder.mul(*wide[2:]))


@compiled_as(lambda a, b, c, d: types.boolean(*[types.int64] * 4), _build_product_exceeds)
def product_exceeds(a: int, b: int, c: int, d: int) -> bool:
    """Whether a·b > c·d, for numbers that are not negative. The products have 128 bits, so they cannot overflow."""
    return int(a) * int(b) > int(c) * int(d)
