"""Arrow tables as lines of CSV, JSON or FIMI text, made a column at a time."""

import json
import re
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from miners import labels as item_labels
from miners.errors import InputError
from miners.runtime.arrow import wrap

_FORMULA = re.compile(r"'*[=+@-]")
_OTHER_FORMATS = "write .parquet or .jsonl"


class Style(NamedTuple):
    """One kind of text file: how a label is spelled, and how a table with its sets' spelled labels becomes lines."""

    spell: Callable[[Any], str]
    lines: Callable[[Any, Any], Any]
    has_header: bool = False


def strings(texts: Sequence[Hashable]) -> Any:
    return item_labels.to_arrow(list(texts)).cast(pa.large_string())


def as_bytes(lines: Any) -> Any:
    """The text of all the lines, without a copy."""
    _, offsets, text = lines.buffers()
    start, stop = np.frombuffer(offsets, np.int64)[[lines.offset, lines.offset + len(lines)]]
    return text[start:stop]


def concatenate(*parts: Any) -> Any:
    """Join columns and constant texts, row by row."""
    return pc.binary_join_element_wise(*(strings([part])[0] if type(part) is str else part for part in (*parts, "")))


def _join_items(sets: Any, spelled: Any, separator: str) -> Any:
    members = spelled.take(sets.values.indices)
    lists = pa.LargeListArray.from_arrays(sets.offsets.cast(pa.int64()), members)
    return pc.binary_join(lists, strings([separator])[0])


def _cells(column: Any, as_json: bool) -> Any:
    """A column of numbers or plain words as text. Each distinct value is formatted once, since most recur."""
    encoded = column.dictionary_encode(null_encoding="encode") if not pa.types.is_dictionary(column.type) else column
    values = encoded.dictionary
    texts = values.cast(pa.large_string())
    if pa.types.is_floating(values.type):
        numbers = np.frombuffer(values.buffers()[1], np.float64, len(values))
        # A reader would take a column of "1" for integers. From 1e10 on, Arrow writes an exponent.
        is_whole = wrap(((numbers == np.floor(numbers)) & (abs(numbers) < 1e10)).view(np.int8))
        texts = concatenate(texts, strings(["", ".0"]).take(is_whole))
        if as_json:
            texts = pc.if_else(pc.is_finite(values), texts, strings(["null"])[0])
    elif as_json and not pa.types.is_integer(values.type) and not pa.types.is_boolean(values.type):
        texts = concatenate('"', texts, '"')
    return pc.coalesce(texts.take(encoded.indices), strings(["null" if as_json else ""])[0])


def _is_sets(column: Any) -> bool:
    return hasattr(column.type, "value_field")


def _json_label(label: Any) -> str:
    return json.dumps(label, ensure_ascii=False)


def _json_lines(batch: Any, spelled: Any) -> Any:
    parts: list[Any] = []
    for name, column in zip(batch.column_names, batch.columns, strict=True):
        key = f'{", " if parts else "{"}"{name}": '
        parts += (
            [key + "[", _join_items(column, spelled, ", "), "]"] if _is_sets(column) else [key, _cells(column, True)]
        )
    return concatenate(*parts, "}\n")


def _csv_lines(batch: Any, spelled: Any) -> Any:
    """A set is a JSON list in one cell: it keeps its labels' type, and no spreadsheet takes it for a formula."""
    parts: list[Any] = []
    for column in batch.columns:
        parts += ['"[', _join_items(column, spelled, ", "), ']",'] if _is_sets(column) else [_cells(column, False), ","]
    return concatenate(*parts[:-1], "\n")


def _fimi_label(label: Hashable) -> str:
    text = item_labels.text(label)
    if not (text.isprintable() and re.fullmatch(r'[^ ,;|"]+', text)):
        raise InputError(f"FIMI's form cannot hold the item {text!r}: {_OTHER_FORMATS}")
    return text


def _fimi_lines(batch: Any, spelled: Any) -> Any:
    return concatenate(_join_items(batch["itemsets"], spelled, " "), " (", _cells(batch["count"], False), ")\n")


def _basket_label(label: Hashable) -> str:
    if not isinstance(label, str):
        return str(label)
    if label != label.strip():
        raise InputError(f"baskets in CSV cannot keep the spaces around the item {label!r}: {_OTHER_FORMATS}")
    guard = "'" if _FORMULA.match(label) else ""  # `read` takes it off again
    return '"' + guard + label.replace('"', '""') + '"'


def _basket_lines(separator: str) -> Callable[[Any, Any], Any]:
    def lines(batch: Any, spelled: Any) -> Any:
        if pc.min(pc.list_value_length(batch["items"])).as_py() == 0:
            raise InputError(f"an empty basket would become a blank line, which is no basket: {_OTHER_FORMATS}")
        return concatenate(_join_items(batch["items"], spelled, separator), "\n")

    return lines


RESULT_STYLES = {
    "csv": Style(lambda label: _json_label(label).replace('"', '""'), _csv_lines, has_header=True),
    "jsonl": Style(_json_label, _json_lines),
    "fimi": Style(_fimi_label, _fimi_lines),
}
BASKET_STYLES = RESULT_STYLES | {
    "csv": Style(_basket_label, _basket_lines(",")),
    "fimi": Style(_fimi_label, _basket_lines(" ")),
}
