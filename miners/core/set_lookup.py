"""Finding a set in a `SetTable` by one word: the sum of its items' random keys.

A subset's key is one subtraction away from its set's. The answers are exact for the sets that the table holds, since
the index is built only from keys that all differ. Any other set gets a count of 0.
"""

import itertools
from typing import NamedTuple

import numpy as np

from miners.core.set_table import SetTable, random_keys
from miners.runtime.arrays import Int64s, Ints, Words
from miners.runtime.intrinsics import prefetch, unsigned
from miners.runtime.jit import helper, kernel
from miners.runtime.memory import Budget
from miners.runtime.threads import run_tasks, spans

_SETS_PER_CALL = 4_000_000
_SETS_AHEAD = 16
_EMPTY = 0  # the entry of a free slot
_COUNT_BITS, _COUNT_MASK = 32, 0xFFFFFFFF


class Lookup(NamedTuple):
    """An open-addressing hash table.

    >>> table = SetTable(np.array([0, 1, 3]), np.array([0, 1, 0]), np.array([5, 2]), ["tea", "milk"])
    >>> lookup = build_lookup(table)
    >>> tea, milk = lookup.item_keys
    >>> [int(count_of(key, lookup)) for key in (key_of([0, 1], lookup), tea, milk)]
    [2, 5, 0]
    """

    item_keys: Words
    slots: Words  # pairs of a key and an entry: a position in the table, above its count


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
def key_of(codes: Ints, lookup: Lookup) -> np.uint64:
    key = np.uint64(0)
    for code in codes:
        key += lookup.item_keys[unsigned(code)]
    return key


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
    return entry >> _COUNT_BITS, entry & _COUNT_MASK  # type: ignore[return-value]


@helper
def count_of(key: np.uint64, lookup: Lookup) -> int:
    return find(key, lookup)[1]


@helper
def expect(key: np.uint64, slots: Words) -> None:
    """Start loading what `find` will read."""
    prefetch(slots, 2 * np.int64(key & np.uint64(len(slots) - 1)))


@kernel
def _insert(offsets: Int64s, items: Ints, counts: Int64s, keys: Words, start: int, stop: int, slots: Words) -> bool:
    """False if two different sets have one key. A set that the table repeats is entered once."""
    for row in range(start, stop):
        if row + _SETS_AHEAD < stop:
            expect(keys[unsigned(row + _SETS_AHEAD)], slots)
        slot = _slot_of(keys[unsigned(row)], slots)
        if slots[slot, 1] == _EMPTY:
            slots[slot, 0] = keys[unsigned(row)]
            slots[slot, 1] = row << _COUNT_BITS | counts[unsigned(row)] & _COUNT_MASK
            continue
        other, length = np.int64(slots[slot, 1]) >> _COUNT_BITS, offsets[row + 1] - offsets[row]
        if offsets[other + 1] - offsets[other] != length:
            return False
        for position in range(length):
            if items[offsets[other] + position] != items[offsets[row] + position]:
                return False
    return True
