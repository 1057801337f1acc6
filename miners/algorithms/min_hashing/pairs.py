"""Similar pairs of items by min-hashing (Cohen and others, "Finding Interesting Associations without Support
Pruning", 2001): sign the items, band the signatures, and check the pairs that agree in a band."""

import dataclasses
import math
import threading
from numbers import Integral

import numpy as np

from miners.algorithms.min_hashing.kernels import add_up_pairs, band_keys, list_new_pairs, lower_signatures
from miners.core.itemsets import Itemsets, Level
from miners.core.query import Data, Query, prepare
from miners.core.stats import Stats
from miners.errors import InputError
from miners.runtime.arrays import Int32s, Int64s, Ints
from miners.runtime.memory import Budget
from miners.runtime.threads import checkpoint, run_tasks, spans, weighted_spans
from miners.structures.levelwise.counting import count_sets
from miners.structures.levelwise.minimums import shares_of
from miners.thresholds import Number, share, whole

MAX_HASHES = 10_000

_USUAL_HASHES = 256
_WIDEST_BAND = 8
_HASHES_PER_SCAN = 32
_STEPS_PER_CALL = 2_000_000
_ENTRIES_WORTH_THREADS = 10_000
_BYTES_PER_CANDIDATE = 64  # while it is sorted, counted and judged
_WAYS_OUT = "raise min_similarity or min_count"


def similar_pairs(
    data: Data,
    min_similarity: Number,
    *,
    min_support: Number | None = None,
    min_count: int | None = None,
    max_len: int | None = None,
    threads: int | None = None,
    recall: Number = 0.999,
    band_size: int | None = None,
    seed: int = 0,
) -> Itemsets:
    """The pairs of items whose Jaccard similarity, the rows with both over the rows with either, reaches a minimum.

    No minimum support is needed. Every pair returned is right, but some may be missed: one at `min_similarity` is
    found with a probability of at least `recall`, and a more similar one more surely. See `banding`.
    """
    similarity = share(min_similarity, "min_similarity")
    n_bands, band_size = banding(min_similarity, recall, band_size)
    if not isinstance(seed, Integral) or seed < 0:
        raise InputError(f"seed must be a whole number from 0, not {seed!r}")
    query = prepare(data, min_support, 1 if min_support is None and min_count is None else min_count, max_len, threads)
    if len(query.data.items) < _ENTRIES_WORTH_THREADS:
        query = dataclasses.replace(query, threads=1)
    rows, item_counts = query.data, query.data.item_counts[: query.n_frequent]
    pairs = np.empty((0, 2), np.int32)
    if query.max_len > 1:
        budget = Budget()
        keys = _band_keys(query, n_bands, band_size, seed, budget)
        pairs = _candidates(keys, item_counts, shares_of(item_counts, similarity), query.threads, budget)
    both = count_sets(rows, pairs, query.threads)
    either = item_counts[pairs[:, 0]] + item_counts[pairs[:, 1]] - both
    is_similar = both >= shares_of(either, similarity).clip(min=query.min_count)
    levels = [Level(pairs[:0, :1], both[:0]), Level(pairs[is_similar], both[is_similar])]
    stats = Stats(candidates=[0, len(pairs)], itemsets=[0, len(levels[1].counts)])
    return Itemsets.from_levels(
        levels, rows.labels, len(rows), min_count=query.min_count, stats=stats, has_subsets=False, data=rows
    )


def banding(min_similarity: Number, recall: Number, band_size: int | None = None) -> tuple[int, int]:
    """The number of bands l and their size r. A pair of similarity S is found with probability 1 − (1 − S^r)^l.

    Wider bands let fewer dissimilar pairs through, so by default they are the widest that 256 hashes allow.
    """
    similarity, miss = float(share(min_similarity, "min_similarity")), float(1 - share(recall, "recall"))
    if not miss:
        raise InputError("recall must be below 1; for certainty, use mine with max_len=2")

    def bands_needed(size: int) -> int:
        agreement = max(similarity**size, 1e-15)
        return 1 if agreement == 1 else max(1, math.ceil(math.log(miss) / math.log1p(-agreement)))

    affordable = [size for size in range(1, _WIDEST_BAND + 1) if size * bands_needed(size) <= _USUAL_HASHES]
    size = max(affordable, default=1) if band_size is None else whole(band_size, "band_size")
    if size * bands_needed(size) > MAX_HASHES:
        raise InputError(
            f"this would take over {MAX_HASHES:,} hashes for each item: raise min_similarity, or lower recall or "
            "band_size, or use mine with max_len=2"
        )
    return bands_needed(size), size


def _band_keys(query: Query, n_bands: int, band_size: int, seed: int, budget: Budget) -> Ints:
    """For each band and item, a hash of the item's min-hashes in that band. Only a few bands are held at a time."""
    data, n_items, bands_per_scan = query.data, query.n_frequent, max(1, _HASHES_PER_SCAN // band_size)
    held = n_bands + query.threads * max(_HASHES_PER_SCAN, band_size)
    budget.require(4 * n_items * held, f"the signatures of {n_items:,} items", _WAYS_OUT)
    salts = np.random.default_rng(seed).integers(2**32, size=n_bands * band_size, dtype=np.uint32)
    keys = np.empty((n_bands, n_items), np.uint32)

    def sign(bands: tuple[int, int]) -> None:
        own_salts = salts[bands[0] * band_size : bands[1] * band_size]
        signatures = np.full((n_items, len(own_salts)), 2**32 - 1, np.uint32)
        for start, stop in weighted_spans(data.offsets, _STEPS_PER_CALL):
            checkpoint()
            lower_signatures(data.offsets, data.items, start, stop, own_salts, np.empty_like(own_salts), signatures)
        band_keys(signatures, keys[slice(*bands)])

    run_tasks(sign, spans(n_bands, bands_per_scan), query.threads, "signing items")
    return keys


def _candidates(keys: Ints, item_counts: Int64s, least_partner_counts: Int64s, threads: int, budget: Budget) -> Int32s:
    """The pairs that agree in a band, and whose counts are near enough for them to be similar, in canonical order."""
    codes, lock, n_found = np.arange(keys.shape[1]), threading.Lock(), 0

    def pairs_of_band(band: int) -> list[Int64s]:
        nonlocal n_found
        by_key = np.sort(keys[band].astype(np.int64) << 31 | codes)
        work, found = np.zeros(len(by_key) + 1, np.int64), []
        add_up_pairs(by_key, work)
        for start, stop in weighted_spans(work, _STEPS_PER_CALL):
            checkpoint()
            room = np.empty(work[stop] - work[start], np.int64)
            n_new = list_new_pairs(by_key, start, stop, keys[:band], item_counts, least_partner_counts, room)
            with lock:
                n_found += n_new
                budget.require(n_found * _BYTES_PER_CANDIDATE, f"at least {n_found:,} candidate itemsets", _WAYS_OUT)
            found.append(room[:n_new].copy())
        return found

    by_band = run_tasks(pairs_of_band, range(len(keys)), threads, "banding")
    pairs = np.sort(np.concatenate([block for blocks in by_band for block in blocks]))
    return np.column_stack([pairs >> 31, pairs & (2**31 - 1)]).astype(np.int32)
