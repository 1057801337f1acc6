"""Digests of families of sets. They depend on the labels' text and the counts, not on codes or order."""

import numpy as np

from miners.runtime.arrays import Int64s, Ints, Words
from miners.runtime.hashing import mix
from miners.runtime.jit import kernel


def set_keys(offsets: Ints, codes: Ints, item_keys: Words) -> Words:
    """For each set of codes, the sum of its items' keys."""
    keys = np.empty(len(offsets) - 1, np.uint64)
    _sum_keys(offsets, codes, item_keys, keys)
    return keys


@kernel
def _sum_keys(offsets: Ints, codes: Ints, item_keys: Words, keys: Words) -> None:
    for row in range(len(keys)):
        key = np.uint64(0)
        for entry in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            key += item_keys[np.uint32(codes[entry])]
        keys[row] = key


def fold(keys: Words, numbers: Int64s) -> Words:
    """Hash each key together with its number."""
    folded = np.empty(len(keys), np.uint64)
    _fold(keys, numbers, folded)
    return folded


@kernel
def _fold(keys: Words, numbers: Int64s, folded: Words) -> None:
    for row in range(len(keys)):
        folded[row] = mix(mix(keys[row]) + np.uint64(numbers[row]))


def hex_digest(size: int, total: int) -> str:
    """The digest of `size` things whose hashes sum to `total`."""
    return f"{(total + size) % 2**64:016x}"
