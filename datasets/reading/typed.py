"""Parquet and JSON Lines, whose columns have names and types. Baskets are a column of lists."""

import io
from collections.abc import Callable
from typing import IO, Any, NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.json
import pyarrow.parquet

from miners.core.transactions import Transactions
from miners.datasets.reading.baskets import read_listed_baskets
from miners.datasets.reading.cells import SAMPLE_ROWS
from miners.datasets.reading.detection import layout_of_grid
from miners.datasets.reading.layouts import read_grid
from miners.datasets.reading.options import Reading, ReadOptions, unclear_layout
from miners.datasets.reading.streams import WAYS_OUT, read_whole
from miners.errors import InputError
from miners.inputs.grid import Column, Grid, listed
from miners.runtime.memory import Budget

_BYTES_PER_VALUE = 24  # decoded, coded, and in the transactions
_BYTES_PER_JSON_BYTE = 8
_LIST_TYPES = (pa.ListType, pa.LargeListType, pa.FixedSizeListType)


class _Source(NamedTuple):
    sample: Any  # an Arrow table of the first rows
    n_rows: int
    load: Callable[[str], Any]  # a whole column, by its name


def read_typed(stream: IO[bytes], format: str, layout: str | None, options: ReadOptions) -> Reading:
    try:
        return _read(_open_parquet(stream) if format == "parquet" else _open_json(stream), layout, options)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
        raise InputError(f"cannot be read as {format}: {error}") from None


def _open_json(stream: IO[bytes]) -> _Source:
    content = read_whole(stream, _BYTES_PER_JSON_BYTE)
    table = pyarrow.json.read_json(pa.BufferReader(content)) if content.strip() else pa.table({})
    # Arrow takes text that looks like a date for one, but labels stay as they were written.
    as_text = {pa.timestamp("s"): pa.string(), pa.list_(pa.timestamp("s")): pa.list_(pa.string())}
    if as_text.keys() & table.schema.types:
        schema = pa.schema([field.with_type(as_text.get(field.type, field.type)) for field in table.schema])
        table = pyarrow.json.read_json(pa.BufferReader(content), None, pyarrow.json.ParseOptions(schema))
    return _Source(table.slice(0, SAMPLE_ROWS), len(table), table.column)


def _open_parquet(stream: IO[bytes]) -> _Source:
    is_plain_file = isinstance(stream, io.BufferedReader) and stream.seekable()
    file = pyarrow.parquet.ParquetFile(stream if is_plain_file else io.BytesIO(read_whole(stream, 1)))

    def load(name: str) -> Any:
        # A small file can unpack to any size, so its values are counted first.
        leaf = next(at for at, path in enumerate(file.reader.column_paths) if path[0] == name)
        n_values = sum(file.metadata.row_group(group).column(leaf).num_values for group in range(file.num_row_groups))
        Budget().require(_BYTES_PER_VALUE * n_values, f"{n_values:,} values", WAYS_OUT)
        return file.read([name]).column(0)

    sample = next(file.iter_batches(SAMPLE_ROWS), file.schema_arrow.empty_table())
    return _Source(sample, file.metadata.num_rows, load)


def _read(source: _Source, layout: str | None, options: ReadOptions) -> Reading:
    if not source.n_rows:
        return Reading(Transactions.from_baskets([]), layout or "baskets")
    schema = source.sample.schema
    names = [name for name in schema.names if not name.startswith("__index_level_")]
    grid = _grid(names, source.n_rows, source.load)
    grid.require_distinct_names()
    chosen = grid.select(options.columns, options.ignore).names
    lists = [name for name in chosen if isinstance(schema.field(name).type, _LIST_TYPES)]
    if layout == "baskets" or (layout is None and lists):
        options.require_fit("baskets")
        chosen = (lists or chosen) if options.item is None else [names[grid.position(options.item)]]
        if len(chosen) != 1:
            raise InputError(f"name the column that lists the items with --item: one of {listed(chosen)}")
        if chosen[0] not in lists:
            return read_listed_baskets(grid.column(chosen[0]))
        data = Transactions.from_baskets(source.load(str(chosen[0])))
        return Reading(data, "baskets", [f"items from column {listed(chosen)}"])
    layout = layout or layout_of_grid(_grid(names, len(source.sample), source.sample.column), options)
    if layout is None:
        raise unclear_layout(f"the columns {listed(names)} fit more than one")
    return read_grid(grid, layout, options)


def _grid(names: list[Any], n_rows: int, load: Callable[[str], Any]) -> Grid:
    def column_at(position: int) -> Column:
        values = load(names[position])
        # With a null among them, pandas' own type would turn integers into floats.
        series = values.to_pandas(types_mapper=pd.ArrowDtype if pa.types.is_integer(values.type) else None)
        return Grid.of_frame(series.to_frame(names[position])).column_at(0)

    return Grid(names, n_rows, column_at, lambda row: f"row {row + 1}")
