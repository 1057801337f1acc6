"""The kernel that splits itemsets into rules.

Moving an item from the antecedent to the consequent never raises the confidence. So consequents grow depth first,
and only by earlier items that could themselves be moved at the step before. A set's rules thus come in the order of
their consequents read as binary numbers, which no constraint on the sides disturbs.
"""

from typing import NamedTuple

import numpy as np

from miners.rules.lookup import Lookup, expect, find
from miners.runtime.arrays import Bytes, Int32s, Int64s, Ints, Words
from miners.runtime.intrinsics import product_exceeds
from miners.runtime.jit import helper, kernel

# The bits of an item's role: the sides that it may be on, and whether every rule must hold it.
ANTECEDENT, CONSEQUENT, REQUIRED = 1, 2, 4

_BETWEEN_SETS = -1  # as a depth
_MOVES_WORTH_A_SHORTCUT = 2


class Filters(NamedTuple):
    """The thresholds, as whole numbers. A lift of 0/1 lets every rule pass."""

    confidence_numerator: int
    confidence_denominator: int
    lift_numerator: int
    lift_denominator: int
    min_count: int
    count_limit: int
    n_rows: int


class Sides(NamedTuple):
    """What the two sides of a rule may be."""

    roles: Bytes  # by code
    n_required: int
    max_antecedent_len: int
    max_consequent_len: int


class Found(NamedTuple):
    """Where rules are written. With empty arrays they are only counted."""

    antecedents: Int32s
    consequents: Int32s
    counts: Int32s


class Stack(NamedTuple):
    """For each depth: the moves that keep the confidence, and which of them is next. Splitting resumes from here."""

    move_keys: Words  # of the item that is moved
    antecedents: Int64s  # what is left after the move: its position ...
    antecedent_counts: Int64s  # ... and its count
    n_moves: Int64s
    next: Int64s
    consequent_keys: Words  # before the move
    consequent_bounds: Int64s  # a count that it does not exceed
    passed_keys: Words  # the sum of the moves before the next
    place: Int64s  # the row, the depth, and how many of the row's items can only be in the consequent

    @classmethod
    def for_sets_of(cls, length: int) -> "Stack":
        size = length + 1
        keys, numbers = np.zeros((size + 2, size), np.uint64), np.zeros((2 * size + 3, size), np.int64)
        squares, lines = (numbers[:size], numbers[size:-3]), (numbers[-3], numbers[-2], keys[-2], numbers[-1], keys[-1])
        return cls(keys[:size], *squares, *lines, np.array([0, _BETWEEN_SETS, 0]))


@helper
def _open_set(codes: Ints, count: int, most: int, sides: Sides, lookup: Lookup, stack: Stack) -> tuple[np.uint64, int]:
    """List the items that may go either way, and as the first move all that must go to the consequent.

    Return the set's key and the number of the latter items, or -1 if the set has no rule.
    """
    set_key, forced_key, n_free, n_forced, n_required = np.uint64(0), np.uint64(0), np.uint64(0), 0, 0
    for code in codes:
        key, role = lookup.item_keys[np.uint32(code)], sides.roles[np.uint32(code)]
        if not role & (ANTECEDENT | CONSEQUENT):
            return set_key, -1
        set_key += key
        stack.move_keys[0, n_free] = key
        n_free += np.uint64(role == ANTECEDENT | CONSEQUENT)
        n_required += role >= REQUIRED
        if not role & ANTECEDENT:
            forced_key += key
            n_forced += 1
    if n_required < sides.n_required or n_forced > min(sides.max_consequent_len, len(codes) - 1):
        return set_key, -1
    antecedent, antecedent_count = find(set_key - forced_key, lookup) if n_forced else (0, count)
    stack.move_keys[0, n_free], stack.next[0], stack.n_moves[0] = forced_key, n_free, n_free + np.uint64(1)
    stack.antecedents[0, n_free], stack.antecedent_counts[0, n_free] = antecedent, antecedent_count
    return set_key, n_forced if antecedent_count <= most else -1


