from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from miners.runtime import vectors
from miners.runtime.jit import kernel
from miners.structures import bit_sets
from miners.structures.pair_counts import add_pairs, first_cell

pytestmark = [pytest.mark.uncompiled, pytest.mark.contract]

words = st.integers(0, 2**64 - 1) | st.sampled_from([0, 2**64 - 1, 2**63, 2**32 - 1])


@kernel
def packed_counts(mask, one, other, shifts, plan, packed) -> tuple[int, int]:
    """The rows that all three share, counted before and after packing."""
    n_words = bit_sets.plan_packing(mask, shifts, plan, packed[2])
    bit_sets.pack(one, mask, plan, packed[0, :n_words])
    bit_sets.pack(other, mask, plan, packed[1, :n_words])
    bit_sets.intersect(mask, one, packed[3])
    after = bit_sets.count_common(packed[0, :n_words], packed[1], packed[2, : len(shifts)])
    return bit_sets.count_common(other, packed[3], shifts), after


@given(st.lists(st.tuples(words, words, words, st.integers(0, 2)), min_size=1, max_size=40), st.booleans())
def test_packing_keeps_the_counts(columns, is_weighted):
    mask, one, other, shifts = np.array(sorted(columns, key=lambda column: column[3]), np.uint64).T.copy()
    expected = sum((a & b & c).bit_count() << shift * is_weighted for a, b, c, shift in columns)
    plan, packed = np.empty(bit_sets.PLAN_WORDS * len(mask), np.uint64), np.full((4, len(mask) + 1), 7, np.uint64)
    assert packed_counts(mask, one, other, shifts[: len(mask) * is_weighted], plan, packed) == (expected, expected)
    assert bit_sets.packing_cost() > 1


@given(st.lists(st.tuples(words, words), min_size=1, max_size=3))
def test_bits_are_extracted_without_the_instruction(columns):
    bits, mask = np.array(columns, np.uint64).T.copy()
    plan, moved = np.empty(bit_sets.PLAN_WORDS * len(mask), np.uint64), np.empty_like(mask)
    bit_sets._plan_moves(mask, plan)
    bit_sets._move(bits, mask, plan, moved)
    selected = [[word >> bit & 1 for bit in range(64) if chosen >> bit & 1] for word, chosen in columns]
    assert moved.tolist() == [sum(bit << place for place, bit in enumerate(each)) for each in selected]


@kernel
def transpose(bits, masks) -> None:
    vectors.transpose_word(bits, 1, 2, len(bits) // 2, masks)


@given(st.integers(0, 32).flatmap(lambda n_sets: st.lists(words, min_size=2 * n_sets, max_size=2 * n_sets)))
def test_a_word_of_each_bit_set_becomes_a_mask_for_each_row(bits):
    transpose(np.array(bits, np.uint64), masks := np.empty(64, np.uint32))
    assert masks.tolist() == [sum((word >> row & 1) << at for at, word in enumerate(bits[1::2])) for row in range(64)]


def test_a_part_of_the_triangle_gets_its_pairs():
    row, lowest, first = [3, 4, 6, 7], 3, 6
    pairs = sorted((larger, smaller) for smaller, larger in combinations(range(lowest, 8), 2) if larger >= first)
    cells = np.zeros(len(pairs), np.int32)
    add_pairs(np.array(row, np.int32), 0, row.index(first), 4, lowest, first_cell(first - lowest), 5, cells)
    assert cells.tolist() == [5 * (set(pair) <= set(row)) for pair in pairs]
