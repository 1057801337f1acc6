"""Streaming itemsets, rules and transactions to a file."""

import functools
import json
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa

from miners import labels as item_labels
from miners.core import frames
from miners.core.itemsets import Itemsets
from miners.core.transactions import Transactions
from miners.datasets.export import FORMAT_VERSION, METADATA_KEY, format_of, text
from miners.datasets.files import atomic_write, check_writable
from miners.errors import InputError
from miners.rules.result import Rules
from miners.runtime.progress import Progress
from miners.runtime.threads import run_tasks, spans, thread_count, weighted_spans

_ROWS_PER_BATCH = 1 << 15
_ROWS_PER_ROW_GROUP = 1 << 17
_ENTRIES_PER_ROW = 16  # what a basket counts as when batches are cut

Content = Itemsets | Rules | Transactions
Span = tuple[int, int]


def check_target(path: str | os.PathLike[str], kind: str) -> None:
    """Refuse, before the work, a path that `write` would refuse after it."""
    format_of(path, kind)
    check_writable(path)


def write(content: Content, path: str | os.PathLike[str], threads: int | None = None) -> None:
    """Write a file whole or not at all, in the format of its extension: .csv, .jsonl, .parquet or .dat (FIMI).

    Memory stays at a few batches of rows. `read_itemsets`, `read_rules` and `read` take the files back.
    """
    if not isinstance(content, Content):
        raise InputError(f"write takes Itemsets, Rules or Transactions, not {type(content).__name__}")
    kind = type(content).__name__.lower()
    format = format_of(path, kind)
    labels = item_labels.to_arrow(content.labels)
    if not item_labels.arrow_keeps(content.labels) and len(labels.unique()) < len(labels):
        raise InputError("labels of mixed types are written as text, and two of these have the same text")
    table = functools.partial(_baskets, content, labels) if isinstance(content, Transactions) else content.to_arrow
    with atomic_write(path) as draft:
        if format == "parquet":
            _write_parquet(draft, table, _cut(content, _ROWS_PER_ROW_GROUP), _metadata(content, kind))
        else:
            style = (text.BASKET_STYLES if kind == "transactions" else text.RESULT_STYLES)[format]
            _write_text(draft, table, _cut(content, _ROWS_PER_BATCH), style, labels, thread_count(threads))


def _baskets(data: Transactions, labels: Any, start: int, stop: int) -> Any:
    offsets = data.offsets[start : stop + 1]
    items = frames.list_array(offsets - offsets[0], data.items[offsets[0] : offsets[-1]], labels)
    return pa.Table.from_arrays([items], ["items"])


def _cut(content: Content, rows: int) -> list[Span]:
    if isinstance(content, Transactions):
        return weighted_spans(content.offsets, rows * _ENTRIES_PER_ROW)
    return spans(len(content), rows)


def _metadata(content: Content, kind: str) -> dict[str, Any]:
    n_rows = len(content) if isinstance(content, Transactions) else int(content.n_rows)
    return {"version": FORMAT_VERSION, "kind": kind, "n_rows": n_rows}


def _rounds(batches: list[Span], size: int) -> Iterator[list[Span]]:
    """The batches, a few at a time, with progress."""
    with Progress("writing", len(batches)) as progress:
        for start, stop in spans(len(batches), size):
            yield batches[start:stop]
            progress.show(stop)


def _write_parquet(path: Path, table: Callable[[int, int], Any], batches: list[Span], metadata: dict[str, Any]) -> None:
    import pyarrow.parquet as pq

    # Without Arrow's own schema, readers see plain lists of labels; many cannot read dictionaries inside lists.
    with pq.ParquetWriter(path, table(0, 0).schema, store_schema=False, write_statistics=False) as writer:
        writer.add_key_value_metadata({METADATA_KEY: json.dumps(metadata)})
        for (span,) in _rounds(batches, 1):
            writer.write_table(table(*span))


def _write_text(
    path: Path, table: Callable[[int, int], Any], batches: list[Span], style: text.Style, labels: Any, threads: int
) -> None:
    plain = [label if isinstance(label, int | float) else str(label) for label in labels.to_pylist()]
    spelled = text.strings(list(map(style.spell, plain)))

    def render(span: Span) -> Any:
        (batch,) = table(*span).combine_chunks().to_batches()
        return text.as_bytes(style.lines(batch, spelled))

    with path.open("wb") as file:
        if style.has_header:
            file.write(",".join(table(0, 0).column_names).encode() + b"\n")
        for some in _rounds(batches, threads):
            file.writelines(run_tasks(render, some, threads))
