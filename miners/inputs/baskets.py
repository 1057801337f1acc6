"""Baskets: an iterable of iterables of labels, or an Arrow list column."""

import itertools
import reprlib
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np

from miners.errors import InputError
from miners.inputs import objects
from miners.inputs.codes import MISSING, recode
from miners.inputs.encoded import Encoded
from miners.inputs.grid import is_arrow_table, is_collection
from miners.labels import Labels

_NOT_A_COLLECTION = (str, bytes, Mapping)  # iterable, but iterating would misread them
_MOST_FLAG_LABELS = 8  # two, and the spellings of a gap


def as_sequence(baskets: Any) -> Any:
    """The baskets as a list or an Arrow array, either of which has a length."""
    if hasattr(baskets, "collect"):
        raise InputError(f"a {type(baskets).__name__} holds no rows yet: give the result of its collect()")
    if is_arrow_table(baskets):
        baskets = baskets.to_pandas()
    if _is_arrow(baskets) or type(baskets) is list:
        return baskets
    if hasattr(baskets, "to_arrow") and hasattr(baskets, "dtype"):  # a series of Polars
        return baskets.to_arrow()
    if hasattr(getattr(baskets, "dtype", None), "pyarrow_dtype"):
        return baskets.array.__arrow_array__()
    if hasattr(baskets, "columns"):  # a DataFrame with a basket in each row, padded with missing values
        baskets = baskets.to_numpy(dtype=object)
    if isinstance(baskets, _NOT_A_COLLECTION) or not isinstance(baskets, Iterable) or getattr(baskets, "ndim", 1) == 0:
        raise InputError(
            f"expected baskets such as [['tea', 'milk'], ['tea']], not {reprlib.repr(baskets)}; "
            "miners.datasets.read reads a file"
        )
    return baskets.tolist() if hasattr(baskets, "tolist") else list(baskets)


def encode_baskets(baskets: Any) -> Encoded:
    """None, NaN and the empty string are padding, not items."""
    baskets = as_sequence(baskets)
    offsets, codes, labels = _encode_arrow(baskets) if _is_arrow(baskets) else _encode_objects(baskets)
    if isinstance(labels, list) and (padding := _padding_codes(labels)):
        codes = np.where(np.isin(codes, padding), -1, codes)
    return Encoded(offsets, codes, labels)


def encode_transactions(baskets: Any) -> Encoded:
    """As `encode_baskets`, but refuse two other shapes that are lists of lists too."""
    is_frame = is_arrow_table(baskets) or (hasattr(baskets, "iloc") and baskets.ndim == 2)
    baskets = as_sequence(baskets)
    if isinstance(baskets, list) and len(baskets) > 1 and all(map(_is_id_and_basket, baskets)):
        raise InputError(
            f"each basket may be an ID and its items, as {reprlib.repr(baskets[0])}: if so, give "
            "pandas.Series(dict(pairs)); if each has two items, give each as a set"
        )
    encoded = encode_baskets(baskets)
    if _is_like_flags(encoded) and not isinstance(baskets[0], set | frozenset):
        raise InputError(
            "the rows hold only 0 and 1, or true and false, so they may be one-hot: if so, give numpy.array(rows) or "
            "use Transactions.from_onehot; if they are baskets, give each as a set"
        )
    return _as_in_a_file(encoded) if is_frame else encoded


def _as_in_a_file(rows: Encoded) -> Encoded:
    """Spaces around a frame's texts are dropped, and whole numbers that a gap has made floats are integers again."""
    if isinstance(rows.labels, range):
        return rows
    labels: list[Any] = [label.strip() if isinstance(label, str) else label for label in rows.labels]
    items = [labels[code] for code in np.flatnonzero(np.bincount(rows.codes + 1)[1:])]
    if all(isinstance(item, int) or (isinstance(item, float) and item.is_integer()) for item in items):
        labels = [int(label) if isinstance(label, float) and label.is_integer() else label for label in labels]
    code_of: dict[Hashable, int] = {}
    codes = [
        MISSING if isinstance(label, str) and not label else code_of.setdefault(label, len(code_of)) for label in labels
    ]
    return Encoded(rows.offsets, recode(rows.codes, np.array(codes, np.int32)), list(code_of))


def _is_id_and_basket(row: object) -> bool:
    return isinstance(row, list | tuple) and len(row) == 2 and is_collection(row[1]) and not is_collection(row[0])


