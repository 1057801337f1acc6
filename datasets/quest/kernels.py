"""The two random processes of QUEST: making patterns, and filling records from them."""

from typing import NamedTuple

from numpy.random import Generator

from miners.runtime.arrays import Floats, Int32s, Int64s
from miners.runtime.jit import helper, kernel
from miners.runtime.sorting import lower_bound

NO_PATTERN = -1
_REDRAWS = 100  # of an item that the pattern has already, before the next free item is taken
_IDLE_TRIES = 100  # patterns in a row that add nothing, before a record is left short of its target


class Patterns(NamedTuple):
    """The itemsets that records are made of. Pattern p is `items[offsets[p] : offsets[p + 1]]`."""

    offsets: Int64s
    items: Int32s
    cumulative_weights: Floats
    corruption: Floats  # by pattern: the chance of dropping one more of its items


class CarryOver(NamedTuple):
    """What is carried from one block of records to the next."""

    last_record: Int32s  # for each item, the latest record that holds it
    drawn: Int32s  # the items of the pattern in hand
    held_over: Int64s  # one cell: a pattern, or NO_PATTERN


@helper
def _draw_by_weight(cumulative_weights: Floats, uniform: float) -> int:
    return lower_bound(cumulative_weights, 0, len(cumulative_weights), uniform * cumulative_weights[-1])


@kernel
def fill_patterns(
    patterns: Patterns, inherited: Int64s, item_weights: Floats, last_pattern: Int32s, random: Generator
) -> None:
    """Give pattern p `inherited[p]` items of the pattern before it, and draw the rest by cumulative weight."""
    offsets, items = patterns.offsets, patterns.items
    for pattern in range(len(inherited)):
        start = offsets[pattern]
        for slot in range(start, offsets[pattern + 1]):
            if slot - start < inherited[pattern]:
                # One step of a shuffle of the pattern before, whose order does not matter.
                first_unused = offsets[pattern - 1] + slot - start
                chosen = first_unused + int(random.random() * (start - first_unused))
                item = items[chosen]
                items[chosen], items[first_unused] = items[first_unused], item
            else:
                for _ in range(_REDRAWS):
                    item = _draw_by_weight(item_weights, random.random())
                    if last_pattern[item] != pattern:
                        break
                while last_pattern[item] == pattern:
                    item = (item + 1) % len(last_pattern)
            items[slot], last_pattern[item] = item, pattern


@helper
def _draw_corrupted(patterns: Patterns, pattern: int, drawn: Int32s, random: Generator) -> int:
    """Copy a pattern into `drawn`, drop random items from it, and return how many are left."""
    start = patterns.offsets[pattern]
    size = int(patterns.offsets[pattern + 1] - start)
    for slot in range(size):
        drawn[slot] = patterns.items[start + slot]
    while size and random.random() < patterns.corruption[pattern]:
        drawn[int(random.random() * size)] = drawn[size - 1]
        size -= 1
    return size


@helper
def _keep_new(space: CarryOver, size: int, record: int) -> int:
    """Keep the drawn items that the record lacks, and return their number."""
    kept = 0
    for slot in range(size):
        item = space.drawn[slot]
        space.drawn[kept] = item
        kept += space.last_record[item] != record
    return kept


@kernel
def fill_records(
    patterns: Patterns, space: CarryOver, lengths: Int64s, start: int, stop: int, items: Int32s, random: Generator
) -> int:
    """Write records `start` to `stop` into `items` and return their total length.

    `lengths` holds each record's target length before, and its real length after.
    """
    total = 0
    for record in range(start, stop):
        length = idle_tries = 0
        while length < lengths[record] and idle_tries < _IDLE_TRIES:
            pattern, space.held_over[0] = space.held_over[0], NO_PATTERN
            if pattern == NO_PATTERN:
                pattern = _draw_by_weight(patterns.cumulative_weights, random.random())
            new = _keep_new(space, _draw_corrupted(patterns, pattern, space.drawn, random), record)
            if length and length + new > lengths[record] and random.random() < 0.5:
                space.held_over[0] = pattern
                break
            for slot in range(new):
                items[total + length + slot] = space.drawn[slot]
                space.last_record[space.drawn[slot]] = record
            length += new
            idle_tries = 0 if new else idle_tries + 1
        lengths[record] = length
        total += length
    return total
