"""What is to be written, as a checked stream of small Arrow tables."""

import collections
import functools
import itertools
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple, TypeVar

import pyarrow as pa

from miners import labels as item_labels
from miners.core import frames
from miners.core.itemsets import Itemsets
from miners.core.transactions import Transactions
from miners.datasets.export.frame_rows import FrameRows, is_frame
from miners.errors import InputError
from miners.rules.result import Rules
from miners.runtime.memory import Budget
from miners.runtime.progress import Progress
from miners.runtime.threads import spans, weighted_spans

Content = Itemsets | Rules | Transactions
_Batch = Content | FrameRows
Converted = TypeVar("Converted")

_KINDS = {Itemsets: "itemsets", Rules: "rules", Transactions: "transactions", FrameRows: "frames"}
_BYTES_PER_NUMBER = 24  # as text; in Arrow it is less
_COPIES_PER_SLICE = 2  # its table, and its lines or encoded pages
_SHARE_OF_BUDGET = 0.2  # the rest belongs to the result, or to the search that makes the batches
_LEAST_SLICE_BYTES = 2_000_000


class Slice(NamedTuple):
    """Some rows of a batch."""

    table: Callable[[], Any]  # makes their Arrow table, on any thread
    size: int
    labels: Any  # an Arrow array that the codes in the table index; one object for as long as it serves


class Batches:
    """One result, or an iterable of batches of one. It can be gone through once.

    The first batch is taken at once, since it says what the content is and which columns it has.
    """

    def __init__(self, content: Any) -> None:
        is_stream = isinstance(content, Iterable) and not isinstance(content, Content | str) and not is_frame(content)
        batches = (FrameRows(batch) if is_frame(batch) else batch for batch in (content if is_stream else [content]))
        first: Any = next(batches, None)
        if first is None and is_stream:
            first = _empty_result_of(content)
        self.kind = _kind(first)
        self.n_rows = len(first) if isinstance(first, Transactions) else int(first.n_rows)
        self.total = None if is_stream else len(first)
        self.n_written = 0
        self.after_slice: Callable[[], None] = lambda: None
        self._labels = _arrow_labels(first)
        self.schema = _table(first, self._labels, 0, 0).schema
        self._batches = itertools.chain(iter([first]), batches)

    def converted(self, convert: Callable[[Slice], Converted], slice_bytes: int, threads: int) -> Iterator[Converted]:
        """`convert` of each slice, in order. Other threads work a few slices ahead of the caller."""
        slice_bytes, threads = _within_budget(slice_bytes, threads)
        with Progress("writing", self.total) as progress:
            for size, result in _ahead(lambda rows: (rows.size, convert(rows)), self._slices(slice_bytes), threads):
                self.n_written += size
                yield result
                self.after_slice()
                progress.show(self.n_written)

    def _slices(self, slice_bytes: int) -> Iterator[Slice]:
        for batch in self._batches:
            if _kind(batch) != self.kind:
                raise InputError(f"a batch of {_kind(batch)} follows one of {self.kind}")
            if len(batch):
                labels = self._admit(batch)
                for start, stop in _cut(batch, labels, len(self.schema), slice_bytes):
                    yield Slice(functools.partial(_table, batch, labels, start, stop), stop - start, self._labels)

    def _admit(self, batch: _Batch) -> Any:
        """Check that a batch continues the earlier ones. Returns its labels."""
        labels = _arrow_labels(batch)
        if not isinstance(batch, Transactions) and batch.n_rows != self.n_rows:
            raise InputError(f"the batches come from different data: of {self.n_rows:,} and of {batch.n_rows:,} rows")
        if (columns := _columns(_table(batch, labels, 0, 0).schema)) != _columns(self.schema):
            different = sorted({*columns} ^ {*_columns(self.schema)}) or ["their order"]
            raise InputError(f"the batches differ in their columns: {', '.join(different)}")
        if len(self._labels) and labels.type != self._labels.type:
            raise InputError(f"the batches differ in the type of their labels: {self._labels.type} and {labels.type}")
        if not labels.equals(self._labels[: len(labels)]):
            self._labels = labels
        return labels


def holds_sets(column: Any) -> bool:
    """Whether an Arrow column, or its field, is of lists of labels."""
    return hasattr(column.type, "value_field")


def _columns(schema: Any) -> list[str]:
    return [field.name if holds_sets(field) else f"{field.name} ({field.type})" for field in schema]


def _empty_result_of(search: Any) -> Itemsets:
    if not hasattr(search, "n_rows"):
        raise InputError("there is no batch to write, not even an empty one that would give the columns")
    return Itemsets.from_levels([], search.labels, search.n_rows, min_count=1)


def _kind(batch: object) -> str:
    for content_type, kind in _KINDS.items():
        if isinstance(batch, content_type):
            return kind
    raise InputError(
        f"write takes Itemsets, Rules, Transactions or a DataFrame, or batches of one, not {type(batch).__name__}"
    )


def _arrow_labels(batch: _Batch) -> Any:
    labels = item_labels.to_arrow(batch.labels) if isinstance(batch, Transactions) else batch.arrow_labels
    frames.require_distinct_texts(batch.labels, labels)
    return labels


def _table(batch: _Batch, labels: Any, start: int, stop: int) -> Any:
    if not isinstance(batch, Transactions):
        return batch.to_arrow(start, stop)
    offsets = batch.offsets[start : stop + 1]
    items = frames.list_array(offsets - offsets[0], batch.items[offsets[0] : offsets[-1]], labels)
    return pa.Table.from_arrays([items], ["items"])


def _within_budget(slice_bytes: int, threads: int) -> tuple[int, int]:
    """Smaller slices, and then fewer threads, until those in progress take no more than writing's share."""
    budget = Budget()
    while not budget.allows((threads + 1) * _COPIES_PER_SLICE * slice_bytes / _SHARE_OF_BUDGET):
        if slice_bytes > _LEAST_SLICE_BYTES:
            slice_bytes //= 2
        elif threads > 1:
            threads //= 2
        else:
            break
    return slice_bytes, threads


def _cut(batch: _Batch, labels: Any, n_columns: int, slice_bytes: int) -> list[tuple[int, int]]:
    """Spans of rows that take about `slice_bytes` as text."""
    item_bytes = 4 + labels.nbytes // max(len(labels), 1)
    if isinstance(batch, Transactions):
        return weighted_spans(batch.offsets, max(slice_bytes // item_bytes, 1))
    if isinstance(batch, FrameRows):
        items_per_row = batch.n_entries / len(batch)
    else:
        sets = batch.table if isinstance(batch, Rules) else batch
        items_per_row = len(sets.items) / len(sets.counts)
    return spans(len(batch), max(int(slice_bytes / (n_columns * _BYTES_PER_NUMBER + item_bytes * items_per_row)), 1))


def _ahead(work: Callable[[Slice], Converted], slices: Iterator[Slice], threads: int) -> Iterator[Converted]:
    """`map(work, slices)` on threads. The calling thread draws the slices, so that Ctrl-C reaches their search."""
    if threads == 1:
        yield from map(work, slices)
        return
    pending: collections.deque[Future[Converted]] = collections.deque()
    with ThreadPoolExecutor(threads, thread_name_prefix="miners-export") as pool:
        for rows in slices:
            pending.append(pool.submit(work, rows))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
