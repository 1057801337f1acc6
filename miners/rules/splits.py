"""The kernel that splits itemsets into rules.

A rule is reached by *moves*, each of which takes one item from the antecedent to the consequent. No move raises the
confidence (Agrawal and Srikant, 1994). So consequents grow depth first, and only by those earlier moves that were
confident at the step before. For the set {a, b, c}, with a the commonest item, the order is:

    bc -> a
    ac -> b      c -> ab
    ab -> c      b -> ac      a -> bc

The rules to the right of a rule are its *extensions*. Two bounds often settle them all at once, without a visit.

Three jobs are kept apart. `split_sets` stops and resumes, but only between sets or pieces of one. `_split` walks the
rules of one. The two `_keep` functions alone know whether a rule is written or only counted.

>>> from miners import mine
>>> rules = mine([["a", "b", "c"], ["a", "b"], ["a"]], min_count=1).rules(0)
>>> ["".join(sorted(rule.consequent)) for rule in rules[-6:]]
['a', 'b', 'ab', 'c', 'ac', 'bc']
"""

from typing import Any, NamedTuple

import numpy as np

from miners.core.set_lookup import Lookup, count_of, expect, find, key_of
from miners.runtime.arrays import Bytes, Int32s, Ints
from miners.runtime.intrinsics import lowest_bit, product_exceeds, unsigned
from miners.runtime.jit import helper, kernel

# The bits of an item's role: the sides that it may be on, and whether every rule must hold it.
ANTECEDENT, CONSEQUENT, REQUIRED = 1, 2, 4
EITHER = ANTECEDENT | CONSEQUENT

# A call must end soon and fill a bounded array, so a long set is split in several *pieces*. A piece pins the set's
# first items to one side each, by the bits of its number, and leaves at most this many to move.
MOST_MOVES = 16

_SETS_AHEAD = 4
_NO_RULE = -1

_MOVE = np.dtype(
    [
        ("key", np.uint64),  # of the item that is moved
        ("earlier_keys", np.uint64),  # the sum over the moves before it in its list
        ("antecedent", np.int64),  # the position of what is left after the move
        ("antecedent_count", np.int64),
    ]
)
_NODE = np.dtype(
    [
        ("consequent_key", np.uint64),  # before any move of this node's list
        ("consequent_bound", np.int64),  # a count that this consequent does not exceed
        ("n_moves", np.int64),
        ("next_move", np.int64),
    ]
)


class Thresholds(NamedTuple):
    """As whole numbers. A lift of 0/1 lets every rule pass."""

    confidence_numerator: int
    confidence_denominator: int
    lift_numerator: int
    lift_denominator: int
    min_excess: int  # the least leverage, times the square of the number of rows
    min_count: int
    count_limit: int
    n_rows: int


class Sides(NamedTuple):
    """What the two sides of a rule may be."""

    roles: Bytes  # by code
    n_required: int
    max_antecedent_len: int
    max_consequent_len: int


class RuleColumns(NamedTuple):
    """Where rules are written. With empty arrays they are only counted."""

    antecedents: Int32s
    consequents: Int32s
    counts: Int32s


class SplitStack(NamedTuple):
    """For each depth of the search: a node, and its list of moves."""

    nodes: Any
    moves: Any

    @classmethod
    def empty(cls) -> "SplitStack":
        return cls(np.zeros(MOST_MOVES + 1, _NODE), np.zeros((MOST_MOVES + 1, MOST_MOVES + 1), _MOVE))


class _OpenSet(NamedTuple):
    """The set that is being split."""

    key: np.uint64
    both: int  # its count
    largest_antecedent_count: int  # of a confident rule
    fewest_moves: int  # that give sides of the allowed lengths
    most_moves: int


def n_pieces(sets: Ints) -> int:
    return len(sets) << max(sets.shape[1] - MOST_MOVES, 0)


@kernel
def split_sets(
    sets: Ints,
    counts: Ints,
    piece: int,
    enough: int,
    thresholds: Thresholds,
    sides: Sides,
    lookup: Lookup,
    stack: SplitStack,
    found: RuleColumns,
) -> tuple[int, int]:
    """Split sets of one length, from `piece` on, until there are `enough` rules. Return the next piece and the rules.

    The last piece can add up to 2^MOST_MOVES rules beyond `enough`.
    """
    length, n_rules = sets.shape[1], 0
    n_pinned = max(length - MOST_MOVES, 0)
    shortest, longest = max(1, length - sides.max_antecedent_len), min(length - 1, sides.max_consequent_len)
    while piece >> n_pinned < len(sets) and n_rules < enough:
        row = piece >> n_pinned
        count = counts[unsigned(row)]
        if thresholds.min_count <= count < thresholds.count_limit:
            _expect_antecedents(sets[unsigned(min(row + _SETS_AHEAD, len(sets) - 1))], lookup)
            key, n_forced = _start(sets[unsigned(row)], n_pinned, piece, sides, lookup, stack)
            if _NO_RULE < n_forced <= longest:
                largest = _largest_antecedent_count(count, thresholds)
                opened = _OpenSet(key, count, largest, shortest - n_forced, longest - n_forced)
                n_rules = _split(opened, thresholds, lookup, stack, found, n_rules)
        piece += 1
    return piece, n_rules


