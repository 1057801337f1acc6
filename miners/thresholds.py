"""Thresholds become exact fractions and whole counts here, and nowhere else."""

import math
import sys
from decimal import Decimal
from fractions import Fraction
from numbers import Integral, Rational, Real

from miners.errors import InputError

Number = float | Fraction | Decimal


def exact(value: Number, name: str) -> Fraction:
    """The decimal that the user wrote: 0.07 is 7/100, not the nearest binary fraction."""
    if isinstance(value, Rational) and abs(value) > sys.float_info.max:
        raise InputError(f"{name} is too large: the limit is {sys.float_info.max:.1e}")
    if isinstance(value, bool) or not isinstance(value, Real | Decimal) or not math.isfinite(value):
        raise InputError(f"{name} must be a finite number, not {value!r}")
    written = Fraction(str(value))
    # A float that uses all its digits was computed, as 5 / 6 is, and stands for that quotient.
    if isinstance(value, float) and written.denominator > 10**14:
        quotient = written.limit_denominator(2**31)
        if float(quotient) == value:
            return quotient
    return written


def share(value: Number, name: str, *, zero_allowed: bool = False) -> Fraction:
    """`exact`, for a value that lies between 0 and 1."""
    fraction = exact(value, name)
    if not (0 < fraction <= 1 or (zero_allowed and fraction == 0)):
        lowest = "from 0" if zero_allowed else "above 0 and"
        hint = f" (for {value}%, give {float(fraction / 100):g})" if 1 < fraction <= 100 else ""
        raise InputError(f"{name} must be a fraction {lowest} up to 1, not {value}{hint}")
    return fraction


def whole(value: int, name: str) -> int:
    """Check a count or a length."""
    if isinstance(value, bool) or not isinstance(value, Integral) or value < 1:
        raise InputError(f"{name} must be a whole number of at least 1, not {value!r}")
    return int(value)


def minimum_count(n_rows: int, min_support: Number | None, min_count: int | None) -> int:
    """The least count that reaches the one threshold given."""
    if min_support is not None and min_count is None:
        return max(1, math.ceil(share(min_support, "min_support") * n_rows))
    if min_count is not None and min_support is None:
        return min(whole(min_count, "min_count"), n_rows + 1)
    both = ", not both" if min_count is not None else ""
    raise InputError(f"give min_support (a fraction of the rows) or min_count (a number of rows){both}")


def count_limit(n_rows: int, max_support: Number) -> int:
    """The least count that is not below `max_support`."""
    return math.ceil(share(max_support, "max_support") * n_rows)


def small_terms(threshold: Fraction, largest_denominator: int) -> Fraction:
    """The least fraction with a denominator up to the given one that is at least `threshold`.

    Ratios with such denominators compare with it as they do with `threshold`, and kernels can cross-multiply it.
    """
    near = threshold.limit_denominator(largest_denominator)
    if near >= threshold:
        return near
    # The next fraction p/q after a/b is the one with pb − aq = 1 and the largest q.
    a, b = near.as_integer_ratio()
    q = largest_denominator - (largest_denominator + pow(a, -1, b)) % b
    return Fraction((a * q + 1) // b, q)
