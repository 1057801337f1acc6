"""Checking itemsets and rules that no miner of ours made: kernels trust their codes, and measures their counts."""

from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np

from miners.core.display import set_text
from miners.core.set_lookup import Lookup, build_lookup, count_of, find, key_of
from miners.core.set_table import SetTable
from miners.errors import InputError
from miners.runtime.arrays import Int32s, Int64s, Ints
from miners.runtime.jit import kernel
from miners.runtime.threads import run_tasks, spans

if TYPE_CHECKING:
    from miners.core.itemsets import Itemsets

MOST_ROWS = 2**31 - 1
_SETS_PER_CALL = 1 << 18
_NONE = -1


def checked_n_rows(n_rows: Any) -> int:
    if isinstance(n_rows, bool) or not isinstance(n_rows, Integral) or not 0 <= int(n_rows) <= MOST_ROWS:
        raise InputError(f"n_rows must be a whole number from 0 to {MOST_ROWS:,}, not {n_rows!r}")
    return int(n_rows)


def whole_counts(counts: Any) -> Int64s:
    """A column of counts as integers, without rounding or wrapping any."""
    try:
        given = np.asarray(counts)
        with np.errstate(invalid="ignore"):
            whole = given.real.astype(np.int64)
        if given.ndim == 1 and np.array_equal(whole, given):
            return whole
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError("counts must be one column of whole numbers of rows")


def require_column(array: Any, name: str, *types: type) -> None:
    if not (isinstance(array, np.ndarray) and array.ndim == 1 and array.dtype in types and array.flags.c_contiguous):
        raise InputError(
            f"{name} must be a flat array of {' or '.join(kind.__name__ for kind in types)}: use from_sets"
        )


def _require_codes(items: Any, labels: Any) -> None:
    require_column(items, "items", np.int8, np.int16, np.int32)
    if len(items) and not 0 <= items.min() <= items.max() < len(labels):
        raise InputError(f"items must be positions among the {len(labels):,} labels")
    if len(set(labels)) < len(labels):
        raise InputError("a label is listed twice")


def check_itemsets(itemsets: "Itemsets") -> bool:
    """Refuse sets that no data could give. Return whether they hold all their own subsets."""
    counts, sizes, n_rows = itemsets.counts, itemsets.sizes, checked_n_rows(itemsets.n_rows)
    _require_codes(itemsets.items, itemsets.labels)
    require_column(counts, "counts", np.int64)
    n_entries = sum(length * size for length, size in enumerate(sizes, 1))
    if min(sizes, default=0) < 0 or sum(sizes) != len(counts) or n_entries != len(itemsets.items):
        raise InputError("sizes must say how many of the sets have each length")
    if (data := itemsets.data) is not None and (len(data), data.labels[: len(itemsets.labels)]) != (
        n_rows,
        itemsets.labels,
    ):
        raise InputError("the itemsets must have the rows and the first labels of their data")
    table = SetTable.of([itemsets])

    def told(position: int) -> str:
        return f"{{{set_text(table.labels_of(position))}}} has a count of {counts[position]:,}"

    if len(wrong := np.flatnonzero((counts < 1) | (counts > n_rows))):
        raise InputError(f"{told(wrong[0])}, but counts must be from 1 to the {n_rows:,} rows")
    for sets, _ in itemsets.levels():
        steps = np.diff(sets, axis=0)
        first_steps = np.take_along_axis(steps, (steps != 0).argmax(axis=1, keepdims=True), axis=1).ravel()
        if (first_steps < 0).any() or (np.diff(sets) >= 0).any():
            raise InputError("the itemsets are not in the canonical order: use from_sets")
        if not first_steps.all():
            repeated = [itemsets.labels[code] for code in sets[first_steps.argmin()]]
            raise InputError(f"the itemset {{{set_text(repeated)}}} is listed twice")
    lookup = build_lookup(table)
    outcomes = run_tasks(
        lambda span: _compare_with_subsets(*table[:3], *span, lookup), spans(len(counts), _SETS_PER_CALL)
    )
    for position, subset, _ in outcomes:
        if position != _NONE:
            raise InputError(f"{told(position)}, which cannot be, as its subset {told(subset)}")
    return not any(n_missing for *_, n_missing in outcomes)


