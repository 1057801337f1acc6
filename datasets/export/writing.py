"""Streaming itemsets, rules and transactions to a file. Each format's libraries are imported only if it is used."""

import os
import time
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from miners.core.transactions import Transactions
from miners.datasets.export import fimi, format_of
from miners.datasets.files import Draft, check_writable, open_draft
from miners.runtime.threads import thread_count

if TYPE_CHECKING:
    import pandas as pd

    from miners.datasets.export.batches import Content

    Writable = Content | pd.DataFrame

_SECONDS_BEFORE_FORECAST = 2.0  # asking a search for its size takes about a tenth of a second
_FORECAST_SHARE = 0.5  # later lines may be shorter than the first, and a file that fits must not be refused


def check_target(path: str | os.PathLike[str], kind: str) -> None:
    """Refuse, before the work, a path that `write` would refuse after it."""
    format_of(path, kind)
    check_writable(path)


def write(content: "Writable | Iterable[Writable]", path: str | os.PathLike[str], threads: int | None = None) -> int:
    """Write a file whole or not at all, as .csv, .jsonl, .parquet, .xlsx or .dat (FIMI). Returns its number of rows.

    `content` is Itemsets, Rules, Transactions or a DataFrame, or an iterable of batches of one of them, which are
    written as they come. A file that its disk cannot hold is refused before the disk is full.
    """
    threads = thread_count(threads)
    with open_draft(path) as draft:
        if not isinstance(content, Transactions):
            draft.ways_out = "raise min_support or min_count, set max_len, or write to another disk"
        if hasattr(content, "write_fimi") and format_of(path, "itemsets") == "fimi":
            return _let_search_write(content, draft)
        return _write_batches(content, draft, threads)


def _let_search_write(search: Any, draft: Draft) -> int:
    """A search that makes FIMI's lines itself is spared the making of batches."""
    forecast = _Forecast(search, draft)
    sampled_lines = sampled_bytes = 0

    def write_lines(lines: memoryview) -> None:
        nonlocal sampled_lines, sampled_bytes
        draft.write(lines)
        sample = bytes(lines[:4096])
        sampled_lines, sampled_bytes = sampled_lines + sample.count(b"\n"), sampled_bytes + len(sample)
        forecast.check(sampled_bytes / (sampled_lines + 1))

    return int(search.write_fimi(list(map(fimi.spell, search.labels)), write_lines))


def _write_batches(content: Any, draft: Draft, threads: int) -> int:
    from miners.datasets.export.batches import Batches

    batches = Batches(content)
    format = format_of(draft.path, batches.kind)
    forecast = _Forecast(content, draft, batches.total)
    batches.after_slice = lambda: forecast.check(draft.tell() / batches.n_written)
    if format == "parquet":
        from miners.datasets.export.parquet import write_parquet

        write_parquet(batches, draft, threads)
    elif format == "xlsx":
        from miners.datasets.export.spreadsheet import write_spreadsheet

        write_spreadsheet(batches, draft)
    else:
        from miners.datasets.export.text import write_text

        write_text(batches, draft, format, threads)
    return batches.n_written


class _Forecast:
    """Refuses early a file that is sure to outgrow its disk, where the number of its rows can be told.

    Otherwise the draft itself refuses, when the disk is nearly full.
    """

    def __init__(self, content: Any, draft: Draft, n_rows: int | None = None) -> None:
        self._draft, self._start = draft, time.monotonic()
        self._least_rows = getattr(content, "n_sets_at_least", lambda: n_rows or 0)
        self._seconds_due = _SECONDS_BEFORE_FORECAST if n_rows is None else 0

    def check(self, bytes_per_row: float) -> None:
        """A search may know more as it goes on, so it is asked again whenever the time has doubled."""
        if time.monotonic() - self._start >= self._seconds_due:
            self._draft.expect(_FORECAST_SHARE * bytes_per_row * self._least_rows())
            self._seconds_due = 2 * (time.monotonic() - self._start)
