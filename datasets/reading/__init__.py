"""Reading a user's file into transactions.

A file's format says how its bytes become cells, and its layout what the cells mean. Text goes through `streams`,
`splitting` and `cells`; `header`, `body` and `edges` find the data among the rows; `detection` and `doubts` tell
the layout; `baskets`, `long` and `layouts` make the transactions.
"""

import contextlib
import os
import unicodedata
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

from miners.core.transactions import Transactions
from miners.datasets.reading import streams
from miners.datasets.reading.arff import is_arff, read_arff
from miners.datasets.reading.delimited import read_delimited
from miners.datasets.reading.numbered import numbered_format
from miners.datasets.reading.options import FORMATS, LAYOUTS, Reading, ReadOptions, check_choice
from miners.errors import InputError
from miners.inputs.grid import listed
from miners.inputs.notes import rounded_number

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
_MOST_LABELS_COMPARED = 20_000


def read(path: str | os.PathLike[str], layout: str | None = None, **options: Any) -> Transactions:
    """Read transactions from a file, or from standard input if `path` is "-".

    `layout` is "baskets", "long", "onehot" or "table". It is needed only where the file does not show it: nothing is
    guessed. The options are the fields of `ReadOptions`; docs/reading.md describes them.
    """
    return _read_whole(Path(path), layout, options).data


def read_described(path: str | os.PathLike[str], layout: str | None = None, **options: Any) -> Reading:
    """Like `read`, but the result also has a one-line `summary` of how the file was read."""
    reading = _read_whole(Path(path), layout, options)
    return replace(reading, notes=list(dict.fromkeys(reading.notes + _notes_on_labels(reading))), make_keys=None)


def _read_whole(path: Path, layout: str | None, options: dict[str, Any]) -> Reading:
    reading = read_part(path, layout, ReadOptions.checked(options))
    if not len(reading.data):
        raise InputError(f"{reading.source}: {'; '.join(['there are no transactions in it', *reading.notes])}")
    return reading


def read_part(path: Path, layout: str | None, options: ReadOptions) -> Reading:
    """Read a file that may be one of several, and so may be empty."""
    check_choice("layout", layout, LAYOUTS)
    source = "standard input" if str(path) == streams.STANDARD_INPUT else str(path)
    try:
        with streams.opened(path.expanduser()) as (stream, extension):
            if options.format is None and extension in _NOT_READ:
                raise InputError(f"{extension} files cannot be read; the formats are {', '.join(FORMATS)}")
            format = options.format or _FORMAT_OF_EXTENSION.get(extension)
            reading = _read_stream(stream, format, layout or options.implied_layout(), options)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    return replace(reading, source=source)


def _read_stream(stream: IO[bytes], format: str | None, layout: str | None, options: ReadOptions) -> Reading:
    options.require_format(format)
    if format in ("parquet", "jsonl"):
        from miners.datasets.reading.typed import read_typed

        return read_typed(stream, format, layout, options)
    if format == "excel":
        from miners.datasets.reading.excel import sheet_as_csv

        stream, options = sheet_as_csv(stream, options.sheet), replace(options, separator=",", encoding=None)
    with contextlib.closing(streams.Text(stream, options.encoding, options.skip or 0)) as text:
        lines = text.head_lines(200)
        if format == "arff" or (format is None and is_arff(lines)):
            return read_arff(text, layout, options)
        return read_delimited(text, format or numbered_format(lines), layout, options)


def _notes_on_labels(reading: Reading) -> list[str]:
    """Items are taken as written, so point out what was probably not meant."""
    texts = [label for label in reading.data.labels[:_MOST_LABELS_COMPARED] if isinstance(label, str)]
    notes = _note_on_lookalikes(texts)
    if rounded := rounded_number(texts):
        notes.append(f"a spreadsheet has rounded items such as {rounded}, which can merge several")
    if reading.layout in ("baskets", "long") and 2 * sum("," in text for text in texts) > max(len(texts), 10):
        notes.append("most items hold commas (if they are lists, give --layout baskets and --item COLUMN)")
    return notes


def _note_on_lookalikes(texts: list[str]) -> list[str]:
    """Two that may be one, such as "Milk" and "milk"."""
    seen: dict[str, str] = {}
    for text in texts:
        other = seen.setdefault(unicodedata.normalize("NFKC", text).casefold().rstrip("."), text)
        if other != text:
            return [f"{listed([other])} and {listed([text])} are different items"]
    return []
