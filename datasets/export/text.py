"""Arrow tables as lines of CSV, JSON or FIMI text."""

import csv
import io
import itertools
import json
import math
import re
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from miners import labels as item_labels
from miners.datasets.export import fimi
from miners.datasets.export.batches import Batches, Slice
from miners.datasets.export.lines import Texts, distinct_rows, join_lines
from miners.datasets.files import Draft
from miners.errors import InputError
from miners.rules.measures import MEASURES
from miners.runtime.arrays import Bytes
from miners.runtime.arrow import numpy_view, wrap

_SLICE_BYTES = 8_000_000
_FORMULA = re.compile(r"'*[=+@-]")
_OTHER_FORMATS = "write .parquet or .jsonl"


class Style(NamedTuple):
    """One kind of text file. A line is `start`, the cells with `between_cells` between them, and `end`."""

    spell: Callable[[Any], str]
    between_items: str
    set_brackets: tuple[str, str] = ("", "")
    between_cells: str = ""
    start: str = ""
    end: str = "\n"
    columns: tuple[str, ...] | None = None  # None is all of them
    has_header: bool = False
    is_json: bool = False

    def spelled(self, labels: Any) -> Texts:
        """An Arrow array of labels as they stand in a line, each followed by the separator of items."""
        plain = (label if isinstance(label, int | float) else str(label) for label in labels.to_pylist())
        return Texts.of(strings([self.spell(label) + self.between_items for label in plain]))

    def lines(self, table: Any, spelled: Texts) -> Bytes:
        """The text of a table whose first columns are sets."""
        (batch,) = table.select(self.columns or table.column_names).combine_chunks().to_batches()
        n_sets = sum(hasattr(column.type, "value_field") for column in batch.columns)
        sets, numbers = batch.columns[:n_sets], batch.columns[n_sets:]
        if not self.set_brackets[0] and pc.min(pc.list_value_length(sets[0])).as_py() == 0:
            raise InputError(f"an empty basket would become a blank line, which is no basket: {_OTHER_FORMATS}")
        joints = self._joints(batch.column_names, n_sets)
        if numbers:
            # The measures follow from the counts, and few combinations of those occur. Each is formatted once.
            named = zip(batch.column_names[n_sets:], numbers, strict=True)
            firsts, ending_of_line = distinct_rows([column for name, column in named if name not in MEASURES])
            cells = [_cells(column.take(wrap(firsts)), self.is_json) for column in numbers]
            endings = concatenate(*itertools.chain(*zip(joints[n_sets:-1], cells, strict=True)), joints[-1])
        else:
            endings, ending_of_line = strings(joints[-1:]), np.zeros(len(batch), np.int32)
        openings = Texts.of(strings(joints[:n_sets]))
        return join_lines(sets, openings, spelled, len(self.between_items), Texts.of(endings), ending_of_line)

    def _joints(self, names: Sequence[str], n_sets: int) -> list[str]:
        """The constant text before each cell, and after the last."""
        joints = [self.start]
        for position, name in enumerate(names):
            opening, closing = self.set_brackets if position < n_sets else ("", "")
            key = f"{_json_label(name)}: " if self.is_json else ""
            joints[-1] += (self.between_cells if position else "") + key + opening
            joints.append(closing)
        joints[-1] += self.end
        return joints


def write_text(batches: Batches, draft: Draft, format: str, threads: int) -> None:
    style = (_BASKET_STYLES if batches.kind == "transactions" else _RESULT_STYLES)[format]
    latest: tuple[Any, Texts] = None, style.spelled(strings([]))

    def lines(rows: Slice) -> Bytes:
        nonlocal latest
        labels, spelled = latest
        if labels is not rows.labels:
            spelled = style.spelled(rows.labels)
            latest = rows.labels, spelled
        return style.lines(rows.table(), spelled)

    if style.has_header:
        draft.write(_csv_header(batches.schema.names))
    for block in batches.converted(lines, _SLICE_BYTES, threads):
        draft.write(block)


def _csv_header(names: Sequence[str]) -> bytes:
    line = io.StringIO()
    csv.writer(line, lineterminator="\n").writerow(names)
    return line.getvalue().encode()


def strings(texts: Sequence[Hashable]) -> Any:
    return item_labels.to_arrow(list(texts)).cast(pa.large_string())


def concatenate(*pieces: Any) -> Any:
    """Join columns and constant texts, row by row."""
    return pc.binary_join_element_wise(*(_constant(each) if type(each) is str else each for each in (*pieces, "")))


def _constant(text: str) -> Any:
    return strings([text])[0]  # `pa.scalar` would import pandas


def _cells(column: Any, as_json: bool) -> Any:
    """A column of numbers or plain words as text. Each distinct value is formatted once, since most recur."""
    encoded = column.dictionary_encode(null_encoding="encode")
    values = encoded.dictionary
    texts = values.cast(pa.large_string())
    if pa.types.is_floating(values.type):
        numbers = numpy_view(values.cast(pa.float64()), np.float64)
        # A reader would take a column of "1" for integers. From 1e10 on, Arrow writes an exponent.
        is_whole = wrap(((numbers == np.floor(numbers)) & (abs(numbers) < 1e10)).view(np.int8))
        texts = concatenate(texts, _NOTHING_OR_DECIMAL.take(is_whole))
        if as_json:
            texts = pc.if_else(pc.is_finite(values), texts, _constant("null"))
    elif as_json and not pa.types.is_integer(values.type) and not pa.types.is_boolean(values.type):
        texts = concatenate('"', texts, '"')
    if texts.null_count:
        texts = pc.coalesce(texts, _constant("null" if as_json else ""))
    return texts.take(encoded.indices)


def _json_label(label: Any) -> str:
    if isinstance(label, float) and math.isinf(label):
        return "1e999" if label > 0 else "-1e999"  # JSON has no word for infinity, but parsers round these to it
    return json.dumps(label, ensure_ascii=False)


def _csv_label(label: Any) -> str:
    """A set is a JSON list in one cell: it keeps its labels' type, and no spreadsheet takes it for a formula."""
    return _json_label(label).replace('"', '""')


def _basket_label(label: Hashable) -> str:
    if not isinstance(label, str):
        return str(label)
    if label != label.strip():
        raise InputError(f"baskets in CSV cannot keep the spaces around the item {label!r}: {_OTHER_FORMATS}")
    guard = "'" if _FORMULA.match(label) else ""  # `read` takes it off again
    return '"' + guard + label.replace('"', '""') + '"'


_NOTHING_OR_DECIMAL = strings(["", ".0"])
_RESULT_STYLES = {
    "csv": Style(_csv_label, ", ", ('"[', ']"'), between_cells=",", has_header=True),
    "jsonl": Style(_json_label, ", ", ("[", "]"), between_cells=", ", start="{", end="}\n", is_json=True),
    "fimi": Style(fimi.spell, " ", between_cells=" (", end=")\n", columns=("itemsets", "count")),
}
_BASKET_STYLES = _RESULT_STYLES | {"csv": Style(_basket_label, ","), "fimi": Style(fimi.spell, " ")}
