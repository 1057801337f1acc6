"""Reading a user's file into transactions.

A file's format says how its bytes become cells, and its layout what the cells mean. Each format opens as a `Source`:
`delimited` for CSV and its kin, `declared` for those that name their columns. `evidence` proposes readings of the
source's first rows, and `choosing` takes the clear winner or asks. The source then reads the whole file by that
reading's options: `text`, `splitting` and `cells` code it, and `baskets` or `layouts` make the transactions.
"""

import os
import re
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

from miners.core.transactions import Transactions
from miners.datasets.reading import streams
from miners.datasets.reading.choosing import Source, read_best
from miners.datasets.reading.delimited import DelimitedFile
from miners.datasets.reading.first_lines import look_at
from miners.datasets.reading.options import FORMATS, LAYOUTS, Reading, ReadOptions
from miners.datasets.reading.orange import is_orange, open_orange
from miners.datasets.reading.text import TextBlocks
from miners.errors import InputError
from miners.inputs.questions import AmbiguousError

__all__ = ["FORMATS", "LAYOUTS", "ReadOptions", "Reading", "read", "read_described"]

_FORMAT_OF_EXTENSION = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".arff": "arff",
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
    **dict.fromkeys([".jsonl", ".ndjson"], "jsonl"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], "excel"),
}
_NOT_READ = (".json", ".xml", ".html", ".tar")
_ARFF_START = re.compile(rb"(\s*%[^\n]*\n)*\s*@relation", re.IGNORECASE)


def read(path: str | os.PathLike[str], layout: str | None = None, **options: Any) -> Transactions:
    """Read transactions from a file, or from standard input if `path` is "-".

    `layout` is "baskets", "long", "onehot" or "table". It and the options, which are the fields of `ReadOptions`, are
    needed only where the file can be read in several ways; an `AmbiguousError` then lists them. A `DataWarning` tells
    of rows and columns that were left out. docs/reading.md has the details.
    """
    reading = read_described(path, layout, **options)
    reading.notes.warn(reading.source)
    return reading.data


def read_described(path: str | os.PathLike[str], layout: str | None = None, **options: Any) -> Reading:
    """Like `read`, but in place of a warning, the result has a one-line `summary` of how the file was read."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"expected the path of a file, not {type(path).__name__}")
    reading = read_part(Path(path), ReadOptions.checked({"layout": layout, **options}))
    if not len(reading.data):
        raise InputError(f"{reading.source}: {'; '.join(['there are no transactions in it', *reading.notes.texts])}")
    return reading


def read_part(path: Path, options: ReadOptions) -> Reading:
    """Read a file that may be one of several, and so may be empty."""
    name = "standard input" if str(path) == streams.STANDARD_INPUT else str(path)
    try:
        with streams.opened(path.expanduser()) as (stream, extension):
            if options.format is None and extension in _NOT_READ:
                raise InputError(f"{extension} files cannot be read; the formats are {', '.join(FORMATS)}")
            reading = _read_stream(stream, options.format or _FORMAT_OF_EXTENSION.get(extension), options)
    except AmbiguousError as error:
        raise AmbiguousError(f"{name}: {error.reason}", error.choices, is_of_file=True) from None
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    return replace(reading, data=reading.data.with_notes(reading.notes.texts), source=name)


def _read_stream(stream: IO[bytes], format: str | None, options: ReadOptions) -> Reading:
    options.require_format(format)
    if format in ("parquet", "jsonl"):
        from miners.datasets.reading.typed import read_typed

        return read_typed(stream, format, options)
    if format == "excel":
        from miners.datasets.reading.excel import sheet_as_csv

        text = TextBlocks(sheet_as_csv(stream, options.sheet), None, options.skip or 0)
        first = look_at(text, "csv", replace(options, separator=","))
        return read_best(DelimitedFile(text, first, options), replace(options, separator=None))
    return read_best(_open_text(TextBlocks(stream, options.encoding, options.skip or 0), format, options), options)


def _open_text(text: TextBlocks, format: str | None, options: ReadOptions) -> Source:
    if format == "arff" or (format is None and _ARFF_START.match(text.head)):
        from miners.datasets.reading.arff import open_arff

        return open_arff(text)
    first = look_at(text, format, options)
    may_be_orange = options.format is None and options.header is not False and options.subheader is None
    if format == "orange" or (may_be_orange and is_orange(text, first.dialects[0])):
        chooses_columns = any(each is not None for each in (options.columns, options.ignore, options.transaction))
        return open_orange(text, first.dialects[0], keeps_all=chooses_columns)
    return DelimitedFile(text, first, options)
