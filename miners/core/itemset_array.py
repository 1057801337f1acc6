"""The pandas column of itemsets: its cells are frozensets, but it holds flat arrays until a cell is asked for."""

import json
import operator
import reprlib
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from collections.abc import Set as AbstractSet
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pandas.api.extensions import ExtensionArray, ExtensionDtype, no_default, register_extension_dtype, take
from pandas.api.indexers import check_array_indexer
from pandas.api.types import is_integer, is_list_like, is_scalar, pandas_dtype

from miners import labels as item_labels
from miners.core import frames
from miners.core.display import set_text
from miners.core.flat_sets import FlatSets, label_key
from miners.runtime.arrays import Bools, Ints

_MISSING = -1
_CELLS_PER_BLOCK = 1 << 14
_PANDAS_CONTAINERS = (pd.Series, pd.Index, pd.DataFrame)


class ItemsetCell(frozenset[Hashable]):
    """A frozenset whose text, which `to_csv` and `to_excel` write, is a JSON list that is the same on every run.

    >>> print(ItemsetCell(["yogurt", "curd"]))
    ["curd", "yogurt"]
    """

    __slots__ = ()

    def __str__(self) -> str:
        return json.dumps(sorted(self, key=label_key), ensure_ascii=False, default=_as_json)

    def __repr__(self) -> str:
        return f"frozenset({{{', '.join(map(repr, sorted(self, key=label_key)))}}})" if self else "frozenset()"

    def __reduce__(self) -> tuple[Any, ...]:
        return frozenset, (list(self),)  # so that a pickle of cells opens without this package


@register_extension_dtype
class ItemsetDtype(ExtensionDtype):
    """The type of a column of sets. `column.astype(ItemsetDtype())` makes one from lists, sets or JSON lists."""

    name = "itemset"
    type = frozenset

    def __str__(self) -> str:
        # `to_parquet` stores this text, and `read_parquet` fails on any that it does not know without this package.
        return "object"

    def __repr__(self) -> str:
        return "ItemsetDtype()"

    @classmethod
    def construct_array_type(cls) -> Any:
        return ItemsetArray

    def __from_arrow__(self, column: Any) -> "ItemsetArray":
        lists = column.cast(getattr(column.type, "storage_type", column.type))
        lists = lists.combine_chunks() if isinstance(lists, pa.ChunkedArray) else lists
        if not isinstance(column.type, _ArrowItemsets):  # another program's lists may repeat a label
            return ItemsetArray._from_sequence(lists.to_pylist())
        is_missing = lists.is_null().to_numpy(zero_copy_only=False)
        return ItemsetArray(FlatSets.from_arrow(lists), _positions_unless(is_missing))


class _ArrowItemsets(pa.ExtensionType):  # type: ignore[misc]
    """Marks lists of labels as sets. A reader that does not know the mark sees the lists."""

    def __init__(self, lists_type: Any) -> None:
        super().__init__(lists_type, "miners.itemset")

    def __arrow_ext_serialize__(self) -> bytes:
        return b""

    @classmethod
    def __arrow_ext_deserialize__(cls, lists_type: Any, serialized: bytes) -> Self:
        return cls(lists_type)

    def to_pandas_dtype(self) -> ItemsetDtype:
        return ItemsetDtype()


pa.register_extension_type(_ArrowItemsets(pa.large_list(pa.large_string())))


