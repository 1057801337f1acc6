"""Counting given rules in any data."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from miners.core.item_names import codes_among
from miners.core.itemsets import Itemsets, Level, levels_of
from miners.core.query import Data, as_transactions
from miners.core.set_lookup import Lookup, build_lookup
from miners.core.set_table import random_keys
from miners.core.transactions import Transactions
from miners.errors import InputError
from miners.rules.space import Holdout
from miners.rules.subsets import table_with_subsets
from miners.runtime.arrays import Bools, Floats, Int32s, Int64s, Ints
from miners.runtime.memory import Budget
from miners.runtime.threads import spans

if TYPE_CHECKING:
    from miners.rules.result import Rules

ABSENT = -1  # as the code of an item that the data lacks

_BOUND = r"-?(?:inf|\d+(?:\.\d+)?)"
_BIN = re.compile(rf"(?P<column>.*)=[\[(](?P<low>{_BOUND}), (?P<high>{_BOUND})\)")
_RULES_PER_ROUND = 1 << 20
_BYTES_PER_RULE = 16


def evaluate(rules: "Rules", data: Data, threads: int | None) -> "Rules":
    from miners.structures.levelwise.counting import IndexCounter

    data, table = as_transactions(data), rules.table
    Budget().require(len(rules) * _BYTES_PER_RULE, f"the counts of {len(rules):,} rules", "take top(k) or where(...)")
    codes = codes_in(data, rules)
    counter = IndexCounter(data, int(codes.max(initial=ABSENT)) + 1, threads)

    def count(offsets: Ints, own_codes: Ints) -> Int64s:
        counts, entries = np.zeros(len(offsets) - 1, np.int64), codes[own_codes]
        for sets, positions in levels_of(offsets, entries, np.arange(len(counts))):
            is_present = sets[:, -1] != ABSENT
            sets, positions = sets[is_present], positions[is_present]
            is_new = _differ_from_previous(sets)
            counts[positions] = counter.count_all(sets[is_new])[is_new.cumsum() - 1]
        return counts

    # The table keeps its positions, and only the sets in use are counted.
    is_side = np.zeros(len(table.counts), np.bool_)
    is_side[rules.antecedents] = is_side[rules.consequents] = True
    sides, side_counts = np.flatnonzero(is_side).astype(np.int32), np.zeros(len(is_side), np.int64)
    for start, stop in spans(len(sides), _RULES_PER_ROUND):
        side_counts[sides[start:stop]] = count(*table.lists(sides[start:stop]))
    both = np.empty(len(rules), np.int32)
    for start, stop in spans(len(rules), _RULES_PER_ROUND):
        both[start:stop] = count(*table.unions(rules.antecedents[start:stop], rules.consequents[start:stop]))
    return type(rules)(
        table._replace(counts=side_counts),
        rules.antecedents,
        rules.consequents,
        both,
        len(data),
        space=Holdout(len(rules)),
        data=data,
        is_trusted=True,
    )


def codes_in(data: Transactions, rules: "Rules") -> Int32s:
    """For each of the rules' codes, the data's, or ABSENT."""
    codes = codes_among(rules.labels, data.labels)
    if data.scheme is not None:
        for code in np.flatnonzero(codes == ABSENT):
            _require_same_bins(str(rules.labels[code]), data.scheme.edges)
    return codes


def _require_same_bins(label: str, edges: Mapping[str, Floats | None]) -> None:
    """A bin may be absent because it is empty. If its column was cut elsewhere, counting it as 0 would be wrong."""
    if (match := _BIN.fullmatch(label)) and match["column"] in edges:
        own = edges[match["column"]]
        bounds = [-np.inf, np.inf, *([] if own is None else own)]
        if not all(np.isclose(float(bound), bounds, rtol=1e-9, atol=0).any() for bound in match.group("low", "high")):
            raise InputError(
                f"the rules have the bin {label}, but the data's column was cut otherwise: "
                "name the data that the rules came from in like= (--like)"
            )


def require_counted_in(data: Transactions, rules: "Rules", threads: int | None) -> None:
    counted = evaluate(rules, data, threads)
    columns = [
        (each.counts, each.table.counts[each.antecedents], each.table.counts[each.consequents])
        for each in (rules, counted)
    ]
    if len(data) != rules.n_rows or not np.array_equal(columns[0], columns[1]):
        raise InputError("these rules were not counted in that data; to judge them there, call evaluate(data) first")


def subsets_in(data: Transactions, rules: "Rules", threads: int | None) -> Lookup:
    """The counts in `data` of all subsets of the rules' itemsets, to be looked up by the rules' own codes."""
    from miners.structures.levelwise.counting import IndexCounter

    codes = codes_in(data, rules)
    offsets, own_codes = rules.table.unions(rules.antecedents, rules.consequents)
    entries = codes[own_codes]
    is_present = entries != ABSENT  # a set with an absent item is left out, and so is looked up as 0
    offsets, entries = np.concatenate([[0], is_present.cumsum()])[offsets], entries[is_present]
    counter = IndexCounter(data, int(entries.max(initial=ABSENT)) + 1, threads)
    distinct = [sets[_differ_from_previous(sets)] for sets, _ in levels_of(offsets, entries, offsets[1:])]
    levels = [Level(sets, counter.count_all(sets)) for sets in distinct]
    itemsets = Itemsets.from_levels(levels, data.labels, len(data), min_count=0, has_subsets=False, data=data)
    lookup = build_lookup(table_with_subsets(itemsets, threads))
    item_keys, is_held = random_keys(len(codes), seed=2**32), (codes != ABSENT) & (codes < len(lookup.item_keys))
    item_keys[is_held] = lookup.item_keys[codes[is_held]]
    return lookup._replace(item_keys=item_keys)


def _differ_from_previous(sets: Ints) -> Bools:
    is_new = np.ones(len(sets), np.bool_)
    is_new[1:] = (sets[1:] != sets[:-1]).any(axis=1)
    return is_new