@kernel
def _compare_with_subsets(
    offsets: Int64s, items: Ints, counts: Int64s, start: int, stop: int, lookup: Lookup
) -> tuple[int, int, int]:
    """A set that outnumbers one of its items or of its longest subsets, that subset, and how many were missing."""
    n_missing = 0
    for row in range(start, stop):
        codes = items[offsets[row] : offsets[row + 1]]
        key = key_of(codes, lookup)
        for code in codes[: len(codes) * (len(codes) > 1)]:
            for subset_key in (lookup.item_keys[code], key - lookup.item_keys[code]):
                if not count_of(subset_key, lookup):
                    n_missing += 1
                elif count_of(subset_key, lookup) < counts[row]:
                    return row, find(subset_key, lookup)[0], n_missing
    return _NONE, _NONE, n_missing


def check_rules(table: SetTable, antecedents: Int32s, consequents: Int32s, counts: Int32s, n_rows: int) -> None:
    """Refuse rules that no data could give."""
    offsets, items, set_counts, labels = table
    _require_codes(items, labels)
    for name, column in {"antecedents": antecedents, "consequents": consequents, "counts": counts}.items():
        require_column(column, name, np.int32)
    for name, wide in {"the table's offsets": offsets, "the table's counts": set_counts}.items():
        require_column(wide, name, np.int64)
    if len(offsets) != len(set_counts) + 1 or offsets[0] or offsets[-1] != len(items) or (np.diff(offsets) < 1).any():
        raise InputError("every side of a rule needs at least one item, and one count")
    for sides in (antecedents, consequents):
        if len(sides) != len(counts) or (len(sides) and not 0 <= sides.min() <= sides.max() < len(set_counts)):
            raise InputError("every rule needs two sides that are in its table, and a count")
    check_rule_counts(table, antecedents, consequents, counts, n_rows)
    seen_in = np.full(len(labels), _NONE)
    if (rule := _first_with_repeats(offsets, items, antecedents, consequents, seen_in)) != _NONE:
        raise InputError(f"the rule {_rule_text(table, antecedents[rule], consequents[rule])} holds an item twice")


def check_rule_counts(table: SetTable, antecedents: Int32s, consequents: Int32s, both: Ints, n_rows: int) -> None:
    """No cell of a rule's two-by-two table may be negative."""
    left, right = table.counts.take(antecedents), table.counts.take(consequents)
    is_wrong = (both < 0) | (both > np.minimum(left, right)) | (np.maximum(left, right) > checked_n_rows(n_rows))
    if len(wrong := np.flatnonzero(is_wrong | (left + right - both > n_rows))):
        rule = wrong[0]
        raise InputError(
            f"the rule {_rule_text(table, antecedents[rule], consequents[rule])} has impossible counts: of {n_rows:,} "
            f"rows, {left[rule]:,} hold the antecedent, {right[rule]:,} the consequent and {both[rule]:,} both"
        )


def _rule_text(table: SetTable, antecedent: int, consequent: int) -> str:
    return f"{set_text(table.labels_of(antecedent))} -> {set_text(table.labels_of(consequent))}"


@kernel
def _first_with_repeats(offsets: Int64s, items: Ints, antecedents: Int32s, consequents: Int32s, seen_in: Int64s) -> int:
    for rule in range(len(antecedents)):
        for side in (antecedents[rule], consequents[rule]):
            for code in items[offsets[side] : offsets[side + 1]]:
                if seen_in[code] == rule:
                    return rule
                seen_in[code] = rule
    return _NONE
