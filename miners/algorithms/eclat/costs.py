"""What it costs to expand a node's branches in each way. These estimates affect the speed, never the answer."""

import math

import numpy as np

from miners.algorithms.eclat.subset_table import MOST_ITEMS
from miners.runtime.arrays import Int32s
from miners.runtime.intrinsics import can_extract_bits, unsigned, vector_bytes
from miners.runtime.jit import helper

# Rough nanoseconds. Only their ratios matter.
_PER_INTERSECTION, _PER_WORD = 5.0, 0.35
_PER_WORD_WITHOUT_PEXT = 0.7  # both include the packing of the child's bit sets
_PER_LIST, _PER_ROW, _PER_ENTRY = 60.0, 16.0, 2.0
_PER_CELL, _PER_PAIRED_ENTRY, _PER_PAIR = 0.7, 4.0, 1.0
_PER_TABLE, _PER_TRANSPOSED_WORD, _PER_TABLED_ROW = 60.0, 8.0, 0.6
_PER_SUBSET, _PER_VECTOR_OF_SUBSETS = 0.07, 2.1
_PER_SECOND_TABLE, _PER_PROJECTED_WORD = 200.0, 0.7  # beside reading its rows
_PER_SET, _PER_SET_WORD = 14.0, 0.25  # of branching, with the building of the bit sets
_USUAL_SURVIVORS = 6  # of a node's candidates in a sparse database; each needs its bit set
_MOST_PAIRED = 2048  # extensions, so that the triangle stays in the cache
_FEWEST_TABLED = 3
# In so few rows, most of many items have the same rows as another. Bit sets show that at once.
_ROWS_OF_ALIKE_ITEMS = 16
# At [k, n], how many subsets of k items have from 2 to n of them.
_SUBSETS = np.cumsum([[math.comb(k, n) * (n > 1) for n in range(MOST_ITEMS + 2)] for k in range(MOST_ITEMS + 1)], 1)


@helper
def best_bit_sets(counts: Int32s, n_rows: int, row_length: float, all_or_none: bool) -> tuple[int, float]:
    """How many of the first extensions are cheaper to expand from a bit set than from a tid-list; and the total cost.

    `row_length` is the mean number of entries that are read in a row, those of infrequent items included.
    """
    if all_or_none and n_rows <= _ROWS_OF_ALIKE_ITEMS:
        return len(counts), 0.0
    per_entry_before = _PER_ENTRY * row_length / max(_total(counts), 1)
    per_word = _PER_WORD if can_extract_bits() else _PER_WORD_WITHOUT_PEXT
    per_intersection = _PER_INTERSECTION + per_word * n_rows / 64
    if all_or_none:  # closed sets: most branches end after a few intersections, but after reading whole rows
        per_intersection /= 2
    all_by_list, saving, best_saving, best, entries_before = 0.0, 0.0, 0.0, 0, 0
    for position in range(len(counts)):
        by_list = _PER_LIST + counts[position] * (_PER_ROW + per_entry_before * entries_before)
        all_by_list += by_list
        saving += by_list - position * per_intersection
        entries_before += counts[position]
        if saving > best_saving and (not all_or_none or position == len(counts) - 1):
            best_saving, best = saving, position + 1
    return best, all_by_list - best_saving


@helper
def of_counting_pairs(counts: Int32s, n_rows: int) -> float:
    """The cost of giving every extension a bit set, but counting their pairs in one sweep of the rows."""
    if len(counts) > _MOST_PAIRED:
        return np.inf
    n_entries = _total(counts)
    sweep = n_entries * (_PER_PAIRED_ENTRY + _PER_PAIR * n_entries / n_rows)
    return sweep + len(counts) * (_PER_CELL * len(counts) / 2 + _USUAL_SURVIVORS * _PER_WORD * n_rows / 64)


@helper
def best_table(counts: Int32s, n_rows: int, n_words: int, min_count: int, most_added: int) -> tuple[int, float]:
    """How many of the first extensions are cheaper to count in a subset table than to branch on; and its cost.

    The number of sets that branching would count is guessed as if the items were independent.
    """
    if len(counts) < _FEWEST_TABLED:
        return 0, 0.0
    n_items, n_lost, fixed = 0, 0, 0.0
    per_subset = _PER_SUBSET + _PER_VECTOR_OF_SUBSETS / (vector_bytes() // 4)
    # One more item doubles the table. That pays until a second table, over the rows of its branch, would cost less.
    while n_items < len(counts):
        reading = _PER_PROJECTED_WORD * n_items * n_words + fixed * counts[unsigned(n_items)] / n_rows
        if per_subset * (1 << n_items) > _PER_SECOND_TABLE + reading:
            break
        n_lost += n_rows - counts[unsigned(n_items)]
        n_items += 1
        fixed = n_words * (_PER_TRANSPOSED_WORD + n_items) + _PER_TABLED_ROW * min(n_lost, 64 * n_words)
    slack, per_set = math.log(n_rows / min_count), _PER_SET + _PER_SET_WORD * n_words
    while n_items >= _FEWEST_TABLED:
        mean_loss = n_lost / (n_items * n_rows - n_lost / 2)  # close to the logarithm of the share of rows kept
        longest = min(1 + slack / (mean_loss + 1e-9), float(min(most_added, n_items)))
        whole = int(longest)
        shorter = _SUBSETS[unsigned(n_items), unsigned(whole)]
        longer = _SUBSETS[unsigned(n_items), unsigned(whole + 1)]
        cost = _PER_TABLE + fixed + per_subset * (1 << n_items)
        if cost < per_set * (shorter + (longer - shorter) * (longest - whole)):
            return n_items, cost
        n_items -= 1
        n_lost -= n_rows - counts[unsigned(n_items)]
    return 0, 0.0


@helper
def _total(counts: Int32s) -> int:
    total = 0
    for position in range(len(counts)):
        total += counts[position]
    return total