@helper
def _list_moves(
    depth: np.uint64, n_moves: int, antecedent_key: np.uint64, most: int, lookup: Lookup, stack: Stack
) -> None:
    """Keep for `depth` those of the first moves of the depth before that leave at most `most` rows to the antecedent."""
    kept, before = np.uint64(0), depth - np.uint64(1)
    for move in range(np.uint64(n_moves)):
        expect(antecedent_key - stack.move_keys[before, move], lookup)
    for move in range(np.uint64(n_moves)):
        key = stack.move_keys[before, move]
        position, count = find(antecedent_key - key, lookup)
        stack.move_keys[depth, kept], stack.antecedents[depth, kept] = key, position
        stack.antecedent_counts[depth, kept] = count
        kept += np.uint64(count <= most)
    stack.n_moves[depth], stack.next[depth], stack.passed_keys[depth] = kept, 0, 0


@helper
def _has_lift(count: int, antecedent_count: int, consequent_count: int, filters: Filters) -> bool:
    both, apart = count * filters.n_rows, antecedent_count * consequent_count
    return bool(product_exceeds(both, filters.lift_denominator, apart, filters.lift_numerator))


@helper
def _largest_antecedent_count(count: int, filters: Filters) -> int:
    if not filters.confidence_numerator:
        return filters.n_rows
    return count * filters.confidence_denominator // filters.confidence_numerator


@kernel
def split_sets(
    sets: Ints, counts: Ints, filters: Filters, sides: Sides, lookup: Lookup, stack: Stack, steps: int, found: Found
) -> int:
    """Go on splitting sets of one length, for some steps that write at most a rule each. Return the rules found."""
    length, is_storing, end = sets.shape[1], len(found.counts) > 0, 0
    shortest, longest = max(1, length - sides.max_antecedent_len), min(length - 1, sides.max_consequent_len)
    row, depth, n_forced = stack.place[0], stack.place[1], stack.place[2]
    while row < len(sets) and steps:
        count = counts[np.uint64(row)]
        if not filters.min_count <= count < filters.count_limit:
            row += 1
            continue
        most = _largest_antecedent_count(count, filters)
        if depth == _BETWEEN_SETS:
            # The set's key is kept where depth 0, which has one move, has no use for a sum.
            stack.passed_keys[0], n_forced = _open_set(sets[np.uint64(row)], count, most, sides, lookup, stack)
            stack.consequent_bounds[0], depth = filters.n_rows, 0 if n_forced >= 0 else _BETWEEN_SETS
        set_key = stack.passed_keys[0]
        while depth >= 0 and steps:
            at = np.uint64(depth)
            move = stack.next[at]
            if move == stack.n_moves[at]:
                depth -= 1
                continue
            steps -= 1
            stack.next[at] += 1
            move_key, passed_key = stack.move_keys[at, np.uint64(move)], stack.passed_keys[at]
            stack.passed_keys[at] += move_key if depth else np.uint64(0)
            consequent_key, size = stack.consequent_keys[at] + move_key, n_forced + depth
            antecedent_count, bound = stack.antecedent_counts[at, np.uint64(move)], stack.consequent_bounds[at]
            if size >= shortest:
                # A subset's count often settles the lift, and spares a lookup.
                consequent, is_kept = 0, not is_storing and _has_lift(count, antecedent_count, bound, filters)
                if not is_kept:
                    consequent, bound = find(consequent_key, lookup)
                    is_kept = _has_lift(count, antecedent_count, bound, filters)
                if is_kept and is_storing:
                    found.antecedents[end], found.consequents[end] = stack.antecedents[at, np.uint64(move)], consequent
                    found.counts[end] = count
                end += is_kept
                if is_kept and not is_storing and depth and move >= _MOVES_WORTH_A_SHORTCUT and size + move <= longest:
                    # If the rule survives all the earlier moves together, it survives any choice of them.
                    _, widest = find(set_key - consequent_key - passed_key, lookup)
                    if widest <= most and _has_lift(count, widest, bound, filters):
                        end += (1 << move) - 1
                        continue
            if move and size < longest and size + move >= shortest:
                depth, at = depth + 1, at + np.uint64(1)
                stack.consequent_keys[at], stack.consequent_bounds[at] = consequent_key, bound
                _list_moves(at, move, set_key - consequent_key, most, lookup, stack)
        row += depth == _BETWEEN_SETS
    stack.place[0], stack.place[1], stack.place[2] = row, depth, n_forced
    return end
