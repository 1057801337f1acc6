"""Finding a set in a `SetTable` by one word: the sum of its items' random keys.

A subset's key is one subtraction away from its set's. The answers are exact, since the index is built only from
keys that all differ, and is asked only for sets that it holds.
"""

import itertools
from typing import NamedTuple

import numpy as np

from miners.rules.table import SetTable
from miners.runtime.arrays import Int64s, Ints, Words
from miners.runtime.intrinsics import prefetch
from miners.runtime.jit import helper, kernel
from miners.runtime.memory import Budget
from miners.runtime.threads import run_tasks, spans

_SETS_PER_CALL = 4_000_000
_EMPTY = 0  # no set has a count of zero


class Lookup(NamedTuple):
    item_keys: Words
    slots: Words  # pairs of a key and an entry: a position in the table, above its count


def random_keys(n_items: int, seed: int = 0) -> Words:
    return np.random.default_rng(seed).integers(2**64, size=n_items, dtype=np.uint64)


def build_lookup(table: SetTable) -> Lookup:
    n_slots = 1 << (2 * len(table.counts)).bit_length()
    Budget().require(
        16 * n_slots + 16 * len(table.counts), f"an index of {len(table.counts):,} itemsets for their rules"
    )
    candidates = (_try_build(table, random_keys(len(table.labels), seed), n_slots) for seed in itertools.count())
    return next(filter(None, candidates))


def _try_build(table: SetTable, item_keys: Words, n_slots: int) -> Lookup | None:
    slots, keys = np.zeros((n_slots, 2), np.uint64), table.keys(item_keys)

    def insert(span: tuple[int, int]) -> bool:
        return _insert(table.offsets, table.items, table.counts, keys, *span, slots)

    return Lookup(item_keys, slots) if all(run_tasks(insert, spans(len(keys), _SETS_PER_CALL), 1, "indexing")) else None


@helper
def _slot_of(key: np.uint64, slots: Words) -> np.uint64:
    """The slot that holds `key`, or the empty one where it belongs."""
    mask = np.uint64(len(slots) - 1)
    slot = key & mask
    while slots[slot, 0] != key and slots[slot, 1] != _EMPTY:
        slot = (slot + np.uint64(1)) & mask
    return slot


@helper
def find(key: np.uint64, lookup: Lookup) -> tuple[int, int]:
    """The position and the count of the set with this key."""
    entry = np.int64(lookup.slots[_slot_of(key, lookup.slots), 1])
    return entry >> 32, entry & 0xFFFFFFFF  # type: ignore[return-value]


@helper
def expect(key: np.uint64, lookup: Lookup) -> None:
    """Start loading what `find` will read."""
    prefetch(lookup.slots, 2 * np.int64(key & np.uint64(len(lookup.slots) - 1)))


@kernel
def _insert(offsets: Int64s, items: Ints, counts: Int64s, keys: Words, start: int, stop: int, slots: Words) -> bool:
    """False if two different sets have one key. A set that the table repeats is entered once."""
    for row in range(start, stop):
        prefetch(slots, 2 * np.int64(keys[min(row + 16, stop - 1)] & np.uint64(len(slots) - 1)))
        slot = _slot_of(keys[row], slots)
        if slots[slot, 1] == _EMPTY:
            slots[slot, 0], slots[slot, 1] = keys[row], (row << 32) | counts[row]
            continue
        other, length = np.int64(slots[slot, 1]) >> 32, offsets[row + 1] - offsets[row]
        if offsets[other + 1] - offsets[other] != length:
            return False
        for position in range(length):
            if items[offsets[other] + position] != items[offsets[row] + position]:
                return False
    return True
