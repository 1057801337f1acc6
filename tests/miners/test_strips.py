"""Strips, and the steps from raw rows to the index that work on many rows at once."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from miners import Transactions
from miners.inputs import recode
from miners.runtime.jit import kernel
from miners.runtime.strips import STRIP, copy_below, fill_strip, sort_into
from miners.structures import inverted_index

pytestmark = [pytest.mark.uncompiled, pytest.mark.contract]


@kernel
def sorted_copy(source, start, length, target) -> None:
    sort_into(source, start, length, target, 1)


@kernel
def gathered(source, start, length, bound, target) -> int:
    fill_strip(target, STRIP, bound)
    return copy_below(source, start, length, bound, target, 0)


@pytest.mark.parametrize("n_after", [0, 40])
def test_every_length_is_sorted(n_after):
    for length in [*range(150), 1000]:
        source = np.random.default_rng(length).integers(2 * length + 1, size=3 + length + n_after, dtype=np.int32)
        sorted_copy(source, 3, length, target := np.full(length + STRIP + 1, -1, np.int32))
        assert target[: length + 1].tolist() == [-1, *sorted(source[3 : 3 + length])]
        assert target[-1] == -1


@given(st.sets(st.integers(0, 60)), st.integers(0, 61), st.integers(0, 20))
def test_a_strip_ends_with_its_row_or_at_the_bound(row, bound, n_after):
    source, target = np.array([9, *sorted(row), *[0] * n_after], np.int32), np.empty(2 * STRIP, np.int32)
    n_below = gathered(source, 1, len(row), bound, target)
    assert target[:n_below].tolist() == sorted(item for item in row if item < bound)[:STRIP]
    assert target[STRIP:].tolist() == [bound] * STRIP


@pytest.mark.parametrize(("lowest", "has_repeats"), [(0, False), (0, True), (-1, True)])
def test_rows_are_recoded_across_batches(lowest, has_repeats):
    random = np.random.default_rng(0)
    lengths = [0, *random.integers(40, size=150), recode._ENTRIES_AT_ONCE + 1, 0, 3]
    rows = [random.choice(np.arange(lowest, 2500), length, replace=has_repeats) for length in lengths]
    data = Transactions.from_codes(np.cumsum([0, *lengths]), np.concatenate(rows), range(2500))
    code_of = {label: code for code, label in enumerate(data.labels)}
    expected = [sorted(code_of[item] for item in set(row) - {-1}) for row in rows]
    assert [row.tolist() for row in np.split(data.items, data.offsets[1:-1])] == expected


@given(st.integers(0, 400), st.integers(0, 5), st.integers(1, 5))
def test_the_index_is_the_same_in_any_number_of_parts(n_rows, n_bit_sets, threads):
    cells = np.random.default_rng(n_rows).random((n_rows, 7)) < 0.4
    offsets, items = np.append(0, cells.sum(axis=1).cumsum()), cells.nonzero()[1].astype(np.int32)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(inverted_index, "_ENTRIES_WORTH_A_THREAD", 1)
        patch.setattr(inverted_index, "_ENTRIES_PER_CALL", 70)
        index = inverted_index.build_index(offsets, items, cells.sum(axis=0)[:5], n_bit_sets, threads)
    held = [np.flatnonzero(np.unpackbits(bits.view(np.uint8), bitorder="little")) for bits in index.bits]
    held += [index.rows[index.starts[item] : index.starts[item + 1]] for item in range(n_bit_sets, 5)]
    assert [rows.tolist() for rows in held] == [np.flatnonzero(column).tolist() for column in cells.T[:5]]
