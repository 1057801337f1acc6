"""Writing Parquet, a row group at a time."""

import itertools
import json
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from miners.datasets.export import FORMAT_VERSION, METADATA_KEY
from miners.datasets.export.batches import Batches, holds_sets
from miners.datasets.files import Draft

_SLICE_BYTES = 32_000_000


def write_parquet(batches: Batches, draft: Draft, threads: int) -> None:
    threads = min(threads, 2)  # Arrow encodes a file on one thread, and more tables would only wait for it
    tables = batches.converted(lambda rows: _with_wide_codes(rows.table()), _SLICE_BYTES, threads)
    first = list(itertools.islice(tables, 1))  # an empty batch may not know the type of the labels
    schema = first[0].schema if first else batches.schema
    # Without Arrow's own schema, readers see plain lists of labels; many cannot read dictionaries inside lists.
    with pq.ParquetWriter(pa.PythonFile(draft, "w"), schema, store_schema=False, write_statistics=False) as writer:
        for table in itertools.chain(first, tables):
            writer.write_table(table)
        n_rows = batches.n_written if batches.kind == "transactions" else batches.n_rows
        metadata = {"version": FORMAT_VERSION, "kind": batches.kind, "n_rows": n_rows}
        writer.add_key_value_metadata({METADATA_KEY: json.dumps(metadata)})


def _with_wide_codes(table: Any) -> Any:
    """Each batch has the narrowest codes that hold its items, and a file has one schema."""
    for position, field in enumerate(table.schema):
        if holds_sets(field):
            wide = pa.list_(pa.dictionary(pa.int32(), field.type.value_type.value_type))
            table = table.set_column(position, field.name, table[position].cast(wide))
    return table
