"""The data that every miner takes."""

import hashlib
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from miners import labels as item_labels
from miners.inputs.baskets import encode_baskets
from miners.inputs.canonical import canonical
from miners.inputs.encoded import Encoded
from miners.inputs.onehot import canonical_onehot
from miners.runtime.arrays import Int32s, Int64s, Ints
from miners.runtime.memory import Budget

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Transactions:
    """Rows of items, as flat arrays. Build one with a `from_` method.

    Row `r` is `items[offsets[r]:offsets[r + 1]]`: ascending codes, without repeats. Codes index `labels` and
    `item_counts`, and are numbered by falling count, ties by label. So the items that reach any minimum count are
    the first codes, and they begin each row.
    """

    offsets: Int64s
    items: Int32s
    labels: item_labels.Labels
    item_counts: Int64s

    @classmethod
    def from_baskets(cls, baskets: Any) -> Self:
        """From an iterable of baskets, each an iterable of hashable labels. None, NaN and "" are padding."""
        return cls.from_codes(*encode_baskets(baskets))

    @classmethod
    def from_onehot(cls, matrix: Any, labels: Sequence[Hashable] | None = None) -> Self:
        """From a DataFrame, NumPy array or SciPy matrix of 0/1 or true/false, with a column for each item."""
        return cls(*canonical_onehot(matrix, labels))

    @classmethod
    def from_table(cls, frame: Any, **options: Any) -> Self:
        """From a table of categories: each cell becomes the item `column=value`. See `encode_table` for options."""
        from miners.inputs.table import encode_table

        return cls.from_codes(*encode_table(frame, **options))

    @classmethod
    def from_long(cls, frame: Any, **options: Any) -> Self:
        """From a table with a row for each transaction and item. See `encode_long` for options."""
        from miners.inputs.long import encode_long

        return cls.from_codes(*encode_long(frame, **options))

    @classmethod
    def from_codes(cls, offsets: Ints, codes: Ints, labels: Sequence[Hashable]) -> Self:
        """From rows of positions in `labels`, in any order and with repeats. Negative codes are padding."""
        return cls(*canonical(Encoded(offsets, codes, labels)))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __repr__(self) -> str:
        return f"<Transactions: {len(self):,} rows, {self.n_items:,} items>"

    @property
    def n_items(self) -> int:
        return len(self.labels)

    def n_reaching(self, count: int) -> int:
        """How many items are in at least `count` rows. They are the codes below that number."""
        return self.n_items - int(np.searchsorted(self.item_counts[::-1], count))

    def codes_of(self, labels: Iterable[Hashable]) -> list[int]:
        return item_labels.codes_of(labels, self.labels)

    def head(self, n_rows: int) -> Self:
        """The first rows, as `[:n_rows]` would pick them, with their items numbered afresh."""
        offsets = self.offsets[: len(range(len(self))[:n_rows]) + 1]
        return self.from_codes(offsets, self.items[: offsets[-1]], self.labels)

    def take(self, rows: ArrayLike) -> Self:
        """The rows that row numbers or a Boolean mask pick, with their items numbered afresh."""
        rows = np.asarray(rows) if np.size(rows) else np.empty(0, np.int64)
        starts = self.offsets[:-1][rows]
        lengths = self.offsets[1:][rows] - starts
        offsets = np.concatenate([[0], lengths.cumsum()])
        entries = np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], lengths)
        return self.from_codes(offsets, self.items[entries], self.labels)

    def to_baskets(self) -> list[list[Hashable]]:
        entries = np.fromiter(self.labels, object, self.n_items)[self.items].tolist()
        return list(map(entries.__getitem__, map(slice, self.offsets[:-1].tolist(), self.offsets[1:].tolist())))

    def to_onehot(self) -> "pd.DataFrame":
        """A dense Boolean frame, as mlxtend takes it."""
        import pandas as pd

        Budget().require(len(self) * self.n_items, f"a one-hot frame of {self}", "use to_baskets")
        cells = np.zeros((len(self), self.n_items), np.bool_)
        cells[np.repeat(np.arange(len(self)), np.diff(self.offsets)), self.items] = True
        return pd.DataFrame(cells, columns=pd.Index(self.labels, tupleize_cols=False), copy=False)

    def digest(self) -> str:
        """Equal for the same rows in the same order."""
        digest = hashlib.sha256()
        for array in (self.offsets, self.items, item_labels.hashes(self.labels)):
            digest.update(array.data)
        return digest.hexdigest()[:16]
