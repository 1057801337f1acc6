"""Shrinking the rows between passes of the hash tree."""

from typing import NamedTuple

import numpy as np

from miners.runtime.arrays import Bools, Int32s, Int64s
from miners.runtime.hashing import SPREAD, mix
from miners.runtime.jit import helper, kernel
from miners.structures.levelwise import ZERO


class Rows(NamedTuple):
    """Rows as in `Transactions`, each of which stands for `weights` equal ones."""

    offsets: Int64s
    items: Int32s
    weights: Int32s


@kernel
def trim_rows(rows: Rows, is_used: Bools, shortest: int) -> Rows:
    """Keep the used items of the rows that have at least `shortest` of them, and merge rows that are then equal."""
    n_rows, n_slots = len(rows.weights), 2
    while n_slots < 2 * n_rows:
        n_slots *= 2
    items = np.empty(rows.offsets[-1] - rows.offsets[0] + 1, np.int32)
    out = Rows(np.zeros(n_rows + 1, np.int64), items, np.zeros(n_rows, np.int32))
    table, n_kept = np.zeros(n_slots, np.int32), ZERO  # open addressing, of row numbers from 1
    for row in range(n_rows):
        end, key = out.offsets[n_kept], np.uint64(0)
        for entry in range(np.uint64(rows.offsets[row]), np.uint64(rows.offsets[row + 1])):
            item = np.uint32(rows.items[entry])
            if item >= len(is_used):
                break
            items[np.uint64(end)] = item
            end += is_used[item]
        if end - out.offsets[n_kept] < shortest:
            continue
        out.offsets[n_kept + 1] = end
        for entry in range(np.uint64(out.offsets[n_kept]), np.uint64(end)):
            key = (key + np.uint64(items[entry] + 1)) * SPREAD
        slot = np.int64(mix(key)) & (n_slots - 1)
        while table[slot] and not _are_equal(out, table[slot] - 1, n_kept):
            slot = (slot + 1) & (n_slots - 1)
        if not table[slot]:
            n_kept += 1
            table[slot] = n_kept
        out.weights[table[slot] - 1] += rows.weights[row]
    return Rows(out.offsets[: n_kept + 1], items[: out.offsets[n_kept]], out.weights[:n_kept])


@helper
def _are_equal(rows: Rows, one: int, other: int) -> bool:
    start, other_start = rows.offsets[one], rows.offsets[other]
    length, differences = rows.offsets[one + 1] - start, 0
    if length != rows.offsets[other + 1] - other_start:
        return False
    for position in range(length):
        differences |= rows.items[np.uint64(start + position)] ^ rows.items[np.uint64(other_start + position)]
    return not differences
