"""The kernel that splits itemsets into rules.

Moving an item from the antecedent to the consequent never raises the confidence. So consequents grow depth first,
and only by items that could themselves be moved at the step before.
"""

from typing import NamedTuple

import numpy as np

from miners.rules.lookup import Lookup, expect, find
from miners.runtime.arrays import Int32s, Int64s, Ints, Words
from miners.runtime.intrinsics import product_exceeds
from miners.runtime.jit import helper, kernel


class Filters(NamedTuple):
    """The thresholds, as whole numbers. A lift of 0/1 lets every rule pass."""

    confidence_numerator: int
    confidence_denominator: int
    lift_numerator: int
    lift_denominator: int
    count_limit: int
    n_rows: int


class Found(NamedTuple):
    """Where rules are written. With empty arrays they are only counted."""

    antecedents: Int32s
    consequents: Int32s
    counts: Int32s


class _Stack(NamedTuple):
    """For each size of consequent: the moves that keep the confidence, and which of them is next."""

    move_keys: Words  # of the item that is moved
    antecedents: Int64s  # what is left after the move: its position ...
    antecedent_counts: Int64s  # ... and its count
    n_moves: Int64s
    next: Int64s
    consequent_keys: Words  # before the move
    consequent_bounds: Int64s  # a count that it does not exceed


@helper
def _list_moves(depth: int, first: int, antecedent_key: np.uint64, most: int, lookup: Lookup, stack: _Stack) -> None:
    """Keep for `depth` those moves of the depth before, from `first` on, that leave an antecedent of at most `most` rows."""
    n_kept, last = 0, stack.n_moves[depth - 1]
    for move in range(first, last):
        expect(antecedent_key - stack.move_keys[depth - 1, move], lookup)
    for move in range(first, last):
        key, kept = stack.move_keys[depth - 1, move], np.uint64(n_kept)
        position, count = find(antecedent_key - key, lookup)
        stack.move_keys[depth, kept], stack.antecedents[depth, kept] = key, position
        stack.antecedent_counts[depth, kept] = count
        n_kept += count <= most
    stack.n_moves[depth], stack.next[depth] = n_kept, 0


@helper
def _has_lift(count: int, antecedent_count: int, consequent_count: int, filters: Filters) -> bool:
    both, apart = count * filters.n_rows, antecedent_count * consequent_count
    return bool(product_exceeds(both, filters.lift_denominator, apart, filters.lift_numerator))


@helper
def _split(
    set_key: np.uint64, count: int, filters: Filters, lookup: Lookup, stack: _Stack, found: Found, end: int
) -> int:
    """Add the rules of the set whose items' keys are the moves at depth 0. Return the new number of rules."""
    most = filters.n_rows
    if filters.confidence_numerator:
        most = count * filters.confidence_denominator // filters.confidence_numerator
    length, is_storing, depth = stack.n_moves[0], len(found.counts) > 0, np.uint64(1)
    stack.consequent_keys[1], stack.consequent_bounds[1] = 0, filters.n_rows
    _list_moves(depth, 0, set_key, most, lookup, stack)  # type: ignore[arg-type]
    while depth:
        move = np.uint64(stack.next[depth])
        if move == stack.n_moves[depth]:
            depth -= np.uint64(1)
            continue
        stack.next[depth] += 1
        consequent_key = stack.consequent_keys[depth] + stack.move_keys[depth, move]
        antecedent_count, bound = stack.antecedent_counts[depth, move], stack.consequent_bounds[depth]
        # A subset's count often settles the lift, and spares a lookup.
        consequent, is_kept = 0, not is_storing and _has_lift(count, antecedent_count, bound, filters)
        if not is_kept:
            consequent, bound = find(consequent_key, lookup)
            is_kept = _has_lift(count, antecedent_count, bound, filters)
        if is_kept and is_storing:
            found.antecedents[end], found.consequents[end] = stack.antecedents[depth, move], consequent
            found.counts[end] = count
        end += is_kept
        if stack.next[depth] < stack.n_moves[depth] and np.int64(depth) + 1 < length:
            first = stack.next[depth]
            depth += np.uint64(1)
            stack.consequent_keys[depth], stack.consequent_bounds[depth] = consequent_key, bound
            _list_moves(depth, first, set_key - consequent_key, most, lookup, stack)  # type: ignore[arg-type]
    return end


@kernel
def split_sets(sets: Ints, counts: Ints, filters: Filters, lookup: Lookup, found: Found) -> int:
    """Write the rules of sets of one length, which is at least two. Return how many there are."""
    length = sets.shape[1]
    square, line = np.zeros((2, length, length), np.int64), np.zeros((3, length), np.int64)
    keys = np.zeros((length + 1, length), np.uint64)
    stack = _Stack(keys[:length], square[0], square[1], line[0], line[1], keys[length], line[2])
    stack.n_moves[0], end = length, 0
    for row in range(len(sets)):
        if counts[row] < filters.count_limit:
            set_key = np.uint64(0)
            for position in range(length):
                stack.move_keys[0, position] = lookup.item_keys[sets[row, position]]
                set_key += stack.move_keys[0, position]
            end = _split(set_key, counts[row], filters, lookup, stack, found, end)
    return end
