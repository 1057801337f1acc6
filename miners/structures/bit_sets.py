"""Bit sets of rows: counting and intersecting them, and packing them down to some of their rows.

Row r is bit r % 64 of word r // 64. Where equal rows were merged, `shifts` has a word for each word of a bit set, and
a bit of word w stands for 2^shifts[w] rows. Otherwise `shifts` is empty.

>>> tea, jam, no_shifts = np.array([0b110110], np.uint64), np.array([0b011100], np.uint64), np.empty(0, np.uint64)
>>> count_common(tea, jam, no_shifts)
2

Of the four rows with tea, the second and the third have jam:

>>> plan, packed = np.empty(PLAN_WORDS, np.uint64), np.empty(1, np.uint64)
>>> plan_packing(tea, no_shifts, plan, no_shifts)
1
>>> pack(jam, tea, plan, packed)
>>> f"{packed[0]:04b}"
'0110'
"""

import numpy as np

from miners.runtime.arrays import Words
from miners.runtime.intrinsics import can_extract_bits, extract_bits, popcount, unsigned
from miners.runtime.jit import helper
from miners.runtime.vectors import window

# A plan has these rows, each as long as the mask. Laid out so, the steps run on several words at once.
_OFFSETS = 0  # for each word, the bit of a packed word at which its chosen bits begin
_LAST_WORDS = 1  # for each packed word, the last word that has bits in it
_SUMS, _MOVED = 2, 3  # scratch space
_FIRST_STEP, _N_STEPS = 4, 6  # without pext: the bits that move right by 1, 2, 4, ... 32 places
PLAN_WORDS = _FIRST_STEP + _N_STEPS

_ZERO, _ONE, _LAST_BIT = np.uint64(0), np.uint64(1), np.uint64(63)


@helper
def count_common(one: Words, other: Words, shifts: Words) -> int:
    """The number of rows in both bit sets, over the length of `one`."""
    count = 0
    if len(shifts):
        for word in range(unsigned(len(one))):
            count += popcount(one[word] & other[word]) << np.int64(shifts[word])
    else:
        for word in range(unsigned(len(one))):
            count += popcount(one[word] & other[word])
    return count


@helper
def intersect(one: Words, other: Words, both: Words) -> None:
    """Write the rows in both bit sets, over the length of `one`."""
    for word in range(unsigned(len(one))):
        both[word] = one[word] & other[word]


@helper
def packing_cost() -> int:
    """What packing a word costs on this processor, in intersections of one word."""
    return 4 if can_extract_bits() else 8


@helper
def plan_packing(mask: Words, shifts: Words, plan: Words, packed_shifts: Words) -> int:
    """Prepare to `pack` any number of bit sets down to the rows of `mask`. Return the words that each will have.

    `plan` needs PLAN_WORDS for each word of the mask. `packed_shifts` gets their shifts, and is as long as `shifts`.
    """
    n_words, n_bits = len(mask), 0
    offsets, last_words = window(plan, _OFFSETS * n_words, n_words), window(plan, _LAST_WORDS * n_words, n_words)
    for word in range(n_words):
        if _begins_weight(shifts, word):
            n_bits = (n_bits + 63) & ~63
        first, offsets[unsigned(word)] = n_bits >> 6, n_bits & 63
        n_bits += popcount(mask[unsigned(word)])
        last = max(first, (n_bits - 1) >> 6)
        last_words[unsigned(first)] = last_words[unsigned(last)] = word
        if len(shifts):
            packed_shifts[unsigned(first)] = packed_shifts[unsigned(last)] = shifts[unsigned(word)]
    if not can_extract_bits():
        _plan_moves(mask, plan)
    return (n_bits + 63) >> 6


@helper
def pack(bits: Words, mask: Words, plan: Words, packed: Words) -> None:
    """Write the bits that `mask` selects, side by side. `packed` has as many words as `plan_packing` said.

    A running XOR of the shifted words has no branch to mispredict. Each packed word is the XOR of two of its values,
    and of what was shifted out of the packed word before.
    """
    n_words = len(mask)
    offsets, last_words = window(plan, _OFFSETS * n_words, n_words), window(plan, _LAST_WORDS * n_words, n_words)
    sums, moved = window(plan, _SUMS * n_words, n_words), window(plan, _MOVED * n_words, n_words)
    if not can_extract_bits():
        _move(bits, mask, plan, moved)
    total = _ZERO
    for word in range(unsigned(n_words)):
        chosen = extract_bits(bits[word], mask[word]) if can_extract_bits() else moved[word]
        sums[word] = total = total ^ chosen << offsets[word]
    total, shifted_out, previous = _ZERO, _ZERO, ~_ZERO
    for word in range(unsigned(len(packed))):
        last = last_words[word]
        packed[word] = sums[last] ^ total ^ shifted_out
        chosen = extract_bits(bits[last], mask[last]) if can_extract_bits() else moved[last]
        shifted_out = chosen >> _ONE >> (_LAST_BIT - offsets[last]) if last != previous else _ZERO
        total, previous = sums[last], last


@helper
def _begins_weight(shifts: Words, word: int) -> bool:
    """Rows of different weights cannot share a word."""
    return 0 < word < len(shifts) and shifts[unsigned(word)] != shifts[unsigned(word - 1)]


@helper
def _plan_moves(mask: Words, plan: Words) -> None:
    """A selected bit moves right by the number of gaps below it. Step s moves those where that number has bit s set."""
    n_words = len(mask)
    for word in range(n_words):
        selected = mask[unsigned(word)]
        gaps = ~selected << _ONE
        for step in range(_N_STEPS):
            is_odd = gaps  # becomes the parity of the gaps up to each bit
            for doubling in range(_N_STEPS):
                is_odd ^= is_odd << np.uint64(1 << doubling)
            moving = plan[unsigned((_FIRST_STEP + step) * n_words + word)] = is_odd & selected
            selected = selected ^ moving | moving >> np.uint64(1 << step)
            gaps &= ~is_odd


@helper
def _move(bits: Words, mask: Words, plan: Words, moved: Words) -> None:
    """What x86's pext instruction does to each word, for processors that lack it or run it slowly."""
    n_words = len(mask)
    for word in range(n_words):
        chosen = bits[unsigned(word)] & mask[unsigned(word)]
        for step in range(_N_STEPS):
            moving = chosen & plan[unsigned((_FIRST_STEP + step) * n_words + word)]
            chosen = chosen ^ moving | moving >> np.uint64(1 << step)
        moved[unsigned(word)] = chosen
