"""Reading back what `write` made."""

import contextlib
import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.json
import pyarrow.parquet as pq

from miners.core.itemsets import Itemsets
from miners.datasets.export import FORMAT_VERSION, ITEM_COLUMNS, METADATA_KEY, format_of, text
from miners.datasets.reading.cells import PLAIN_INTEGER
from miners.errors import InputError
from miners.rules.measures import COUNT_COLUMNS, MEASURES
from miners.rules.result import SPORADIC_KINDS, Rules
from miners.runtime.memory import Budget

_BLOCK_BYTES = 1 << 24  # also the longest line
_MEMORY_PER_TEXT_BYTE, _MEMORY_PER_PARQUET_VALUE = 8, 48
_FIMI_LINE = r"^(?P<itemsets>.*)\((?P<count>\d+)\)$"


def read_itemsets(path: str | os.PathLike[str], n_rows: int | None = None) -> Itemsets:
    """The itemsets in a file that `write` made. FIMI's form does not hold the data's `n_rows`, so give it."""
    with _opened(path, "itemsets", ["count"]) as (table, metadata):
        n_rows = n_rows or metadata.get("n_rows") or _rows_from_supports(table)
        return Itemsets.from_sets(table["itemsets"], table["count"].to_numpy(), n_rows=n_rows)


def read_rules(path: str | os.PathLike[str]) -> Rules:
    """The rules in a file that `write` made. The usual measures are computed afresh from the counts."""
    with _opened(path, "rules", COUNT_COLUMNS) as (table, metadata):
        usual = {*ITEM_COLUMNS["rules"], *COUNT_COLUMNS, *MEASURES, "sporadic"}
        is_perfect = pc.equal(table["sporadic"], SPORADIC_KINDS[True]) if "sporadic" in table.column_names else None
        return Rules.from_sets(
            table["antecedents"],
            table["consequents"],
            *(table[name].to_numpy() for name in COUNT_COLUMNS),
            n_rows=metadata.get("n_rows") or _rows_from_supports(table),
            perfectly_sporadic=None if is_perfect is None else is_perfect.to_numpy(),
            extra={name: table[name].cast(pa.float64()).to_numpy() for name in table.column_names if name not in usual},
        )


@contextlib.contextmanager
def _opened(path: str | os.PathLike[str], kind: str, counts: Sequence[str]) -> Iterator[tuple[Any, dict[str, Any]]]:
    """The file's table and metadata. Errors in the block are reported as faults of the file."""
    file, format, sets = Path(path).expanduser(), format_of(path, kind), ITEM_COLUMNS[kind]
    if not file.is_file():
        raise InputError(f"there is no file {path}")
    try:
        if format == "parquet":
            table, metadata = _read_parquet(file)
        else:
            _require_room(file, file.stat().st_size * _MEMORY_PER_TEXT_BYTE)
            table, metadata = _TEXT_READERS[format](file, sets), {}
        if not table.num_rows:
            table = pa.table(
                {name: pa.array([], pa.list_(pa.string()) if name in sets else "int64") for name in (*sets, *counts)}
            )
        for name in (*sets, *counts):
            if name not in table.column_names or table[name].null_count:
                raise InputError(f"the column {name!r} is missing or has gaps")
            if name in counts and not (pa.types.is_integer(table[name].type) and np.all(table[name].to_numpy() > 0)):
                raise InputError(f"the column {name!r} must hold whole numbers above 0")
        yield table, metadata
    except ValueError as error:  # Arrow's and JSON's errors are of this kind too
        raise InputError(f"{path} cannot be read as {kind}: {str(error).splitlines()[0]}") from None


def _require_room(file: Path, needed: int) -> None:
    Budget().require(needed, f"reading {file}", "read it in parts with PyArrow")


