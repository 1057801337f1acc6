"""Reading back what `write` made."""

import codecs
import contextlib
import io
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
from miners.datasets.export import FORMAT_VERSION, ITEM_COLUMNS, METADATA_KEY, fimi, format_of
from miners.errors import InputError
from miners.rules.measures import COUNT_COLUMNS, MEASURES
from miners.rules.result import SPORADIC_KINDS, Rules
from miners.runtime.memory import Budget
from miners.thresholds import whole

_BLOCK_BYTES = 1 << 24  # also the longest line
_ROWS_PER_BATCH = 1 << 16
_MEMORY_PER_TEXT_BYTE, _MEMORY_PER_PARQUET_VALUE = 8, 48


def read_itemsets(path: str | os.PathLike[str], n_rows: int | None = None) -> Itemsets:
    """The itemsets in a file that `write` made. FIMI's form does not hold the data's `n_rows`, so give it."""
    with _opened(path, "itemsets", ["count"], n_rows) as (table, n_rows):
        return Itemsets.from_sets(table["itemsets"], table["count"].to_numpy(), n_rows=n_rows)


def read_rules(path: str | os.PathLike[str], n_rows: int | None = None) -> Rules:
    """The rules in a file that `write` made. The usual measures are computed afresh from the counts."""
    with _opened(path, "rules", COUNT_COLUMNS, n_rows) as (table, n_rows):
        usual = {*ITEM_COLUMNS["rules"], *COUNT_COLUMNS, *MEASURES, "sporadic"}
        rules = Rules.from_sets(
            table["antecedents"],
            table["consequents"],
            *(table[name].to_numpy() for name in COUNT_COLUMNS),
            n_rows=n_rows,
            perfectly_sporadic=_perfectly_sporadic(table),
        )
        others = (name for name in table.column_names if name not in usual)
        return rules.with_columns({name: _further_measure(table, name, rules) for name in others})


@contextlib.contextmanager
def _opened(
    path: str | os.PathLike[str], kind: str, counts: Sequence[str], n_rows: int | None
) -> Iterator[tuple[Any, int]]:
    """The file's table, and the number of rows in its data. Errors in the block are reported as faults of the file."""
    format, sets = format_of(path, kind), ITEM_COLUMNS[kind]
    n_rows = None if n_rows is None else whole(n_rows, "n_rows")
    if format == "xlsx":
        raise InputError(f"{path}: a spreadsheet is for people, and cannot be read back; write .parquet too")
    if not os.path.isfile(file := Path(path).expanduser()):  # noqa: PTH113 (it takes overlong names too)
        raise InputError(f"there is no file {path}")
    try:
        if format == "parquet":
            table, stated_rows = _read_parquet(file)
        else:
            _require_room(Budget(), file, file.stat().st_size * _MEMORY_PER_TEXT_BYTE)
            table, stated_rows = _TEXT_READERS[format](file, sets), None
        if not table.num_rows:
            table = pa.table(
                {name: pa.array([], pa.list_(pa.string()) if name in sets else "int64") for name in (*sets, *counts)}
            )
        table = _checked(table, sets, counts)
        yield table, n_rows or stated_rows or _rows_from_supports(table, counts)
    except (ValueError, OverflowError, RecursionError, pa.ArrowException, OSError) as error:
        if isinstance(error, MemoryError) or getattr(error, "errno", None):  # Arrow's OSError without one is damage
            raise
        raise InputError(f"{path} cannot be read as {kind}: {str(error).strip().splitlines()[0]}") from None


def _checked(table: Any, sets: Sequence[str], counts: Sequence[str]) -> Any:
    """Check the columns' types. Whether the counts are possible is for `from_sets` to say."""
    if len(set(table.column_names)) < table.num_columns:
        raise InputError("two of its columns have the same name")
    for name in (*sets, *counts):
        if name not in table.column_names or table[name].null_count:
            raise InputError(f"the column {name!r} is missing or has gaps")
        if name in counts and not pa.types.is_integer(table[name].type):
            raise InputError(f"the column {name!r} must hold whole numbers")
    for name in sets:
        plain = getattr(table[name].type, "storage_type", table[name].type)  # as in a frame that pandas wrote
        if not hasattr(plain, "value_field") or pa.types.is_nested(plain.value_type):
            raise InputError(f"the column {name!r} must hold lists of items")
        table = table.drop_columns(name).append_column(name, table[name].cast(plain))
        if pc.list_flatten(table[name]).null_count:
            raise InputError(f"the column {name!r} has a missing item")
    return table


def _further_measure(table: Any, name: str, rules: Rules) -> Any:
    """JSON has one `null` for a missing value and an infinite one. The rules' counts tell them apart."""
    values = table[name].cast(pa.float64()).to_numpy()
    if table[name].null_count and name in rules.known_measures:
        return np.where(np.isnan(values) & np.isposinf(rules.measure(name)), np.inf, values)
    return values


def _perfectly_sporadic(table: Any) -> Any:
    if "sporadic" not in table.column_names:
        return None
    kinds = table["sporadic"].cast(pa.string())
    if not set(kinds.unique().to_pylist()) <= set(SPORADIC_KINDS):
        raise InputError(f"the column 'sporadic' must hold {' or '.join(SPORADIC_KINDS)}")
    return pc.equal(kinds, SPORADIC_KINDS[True]).to_numpy()


