"""Generating QUEST sets, and merging them record by record."""

import itertools
from collections.abc import Sequence
from numbers import Integral
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from miners.core.transactions import Transactions
from miners.datasets.quest.kernels import NO_PATTERN, CarryOver, Patterns, fill_patterns, fill_records
from miners.datasets.quest.parameters import Quest, parse_quest
from miners.errors import InputError
from miners.runtime.arrays import Int32s, Int64s
from miners.runtime.memory import Budget
from miners.runtime.threads import run_tasks, weighted_spans

_BLOCK_ENTRIES = 1 << 21
_BYTES_PER_ENTRY, _BYTES_PER_RECORD, _BYTES_PER_ITEM = 14, 40, 80  # at the peak, while encoding


class Records(NamedTuple):
    """Rows of item numbers below `n_items`."""

    lengths: Int64s
    items: Int32s
    n_items: int


def generate(name: str | Quest | Sequence[Quest], seed: int = 0) -> Transactions:
    """Generate a set such as "T10.I5.D250000.N500", or several joined by "+" and merged record by record.

    Items are numbered from 0, those of each set after those of the sets before it. With the same seed, a smaller
    D gives the first records of a larger one.

    >>> merged = generate("T5.I2.D100.N10+T5.I2.D100.N30")
    >>> len(merged), max(merged.labels) in range(10, 40)
    (100, True)
    """
    return merge(draw_sets(name, seeded(seed)))


def seeded(seed: int) -> Generator:
    if not isinstance(seed, Integral) or seed < 0:
        raise InputError(f"seed must be a whole number, 0 or more, not {seed!r}")
    return np.random.default_rng(seed)


def draw_sets(name: str | Quest | Sequence[Quest], random: Generator) -> list[Records]:
    """The records of each set in a name, each from a stream of its own."""
    sets = parse_quest(name) if isinstance(name, str) else [name] if isinstance(name, Quest) else name
    if len({quest.records for quest in sets}) != 1:
        raise InputError("sets are merged record by record, so all need the same D")
    needed = sum(map(_bytes_needed, sets))
    Budget().require(needed, f"generating {'+'.join(map(str, sets))}", "lower D, T, N or L")
    return [_draw_records(quest, stream) for quest, stream in zip(sets, random.spawn(len(sets)), strict=True)]


def merge(sets: Sequence[Records]) -> Transactions:
    """Join record i of each set, with the item numbers of later sets shifted past the earlier ones."""
    lengths = np.column_stack([records.lengths for records in sets])
    set_numbers = np.arange(len(sets), dtype=np.min_scalar_type(len(sets)))
    source = np.repeat(np.tile(set_numbers, len(lengths)), lengths.ravel())
    shifts = [0, *itertools.accumulate(records.n_items for records in sets)]
    items = np.empty(len(source), np.int32)
    for number, records in enumerate(sets):
        items[source == number] = records.items + shifts[number]
    return Transactions.from_codes(_offsets(lengths.sum(axis=1)), items, range(shifts[-1]))


def _bytes_needed(quest: Quest) -> float:
    pattern_length = min(quest.pattern_length, quest.items)
    record_length = min(max(quest.record_length, pattern_length), quest.items)
    entries = quest.records * record_length + quest.patterns * pattern_length
    return (
        entries * _BYTES_PER_ENTRY
        + (quest.records + quest.patterns) * _BYTES_PER_RECORD
        + quest.items * _BYTES_PER_ITEM
    )


def _offsets(lengths: Int64s) -> Int64s:
    return np.cumulative_sum(lengths, include_initial=True)


def _draw_lengths(mean: float, most: int, number: int, random: Generator) -> Int64s:
    return np.minimum(1 + random.poisson(mean - 1, number), most)


def _draw_patterns(quest: Quest, random: Generator) -> Patterns:
    lengths = _draw_lengths(quest.pattern_length, quest.items, quest.patterns, random)
    shares = np.minimum(random.exponential(quest.correlation, quest.patterns), 1)
    inherited = np.minimum(np.rint(shares * lengths).astype(np.int64), np.r_[0, lengths[:-1]])
    corruption = random.normal(quest.corruption_mean, quest.corruption_variance**0.5, quest.patterns).clip(0, 1)
    weights = random.exponential(size=quest.patterns)
    item_weights = random.exponential(size=quest.items) if quest.weighted_items else np.ones(quest.items)
    patterns = Patterns(_offsets(lengths), np.empty(lengths.sum(), np.int32), weights.cumsum(), corruption)
    fill_patterns(patterns, inherited, item_weights.cumsum(), np.full(quest.items, -1, np.int32), random)
    return patterns


def _draw_records(quest: Quest, random: Generator) -> Records:
    # With a stream for each purpose, the number of records changes none of the earlier ones.
    for_patterns, for_lengths, for_records = random.spawn(3)
    patterns = _draw_patterns(quest, for_patterns)
    lengths = _draw_lengths(quest.record_length, quest.items, quest.records, for_lengths)
    longest_pattern = np.diff(patterns.offsets).max()
    space = CarryOver(np.full(quest.items, -1, np.int32), np.empty(longest_pattern, np.int32), np.array([NO_PATTERN]))
    room = _offsets(lengths + longest_pattern)

    def draw_block(span: tuple[int, int]) -> Int32s:
        start, stop = span
        items = np.empty(room[stop] - room[start], np.int32)
        return items[: fill_records(patterns, space, lengths, start, stop, items, for_records)].copy()

    blocks = run_tasks(draw_block, weighted_spans(room, _BLOCK_ENTRIES), threads=1, title="generating")
    return Records(lengths, np.concatenate(blocks), quest.items)