def _rows_from_supports(table: Any) -> int:
    """Supports are written in full, so each gives the number of rows exactly."""
    if not table.num_rows:
        return 0
    if "support" not in table.column_names:
        raise InputError("it does not say how many rows the data had; give n_rows")
    counts, supports = table["count"].to_numpy(), table["support"].cast(pa.float64()).to_numpy()
    n_rows = round(counts[0] / supports[0]) if 0 < supports[0] <= 1 else 1
    if not np.allclose(counts / n_rows, supports, rtol=1e-12, atol=0):
        raise InputError("its supports do not fit its counts, as happens when a spreadsheet rounds them")
    return int(n_rows)


def _read_parquet(file: Path) -> tuple[Any, dict[str, Any]]:
    with pq.ParquetFile(file) as source:
        metadata = json.loads((source.metadata.metadata or {}).get(METADATA_KEY, "{}"))
        if metadata.get("version", 0) > FORMAT_VERSION:
            raise InputError(f"it has format version {metadata['version']}, from a later release")
        groups = map(source.metadata.row_group, range(source.num_row_groups))
        values = sum(group.column(column).num_values for group in groups for column in range(group.num_columns))
        _require_room(file, values * _MEMORY_PER_PARQUET_VALUE)
        return source.read(), metadata


def _parse_json_lines(source: Any, first_line: str | bytes, sets: Sequence[str]) -> Any:
    # The labels' type is stated, or Arrow would turn the text "2024-01-01" into a time.
    first = json.loads(first_line)
    if not isinstance(first, dict) or not all(isinstance(first.get(name), list) for name in sets):
        raise InputError(f"it needs lists of items under {' and '.join(sets)}")
    schema = pa.schema({name: pa.infer_type([first[name]]) for name in sets})
    return pa.json.read_json(source, pa.json.ReadOptions(block_size=_BLOCK_BYTES), pa.json.ParseOptions(schema))


def _read_jsonl(file: Path, sets: Sequence[str]) -> Any:
    with file.open("rb") as stream:
        first_line = stream.readline()
    return _parse_json_lines(file, first_line, sets) if first_line else pa.table({})


def _read_csv(file: Path, sets: Sequence[str]) -> Any:
    as_text = pa.csv.ConvertOptions(column_types=dict.fromkeys(sets, pa.large_string()))
    table = pa.csv.read_csv(file, pa.csv.ReadOptions(block_size=_BLOCK_BYTES), convert_options=as_text)
    for name in sets:
        if name not in table.column_names:
            raise InputError(f"it has no column {name!r}")
        if table.num_rows:
            lines = text.concatenate(f'{{"{name}": ', table[name].combine_chunks(), "}\n")
            parsed = _parse_json_lines(pa.BufferReader(text.as_bytes(lines)), lines[0].as_py(), [name])
            table = table.drop_columns(name).append_column(name, parsed[name])
    return table


def _read_fimi(file: Path, sets: Sequence[str]) -> Any:
    lines = pc.utf8_trim_whitespace(pc.split_pattern(text.strings([file.read_text("utf-8")]), "\n").values)
    parts = pc.extract_regex(lines, _FIMI_LINE)
    if (wrong := pc.index(pc.and_(parts.is_null(), pc.not_equal(lines, "")), True).as_py()) >= 0:
        raise InputError(f"line {wrong + 1} is not of the form `1 2 3 (count)`")
    items, counts = parts.drop_null().flatten()
    items = pc.utf8_trim_whitespace(items)
    table = pa.table({"itemsets": pc.utf8_split_whitespace(items), "count": counts.cast(pa.int64())})
    table = table.filter(pc.not_equal(items, ""))  # other programs list the empty set
    if pc.all(pc.match_substring_regex(pc.list_flatten(table["itemsets"]).unique(), PLAIN_INTEGER)).as_py():
        table = table.set_column(0, "itemsets", table["itemsets"].cast(pa.list_(pa.int64())))
    return table


_TEXT_READERS = {"csv": _read_csv, "jsonl": _read_jsonl, "fimi": _read_fimi}
