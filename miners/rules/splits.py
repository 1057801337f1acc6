"""The kernel that splits itemsets into rules.

Moving an item from the antecedent to the consequent never raises the confidence. So consequents grow depth first,
and only by commoner items that could themselves be moved at the step before. A set's rules thus come in the order of
their consequents' descending codes, which no constraint on the sides disturbs. The last moves are the cheapest, and
if a rule survives them all together, it survives any choice of them.
"""

from typing import NamedTuple

import numpy as np

from miners.rules.lookup import Lookup, expect, find
from miners.runtime.arrays import Bytes, Int32s, Int64s, Ints, Words
from miners.runtime.intrinsics import lowest_bit, product_exceeds
from miners.runtime.jit import helper, kernel

# The bits of an item's role: the sides that it may be on, and whether every rule must hold it.
ANTECEDENT, CONSEQUENT, REQUIRED = 1, 2, 4

_BETWEEN_SETS = -1  # as a depth
_SETS_AHEAD = 4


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
    earlier_keys: Words  # the sum of the moves before it
    antecedents: Int64s  # what is left after the move: its position ...
    antecedent_counts: Int64s  # ... and its count
    n_moves: Int64s
    next: Int64s
    consequent_bounds: Int64s  # a count that the consequent does not exceed before the move ...
    consequent_keys: Words  # ... and its key
    place: Int64s  # the row and the depth

    @classmethod
    def for_sets_of(cls, length: int) -> "Stack":
        size = length + 1
        keys, numbers = np.zeros((2, size, size), np.uint64), np.zeros((2, size, size), np.int64)
        by_depth, place = np.zeros((3, size), np.int64), np.array([0, _BETWEEN_SETS])
        return cls._make([*keys, *numbers, *by_depth, np.zeros(size, np.uint64), place])


class _Split(NamedTuple):
    """The set that is being split."""

    key: np.uint64
    both: int  # its count
    most: int  # the largest count of an antecedent that is confident enough
    n_forced: int  # items that can only be in the consequent
    shortest: int  # of the consequents
    longest: int


@helper
def _expect_set(sets: Ints, row: int, sides: Sides, lookup: Lookup) -> None:
    """Start loading a later set's longest antecedents. Waiting for memory is most of the work on a short set."""
    set_key = np.uint64(0)
    for position in range(np.uint64(sets.shape[1])):
        set_key += lookup.item_keys[np.uint32(sets[np.uint64(row), position])]
    for position in range(np.uint64(sets.shape[1])):
        code = np.uint32(sets[np.uint64(row), position])
        if sides.roles[code] & CONSEQUENT:
            expect(set_key - lookup.item_keys[code], lookup)


@helper
def _open_set(
    sets: Ints, row: int, count: int, most: int, sides: Sides, lookup: Lookup, stack: Stack
) -> tuple[np.uint64, int]:
    """List the items that may go either way, and as the one move of depth 0 all that must go to the consequent.

    Return the set's key and the number of the latter items, or -1 if the set has no rule.
    """
    set_key, forced_key, n_free, n_forced, n_required = np.uint64(0), np.uint64(0), np.uint64(0), 0, 0
    for position in range(sets.shape[1] - 1, -1, -1):
        code = sets[np.uint64(row), np.uint64(position)]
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
    if n_required < sides.n_required or n_forced > min(sides.max_consequent_len, sets.shape[1] - 1):
        return set_key, -1
    antecedent, antecedent_count = find(set_key - forced_key, lookup) if n_forced else (0, count)
    stack.move_keys[0, n_free], stack.n_moves[0] = forced_key, n_free + np.uint64(1)
    stack.antecedents[0, n_free], stack.antecedent_counts[0, n_free] = antecedent, antecedent_count
    return set_key, n_forced if antecedent_count <= most else -1


@helper
def _list_moves(
    depth: np.uint64, n_moves: int, antecedent_key: np.uint64, most: int, lookup: Lookup, stack: Stack
) -> None:
    """Of the first `n_moves` of the depth before, keep those that leave an antecedent of at most `most` rows."""
    kept, before, earlier = np.uint64(0), depth - np.uint64(1), np.uint64(0)
    for move in range(np.uint64(n_moves)):
        expect(antecedent_key - stack.move_keys[before, move], lookup)
    for move in range(np.uint64(n_moves)):
        key = stack.move_keys[before, move]
        position, count = find(antecedent_key - key, lookup)
        stack.move_keys[depth, kept], stack.antecedents[depth, kept] = key, position
        stack.antecedent_counts[depth, kept], stack.earlier_keys[depth, kept] = count, earlier
        earlier += key * np.uint64(count <= most)
        kept += np.uint64(count <= most)
    stack.n_moves[depth], stack.next[depth] = kept, 0


