"""How results become Arrow tables and DataFrames."""

import gc
import html
from collections.abc import Mapping, Sized
from typing import TYPE_CHECKING, Any

import numpy as np

from miners import labels as item_labels
from miners.core.display import set_text
from miners.errors import InputError
from miners.runtime.arrays import Ints
from miners.runtime.arrow import wrap
from miners.runtime.intrinsics import unsigned
from miners.runtime.jit import kernel
from miners.runtime.memory import Budget

if TYPE_CHECKING:
    import pandas as pd

_BYTES_PER_PYTHON_SET, _BYTES_PER_PYTHON_ITEM = 220, 60


def offset_type(n_entries: int) -> type[np.signedinteger[Any]]:
    return np.int32 if n_entries < 2**31 else np.int64


def list_array(offsets: Ints, codes: Ints, dictionary: Any) -> Any:
    """An Arrow array of lists of labels. It shares the two arrays, so no label is repeated in memory."""
    import pyarrow as pa

    values = pa.DictionaryArray.from_arrays(wrap(codes), dictionary, safe=False)
    list_type = pa.list_ if offsets.dtype == np.int32 else pa.large_list
    buffers = [None, pa.py_buffer(offsets)]
    return pa.Array.from_buffers(list_type(values.type), len(offsets) - 1, buffers, children=[values])


def require_distinct_texts(labels: item_labels.Labels, arrow_labels: Any) -> None:
    """Refuse to save labels that would be taken for one."""
    if not item_labels.arrow_keeps(labels) and len(arrow_labels.unique()) < len(labels):
        raise InputError("labels of mixed types are written as text, and two of these have the same text")


def python_cells(offsets: Ints, codes: Ints, labels: item_labels.Labels, container: type) -> list[Any]:
    """Each set as a `container` of its labels."""
    needed = (len(offsets) - 1) * _BYTES_PER_PYTHON_SET + len(codes) * _BYTES_PER_PYTHON_ITEM
    Budget().require(needed, f"{len(offsets) - 1:,} sets as Python objects", "select fewer first")
    if len(codes) < len(labels):  # a few rows of a column are quick to show, however many items there are
        entries = [labels[code] for code in codes.tolist()]
    else:
        entries = np.fromiter(labels, object, len(labels))[codes].tolist()
    members = map(entries.__getitem__, map(slice, offsets[:-1].tolist(), offsets[1:].tolist()))
    # These hold no cycles, and the garbage collector would take most of the time in looking for some.
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        return list(map(container, members))
    finally:
        if was_collecting:
            gc.enable()


def item_column(
    offsets: Ints, codes: Ints, labels: item_labels.Labels, frozensets: bool, rows: Ints | None = None
) -> Any:
    """A DataFrame column of these sets, or of those at the positions `rows`. It shares the sets' arrays.

    With `frozensets`, it is a column of plain Python objects instead.
    """
    import pandas as pd

    from miners.core.flat_sets import FlatSets
    from miners.core.itemset_array import ItemsetArray

    # The positions are copied, since assigning to the column changes them.
    column = ItemsetArray(FlatSets(offsets, codes, labels), None if rows is None else rows.copy())
    return pd.Series(column.to_objects(frozenset), dtype=object) if frozensets else column


def frame(columns: Mapping[str, Any]) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame(columns, copy=False)


@kernel
def fill_offsets(sizes: Ints, offsets: Ints) -> None:
    """The offsets of `sizes[0]` lists of one item, then `sizes[1]` lists of two, and so on."""
    row, entry = 0, 0
    for length in range(1, len(sizes) + 1):
        for position in range(sizes[length - 1]):
            offsets[unsigned(row + position)] = entry + position * length
        row += sizes[length - 1]
        entry += sizes[length - 1] * length
    offsets[row] = entry


def preview(result: Sized, first_rows: "pd.DataFrame", n_shown: int) -> str:
    """A result's first rows as HTML, for notebooks. Labels are escaped, and never taken for mathematics."""
    from miners.core.flat_sets import label_key

    shown = first_rows.copy()
    for name in shown.columns.intersection(["itemsets", "antecedents", "consequents"]):
        shown[name] = [set_text(sorted(cell, key=label_key)) for cell in first_rows[name]]
    more = f"<p>and {len(result) - n_shown:,} more</p>" if len(result) > n_shown else ""
    table = shown.to_html(float_format="{:.4g}".format)
    return f'<div class="tex2jax_ignore mathjax_ignore"><p>{html.escape(repr(result))}</p>{table}{more}</div>'
