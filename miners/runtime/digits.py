"""Writing whole numbers as text inside kernels."""

import numpy as np

from miners.runtime.arrays import Bytes
from miners.runtime.intrinsics import unsigned
from miners.runtime.jit import helper

_ZERO, _MINUS = b"0-"
_TEN = np.uint64(10)
TENS = 10 ** np.arange(19, dtype=np.int64)


@helper
def n_digits(number: int) -> int:
    size = 15 if number >= TENS[14] else 1
    while size < len(TENS) and number >= TENS[size]:
        size += 1
    return size


@helper
def put_digits(number: int, size: int, text: Bytes, start: int) -> int:
    """Write the last `size` digits of a number, with leading zeros. Returns the number without them."""
    left = np.uint64(number)
    for position in range(start + size - 1, start - 1, -1):
        text[unsigned(position)] = np.uint64(_ZERO) + left % _TEN
        left //= _TEN
    return np.int64(left)  # type: ignore[return-value]


@helper
def append_integer(number: int, text: Bytes, end: int) -> int:
    """Write a number above −2**63 at `text[end:]`, and return the new end."""
    text[unsigned(end)] = _MINUS
    start, size = end + 1 if number < 0 else end, n_digits(abs(number))
    put_digits(abs(number), size, text, start)
    return start + size
