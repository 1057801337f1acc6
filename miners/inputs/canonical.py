"""The one numbering of items that every algorithm and result relies on."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from miners.errors import InputError, TooLargeError
from miners.inputs import recode
from miners.inputs.encoded import Encoded
from miners.labels import Labels, sorted_positions
from miners.runtime.arrays import Int32s, Int64s
from miners.runtime.threads import run_tasks, weighted_spans

MAX_ROWS = 2**31 - 1
MAX_ITEMS = 2**25  # with MAX_ROWS, an item, a count and a depth fit in one word

_ENTRIES_PER_TASK = 250_000


class Canonical(NamedTuple):
    """The fields of `Transactions`."""

    offsets: Int64s
    items: Int32s
    labels: Labels
    item_counts: Int64s


def rank_items(counts: Int64s, labels: Sequence[Hashable], n_rows: int, min_count: int) -> tuple[Int64s, Labels]:
    """The positions and labels of the items that reach `min_count`: by falling count, and ties by label."""
    kept = np.flatnonzero(counts >= min_count)
    if n_rows > MAX_ROWS or len(kept) > MAX_ITEMS:
        raise TooLargeError(
            f"{n_rows:,} rows of {len(kept):,} items pass the limit of {MAX_ROWS:,} rows and {MAX_ITEMS:,} items"
        )
    numbered = isinstance(labels, range) and labels == range(len(labels))
    if not numbered:
        kept = kept[sorted_positions(list(map(labels.__getitem__, kept.tolist())))]
    kept = kept[np.argsort(-counts[kept], kind="stable")]
    positions: list[Any] = kept.tolist()
    return kept, positions if numbered else list(map(labels.__getitem__, positions))


def canonical(encoded: Encoded, min_count: int = 1, threads: int | None = None) -> Canonical:
    """Renumber the items by `rank_items`, and sort each row."""
    offsets, codes = _checked(encoded)
    n_slots = len(encoded.labels) + 1
    # Each task has arrays as long as the labels, so many labels call for long tasks.
    tasks = weighted_spans(offsets, max(_ENTRIES_PER_TASK, 8 * n_slots))

    def count(task: tuple[int, int]) -> Int32s:
        counts = np.zeros(n_slots, np.int32)
        recode.count_rows_per_item(offsets[task[0] : task[1] + 1], codes, np.zeros(n_slots, np.int32), counts)
        return counts[1:]

    counts_by_task = np.array(run_tasks(count, tasks, threads, "counting items")).reshape(len(tasks), n_slots - 1)
    counts = counts_by_task.sum(axis=0, dtype=np.int64)
    kept, labels = rank_items(counts, encoded.labels, len(offsets) - 1, min_count)
    new_codes = np.full(n_slots, -1, np.int32)
    new_codes[kept + 1] = np.arange(len(kept))
    firsts = [0, *counts_by_task[:, kept].sum(axis=1, dtype=np.int64).cumsum().tolist()]
    new_offsets, items = np.zeros(len(offsets), np.int64), np.empty(firsts[-1], np.int32)

    def rewrite(task: int) -> None:
        start, stop = tasks[task]
        scratch = np.zeros(n_slots, np.int32), recode.scratch_row(len(kept))
        recode.recode_rows(
            offsets[start : stop + 1], codes, new_codes, *scratch, firsts[task], new_offsets[start + 1 :], items
        )

    run_tasks(rewrite, range(len(tasks)), threads, "sorting rows")
    return Canonical(new_offsets, items, labels, counts[kept])


def _checked(encoded: Encoded) -> tuple[Int64s, Int32s]:
    """The arrays in the one type that the kernels are compiled for. Kernels check no bounds, so this does."""
    offsets, codes = np.require(encoded.offsets, np.int64, ["C", "W"]), np.asarray(encoded.codes)
    if not len(offsets) or offsets[0] != 0 or offsets[-1] != len(codes) or (offsets[1:] < offsets[:-1]).any():
        raise InputError("offsets must rise from 0 to the number of codes")
    if len(codes) and codes.max() >= len(encoded.labels):
        raise InputError(f"code {codes.max()} has no label")
    return offsets, np.require(codes, np.int32, ["C", "W"])
