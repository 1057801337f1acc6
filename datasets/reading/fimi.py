"""The short way through FIMI's format. Whole numbers between spaces are their own codes, so no text is kept."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from miners.datasets.reading.streams import WAYS_OUT
from miners.datasets.reading.text import PADDING, TextBlocks
from miners.inputs.canonical import Canonical, canonical, canonical_of_pieces
from miners.inputs.encoded import Encoded
from miners.runtime.arrays import Bytes, Int32s, Int64s, Ints, Words
from miners.runtime.intrinsics import compiled_as, element_address, load_word, lowest_bit, popcount, repeated, unsigned
from miners.runtime.jit import helper, kernel
from miners.runtime.memory import Budget
from miners.runtime.vectors import window

_ZERO, _NINE, _NEWLINE, _TAB, _SPACE = b"09\n\t "
_ONE, _LAST_BIT = np.uint64(1), np.uint64(1 << 63)
_NUMBERS_AT_ONCE, _LOADS_AT_ONCE = 1024, 8
_DIGIT_BITS = np.uint64(0x1010101010101010)  # set in the byte of a digit, and not in that of a blank or line end
_TOO_LONG = 10**7  # a number and the blank after it must fit a word
_SPARE_NUMBERS = 1 << 17  # arrays that long cost less than a block does


def read_numbers(text: TextBlocks) -> Canonical | None:
    """None unless the text is all whole numbers without leading zeros, which are not much larger than they are many."""
    pieces: list[tuple[Int64s, Ints]] = []
    budget, largest, n_numbers, n_rows = Budget(), 0, 0, 0
    for parsed in text.map_blocks(_parse):
        if parsed is None:
            return None
        offsets, numbers, own_largest = parsed
        pieces.append((offsets, numbers))
        largest, n_numbers, n_rows = max(largest, own_largest), n_numbers + len(numbers), n_rows + len(offsets) - 1
        budget.require(8 * n_numbers + 16 * n_rows, f"the file's first {n_rows:,} rows", WAYS_OUT)
    if largest < _SPARE_NUMBERS:
        return canonical_of_pieces(pieces, range(largest + 1))
    if largest > n_numbers:
        return None
    offsets = np.concatenate([[0], *(np.diff(own) for own, _ in pieces)]).cumsum()
    numbers = np.concatenate([own for _, own in pieces], dtype=np.int32, casting="unsafe")
    pieces.clear()
    return canonical(Encoded(offsets, numbers, range(largest + 1)))


def _parse(block: bytes) -> tuple[Int64s, Ints, int] | None:
    """The offsets of a block's rows, their numbers, and the largest.

    >>> offsets, numbers, largest = _parse(b"7 120 \\n\\n3\\n" + PADDING)
    >>> offsets.tolist(), numbers.tolist(), largest
    ([0, 2, 3], [7, 120, 3], 120)
    """
    characters, size = np.frombuffer(block, np.uint8), len(block) - len(PADDING)
    n_numbers, n_lines = _count_numbers(characters, size)
    if n_numbers < 0:
        return None
    offsets, numbers = np.zeros(n_lines + 1, np.int64), np.empty(n_numbers, np.int32)
    words = np.empty(_NUMBERS_AT_ONCE + 64, np.uint64)
    n_rows, largest = _parse_numbers(characters, size, words, offsets, numbers)
    if largest >= _TOO_LONG:
        return None
    # All blocks are held until the items are ranked, and fresh memory takes longer to get than to fill.
    return offsets[: n_rows + 1], numbers.astype(np.min_scalar_type(largest)), largest


def _build_bytes_between(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    vector = ir.VectorType(ir.IntType(8), 64)
    array, index, low, high = args
    loaded = builder.load(element_address(context, builder, signature.args[0], array, index, vector), align=1)
    above_low = builder.sub(loaded, repeated(builder, low, vector))
    is_between = builder.icmp_unsigned("<=", above_low, repeated(builder, builder.sub(high, low), vector))
    return builder.bitcast(is_between, ir.IntType(64))


@compiled_as(lambda array, index, low, high: types.uint64(array, *[types.int64] * 3), _build_bytes_between)
def _bytes_between(array: Bytes, index: int, low: int, high: int) -> np.uint64:
    """A bit for each of the 64 bytes from `array[index]` on, set where it lies from `low` to `high`."""
    window = array[index : index + 64]
    return np.uint64(np.packbits((window >= low) & (window <= high), bitorder="little").view(np.uint64)[0])


@helper
def _first_digits(block: Bytes, at: int) -> np.uint64:
    """A bit for each number that begins in the 64 bytes from `at` on."""
    digits = _bytes_between(block, at, _ZERO, _NINE)
    follows_digit = np.uint64(at > 0 and block[unsigned(at - 1)] >= _ZERO)
    return digits & ~(digits << _ONE | follows_digit)  # type: ignore[no-any-return]


@kernel
def _count_numbers(block: Bytes, size: int) -> tuple[int, int]:
    """How many numbers and lines there are, or -1 if anything else is there or a number has a leading zero."""
    n_numbers = n_lines = 0
    faults = np.uint64(0)
    for at in range(0, size, 64):
        blanks = _bytes_between(block, at, _TAB, _NEWLINE) | _bytes_between(block, at, _SPACE, _SPACE)
        starts = _first_digits(block, at)
        faults |= ~(blanks | _bytes_between(block, at, _ZERO, _NINE))
        faults |= starts & _bytes_between(block, at, _ZERO, _ZERO) & _bytes_between(block, at + 1, _ZERO, _NINE)
        n_numbers += popcount(starts)
        n_lines += popcount(_bytes_between(block, at, _NEWLINE, _NEWLINE))
    return -1 if faults else n_numbers, n_lines


@kernel
def _parse_numbers(block: Bytes, size: int, words: Words, offsets: Int64s, numbers: Int32s) -> tuple[int, int]:
    """Returns how many lines hold a number, and the largest. Of a long number, only eight digits are read.

    The word at which each number begins is first put in `words`, so that several can be converted at once.
    """
    n_rows = n_numbers = n_words = largest = 0
    for at in range(0, size, 64):
        starts, line_ends = _first_digits(block, at), _bytes_between(block, at, _NEWLINE, _NEWLINE)
        while line_ends:
            end = n_numbers + n_words + popcount(starts & (line_ends ^ (line_ends - _ONE)))
            offsets[unsigned(n_rows + 1)] = end
            n_rows += int(end > offsets[unsigned(n_rows)])
            line_ends &= line_ends - _ONE
        n_loaded, n_words = n_words, n_words + popcount(starts)
        while starts:  # a few words too many cost less than a wrong guess of the loop's end
            for load in range(_LOADS_AT_ONCE):
                words[unsigned(n_loaded + load)] = load_word(block, at + lowest_bit(starts | _LAST_BIT))
                starts &= starts - _ONE
            n_loaded += _LOADS_AT_ONCE
        if n_words >= _NUMBERS_AT_ONCE or at + 64 >= size:
            largest = max(largest, _convert(words, window(numbers, n_numbers, n_words)))
            n_numbers, n_words = n_numbers + n_words, 0
    return n_rows, largest


@helper
def _convert(words: Words, numbers: Int32s) -> int:
    """Fill `numbers` from the digits with which the words begin, and return the largest."""
    largest = np.int32(0)
    for position in range(unsigned(len(numbers))):
        beyond = ~words[position] & _DIGIT_BITS
        shift = np.uint64(68 - lowest_bit(beyond) if beyond else 0)
        numbers[position] = number = np.int32(_value_of(words[position] << shift))
        largest = max(largest, number)
    return int(largest)


@helper
def _value_of(digits: np.uint64) -> np.uint64:
    """The number whose digits end at the top of a word. Three products join them in twos, fours and eights."""
    twos = ((digits & np.uint64(0x0F0F0F0F0F0F0F0F)) * np.uint64(10 << 8 | 1)) >> np.uint64(8)
    fours = ((twos & np.uint64(0x00FF00FF00FF00FF)) * np.uint64(100 << 16 | 1)) >> np.uint64(16)
    return ((fours & np.uint64(0x0000FFFF0000FFFF)) * np.uint64(10_000 << 32 | 1)) >> np.uint64(32)
