"""Building a child's frame by intersecting bit sets."""

from typing import Any

import numpy as np

from miners.algorithms.eclat.state import Frame, Scratch, Store, has_room
from miners.runtime.arrays import Words
from miners.runtime.intrinsics import can_extract_bits, extract_bits, popcount
from miners.runtime.jit import helper

# Squeezing a word costs about as much as this many intersections of it, on the next level and below.
_SQUEEZE_COST = 5


@helper
def _count_common(bits: Words, one: int, other: int, parent: Frame) -> int:
    """The rows in both of the bit sets that begin at `one` and `other`. Unsigned indices let the loops vectorise."""
    count: int = parent.left_out
    if parent.shifts_at < 0:
        for word in range(np.uint64(parent.words)):
            count += popcount(bits[np.uint64(one) + word] & bits[np.uint64(other) + word])
    else:
        for word in range(np.uint64(parent.words)):
            shift = np.int64(bits[np.uint64(parent.shifts_at) + word])
            count += popcount(bits[np.uint64(one) + word] & bits[np.uint64(other) + word]) << shift
    return count


@helper
def _list_candidate(source: Store, parent: Frame, position: int, count: int, own: Store, slot: int) -> None:
    own.items[np.uint64(slot)] = source.items[np.uint64(parent.first + position)]
    own.counts[np.uint64(slot)], own.at[np.uint64(slot)] = count, position


@helper
def count_candidates(source: Store, parent: Frame, n_candidates: int, min_count: int, own: Store, child: Frame) -> int:
    """List those of the parent's first extensions that are frequent in the child's rows, from the last one down.

    Return the first slot that is filled, or -1 if the child is not closed.
    """
    own_position, words, bits_at = parent.next, parent.words, parent.bits_at
    start = child.first + n_candidates
    if parent.pairs_at >= 0:
        pairs = source.rows[parent.pairs_at + own_position * (own_position - 1) // 2 :]
        for position in range(own_position - 1, -1, -1):
            if pairs[np.uint64(position)] >= min_count:
                start -= 1
                _list_candidate(source, parent, position, pairs[np.uint64(position)], own, start)
        return start  # type: ignore[no-any-return]
    for position in range(n_candidates - 1, -1, -1):
        if position != own_position:
            count = _count_common(source.bits, bits_at + own_position * words, bits_at + position * words, parent)
            if position > own_position and count == child.count:
                return -1
            _list_candidate(source, parent, position, count, own, start - 1)
            start -= count >= min_count
    return start  # type: ignore[no-any-return]


@helper
def _plan_squeeze(source: Store, parent: Frame, own: Store, child: Frame, scratch: Scratch) -> tuple[int, int]:
    """Choose and place the rows to keep: those of the child's that lack one of its extensions.

    In dense data they are few. Return the words that they need, and how many rows they stand for.
    """
    bits, kept, words = source.bits, scratch.kept_rows, np.uint64(parent.words)
    for word in range(words):
        kept[word] = 0
    for slot in range(child.first, child.first + child.size):
        other = np.uint64(parent.bits_at + own.at[np.uint64(slot)] * parent.words)
        for word in range(words):
            kept[word] |= ~bits[other + word]
    chosen, position, n_rows, shift = np.uint64(parent.bits_at + parent.next * parent.words), 0, 0, 0
    for word in range(words):
        if parent.shifts_at >= 0 and bits[np.uint64(parent.shifts_at) + word] != shift:
            shift = int(np.int64(bits[np.uint64(parent.shifts_at) + word]))
            position = (position + 63) & ~63  # rows of another weight begin a new word
        kept[word] &= bits[chosen + word]
        scratch.bit_positions[word] = position
        position += popcount(kept[word])
        n_rows += popcount(kept[word]) << shift
    return (position + 63) >> 6, n_rows


@helper
def _squeeze(bits: Words, other: int, words: int, scratch: Scratch, target: Words, at: int) -> None:
    """Write a bit set's bits at the kept rows, densely, over zeros."""
    positions = scratch.bit_positions
    for word in range(np.uint64(words)):
        kept = extract_bits(bits[np.uint64(other) + word], scratch.kept_rows[word])
        place, offset = np.uint64(at + (positions[word] >> 6)), np.uint64(positions[word] & 63)
        target[place] |= kept << offset
        target[place + np.uint64(1)] = (kept >> np.uint64(1)) >> (np.uint64(63) - offset)


@helper
def build_frame(source: Store, parent: Frame, own: Store, child: Frame, scratch: Scratch, status: Any) -> bool:
    """Give each of the child's extensions its bit set. False if the store is too small."""
    chosen, words = parent.bits_at + parent.next * parent.words, parent.words
    child.words, child.left_out = words, parent.left_out
    if can_extract_bits() and child.size > _SQUEEZE_COST and words > 1:
        squeezed, n_kept = _plan_squeeze(source, parent, own, child, scratch)
        if child.size * (words - squeezed) > _SQUEEZE_COST * words:
            child.words, child.left_out = squeezed, child.count - n_kept
    child.with_bits, child.bits_at, child.pairs_at = child.size, parent.free_word, -1
    child.shifts_at = child.bits_at + child.size * child.words + 2 if parent.shifts_at >= 0 else -1
    child.free_word = child.bits_at + (child.size + 1) * child.words + 2  # squeezing may write two words too many
    if not has_room(own, child, status):
        return False
    for position in range(child.size):
        other = parent.bits_at + own.at[np.uint64(child.first + position)] * words
        at = np.uint64(child.bits_at + position * child.words)
        if child.words < words:
            for word in range(np.uint64(child.words)):
                own.bits[at + word] = 0
            _squeeze(source.bits, other, words, scratch, own.bits, at)  # type: ignore[arg-type]
        else:
            for word in range(np.uint64(words)):
                own.bits[at + word] = source.bits[np.uint64(chosen) + word] & source.bits[np.uint64(other) + word]
    if parent.shifts_at >= 0:
        _copy_shifts(source, parent, own, child, scratch)
    return True


@helper
def _copy_shifts(source: Store, parent: Frame, own: Store, child: Frame, scratch: Scratch) -> None:
    """Each of the child's words gets the shift of the last of the parent's words that begins at or before it."""
    origin = 0
    for word in range(child.words):
        if child.words == parent.words:
            origin = word
        else:
            while origin + 1 < parent.words and scratch.bit_positions[origin + 1] <= 64 * word:
                origin += 1
        own.bits[np.uint64(child.shifts_at + word)] = source.bits[np.uint64(parent.shifts_at + origin)]


@helper
def first_branch_for_maximal(own: Store, frame: Frame, min_count: int) -> int:
    """The first branch that can hold a maximal set.

    If the first k + 1 extensions are frequent all together, the last of them extends every set in the first k branches.
    """
    together, words = frame.free_word, frame.words
    if together + words > len(own.bits):
        return 0
    for word in range(np.uint64(words)):
        own.bits[np.uint64(together) + word] = own.bits[np.uint64(frame.bits_at) + word]
    for position in range(1, frame.size):
        other = frame.bits_at + position * words
        if _count_common(own.bits, together, other, frame) < min_count:
            return position - 1
        if position == frame.branches:
            return position
        for word in range(np.uint64(words)):
            own.bits[np.uint64(together) + word] &= own.bits[np.uint64(other) + word]
    return frame.size - 1  # type: ignore[no-any-return]
