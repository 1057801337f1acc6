"""Steps 3 and 4 of Method 3: the sets' common parts go into a second T-tree, and one pass counts them all."""

import numpy as np

from miners.algorithms.apriori_tfp.passes import Passes
from miners.algorithms.apriori_tfp.ttree import TLevel, top_level
from miners.core.itemsets import Level
from miners.runtime.arrays import Int64s, Ints


def common_parts(levels: list[Level], n_common: int, item_counts: Int64s, passes: Passes) -> list[Level]:
    """The sets of common items that lie within the sets of `levels`, with their counts."""
    t_levels, parts = _second_tree(levels, n_common, len(item_counts))
    counts: list[Ints] = [item_counts[sets[:, 0]] for sets in parts[:1]]
    if len(parts) > 1:
        ends = np.cumsum([len(sets) for sets in parts[1:]])
        counts += np.split(passes.count(t_levels, shortest=2, of_common_items=True), ends[:-1])
    return list(map(Level, parts, counts))


def _second_tree(levels: list[Level], n_common: int, n_items: int) -> tuple[list[TLevel], list[Ints]]:
    """A part stays frequent with any one of its scarce items, so the sets with just one hold all the parts."""
    t_levels = [top_level(n_items)]
    parts: list[Ints] = []
    # A node's key is made of its parent's position and its item, so that sorted keys are in the canonical order.
    keys_by_length = [np.arange(n_items)]
    for sets, _ in levels[1:]:
        found = sets[sets[:, 1] < n_common, 1:]
        if not len(found):
            break
        keys = found[:, 0].astype(np.int64)
        for keys_above, items in zip(keys_by_length, found.T[1:], strict=False):
            keys = keys_above.searchsorted(keys) * n_common + items
        keys, firsts = np.unique(keys, return_index=True)
        if parts:
            keys_by_length.append(keys)
            t_levels.append(TLevel((keys % n_common).astype(np.int32), (keys // n_common).astype(np.int32)))
        parts.append(found[firsts])
    return t_levels, parts