class ItemsetArray(ExtensionArray):
    """Row `r` is the set at `positions[r]` in a family of sets, which rows and arrays may share. −1 is missing.

    `==` and `<=` compare as frozensets do. Sorting goes by length, and then by the sorted labels.

    >>> column = pd.Series(ItemsetArray(FlatSets.of([["tea", "jam"], ["tea"]]), np.array([1, 0, 1])))
    >>> column.tolist()
    [frozenset({'tea'}), frozenset({'jam', 'tea'}), frozenset({'tea'})]
    >>> (column >= {"jam"}).tolist(), column.nunique()
    ([False, True, False], 2)
    """

    _readonly = False  # pandas sets it on the arrays that it hands out

    def __init__(self, sets: FlatSets, positions: Ints | None = None) -> None:
        """Without `positions`, the rows are the sets in their order. Neither argument is copied or checked."""
        self._shared_sets = [sets]  # views share this list, so that they see the sets that an assignment adds
        self._stored_positions = positions

    @property
    def _sets(self) -> FlatSets:
        return self._shared_sets[0]

    @property
    def _positions(self) -> Ints:
        if self._stored_positions is None:
            self._stored_positions = np.arange(len(self._sets))
        return self._stored_positions

    def _distinct(self) -> tuple[FlatSets, Ints]:
        """The sets in use, in the order of the rows, and the place of each row among them. Missing ones are empty."""
        positions = self._positions
        if len(positions) == len(self._sets) and np.array_equal(positions, np.arange(len(positions))):
            return self._sets, positions
        places, used = pd.factorize(positions)
        return self._sets.take(used), places

    def _for_each_row(self, of_sets: Callable[[FlatSets], Any], if_missing: Any) -> NDArray[Any]:
        """Work out a value once for each set in use."""
        sets, places = self._distinct()
        values: NDArray[Any] = np.asarray(of_sets(sets))[places]
        values[self.isna()] = if_missing
        return values

    # Making and converting

    @classmethod
    def _from_sequence(cls, scalars: Any, *, dtype: Any = None, copy: bool = False) -> Self:
        scalars = scalars.array if isinstance(scalars, pd.Series | pd.Index) else scalars
        if isinstance(scalars, cls):
            return scalars.copy() if copy else scalars
        cells = list(map(_members, scalars))
        is_missing = np.array([cell is None for cell in cells], np.bool_)
        return cls(FlatSets.of(() if cell is None else cell for cell in cells), _positions_unless(is_missing))

    @classmethod
    def _from_sequence_of_strings(cls, strings: Any, *, dtype: Any, copy: bool = False) -> Self:
        return cls._from_sequence(strings)

    @classmethod
    def _from_scalars(cls, scalars: Any, *, dtype: Any) -> Self:
        """pandas asks whether the results of a function are sets. A list or a text is not to become one."""
        if not all(isinstance(cell, frozenset) or _is_missing(cell) for cell in scalars):
            raise TypeError("not all of these are frozensets")
        return cls._from_sequence(scalars)

    @classmethod
    def _concat_same_type(cls, to_concat: Sequence[Self]) -> Self:
        if all(array._sets is to_concat[0]._sets for array in to_concat):
            return cls(to_concat[0]._sets, np.concatenate([array._positions for array in to_concat]))
        families, places = zip(*(array._distinct() for array in to_concat), strict=True)
        firsts = np.cumsum([0, *map(len, families[:-1])])
        positions = np.concatenate(list(map(np.add, places, firsts)))
        positions[np.concatenate([array.isna() for array in to_concat])] = _MISSING
        return cls(FlatSets.joined(families), positions)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("the cells of an itemset column cannot be made without a copy")
        return self.to_objects(ItemsetCell).astype(dtype or object, copy=False)

    def to_numpy(self, dtype: Any = None, copy: bool = False, na_value: Any = no_default) -> NDArray[Any]:
        return super().to_numpy(dtype, True, na_value)  # pandas would mark new cells as a read-only view

    def to_objects(self, container: type) -> NDArray[np.object_]:
        """Each row as a `container` of its labels. Rows at one position share one object."""

        def cells(sets: FlatSets) -> NDArray[np.object_]:
            return np.fromiter(frames.python_cells(sets.offsets, sets.codes, sets.labels, container), object, len(sets))

        return self._for_each_row(cells, np.nan)

    def astype(self, dtype: Any, copy: bool = True) -> Any:
        dtype = pandas_dtype(dtype)
        if isinstance(dtype, np.dtype) and dtype.kind in "SU":  # NumPy would take the cells for sequences
            return np.array(list(map(str, self)), dtype)
        return super().astype(dtype, copy)

    def to_flat(self) -> FlatSets:
        """A set for each row. A missing one is empty."""
        return self._sets.take(self._positions)

    def __arrow_array__(self, type: Any = None) -> Any:
        sets = self.to_flat()
        labels = item_labels.to_arrow(sets.labels)
        frames.require_distinct_texts(sets.labels, labels)
        lists = pa.LargeListArray.from_arrays(sets.offsets, labels.take(sets.codes), mask=pa.array(self.isna()))
        return _ArrowItemsets(lists.type).wrap_array(lists) if type is None else lists.cast(type)

    def __reduce__(self) -> tuple[Any, ...]:
        sets, places = self._distinct()
        return type(self), (sets, np.where(self.isna(), _MISSING, places))

    def _formatter(self, boxed: bool = False) -> Callable[[Any], str]:
        return lambda cell: f"{{{set_text(sorted(cell, key=label_key))}}}" if isinstance(cell, frozenset) else str(cell)

    # Rows

    @property
    def dtype(self) -> ItemsetDtype:
        return ItemsetDtype()

    @property
    def nbytes(self) -> int:
        return sum(
            getattr(array, "nbytes", 0) for array in (self._sets.offsets, self._sets.codes, self._stored_positions)
        )

    def __len__(self) -> int:
        return len(self._sets if self._stored_positions is None else self._stored_positions)

    def __iter__(self) -> Iterator[Any]:
        for start in range(0, len(self), _CELLS_PER_BLOCK):
            yield from np.asarray(self[start : start + _CELLS_PER_BLOCK])

    def __getitem__(self, key: Any) -> Any:
        if is_integer(key):
            position = self._positions[key]
            return np.nan if position == _MISSING else ItemsetCell(self._sets.labels_of(position))
        positions = self._positions[key if isinstance(key, tuple) else check_array_indexer(self, key)]
        if positions.ndim != 1:
            raise IndexError("an itemset column has one dimension")
        result = type(self)(self._sets, positions)
        if np.may_share_memory(positions, self._positions):
            result._shared_sets, result._readonly = self._shared_sets, self._readonly
        return result

    def __setitem__(self, key: Any, value: Any) -> None:
        if self._readonly:
            raise ValueError("Cannot modify read-only array")
        key = key if isinstance(key, tuple) else check_array_indexer(self, key)
        is_one = isinstance(value, AbstractSet) or not is_list_like(value)
        new = self._from_sequence([value] if is_one else value)
        sets, places = new._distinct()
        positions, joined = (
            np.where(new.isna(), _MISSING, places + len(self._sets)),
            FlatSets.joined([self._sets, sets]),
        )
        if is_integer(key) and not is_one and len(new) != 1:
            raise ValueError("one row cannot be given a sequence of sets")
        self._positions[key] = positions[0] if is_one or is_integer(key) else positions
        self._shared_sets[0] = joined

    def isna(self) -> Bools:
        return np.zeros(len(self), np.bool_) if self._stored_positions is None else self._positions == _MISSING

    def copy(self) -> Self:
        return type(self)(self._sets, None if self._stored_positions is None else self._positions.copy())

    def take(self, indexer: Any, *, allow_fill: bool = False, fill_value: Any = None) -> Self:
        positions = np.asarray(take(self._positions, indexer, allow_fill=allow_fill, fill_value=_MISSING))
        result = type(self)(self._sets, positions)
        if allow_fill and not _is_missing(fill_value):
            result[np.asarray(indexer) < 0] = fill_value
        return result

    def fillna(self, value: Any, limit: int | None = None, copy: bool = True) -> Self:
        if isinstance(value, AbstractSet):  # pandas would take it for a value for each row
            value = self._from_sequence([value]).take(np.zeros(len(self), np.intp))
        return super().fillna(value, limit, copy)

    def map(self, mapper: Any, na_action: Any = None) -> Any:
        if getattr(mapper, "func", mapper) is len and not self.isna().any():  # `Series.map` wraps it in a partial
            return self._for_each_row(FlatSets.lengths, 0)
        return super().map(mapper, na_action)

    def _explode(self) -> tuple[Any, NDArray[np.uint64]]:
        """An empty or missing set gives one missing row, as an empty list does."""
        sets = self.to_flat()
        lengths = sets.lengths()
        codes = np.insert(sets.codes, sets.offsets[:-1][lengths == 0], _MISSING)
        labels = pd.Series(np.fromiter(sets.labels, object, len(sets.labels))).infer_objects()
        return labels.array.take(codes, allow_fill=True), np.maximum(lengths, 1)

    # Grouping, ordering and joining

    def factorize(self, use_na_sentinel: bool = True) -> tuple[NDArray[np.intp], Self]:
        numbers = self._for_each_row(lambda sets: sets.sort_keys().dictionary_encode().indices, _MISSING)
        codes, found = pd.factorize(numbers)
        if use_na_sentinel and _MISSING in found:
            missing = np.flatnonzero(found == _MISSING)[0]
            codes = np.where(codes == missing, _MISSING, codes - (codes > missing))
        # Codes are given in the order of the rows, so each first appears where their maximum rises.
        return codes, self.take(np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=_MISSING)))

    def unique(self) -> Self:
        return self.factorize(use_na_sentinel=False)[1]

    def duplicated(self, keep: Any = "first") -> Bools:
        return pd.Index(self.factorize()[0]).duplicated(keep)

    def value_counts(self, dropna: bool = True) -> "pd.Series[int]":
        codes, found = self.factorize(use_na_sentinel=dropna)
        return pd.Series(np.bincount(codes[codes >= 0]), pd.Index(found), name="count")

    def _values_for_argsort(self) -> NDArray[Any]:
        return self._for_each_row(lambda sets: pc.rank(sets.sort_keys(), tiebreaker="dense").cast(pa.int64()), 0)

    def _values_for_factorize(self) -> tuple[NDArray[Any], Any]:
        """`merge` and hashing compare these between arrays."""
        return self._for_each_row(lambda sets: sets.universal_keys().to_numpy(zero_copy_only=False), None), None

    def searchsorted(self, value: Any, side: Any = "left", sorter: Any = None) -> Any:
        is_one = isinstance(value, AbstractSet)
        ranks = self._concat_same_type([self, self._from_sequence([value] if is_one else value)])._values_for_argsort()
        places = np.searchsorted(ranks[: len(self)], ranks[len(self) :], side, sorter)
        return places[0] if is_one else places

    def _reduce(self, name: str, *, skipna: bool = True, keepdims: bool = False, **options: Any) -> Any:
        if name not in ("min", "max"):
            return super()._reduce(name, skipna=skipna, keepdims=keepdims, **options)
        is_missing = self.isna().all() or (not skipna and self.isna().any())
        result = self.take([_MISSING if is_missing else getattr(self, f"arg{name}")()], allow_fill=True)
        return result if keepdims else result[0]

    # Comparing

    def isin(self, values: Any) -> Bools:
        if not isinstance(values, ItemsetArray):
            values = self._from_sequence(
                [cell for cell in values if isinstance(cell, AbstractSet) or _is_missing(cell)]
            )
        codes, _ = self._concat_same_type([self, values]).factorize()
        return np.isin(codes[: len(self)], codes[len(self) :])

    def __contains__(self, cell: object) -> bool:
        return bool(self.isna().any() if cell is np.nan else isinstance(cell, AbstractSet) and (self == cell).any())

    def _compare(self, other: Any, compare: Callable[[Any, Any], Any]) -> Any:
        """As frozensets compare. A missing row gives False."""
        if isinstance(other, _PANDAS_CONTAINERS):
            return NotImplemented
        if isinstance(other, AbstractSet):
            return self._for_each_row(lambda sets: _compare_with_set(sets, other, compare), False)
        if not is_list_like(other):
            if compare is operator.eq or _is_missing(other):
                return np.zeros(len(self), np.bool_)
            raise TypeError(f"itemsets compare with a set, such as {{{other!r}}}, and not with {other!r}")
        if len(other) != len(self):
            raise ValueError(f"Lengths must match to compare: {len(self)} and {len(other)}. For one set, give a set")
        if isinstance(other, ItemsetArray) and compare is operator.eq:
            codes, _ = self._concat_same_type([self, other]).factorize()
            return (codes[: len(self)] == codes[len(self) :]) & ~self.isna()
        pairs = zip(self, other, strict=True)
        return np.array([not (_is_missing(a) or _is_missing(b)) and compare(a, b) for a, b in pairs], np.bool_)

    def __eq__(self, other: object) -> Any:
        return self._compare(other, operator.eq)

    def __le__(self, other: object) -> Any:
        return self._compare(other, operator.le)

    def __lt__(self, other: object) -> Any:
        return self._compare(other, operator.lt)

    def __ge__(self, other: object) -> Any:
        return self._compare(other, operator.ge)

    def __gt__(self, other: object) -> Any:
        return self._compare(other, operator.gt)

    def __sub__(self, other: Any) -> Any:
        if isinstance(other, _PANDAS_CONTAINERS):
            return NotImplemented
        pairs = zip(self, [other] * len(self) if isinstance(other, AbstractSet) else other, strict=True)
        return self._from_sequence([None if _is_missing(a) or _is_missing(b) else a - b for a, b in pairs])


def _compare_with_set(sets: FlatSets, other: AbstractSet[Hashable], compare: Callable[[Any, Any], Any]) -> Any:
    lengths = sets.lengths()
    one_holds_the_other = sets.n_shared(other) == np.minimum(lengths, len(other))
    return one_holds_the_other & compare(lengths, len(other))


def _members(cell: Any) -> Any:
    """The labels in a cell that a user gave, or None if it is missing."""
    if isinstance(cell, str) and cell.startswith("["):
        cell = json.loads(cell)
    if _is_missing(cell):
        return None
    if isinstance(cell, str | bytes | Mapping) or not isinstance(cell, Iterable):
        raise TypeError(f"an itemset is a set or a list of labels, not {reprlib.repr(cell)}")
    return cell.tolist() if isinstance(cell, np.ndarray) else cell


def _is_missing(cell: Any) -> bool:
    return is_scalar(cell) and bool(pd.isna(cell))


def _positions_unless(is_missing: Bools) -> Ints:
    return np.where(is_missing, _MISSING, np.arange(len(is_missing)))


def _as_json(label: Hashable) -> Any:
    return label.item() if isinstance(label, np.number | np.bool_) else item_labels.text(label)
