"""One-hot input: a DataFrame, a NumPy array or a SciPy sparse matrix, with a column for each item."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from miners.errors import InputError
from miners.inputs import bit_matrix
from miners.inputs.canonical import Canonical, canonical, rank_items
from miners.inputs.checks import distinct_labels
from miners.inputs.encoded import Encoded
from miners.inputs.grid import is_arrow_table, is_collection
from miners.labels import Labels
from miners.runtime.arrays import Bools, Ints, Words
from miners.runtime.threads import run_tasks, spans

_CELLS_PER_TASK = 4_000_000
_NUMERIC_KINDS = "biuf"


def is_onehot(data: Any) -> bool:
    """Whether a miner that is handed `data` should take it for a matrix rather than for baskets."""
    if isinstance(data, np.ndarray):
        return data.ndim == 2 and data.dtype.kind in _NUMERIC_KINDS
    return hasattr(data, "tocsr") or (hasattr(data, "iloc") and data.ndim == 2) or is_arrow_table(data)


def canonical_onehot(
    matrix: Any, labels: Sequence[Hashable] | None = None, min_count: int = 1, threads: int | None = None
) -> Canonical:
    """Every cell must be 0, 1, true or false. Columns are named by `labels`, the frame's header or their number."""
    if is_arrow_table(matrix):
        matrix = matrix.to_pandas()
    elif not hasattr(matrix, "shape"):
        try:
            matrix = np.ma.asarray(matrix)
        except ValueError:
            raise InputError("the rows of one-hot data must have one length") from None
    if len(matrix.shape) != 2:
        raise InputError(f"one-hot data must have rows and columns, not the shape {matrix.shape}")
    names = _column_names(matrix, labels)
    if isinstance(matrix, np.ma.MaskedArray) and np.ma.is_masked(matrix):
        row, column = np.argwhere(np.ma.getmaskarray(matrix))[0]
        raise InputError(f"one-hot column {names[column]!r} is masked in row {row}: use filled(0) if that means absent")
    if hasattr(matrix, "iloc"):
        matrix = _frame_cells(matrix, names)
    if hasattr(matrix, "tocsr"):
        return canonical(_encode_sparse(matrix, names), min_count, threads)
    return _canonical_dense(_as_bools(np.asarray(matrix), names), names, min_count, threads)


def _column_names(matrix: Any, labels: Sequence[Hashable] | None) -> Labels:
    if labels is None:
        labels = matrix.columns.tolist() if hasattr(matrix, "columns") else range(matrix.shape[1])
    names = list(distinct_labels(labels, "one-hot columns"))
    if len(names) != matrix.shape[1]:
        raise InputError(f"{len(names)} labels were given for {matrix.shape[1]} columns")
    return names


def _frame_cells(frame: Any, names: Labels) -> Any:
    """The frame as a dense or sparse matrix, without a copy where it already is one."""
    import pandas as pd

    kinds = set(frame.dtypes.to_numpy())
    if kinds and all(isinstance(kind, pd.SparseDtype) and (kind.fill_value == 0) is True for kind in kinds):
        return frame.sparse.to_coo()
    if len(kinds) == 1 and isinstance(next(iter(kinds)), np.dtype):
        return frame.to_numpy()
    cells = np.empty(frame.shape, np.bool_, order="F")
    for position, (_, column) in enumerate(frame.items()):
        cells[:, position] = _as_bools(column.to_numpy()[:, None], [names[position]])[:, 0]
    return cells


def _as_bools(cells: Any, names: Labels) -> Bools:
    if cells.dtype == np.bool_:
        return cells  # type: ignore[no-any-return]
    if cells.dtype.kind not in _NUMERIC_KINDS:
        import pandas as pd

        for name, value in zip(names, cells[0] if len(cells) else (), strict=False):
            if is_collection(value):
                raise InputError(f"column {name!r} holds lists: if they are the baskets, give that column alone")
        cells = np.where(pd.isna(cells), None, cells.astype(object))  # pd.NA cannot be compared
    try:
        present: Bools = cells == 1
    except ValueError:
        raise InputError("one-hot cells must be single values, not arrays") from None
    if np.count_nonzero(present) + np.count_nonzero(cells == 0) < cells.size:
        column, row = np.argwhere((~present & (cells != 0)).T)[0]
        raise _bad_cell(names[column], row, cells[row, column])
    return present


