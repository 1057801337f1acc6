"""Writing floats as text inside kernels.

A float gets the fewest digits that read back as the same float, as in Python's `repr`, by Raffaello Giulietti's
method, Schubfach. With Arrow's cast in its place, even of distinct values only, rules took twice as long to write.
"""

from fractions import Fraction
from math import ceil
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from miners.runtime.arrays import Bytes
from miners.runtime.digits import TENS, append_integer, n_digits, put_digits
from miners.runtime.intrinsics import compiled_as, unsigned
from miners.runtime.jit import helper

LONGEST_NUMBER = len("-0.0000012345678901234567")
FRACTION_BITS = 52

_POINT, _MINUS, _PLUS, _EXPONENT = b".-+e"
_LOWEST_POWER, _HIGHEST_POWER = -292, 324
_PLAIN_FROM, _PLAIN_BELOW = -6, 10  # a number outside these powers of ten is written with an exponent


@helper
def _floor_log2_of_ten_to(power: int) -> int:
    return (power * 1741647) >> 19


def _leading_bits(power: int) -> tuple[int, int]:
    """The first 128 bits of a power of ten, rounded up, as two words."""
    return divmod(ceil(Fraction(10) ** power * Fraction(2) ** (127 - _floor_log2_of_ten_to(power))), 2**64)


_POWERS_OF_TEN = np.array([_leading_bits(power) for power in range(_LOWEST_POWER, _HIGHEST_POWER + 1)], np.uint64)


def _build_scaled(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    word, wide = ir.IntType(64), ir.IntType(128)
    high, low, factor = (builder.zext(value, wide) for value in args)
    product = builder.add(builder.mul(high, factor), builder.lshr(builder.mul(low, factor), wide(64)))
    is_inexact = builder.icmp_unsigned(">", builder.trunc(product, word), word(1))
    return builder.or_(builder.trunc(builder.lshr(product, wide(64)), word), builder.zext(is_inexact, word))


@compiled_as(lambda high, low, factor: types.int64(types.uint64, types.uint64, types.int64), _build_scaled)
def _scaled(high: np.uint64, low: np.uint64, factor: int) -> int:
    """The top word of a 128-bit number times a factor. It is made odd if the product has a fraction."""
    whole, fraction = divmod((int(high) << 64 | int(low)) * int(factor) >> 64, 2**64)
    return whole | (fraction > 1)


@helper
def _shortest_decimal(bits: int) -> tuple[int, int]:
    """The digits and the power of ten for the bits of a finite float above 0. The digits may end in zeros.

    >>> _shortest_decimal(int(np.float64(0.3).view(np.int64)))
    (3000000000000000, -16)
    """
    fraction, biased = bits & ((1 << FRACTION_BITS) - 1), bits >> FRACTION_BITS
    significand = fraction + ((1 << FRACTION_BITS) if biased else 0)
    exponent = max(biased, 1) - 1075
    is_power_of_two = fraction == 0 and biased > 1  # the float below it is then half as far as the one above
    power = (exponent * 1262611 - (524031 if is_power_of_two else 0)) >> 22  # the floor of log10 of the spacing
    shift = exponent + _floor_log2_of_ten_to(-power) + 1
    high, low = _POWERS_OF_TEN[-power - _LOWEST_POWER, 0], _POWERS_OF_TEN[-power - _LOWEST_POWER, 1]

    # In quarters of 10**power: the float, and the ends of the interval that reads back as it.
    value = _scaled(high, low, 4 * significand << shift)
    least = _scaled(high, low, 4 * significand - (1 if is_power_of_two else 2) << shift) + (significand & 1)
    most = _scaled(high, low, 4 * significand + 2 << shift) - (significand & 1)
    digits = value >> 2
    fewer = digits // 10
    if digits >= 10 and (least <= 40 * fewer) != (40 * fewer + 40 <= most):
        return (fewer if least <= 40 * fewer else fewer + 1), power + 1
    if (least <= 4 * digits) != (4 * digits + 4 <= most):
        return (digits if least <= 4 * digits else digits + 1), power
    is_nearer_above = value > 4 * digits + 2 or (value == 4 * digits + 2 and digits & 1 == 1)
    return (digits + 1 if is_nearer_above else digits), power


@helper
def append_float(bits: int, text: Bytes, end: int) -> int:
    """Write the finite float that has these bits, never as a reader would write an integer. Returns the new end.

    >>> text = np.zeros(LONGEST_NUMBER, np.uint8)
    >>> [bytes(text[: append_float(bits, text, 0)]) for bits in np.array([3.0, -0.025, 1.5e-7]).view(np.int64)]
    [b'3.0', b'-0.025', b'1.5e-7']
    """
    text[unsigned(end)] = _MINUS
    start, magnitude = end + 1 if bits < 0 else end, bits & (2**63 - 1)
    digits, power = _shortest_decimal(magnitude) if magnitude else (0, 0)
    while digits and digits % 10 == 0:
        digits, power = digits // 10, power + 1
    size = n_digits(digits)
    leading_power = power + size - 1
    is_plain = _PLAIN_FROM <= leading_power < _PLAIN_BELOW
    if not is_plain:
        before, after = 1, size - 1
    elif power >= 0:
        digits, before, after = digits * TENS[power + 1], leading_power + 1, 1
    else:
        before, after = max(leading_power + 1, 1), -power
    put_digits(put_digits(digits, after, text, start + before + 1), before, text, start)
    text[unsigned(start + before)] = _POINT
    stop = start + before + (after + 1 if after else 0)
    if is_plain:
        return stop
    text[unsigned(stop)], text[unsigned(stop + 1)] = _EXPONENT, _PLUS
    return append_integer(leading_power, text, stop + 2 if leading_power > 0 else stop + 1)
