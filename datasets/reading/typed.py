"""Parquet and JSON Lines, whose columns have names and types. Baskets are a column of lists."""

import io
from collections.abc import Callable, Iterator
from typing import IO, Any, NamedTuple

import pyarrow as pa
import pyarrow.json
import pyarrow.parquet

from miners.core.transactions import Transactions
from miners.datasets.reading.choosing import Candidate, Sign, read_best
from miners.datasets.reading.declared import DeclaredFile, sample_rows
from miners.datasets.reading.layouts import ids_in
from miners.datasets.reading.options import Reading, ReadOptions
from miners.datasets.reading.streams import WAYS_OUT, read_whole
from miners.errors import InputError
from miners.inputs.baskets import encode_baskets
from miners.inputs.encoded import Conversion
from miners.inputs.grid import Grid
from miners.inputs.names import names_an_id
from miners.inputs.notes import Notes, listed
from miners.runtime.memory import Budget

_BYTES_PER_VALUE = 24  # decoded, coded, and in the transactions
_BYTES_PER_JSON_BYTE = 8
_ROWS_PER_BATCH = 1 << 18
_LIST_TYPES = (pa.ListType, pa.LargeListType, pa.FixedSizeListType)


class _ArrowColumns(NamedTuple):
    sample: Any  # an Arrow table of the first rows
    n_rows: int
    load: Callable[[str], Any]  # a whole column, by its name


def read_typed(stream: IO[bytes], format: str, options: ReadOptions) -> Reading:
    try:
        columns = _open_parquet(stream) if format == "parquet" else _open_json(stream)
        if not columns.n_rows:
            return Reading(Transactions.from_baskets([]), options.layout or "baskets")
        return read_best(_TypedFile(columns), options)
    except (pa.ArrowException, UnicodeDecodeError) as error:
        raise InputError(f"cannot be read as {format}: {error}") from None


class _TypedFile:
    """A `Source` that takes a column of lists for baskets, and leaves other files to `DeclaredFile`."""

    def __init__(self, columns: _ArrowColumns) -> None:
        schema = columns.sample.schema
        self._load, self._grid = columns.load, Grid.of_arrow(schema.names, columns.n_rows, columns.load)
        self._lists = [name for name in self._grid.names if isinstance(schema.field(name).type, _LIST_TYPES)]
        sample = columns.sample.slice(0, sample_rows(len(schema.names)))
        self._first_rows = Grid.of_arrow(schema.names, len(sample), sample.column)
        self._flat = DeclaredFile(self._grid, self._first_rows)

    def candidates(self, options: ReadOptions, is_close_look: bool) -> Iterator[Candidate]:
        chosen = self._grid.select(options.columns if options.item is None else options.item, options.ignore).names
        lists = [name for name in chosen if name in self._lists and "baskets" in options.possible_layouts()]
        if not lists:
            yield from self._flat.candidates(options, is_close_look)
        ids = [name for name in self._grid.names if names_an_id(name) and name not in self._lists]
        for name in lists:
            pins = {"layout": "baskets", "item": name} | ({"transaction": ids[0]} if ids else {})
            yield Candidate(
                pins, f"with the items of {listed([name])}", (Sign(8, f"column {listed([name])} holds lists"),)
            )

    def read(self, options: ReadOptions) -> Reading:
        name = None if options.item is None else self._grid.names[self._grid.position(options.item)]
        if name not in self._lists or options.layout != "baskets":
            return self._flat.read(options)
        notes = Notes([f"items from column {listed([name])}"])
        return Reading.of(
            Conversion(encode_baskets(self._load(str(name))), ids_in(self._grid, options), notes), "baskets"
        )


def _open_json(stream: IO[bytes]) -> _ArrowColumns:
    content = read_whole(stream, _BYTES_PER_JSON_BYTE)
    if content[:100].lstrip().startswith(b"["):
        raise InputError("its lines are lists, not objects; --format csv reads each as a basket")
    table = pyarrow.json.read_json(pa.BufferReader(content)) if content.strip() else pa.table({})
    # Arrow takes text that looks like a date for one, but labels stay as they were written.
    as_text = {pa.timestamp("s"): pa.string(), pa.list_(pa.timestamp("s")): pa.list_(pa.string())}
    if as_text.keys() & table.schema.types:
        schema = pa.schema([field.with_type(as_text.get(field.type, field.type)) for field in table.schema])
        table = pyarrow.json.read_json(pa.BufferReader(content), None, pyarrow.json.ParseOptions(schema))
    return _ArrowColumns(table.slice(0, sample_rows(1)), len(table), table.column)


def _open_parquet(stream: IO[bytes]) -> _ArrowColumns:
    is_plain_file = isinstance(stream, io.BufferedReader) and stream.seekable()
    file = pyarrow.parquet.ParquetFile(stream if is_plain_file else io.BytesIO(read_whole(stream, 1)))

    def load(name: str) -> Any:
        # A small file can unpack to any size. Its footer would tell, but Arrow aborts on a damaged one.
        chunks, budget, n_values = [], Budget(), 0
        for batch in file.iter_batches(_ROWS_PER_BATCH, columns=[name]):
            chunks.append(chunk := batch.column(0))
            n_values += len(chunk.values if isinstance(chunk.type, _LIST_TYPES) else chunk)
            budget.require(_BYTES_PER_VALUE * n_values, f"the file's first {n_values:,} values", WAYS_OUT)
        return pa.chunked_array(chunks, file.schema_arrow.field(name).type)

    sample = next(file.iter_batches(sample_rows(1)), file.schema_arrow.empty_table())
    return _ArrowColumns(sample, file.metadata.num_rows, load)
