"""Rules that say no more than a rule with a shorter antecedent does."""

from typing import TYPE_CHECKING

import numpy as np

from miners.core.set_lookup import Lookup, count_of, key_of
from miners.runtime.arrays import Bools, Int32s, Int64s, Ints, Words
from miners.runtime.intrinsics import lowest_bit, unsigned
from miners.runtime.jit import helper, kernel
from miners.runtime.threads import checkpoint

if TYPE_CHECKING:
    from miners.rules.result import Rules

_LOOKUPS_PER_CALL = 2_000_000


def informative(rules: "Rules", lookup: Lookup, productive: bool) -> Bools:
    """Which rules are not trivial or, more strictly, are productive. `lookup` holds all subsets of their itemsets."""
    kept, start, sets = np.zeros(len(rules), np.bool_), 0, rules.table[:3]
    while start < len(rules):
        checkpoint()
        sides = rules.antecedents, rules.consequents
        start = _judge(*sets, *sides, rules.counts, rules.n_rows, lookup, productive, start, kept)
    return kept


@helper
def _is_trivial(codes: Ints, key: np.uint64, count: int, n_rows: int, lookup: Lookup) -> bool:
    """Whether the antecedent covers the same rows without one of its items."""
    if len(codes) == 1:
        return count == n_rows
    for position in range(len(codes) - 1, -1, -1):  # the commonest item is the likeliest to add nothing
        if count_of(key - lookup.item_keys[unsigned(codes[position])], lookup) == count:
            return True
    return False


@helper
def _beats(count: int, antecedent_count: int, rival_key: np.uint64, consequent_key: np.uint64, lookup: Lookup) -> bool:
    """Whether a rule is more confident than the one from a rival antecedent to its consequent."""
    return count * count_of(rival_key, lookup) > count_of(rival_key + consequent_key, lookup) * antecedent_count


@helper
def _beats_subsets(
    codes: Ints, key: np.uint64, consequent_key: np.uint64, count: int, antecedent_count: int, lookup: Lookup
) -> tuple[bool, int]:
    """Whether a rule beats those from every part of its antecedent, and how many were tried."""
    item_keys: Words = lookup.item_keys
    # Most rules lose to one that is a single item shorter, so those come first.
    for code in codes:
        if not _beats(count, antecedent_count, key - item_keys[unsigned(code)], consequent_key, lookup):
            return False, len(codes)
    rival_key, whole = np.uint64(0), (1 << len(codes)) - 1
    for step in range(1, whole + 1):  # in a Gray code, each part differs from the last by one item
        position, members = lowest_bit(np.uint64(step)), step ^ (step >> 1)
        item_key = item_keys[unsigned(codes[position])]
        rival_key = rival_key + item_key if members >> position & 1 else rival_key - item_key
        if members != whole and not _beats(count, antecedent_count, rival_key, consequent_key, lookup):
            return False, step
    return True, whole


@kernel
def _judge(
    offsets: Int64s,
    items: Ints,
    set_counts: Int64s,
    antecedents: Int32s,
    consequents: Int32s,
    counts: Int32s,
    n_rows: int,
    lookup: Lookup,
    productive: bool,
    rule: int,
    kept: Bools,
) -> int:
    """Fill in `kept` from `rule` on, for a moment. Return where to go on."""
    lookups = 0
    while rule < len(kept) and lookups < _LOOKUPS_PER_CALL:
        left, right, count = antecedents[rule], consequents[rule], np.int64(counts[rule])
        codes, antecedent_count = items[offsets[left] : offsets[left + 1]], set_counts[left]
        key = key_of(codes, lookup)
        is_kept = not _is_trivial(codes, key, antecedent_count, n_rows, lookup)
        if is_kept and productive:
            is_kept = count * n_rows > set_counts[right] * antecedent_count  # against the empty antecedent
            if is_kept and len(codes) > 1:
                consequent_key = key_of(items[offsets[right] : offsets[right + 1]], lookup)
                is_kept, tried = _beats_subsets(codes, key, consequent_key, count, antecedent_count, lookup)  # type: ignore[arg-type]
                lookups += tried
        kept[rule] = is_kept
        rule, lookups = rule + 1, lookups + len(codes)
    return rule