def _is_like_flags(encoded: Encoded) -> bool:
    """Whether several rows of one length hold true and false alone, or 0 and 1 alone and not just as one pair."""
    if len(encoded.labels) > _MOST_FLAG_LABELS or len(encoded.offsets) < 3:
        return False
    lengths, codes = np.diff(encoded.offsets), encoded.codes
    if lengths.min() < lengths.max() or lengths[0] < 2:
        return False
    texts = {str(encoded.labels[code]).casefold().removesuffix(".0") for code in np.unique(codes[codes >= 0])}
    if texts != {"0", "1"}:
        return bool(texts) and texts <= {"true", "false"}
    rows = codes.reshape(len(lengths), -1)
    is_one_pair = rows.shape[1] == 2 and (rows == rows[0]).all()
    return bool(not is_one_pair and (rows >= 0).sum(axis=1).mean() >= 2)


def _is_arrow(baskets: object) -> bool:
    return type(baskets).__module__.startswith("pyarrow")


def _encode_objects(baskets: list[Any]) -> Encoded:
    if not objects.can_read_in_place():
        return _encode_plainly(_as_tuples(baskets))
    if encoded := objects.encode_in_place(baskets):
        return encoded
    copies = _as_tuples(baskets)
    return objects.encode_in_place(copies) or _encode_plainly(copies)


def _encode_plainly(baskets: list[tuple[Any, ...]]) -> Encoded:
    code_by_label: dict[Hashable, int] = defaultdict(itertools.count().__next__)
    codes: list[int] = []
    for row, basket in enumerate(baskets):
        try:
            codes += map(code_by_label.__getitem__, basket)
        except TypeError:
            raise InputError(f"basket {row} holds an item that is not hashable: {reprlib.repr(basket)}") from None
    return Encoded(np.cumsum([0, *map(len, baskets)]), np.array(codes, np.int32), list(code_by_label))


def _as_tuples(baskets: list[Any]) -> list[tuple[Any, ...]]:
    """A copy that nobody else can change."""
    baskets = baskets.copy()
    kinds = list(map(type, baskets))
    wrong = [kind for kind in set(kinds) if issubclass(kind, _NOT_A_COLLECTION) or not issubclass(kind, Iterable)]
    if wrong:
        row = min(map(kinds.index, wrong))
        raise InputError(f"basket {row} must be a list, tuple or set of items, not {reprlib.repr(baskets[row])}")
    if any(issubclass(kind, np.ndarray) for kind in set(kinds)):
        # `squeeze` leaves an array of one item without a dimension. A masked item becomes None.
        baskets = [np.atleast_1d(each).tolist() if isinstance(each, np.ndarray) else each for each in baskets]
    return list(map(tuple, baskets))


def _encode_arrow(baskets: Any) -> Encoded:
    import pyarrow as pa
    import pyarrow.compute as pc

    if not isinstance(baskets, pa.Array | pa.ChunkedArray) or not hasattr(baskets.type, "value_field"):
        raise InputError(f"a column of baskets must hold lists, not {getattr(baskets, 'type', type(baskets))}")
    offsets = np.zeros(len(baskets) + 1, np.int64)
    np.cumsum(np.asarray(pc.list_value_length(baskets).fill_null(0)), out=offsets[1:])
    items = pc.list_flatten(baskets)
    if pa.types.is_dictionary(items.type):  # its own dictionary may repeat a label, or differ between chunks
        items = items.cast(items.type.value_type)
    if pa.types.is_floating(items.type):
        items = pc.add(items.cast(pa.float64()), 0.0)  # Arrow would tell -0.0 from 0.0
    try:
        encoded = items.dictionary_encode()
    except pa.ArrowNotImplementedError:
        raise InputError(f"the items of a basket must be single values, not {items.type}") from None
    if isinstance(encoded, pa.ChunkedArray):
        encoded = encoded.combine_chunks()
    return Encoded(offsets, encoded.indices.fill_null(-1).to_numpy(), encoded.dictionary.to_pylist())


def _padding_codes(labels: Labels) -> list[int]:
    if set(map(type, labels)) <= {int, str}:
        return [labels.index("")] if "" in labels else []
    import pandas as pd

    cells = pd.Series(labels, dtype=object)
    return [*np.flatnonzero(cells.isna() | cells.isin([""]))]