@helper
def _split(
    opened: _OpenSet, thresholds: Thresholds, lookup: Lookup, stack: SplitStack, found: RuleColumns, n_rules: int
) -> int:
    """Visit the rules of one piece, depth first. Each is `depth` moves from the rule that has only the forced items."""
    stack.nodes[0]["consequent_bound"] = thresholds.n_rows
    forced = stack.moves[0, stack.nodes[0]["next_move"]]
    forced["antecedent"], forced["antecedent_count"] = find(opened.key - forced["key"], lookup)
    if forced["antecedent_count"] > opened.largest_antecedent_count:
        return n_rules  # no further move can raise the confidence
    depth = 0
    while depth >= 0:
        node = stack.nodes[unsigned(depth)]
        n_earlier = node["next_move"]  # the moves before this one in its list, which its extensions are made of
        if n_earlier == node["n_moves"]:
            depth -= 1
            continue
        node["next_move"] += 1
        move = stack.moves[unsigned(depth), unsigned(n_earlier)]
        key, bound = node["consequent_key"] + move["key"], node["consequent_bound"]
        must_descend = n_earlier > 0 and opened.fewest_moves - n_earlier <= depth < opened.most_moves

        if depth >= opened.fewest_moves:  # otherwise the antecedent is still too long
            is_kept, bound = _keep_if_dependent(opened, move, key, bound, thresholds, lookup, found, n_rules)
            n_rules += is_kept
            # The two shortcuts. Each costs a lookup, so neither pays for a single extension.
            is_worth_a_bound = must_descend and n_earlier > 1
            all_are_short_enough = depth + n_earlier <= opened.most_moves
            if is_worth_a_bound and not is_kept:
                must_descend = _some_extension_may_pass(opened, move, key, thresholds, lookup)
            elif is_worth_a_bound and all_are_short_enough:
                must_descend = not _all_extensions_pass(opened, move, key, bound, thresholds, lookup)
                if not must_descend:
                    n_rules += _keep_extensions(opened, stack.moves[depth], n_earlier, key, lookup, found, n_rules)

        if must_descend:
            depth += 1
            child = stack.nodes[unsigned(depth)]
            child["consequent_key"], child["consequent_bound"], child["next_move"] = key, bound, 0
            child["n_moves"] = _list_confident_moves(opened, key, n_earlier, depth, lookup, stack)
    return n_rules


@helper
def _start(
    codes: Ints, n_pinned: int, piece: int, sides: Sides, lookup: Lookup, stack: SplitStack
) -> tuple[np.uint64, int]:
    """Fill in depth 0, and return the set's key and the number of its *forced* items, or _NO_RULE.

    Its list has a move for each item that may go either way, and then the only one that is taken there: the move of
    all the forced items, which can only be in the consequent.
    """
    free_keys, forced_keys, kept_keys = np.uint64(0), np.uint64(0), np.uint64(0)
    n_free, n_forced, n_required = 0, 0, 0
    for position in range(len(codes) - 1, -1, -1):
        code = unsigned(codes[unsigned(position)])
        key, role = lookup.item_keys[code], sides.roles[code] & EITHER
        n_required += int(sides.roles[code] >= REQUIRED)
        if position < n_pinned:
            role &= CONSEQUENT if piece >> (n_pinned - 1 - position) & 1 else ANTECEDENT
        if role == EITHER:
            move = stack.moves[0, unsigned(n_free)]
            move["key"], move["earlier_keys"] = key, free_keys
            free_keys, n_free = free_keys + key, n_free + 1
        elif role == CONSEQUENT:
            forced_keys, n_forced = forced_keys + key, n_forced + 1
        elif role == ANTECEDENT:
            kept_keys += key
        else:
            return key, _NO_RULE
    root, forced = stack.nodes[0], stack.moves[0, unsigned(n_free)]
    root["next_move"], root["n_moves"] = n_free, n_free + 1
    forced["key"], forced["earlier_keys"] = forced_keys, free_keys
    return free_keys + forced_keys + kept_keys, n_forced if n_required == sides.n_required else _NO_RULE