@helper
def _has_lift(count: int, antecedent_count: int, consequent_count: int, filters: Filters) -> bool:
    both, apart = count * filters.n_rows, antecedent_count * consequent_count
    return bool(product_exceeds(both, filters.lift_denominator, apart, filters.lift_numerator))


@helper
def _largest_antecedent_count(count: int, filters: Filters) -> int:
    if not filters.confidence_numerator:
        return filters.n_rows
    return count * filters.confidence_denominator // filters.confidence_numerator


@helper
def _write_choices(
    depth: np.uint64,
    n_moves: int,
    consequent_key: np.uint64,
    split: _Split,
    lookup: Lookup,
    stack: Stack,
    found: Found,
    end: int,
) -> None:
    """Write the rules that add to a consequent each choice of the first moves, counting through them in binary."""
    for choice in range(1, 1 << n_moves):
        move, at = np.uint64(lowest_bit(np.uint64(choice))), np.uint64(end + choice - 1)
        consequent_key += stack.move_keys[depth, move] - stack.earlier_keys[depth, move]
        found.antecedents[at] = find(split.key - consequent_key, lookup)[0]
        found.consequents[at], found.counts[at] = find(consequent_key, lookup)[0], split.both


@helper
def _split(
    split: _Split, filters: Filters, lookup: Lookup, stack: Stack, depth: int, steps: int, found: Found, end: int
) -> tuple[int, int, int]:
    """Go on with the open set until it or the steps run out. Return the new `depth`, `steps` and `end`."""
    is_storing = len(found.counts) > 0
    while depth > _BETWEEN_SETS and steps:
        at = np.uint64(depth)
        move, size = stack.next[at], split.n_forced + depth
        if move == stack.n_moves[at]:
            depth -= 1
            continue
        stack.next[at], steps, here = move + 1, steps - 1, np.uint64(move)
        key, bound = stack.consequent_keys[at] + stack.move_keys[at, here], stack.consequent_bounds[at]
        if size >= split.shortest:
            # A subset's count often settles the lift, and spares a lookup.
            antecedent_count = stack.antecedent_counts[at, here]
            consequent, is_kept = 0, not is_storing and _has_lift(split.both, antecedent_count, bound, filters)
            if not is_kept:
                consequent, bound = find(key, lookup)
                is_kept = _has_lift(split.both, antecedent_count, bound, filters)
            if is_kept and is_storing:
                found.antecedents[end], found.consequents[end] = stack.antecedents[at, here], consequent
                found.counts[end] = split.both
            end += is_kept
            n_choices = (1 << move) - 1
            if is_kept and depth and 1 < move <= split.longest - size and (n_choices <= steps or not is_storing):
                _, widest = find(split.key - key - stack.earlier_keys[at, here], lookup)
                if widest <= split.most and _has_lift(split.both, widest, bound, filters):
                    if is_storing:
                        _write_choices(at, move, key, split, lookup, stack, found, end)
                        steps -= n_choices
                    end += n_choices
                    continue
            elif not is_kept and depth and move > 1:
                # No choice of moves leaves a rarer antecedent than this, or a rarer consequent than all of them.
                _, narrowest = find(key + stack.earlier_keys[at, here], lookup)
                if not _has_lift(split.both, antecedent_count, narrowest, filters):
                    continue
        if move and split.shortest - move <= size < split.longest:
            depth, at = depth + 1, at + np.uint64(1)
            stack.consequent_keys[at], stack.consequent_bounds[at] = key, bound
            _list_moves(at, move, split.key - key, split.most, lookup, stack)
    return depth, steps, end


@kernel
def split_sets(
    sets: Ints, counts: Ints, filters: Filters, sides: Sides, lookup: Lookup, stack: Stack, steps: int, found: Found
) -> int:
    """Go on splitting sets of one length, for some steps that write at most a rule each. Return the rules found."""
    length, end, row, depth = sets.shape[1], 0, stack.place[0], stack.place[1]
    shortest, longest = max(1, length - sides.max_antecedent_len), min(length - 1, sides.max_consequent_len)
    while row < len(sets) and steps:
        count = counts[np.uint64(row)]
        if filters.min_count <= count < filters.count_limit:
            _expect_set(sets, min(row + _SETS_AHEAD, len(sets) - 1), sides, lookup)
            most = _largest_antecedent_count(count, filters)
            key, n_forced = _open_set(sets, row, count, most, sides, lookup, stack)
            if n_forced >= 0:
                if depth == _BETWEEN_SETS:
                    depth, stack.next[0], stack.consequent_bounds[0] = 0, stack.n_moves[0] - 1, filters.n_rows
                split = _Split(key, count, most, n_forced, shortest, longest)
                depth, steps, end = _split(split, filters, lookup, stack, depth, steps, found, end)
        row += depth == _BETWEEN_SETS
    stack.place[0], stack.place[1] = row, depth
    return end
