"""The data that every miner takes."""

import hashlib
import itertools
import operator
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from miners import labels as item_labels
from miners.core.description import Description, describe
from miners.core.display import counted, printable, set_text, shortened
from miners.core.selection import picked_rows
from miners.errors import InputError
from miners.inputs import checks
from miners.inputs.baskets import encode_transactions
from miners.inputs.canonical import canonical
from miners.inputs.encoded import Conversion, Encoded, IdColumns, TableScheme
from miners.inputs.grid import Grid, Names, index_of
from miners.inputs.onehot import canonical_onehot
from miners.inputs.questions import AmbiguousError, Choice, complete
from miners.runtime.arrays import Int32s, Int64s
from miners.runtime.memory import Budget

if TYPE_CHECKING:
    import pandas as pd

    from miners.inputs.table import Bins

_PREVIEWED_ROWS, _PREVIEWED_CHARACTERS = 2, 70


@dataclass(frozen=True, eq=False, repr=False, init=False)
class Transactions:
    """Rows of items, as flat arrays. Build one with a `from_` method.

    Row `r` is `items[offsets[r]:offsets[r + 1]]`: ascending codes, without repeats. Codes index `labels` and
    `item_counts`, and are numbered by falling count, ties by label. So the items that reach any minimum count are
    the first codes, and they begin each row.

    >>> data = Transactions.from_baskets([["jam", "tea"], ["tea"]])
    >>> data.offsets.tolist(), data.items.tolist(), data.labels, data.item_counts.tolist()
    ([0, 2, 3], [0, 1, 0], ['tea', 'jam'], [2, 1])
    """

    offsets: Int64s
    items: Int32s
    labels: item_labels.Labels
    item_counts: Int64s
    id_columns: IdColumns = ()
    scheme: TableScheme | None = None  # if the rows were a table's
    notes: tuple[str, ...] = ()  # on how a file or frame was taken

    def __init__(self, offsets: Int64s, items: Int32s, labels: item_labels.Labels, item_counts: Int64s) -> None:
        vars(self).update(checks.checked_canonical(offsets, items, labels, item_counts)._asdict())

    @classmethod
    def unchecked(
        cls, offsets: Int64s, items: Int32s, labels: item_labels.Labels, item_counts: Int64s, **origin: Any
    ) -> Self:
        """From arrays that this package has made itself. `origin` sets the other fields."""
        data = cls.__new__(cls)
        vars(data).update(offsets=offsets, items=items, labels=labels, item_counts=item_counts, **origin)
        return data

    @classmethod
    def from_baskets(cls, baskets: Any) -> Self:
        """From an iterable of baskets, each an iterable of hashable labels. None, NaN and "" are padding."""
        return cls.unchecked(*canonical(encode_transactions(baskets)), id_columns=index_of(baskets))

    @classmethod
    def from_onehot(cls, matrix: Any, labels: Sequence[Hashable] | None = None) -> Self:
        """From a frame, NumPy array or SciPy matrix of 0/1 or true/false, with a column for each item."""
        return cls.unchecked(*canonical_onehot(matrix, labels), id_columns=index_of(matrix))

    @classmethod
    def from_table(
        cls,
        frame: Any,
        *,
        columns: Names | None = None,
        ignore: Names | None = None,
        transaction: Names | None = None,
        bins: "Bins | None" = None,
        missing: str | None = None,
        like: "Transactions | None" = None,
    ) -> Self:
        """From a table of categories: each cell becomes the item `column=value`. `transaction` names a column of IDs.

        `bins` is a number of bins of about equal counts for every numeric column, or False for none, or maps columns
        to either or to edges. Otherwise a column of more than ten distinct numbers with fractions is cut in four, and
        one of more than fifty whole numbers is asked about. A missing value is `"absent"` (no item), an `"item"` of
        its own (`column=?`), or makes its row `"drop"`. `like` takes the columns, the bins and `missing` from data that
        was made from another table.
        """
        from miners.inputs.table import encode_table

        if like is not None and not (isinstance(like, Transactions) and like.scheme):
            raise InputError("like must be Transactions that were made from a table")
        options = {"columns": columns, "ignore": ignore, "transaction": transaction, "bins": bins, "missing": missing}
        return cls._from_frame(encode_table, frame, options | {"like": None if like is None else like.scheme})

    @classmethod
    def from_long(
        cls,
        frame: Any,
        *,
        transaction: Names | None = None,
        item: Hashable | None = None,
        columns: Names | None = None,
        ignore: Names | None = None,
    ) -> Self:
        """From a table with a row for each transaction and item. Baskets come in the order of their first rows.

        `transaction` names the key's column, or is a list of columns. It and `item` may be left out where the frame
        has two columns, or where one column has a telling name such as "order_id" or "product". A row with no item
        adds none, but its transaction counts. Rows whose quantity is 0 or less are left out, unless you `ignore` it.
        """
        from miners.inputs.long import encode_long

        options = {"transaction": transaction, "item": item, "columns": columns, "ignore": ignore}
        return cls._from_frame(encode_long, frame, options)

    @classmethod
    def from_codes(cls, offsets: ArrayLike, codes: ArrayLike, labels: Sequence[Hashable]) -> Self:
        """From rows of positions in `labels`, in any order and with repeats. Negative codes are padding."""
        return cls.unchecked(*canonical(checks.checked_codes(offsets, codes, labels)))

    @classmethod
    def of_conversion(cls, conversion: Conversion) -> Self:
        """From what one of this package's encoders has made. Adds to its notes."""
        rows = canonical(conversion.encoded)
        conversion.notes.add_on_labels(rows.labels)
        notes = tuple(conversion.notes.texts)
        return cls.unchecked(*rows, id_columns=conversion.ids, scheme=conversion.scheme, notes=notes)

    @classmethod
    def _from_frame(cls, encode: Callable[..., Conversion], frame: Any, options: dict[str, Any]) -> Self:
        grid, given = Grid.of_frame(frame), {name: value for name, value in options.items() if value is not None}
        try:
            conversion = encode(grid, **given)
        except AmbiguousError as question:
            choices = complete(Choice(given), lambda options: cls.of_conversion(encode(grid, **options)).preview())
            raise AmbiguousError(question.reason, choices) from None
        data = cls.of_conversion(conversion)
        conversion.notes.warn()
        return data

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

    @cached_property
    def ids(self) -> NDArray[Any]:
        """Each row's own ID, from a key column or a frame's index, or else its number. Several columns give tuples."""
        if len(self.id_columns) > 1:
            return np.fromiter(zip(*(part.tolist() for part in self.id_columns), strict=True), object, len(self))
        return self.id_columns[0] if self.id_columns else np.arange(len(self))

    def with_notes(self, notes: Iterable[str]) -> Self:
        fields: dict[str, Any] = vars(self) | {"notes": tuple(notes)}
        return self.unchecked(**fields)

    def describe(self, top: int = 10) -> Description:
        """Its rows, items, density and row lengths, and its `top` commonest items."""
        return describe(self, top)

    def plot(self, top: int = 20, *, ax: Any = None) -> Any:
        """A bar for each of the `top` commonest items. Returns the axes."""
        from miners.plots.frequencies import item_frequencies

        return item_frequencies(self, top, ax=ax)

    def preview(self) -> str:
        """Its size and first baskets, in one line."""
        texts = (printable(set_text(basket[:20])) for basket in self._first_baskets())
        baskets = " ".join(f"{{{shortened(text, _PREVIEWED_CHARACTERS)}}}" for text in texts)
        return f"{counted(len(self), 'row')}, {counted(self.n_items, 'item')}: {baskets}"

    def _first_baskets(self) -> list[list[Hashable]]:
        offsets = self.offsets[: _PREVIEWED_ROWS + 1].tolist()
        return [[self.labels[code] for code in self.items[start:stop]] for start, stop in itertools.pairwise(offsets)]

    def head(self, n_rows: int) -> Self:
        """The first rows, as `[:n_rows]` would pick them, with their items numbered afresh."""
        try:
            n_rows = len(range(len(self))[: operator.index(n_rows)])
        except TypeError:
            raise InputError(f"the number of rows must be a whole number, not {n_rows!r}") from None
        offsets = self.offsets[: n_rows + 1]
        return self._with_rows(offsets, self.items[: offsets[-1]], tuple(part[:n_rows] for part in self.id_columns))

    def take(self, rows: ArrayLike) -> Self:
        """The rows that row numbers or a Boolean mask pick, with their IDs, and their items numbered afresh."""
        picked = picked_rows(self._by_position(rows), len(self))
        starts = self.offsets[picked]
        lengths = self.offsets[picked + 1] - starts
        offsets = np.concatenate([[0], lengths.cumsum()])
        entries = np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], lengths)
        ids = tuple(part[picked] for part in self.id_columns) or (picked,)
        return self._with_rows(offsets, self.items[entries], ids)

    def _by_position(self, rows: Any) -> Any:
        """A pandas mask is read by its index, which holds the rows' IDs if it holds them all."""
        if not (self.id_columns and hasattr(rows, "iloc") and rows.ndim == 1 and rows.dtype.kind == "b"):
            return rows
        if (
            len(rows) == len(self)
            and rows.index.is_unique
            and (at := rows.index.get_indexer(self.ids)).min(initial=0) >= 0
        ):
            rows = rows.iloc[at]
        return rows.reset_index(drop=True)

    def _with_rows(self, offsets: Int64s, items: Int32s, ids: IdColumns) -> Self:
        return self.unchecked(*canonical(Encoded(offsets, items, self.labels)), id_columns=ids, scheme=self.scheme)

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