def _bad_cell(name: Hashable, row: int, value: Any) -> InputError:
    if value is None or value != value:
        return InputError(
            f"one-hot column {name!r} has a missing value in row {row}: "
            "fill it with fillna(0) if it means absent, or drop such rows with dropna()"
        )
    return InputError(
        f"one-hot column {name!r} holds '{value}' in row {row}, not 0, 1, true or false: "
        "use `data > 0` for quantities, set_index for IDs, Transactions.from_table for categories, "
        "or from_long for one item a row"
    )


def _encode_sparse(matrix: Any, names: Labels) -> Encoded:
    rows = matrix.tocsr(copy=True)
    try:
        rows.check_format()
    except ValueError as error:
        raise InputError(f"the sparse matrix is damaged: {error}") from None
    rows.sum_duplicates()
    rows.eliminate_zeros()
    if len(wrong := np.flatnonzero(rows.data != 1)):
        row = np.searchsorted(rows.indptr, wrong[0], "right") - 1
        raise _bad_cell(names[rows.indices[wrong[0]]], row, rows.data[wrong[0]])
    return Encoded(rows.indptr, rows.indices, names)


def _canonical_dense(cells: Bools, names: Labels, min_count: int, threads: int | None) -> Canonical:
    n_rows, n_columns = cells.shape
    # Each task keeps a count for every column. A column-major matrix also needs strips long enough to stream.
    least_blocks = 64 if cells.flags.f_contiguous else 16
    tasks = spans(n_rows, 64 * max(least_blocks, _CELLS_PER_TASK // (64 * max(n_columns, 1))))

    blocks = np.zeros((-(-n_rows // 64), n_columns), np.uint64)  # one word for each 64 rows of each column
    blocks_of = [blocks[start // 64 : -(-stop // 64)] for start, stop in tasks]

    def pack(task: int) -> Ints:
        _pack(cells[slice(*tasks[task])], blocks_of[task])
        return np.bitwise_count(blocks_of[task]).sum(axis=0, dtype=np.int32)  # type: ignore[no-any-return]

    counts_by_task = np.array(run_tasks(pack, range(len(tasks)), threads, "counting items"), np.int32)
    counts_by_task = counts_by_task.reshape(len(tasks), n_columns)
    counts = counts_by_task.sum(axis=0, dtype=np.int64)
    kept, labels = rank_items(counts, names, n_rows, min_count)
    firsts = [0, *(counts_by_task @ (counts >= min_count).astype(np.int64)).cumsum().tolist()]
    offsets, items = np.zeros(n_rows + 64, np.int64), np.empty(firsts[-1], np.int32)

    def unpack(task: int) -> None:
        scratch = bit_matrix.scratch_for(len(kept))
        bit_matrix.unpack_rows(blocks_of[task], kept, scratch, firsts[task], offsets[tasks[task][0] + 1 :], items)

    run_tasks(unpack, range(len(tasks)), threads, "listing rows")
    return Canonical(offsets[: n_rows + 1], items, labels, counts[kept])


def _pack(cells: Bools, blocks: Words) -> None:
    if cells.strides[0] == 1:
        columns = np.zeros((cells.shape[1], 8 * len(blocks)), np.uint8)
        columns[:, : -(-len(cells) // 8)] = np.packbits(cells.T, axis=1, bitorder="little")
        blocks[:] = columns.view(np.uint64).T
    else:
        bit_matrix.pack_row_major(
            np.ascontiguousarray(cells).view(np.uint8), np.zeros(cells.shape[1], np.uint8), blocks
        )
