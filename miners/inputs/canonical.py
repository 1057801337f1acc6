"""The one numbering of items that every algorithm and result relies on."""

import itertools
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from miners.errors import TooLargeError
from miners.inputs import recode
from miners.inputs.encoded import Encoded
from miners.labels import Labels, sorted_positions
from miners.runtime.arrays import Int32s, Int64s, Ints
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
    """Renumber the items by `rank_items`, and sort each row. The arrays are trusted: see `checks` for a user's own.

    >>> rows = canonical(Encoded(np.array([0, 3, 4]), np.array([0, 1, 0, 1]), ["jam", "tea"]))
    >>> rows.offsets.tolist(), rows.items.tolist(), rows.labels, rows.item_counts.tolist()
    ([0, 2, 3], [0, 1, 0], ['tea', 'jam'], [2, 1])
    """
    offsets, codes = np.require(encoded.offsets, np.int64, ["C", "W"]), np.require(encoded.codes, np.int32, ["C", "W"])
    # Each task has arrays as long as the labels, so many labels call for long tasks.
    tasks = weighted_spans(offsets, max(_ENTRIES_PER_TASK, 8 * len(encoded.labels)))
    pieces = [(offsets[start : stop + 1], codes) for start, stop in tasks]
    return canonical_of_pieces(pieces, encoded.labels, min_count, threads)


def canonical_of_pieces(
    pieces: Sequence[tuple[Int64s, Ints]], labels: Sequence[Hashable], min_count: int = 1, threads: int | None = None
) -> Canonical:
    """As `canonical`, of rows that come in several pieces of offsets and codes. Each piece is one task."""
    n_slots = len(labels) + 1

    def count(piece: tuple[Int64s, Ints]) -> Int32s:
        (offsets, codes), counts = piece, np.zeros(n_slots, np.int32)
        recode.count_rows_per_item(offsets, np.asarray(codes, np.int32), np.zeros(n_slots, np.int32), counts)
        return counts[1:]

    counts_by_task = np.array(run_tasks(count, pieces, threads, "counting items")).reshape(len(pieces), n_slots - 1)
    counts = counts_by_task.sum(axis=0, dtype=np.int64)
    first_rows = [0, *itertools.accumulate(len(offsets) - 1 for offsets, _ in pieces)]
    kept, kept_labels = rank_items(counts, labels, first_rows[-1], min_count)
    new_codes = np.full(n_slots, -1, np.int32)
    new_codes[kept + 1] = np.arange(len(kept))
    firsts = [0, *counts_by_task.sum(axis=1, dtype=np.int64, where=counts >= min_count).cumsum().tolist()]
    new_offsets, items = np.zeros(first_rows[-1] + 1, np.int64), np.empty(firsts[-1], np.int32)

    def rewrite(task: int) -> None:
        offsets, codes = pieces[task]
        may_repeat = bool(counts_by_task[task].sum() < offsets[-1] - offsets[0])
        ends = new_offsets[first_rows[task] + 1 :]
        recode.recode_rows(offsets, np.asarray(codes, np.int32), new_codes, may_repeat, firsts[task], ends, items)

    run_tasks(rewrite, range(len(pieces)), threads, "sorting rows")
    return Canonical(new_offsets, items, kept_labels, counts[kept])
