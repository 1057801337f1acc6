"""Many sets of labels in flat arrays, and what a column of them needs: to be compared, ordered and joined."""

import functools
import itertools
import struct
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from miners import labels as item_labels
from miners.runtime.arrays import Int64s, Ints
from miners.runtime.arrow import wrap

_HUGE = 2**1023  # from here on, a number may be too large for a float


@dataclass(frozen=True, eq=False)
class FlatSets:
    """Set `s` holds the labels of `codes[offsets[s]:offsets[s + 1]]`, in any order and without repeats.

    >>> sets = FlatSets.of([["tea", "jam"], ["tea"], ["jam", "tea"]])
    >>> sets.offsets.tolist(), sets.codes.tolist(), sets.labels
    ([0, 2, 3, 5], [0, 1, 0, 1, 0], ['tea', 'jam'])
    >>> sets.sort_keys().to_pylist()  # the length, and then jam as 0 and tea as 1
    [b'\\x02\\x00\\x01', b'\\x01\\x01', b'\\x02\\x00\\x01']
    """

    offsets: Ints
    codes: Ints
    labels: item_labels.Labels

    @classmethod
    def of(cls, sets: Iterable[Iterable[Hashable]]) -> Self:
        distinct = list(map(dict.fromkeys, sets))
        code_of = {label: code for code, label in enumerate(dict.fromkeys(itertools.chain.from_iterable(distinct)))}
        codes = np.fromiter(map(code_of.__getitem__, itertools.chain.from_iterable(distinct)), np.int32)
        return cls(_offsets_of(np.fromiter(map(len, distinct), np.int64)), codes, list(code_of))

    @classmethod
    def from_arrow(cls, lists: Any) -> Self:
        """From Arrow lists that hold no label twice. A missing list becomes an empty set."""
        encoded = pc.list_flatten(lists).dictionary_encode(null_encoding="encode")
        lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
        return cls(_offsets_of(lengths), encoded.indices.to_numpy(), encoded.dictionary.to_pylist())

    @classmethod
    def joined(cls, families: Sequence["FlatSets"]) -> Self:
        """One family after the other, with codes in common."""
        code_of: dict[Hashable, int] = {}
        recodings: dict[int, Ints] = {}  # by the identity of the labels, which the slices of a column share
        for family in families:
            if id(family.labels) not in recodings:
                new_codes = [code_of.setdefault(label, len(code_of)) for label in family.labels]
                recodings[id(family.labels)] = np.array(new_codes, np.int32)
        codes = np.concatenate([recodings[id(family.labels)][family.codes] for family in families])
        return cls(_offsets_of(np.concatenate([family.lengths() for family in families])), codes, list(code_of))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def lengths(self) -> Int64s:
        return np.diff(self.offsets).astype(np.int64, copy=False)

    def labels_of(self, position: int) -> item_labels.Labels:
        return [self.labels[code] for code in self.codes[self.offsets[position] : self.offsets[position + 1]].tolist()]

    def take(self, positions: Ints) -> "FlatSets":
        """The sets at these positions. A negative one gives an empty set."""
        starts = self.offsets[positions]
        lengths = np.where(positions < 0, 0, self.offsets[positions + 1] - starts)
        offsets = _offsets_of(lengths)
        entries = np.repeat(starts - offsets[:-1], lengths)
        entries += np.arange(len(entries))
        return FlatSets(offsets, self.codes[entries], self.labels)

    def n_shared(self, labels: Collection[Hashable]) -> Int64s:
        """How many of `labels` each set holds."""
        is_wanted = np.fromiter(map(labels.__contains__, self.labels), np.bool_, len(self.labels))
        return np.diff(_offsets_of(is_wanted[self.codes])[self.offsets])

    def sort_keys(self) -> Any:
        """Arrow bytes that are equal for equal sets, and that order sets by length and then by their sorted labels.

        So a set comes after all its subsets, as `<` has it. They hold ranks, and compare only within this family.
        """
        rank_type = np.min_scalar_type(len(self.labels)).newbyteorder(">")
        numbers = np.insert(self._sorted_ranks().astype(rank_type), self.offsets[:-1], self.lengths())
        offsets = (self.offsets + np.arange(len(self.offsets), dtype=np.int64)) * rank_type.itemsize
        return _binary_array(offsets, numbers.view(np.uint8))

    def universal_keys(self) -> Any:
        """Longer keys with the order of `sort_keys`, which spell the labels out and so compare between families."""
        spellings = pa.array(sorted(self._label_keys), pa.large_binary()).take(wrap(self._sorted_ranks()))
        nothing = pa.scalar(b"", pa.large_binary())
        members = pc.binary_join(pa.LargeListArray.from_arrays(self.offsets.astype(np.int64), spellings), nothing)
        lengths = _binary_array(4 * np.arange(len(self.offsets)), self.lengths().astype(">u4").view(np.uint8))
        return pc.binary_join_element_wise(lengths, members, nothing)

    @functools.cached_property
    def _label_keys(self) -> list[bytes]:
        return list(map(label_key, self.labels))

    def _sorted_ranks(self) -> Int64s:
        """Each code as the rank of its label, ascending within each set."""
        ranks = np.argsort(np.array(sorted(range(len(self.labels)), key=self._label_keys.__getitem__), np.int64))
        # One sort of all the entries, with the set's number in the high bits, sorts every set.
        bits = len(self.labels).bit_length()
        entries = np.repeat(np.arange(len(self), dtype=np.int64) << bits, self.lengths())
        entries |= ranks[self.codes]
        entries.sort()
        entries &= (1 << bits) - 1
        return entries


def label_key(label: Hashable) -> bytes:
    """Bytes that are equal for equal labels and end in their only zero byte. Numbers sort first, and then texts.

    >>> sorted(["b", 10, ("a",), -2.5, "ab", 9], key=label_key), label_key(1) == label_key(1.0)
    ([-2.5, 9, 10, 'ab', 'b', ('a',)], True)
    """
    plain: Any = label.item() if isinstance(label, np.number | np.bool_) else label
    if isinstance(plain, str):
        text = "s" + plain.replace("\1", "\1\2").replace("\0", "\1\1")
    elif isinstance(plain, float) or (isinstance(plain, int | Fraction | Decimal) and -_HUGE < plain < _HUGE):
        (bits,) = struct.unpack(">q", struct.pack(">d", float(plain) + 0.0))
        in_order = ~bits if bits < 0 else bits + 2**63
        text = f"n{in_order:016x}" + ("" if float(plain) == plain else str(plain))
    else:
        text = f"t{sorted(map(label_key, plain)) if isinstance(plain, frozenset) else plain!r}"
    return text.encode(errors="surrogatepass") + b"\0"


def _offsets_of(lengths: Any) -> Int64s:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def _binary_array(offsets: Int64s, data: Any) -> Any:
    return pa.Array.from_buffers(pa.large_binary(), len(offsets) - 1, [None, pa.py_buffer(offsets), pa.py_buffer(data)])
