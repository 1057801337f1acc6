"""Digests of families of sets. They depend on the labels' text and the counts, not on codes or order."""

import numpy as np

from miners.runtime.arrays import Int64s, Ints, Words
from miners.runtime.jit import helper, kernel


@helper
def mix(word: np.uint64) -> np.uint64:
    """The SplitMix64 finaliser: every input bit changes about half of the output bits."""
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@kernel
def set_keys(sets: Ints, item_keys: Words) -> Words:
    """For each row of codes, the sum of its items' keys."""
    keys = np.zeros(len(sets), np.uint64)
    for row in range(len(sets)):
        for position in range(sets.shape[1]):
            keys[row] += item_keys[np.uint64(sets[row, position])]
    return keys


@kernel
def fold(keys: Words, numbers: Int64s) -> Words:
    """Hash each key together with its number."""
    folded = np.empty(len(keys), np.uint64)
    for row in range(len(keys)):
        folded[row] = mix(mix(keys[row]) + np.uint64(numbers[row]))
    return folded


def hex_digest(size: int, total: int) -> str:
    """The digest of `size` things whose hashes sum to `total`."""
    return f"{(total + size) % 2**64:016x}"
