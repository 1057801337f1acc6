"""Hashing words inside kernels."""

import numpy as np

from miners.runtime.jit import helper

# 2^64 over the golden ratio. The high bits of a product with it depend on all the bits of the other factor.
SPREAD = np.uint64(0x9E3779B97F4A7C15)


@helper
def mix(word: np.uint64) -> np.uint64:
    """The SplitMix64 finaliser: every input bit changes about half of the output bits."""
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))
