"""The loops of min-hashing.

An item's *signature* has, for each hash function, the least hash of its rows. Two items agree in a place as often as
their Jaccard similarity. In the rows 01, 01 and 2, items 0 and 1 agree everywhere, and item 2 with them nowhere:

>>> salts, signatures = np.arange(8, dtype=np.uint32), np.full((3, 8), 2**32 - 1, np.uint32)
>>> lower_signatures(np.array([0, 2, 4, 5]), np.array([0, 1, 0, 1, 2], np.int32), 0, 3, salts, salts.copy(), signatures)
>>> (signatures == signatures[0]).mean(axis=1).tolist()
[1.0, 1.0, 0.0]
"""

import numpy as np

from miners.runtime.arrays import Int32s, Int64s, Ints
from miners.runtime.hashing import mix
from miners.runtime.intrinsics import prefetch, unsigned
from miners.runtime.jit import helper, kernel

_CODE_MASK = 2**31 - 1


@helper
def _scramble(word: np.uint32) -> np.uint32:
    """MurmurHash3's finaliser. It keeps to 32 bits, so that a loop over it vectorises."""
    word = np.uint32(np.uint32(word ^ (word >> np.uint32(16))) * np.uint32(0x85EBCA6B))
    word = np.uint32(np.uint32(word ^ (word >> np.uint32(13))) * np.uint32(0xC2B2AE35))
    return np.uint32(word ^ (word >> np.uint32(16)))


@kernel
def lower_signatures(
    offsets: Int64s, items: Int32s, start: int, stop: int, salts: Ints, hashes: Ints, signatures: Ints
) -> None:
    """Hash each row of a span once for each salt, and keep in `signatures[item]` the least hashes of its rows."""
    for row in range(start, stop):
        row_key = _scramble(np.uint32(row))
        for function in range(unsigned(len(salts))):
            hashes[function] = _scramble(np.uint32(row_key ^ salts[function]))
        for entry in range(unsigned(offsets[row]), unsigned(offsets[row + 1])):
            ahead = items[min(entry + np.uint64(12), np.uint64(len(items) - 1))] * np.int64(len(salts))
            prefetch(signatures, ahead)
            prefetch(signatures, ahead + len(salts) - 1)
            item = np.uint32(items[entry])
            if item >= len(signatures):
                break
            for function in range(unsigned(len(salts))):
                signatures[item, function] = min(signatures[item, function], hashes[function])


@kernel
def band_keys(signatures: Ints, keys: Ints) -> None:
    """Cut each item's signature into `len(keys)` bands, and write a hash of each."""
    band_size = signatures.shape[1] // len(keys)
    for item in range(len(signatures)):
        for band in range(len(keys)):
            key = np.uint64(0)
            for function in range(band * band_size, (band + 1) * band_size):
                key = mix(key + np.uint64(signatures[item, function]))
            keys[band, item] = key


@kernel
def add_up_pairs(by_key: Int64s, totals: Int64s) -> None:
    """For each place in `by_key` (sorted `key << 31 | code`), write the number of pairs with equal keys before it."""
    earlier = 0
    for place in range(1, len(by_key)):
        earlier = earlier + 1 if by_key[place] >> 31 == by_key[place - 1] >> 31 else 0
        totals[place + 1] = totals[place] + earlier


@kernel
def list_new_pairs(
    by_key: Int64s, start: int, stop: int, earlier_keys: Ints, counts: Int64s, least_partner_counts: Int64s, out: Int64s
) -> int:
    """Pair each item in a span of `by_key` with those before it that have its key.

    A pair is written as `rarer << 31 | commoner`, unless an earlier band found it. Return the number written.
    """
    n_pairs = 0
    for place in range(start, stop):
        rarer = by_key[place] & _CODE_MASK
        for other in range(place - 1, -1, -1):
            commoner = by_key[other] & _CODE_MASK
            if by_key[other] >> 31 != by_key[place] >> 31 or counts[rarer] < least_partner_counts[commoner]:
                break
            for band in range(len(earlier_keys)):
                if earlier_keys[band, rarer] == earlier_keys[band, commoner]:
                    break
            else:
                out[n_pairs] = rarer << 31 | commoner
                n_pairs += 1
    return n_pairs