def _require_room(budget: Budget, file: Path, needed: int) -> None:
    budget.require(needed, f"reading {file}", "read it in parts with PyArrow")


def _rows_from_supports(table: Any, count_names: Sequence[str]) -> int:
    """Supports are written in full, so any that is above 0 gives the number of rows exactly."""
    if not table.num_rows:
        return 0
    for name in count_names:
        counts, support_name = table[name].to_numpy(), name.replace("count", "support")
        if support_name in table.column_names and counts.any():
            supports, largest = table[support_name].cast(pa.float64()).to_numpy(), counts.argmax()
            n_rows = max(round(counts[largest] / supports[largest]), 1) if 1e-18 < supports[largest] <= 1 else 1
            if not np.allclose(counts / n_rows, supports, rtol=1e-12, atol=0):
                raise InputError("its supports do not fit its counts, as happens when a spreadsheet rounds them")
            return int(n_rows)
    raise InputError("it does not say how many rows the data had; give n_rows")


def _read_parquet(file: Path) -> tuple[Any, int | None]:
    with pq.ParquetFile(file) as source:
        metadata = json.loads((source.metadata.metadata or {}).get(METADATA_KEY, "{}"))
        if not isinstance(metadata, dict) or any(
            type(metadata.get(key, 0)) is not int for key in ("version", "n_rows")
        ):
            raise InputError("its metadata is damaged")
        if metadata.get("version", 0) > FORMAT_VERSION:
            raise InputError(f"it has format version {metadata['version']}, from a later release")
        # The footer has the number of items, but Arrow aborts the process when it is asked for a damaged one.
        budget, batches, n_values = Budget(), [], source.metadata.num_rows * source.metadata.num_columns
        _require_room(budget, file, n_values * _MEMORY_PER_PARQUET_VALUE)
        for batch in source.iter_batches(_ROWS_PER_BATCH):
            batches.append(batch)
            n_values += sum(len(column.values) for column in batch.columns if hasattr(column, "values"))
            _require_room(budget, file, n_values * _MEMORY_PER_PARQUET_VALUE)
        table = pa.Table.from_batches(batches, source.schema_arrow)
        if table.num_rows != source.metadata.num_rows:
            raise InputError("some of its rows are missing")
        table.validate(full=True)
    index = [name for name in table.column_names if name.startswith("__index_level_")]  # of a frame that pandas wrote
    return table.drop_columns(index), metadata.get("n_rows")


def _parse_json_lines(lines: Any, sets: Sequence[str]) -> Any:
    """From a buffer of UTF-8."""
    first = json.loads(io.BufferedReader(pa.BufferReader(lines)).readline())
    if not isinstance(first, dict) or not all(isinstance(first.get(name), list) and first[name] for name in sets):
        raise InputError(f"it needs lists of items under {' and '.join(sets)}")
    if isinstance(first[sets[0]][0], float):  # a label may be infinite, which only Python's parser takes
        return pa.Table.from_struct_array(pa.array(map(json.loads, filter(None, bytes(lines).splitlines()))))
    # The labels' type is stated, or Arrow would turn the text "2024-01-01" into a time.
    schema = pa.schema({name: pa.infer_type([first[name]]) for name in sets})
    options = pa.json.ReadOptions(block_size=_BLOCK_BYTES), pa.json.ParseOptions(schema)
    return pa.json.read_json(pa.BufferReader(lines), *options)


def _read_jsonl(file: Path, sets: Sequence[str]) -> Any:
    lines = file.read_bytes().removeprefix(codecs.BOM_UTF8).lstrip()
    return _parse_json_lines(lines, sets) if lines else pa.table({})


def _read_csv(file: Path, sets: Sequence[str]) -> Any:
    as_text = pa.csv.ConvertOptions(column_types=dict.fromkeys(sets, pa.large_string()))
    table = pa.csv.read_csv(file, pa.csv.ReadOptions(block_size=_BLOCK_BYTES), convert_options=as_text)
    for name in sets:
        if table.column_names.count(name) != 1:
            raise InputError(f"it has no column {name!r}, or several")
        if table.num_rows:
            parsed = _parse_json_lines(_as_json_lines(name, table[name]), [name])
            if parsed.num_rows != table.num_rows:
                raise InputError(f"each cell of the column {name!r} must be one JSON list")
            table = table.drop_columns(name).append_column(name, parsed[name])
    return table.drop_columns([""] if "" in table.column_names else [])  # the index of a frame that pandas wrote


def _as_json_lines(name: str, cells: Any) -> Any:
    start, end, nothing = pa.array([f'{{"{name}": ', "}\n", ""], pa.large_string())
    lines = pc.binary_join_element_wise(start, cells.combine_chunks(), end, nothing)
    return lines.buffers()[2][: pc.sum(pc.binary_length(lines)).as_py()]


def _read_fimi(file: Path, sets: Sequence[str]) -> Any:
    return pa.table(list(fimi.parse_itemsets(file)), ["itemsets", "count"])


_TEXT_READERS = {"csv": _read_csv, "jsonl": _read_jsonl, "fimi": _read_fimi}