@helper
def _list_confident_moves(
    opened: _OpenSet, consequent_key: np.uint64, n_moves: int, depth: int, lookup: Lookup, stack: SplitStack
) -> int:
    """List at `depth` those of the first `n_moves` of the depth before that stay confident. Return how many."""
    antecedent_key, before, here = opened.key - consequent_key, unsigned(depth - 1), unsigned(depth)
    for earlier in range(unsigned(n_moves if consequent_key else 0)):  # the longest antecedents are loading already
        expect(antecedent_key - stack.moves[before, earlier]["key"], lookup.slots)
    n_kept, earlier_keys = 0, np.uint64(0)
    for earlier in range(unsigned(n_moves)):
        move, key = stack.moves[here, unsigned(n_kept)], stack.moves[before, earlier]["key"]
        antecedent, count = find(antecedent_key - key, lookup)
        move["key"], move["earlier_keys"] = key, earlier_keys
        move["antecedent"], move["antecedent_count"] = antecedent, count
        is_confident = count <= opened.largest_antecedent_count  # a branch on this would often be mispredicted
        earlier_keys += key * np.uint64(is_confident)
        n_kept += int(is_confident)
    return n_kept


@helper
def _keep_if_dependent(
    opened: _OpenSet,
    move: Any,
    consequent_key: np.uint64,
    bound: int,
    thresholds: Thresholds,
    lookup: Lookup,
    found: RuleColumns,
    at: int,
) -> tuple[bool, int]:
    """Write a confident rule if its lift and leverage pass. Return that, and a bound on its consequent's count."""
    is_storing = len(found.counts) > 0
    if not is_storing and _is_dependent(opened.both, move["antecedent_count"], bound, thresholds):
        return True, bound  # which spares the lookup
    consequent, count = find(consequent_key, lookup)
    is_kept = _is_dependent(opened.both, move["antecedent_count"], count, thresholds)
    if is_kept and is_storing:
        found.antecedents[unsigned(at)], found.consequents[unsigned(at)] = move["antecedent"], consequent
        found.counts[unsigned(at)] = opened.both
    return is_kept, count


@helper
def _all_extensions_pass(
    opened: _OpenSet, move: Any, consequent_key: np.uint64, bound: int, thresholds: Thresholds, lookup: Lookup
) -> bool:
    """No extension has a commoner antecedent than that of all the moves, or a commoner consequent than this rule."""
    commonest = count_of(opened.key - consequent_key - move["earlier_keys"], lookup)
    return commonest <= opened.largest_antecedent_count and _is_dependent(opened.both, commonest, bound, thresholds)


@helper
def _some_extension_may_pass(
    opened: _OpenSet, move: Any, consequent_key: np.uint64, thresholds: Thresholds, lookup: Lookup
) -> bool:
    """No extension has a rarer antecedent than this rule, or a rarer consequent than that of all the moves."""
    rarest = count_of(consequent_key + move["earlier_keys"], lookup)
    return _is_dependent(opened.both, move["antecedent_count"], rarest, thresholds)


@helper
def _keep_extensions(
    opened: _OpenSet, moves: Any, n_moves: int, consequent_key: np.uint64, lookup: Lookup, found: RuleColumns, at: int
) -> int:
    """Write a rule for each choice of the first moves, counting through them in binary. Return how many."""
    n_choices = (1 << n_moves) - 1
    for choice in range(1, n_choices + 1 if len(found.counts) else 0):
        move, rule = moves[unsigned(lowest_bit(np.uint64(choice)))], unsigned(at + choice - 1)
        consequent_key += move["key"] - move["earlier_keys"]  # a carry: one bit is set, and those below it cleared
        found.antecedents[rule] = find(opened.key - consequent_key, lookup)[0]
        found.consequents[rule], found.counts[rule] = find(consequent_key, lookup)[0], opened.both
    return n_choices


@helper
def _is_dependent(count: int, antecedent_count: int, consequent_count: int, thresholds: Thresholds) -> bool:
    """Whether the lift and the leverage pass. Both fall as either side gets commoner."""
    together, apart = count * thresholds.n_rows, antecedent_count * consequent_count
    has_lift = product_exceeds(together, thresholds.lift_denominator, apart, thresholds.lift_numerator)
    return bool(has_lift & (together - apart >= thresholds.min_excess))


@helper
def _largest_antecedent_count(count: int, thresholds: Thresholds) -> int:
    if not thresholds.confidence_numerator:
        return thresholds.n_rows
    return count * thresholds.confidence_denominator // thresholds.confidence_numerator


@helper
def _expect_antecedents(codes: Ints, lookup: Lookup) -> None:
    """Start loading a later set's longest antecedents. Waiting for memory is most of the work on a short set."""
    key = key_of(codes, lookup)
    expect(key, lookup.slots)
    for code in codes:
        expect(key - lookup.item_keys[unsigned(code)], lookup.slots)
