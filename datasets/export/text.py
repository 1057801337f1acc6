"""Arrow tables as lines of CSV, JSON or FIMI text."""

import json
import math
import re
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from miners.datasets.export import fimi
from miners.datasets.export.batches import Batches, Slice, holds_sets
from miners.datasets.export.lines import FLOATS, INTEGERS, SETS, WORDS, PackedTexts, TextColumn, make_lines
from miners.datasets.files import Draft
from miners.errors import InputError
from miners.runtime.arrays import Bytes
from miners.runtime.arrow import numpy_view

_SLICE_BYTES = 8_000_000
_FORMULA = re.compile(r"'*[=+@-]")
_OTHER_FORMATS = "write .parquet or .jsonl"
_to_json = json.JSONEncoder(ensure_ascii=False).encode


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

    def spelled(self, labels: Any) -> PackedTexts:
        """An Arrow array of labels as they stand in a line, each followed by the separator of items."""
        plain = (label if isinstance(label, int | float) else str(label) for label in labels.to_pylist())
        return PackedTexts.of([self.spell(label) + self.between_items for label in plain])

    def lines(self, table: Any, spelled: PackedTexts) -> Bytes:
        (batch,) = table.select(self.columns or table.column_names).combine_chunks().to_batches()
        columns = list(map(self._column, batch.columns))
        if not self.set_brackets[0] and not np.diff(columns[0].values).all():
            raise InputError(f"an empty basket would become a blank line, which is no basket: {_OTHER_FORMATS}")
        not_finite = ["null"] * 3 if self.is_json else ["", "inf", "-inf"]
        return make_lines(columns, self._joints(batch.schema), spelled, len(self.between_items), not_finite)

    def _joints(self, schema: Any) -> list[str]:
        """The constant text before each cell, and after the last."""
        joints = [self.start]
        for position, field in enumerate(schema):
            opening, closing = self.set_brackets if holds_sets(field) else ("", "")
            key = f"{_json_label(field.name)}: " if self.is_json else ""
            joints[-1] += (self.between_cells if position else "") + key + opening
            joints.append(closing)
        joints[-1] += self.end
        return joints

    def _column(self, array: Any) -> TextColumn:
        if holds_sets(array):
            return TextColumn(SETS, _numbers(array.offsets), _numbers(array.values.indices))
        if pa.types.is_floating(array.type):
            floats = array.to_numpy(zero_copy_only=False) if array.null_count else _numbers(array)
            return TextColumn(FLOATS, floats.astype(np.float64, copy=False).view(np.int64))
        if pa.types.is_signed_integer(array.type) and not array.null_count and _numbers(array).min() > -(2**63):
            return TextColumn(INTEGERS, _numbers(array))
        encoded = array.dictionary_encode(null_encoding="encode")
        is_bare = pa.types.is_integer(array.type) or pa.types.is_boolean(array.type)
        spell = str if is_bare else _json_label if self.is_json else _csv_text
        missing = "null" if self.is_json else ""
        words = [
            missing if word is None else spell(word) for word in encoded.dictionary.cast("large_string").to_pylist()
        ]
        return TextColumn(WORDS, _numbers(encoded.indices), words=words)


def write_text(batches: Batches, draft: Draft, format: str, threads: int) -> None:
    style = (_BASKET_STYLES if batches.kind == "transactions" else _RESULT_STYLES)[format]
    latest: tuple[Any, PackedTexts] = None, PackedTexts.of([])

    def lines(rows: Slice) -> Bytes:
        nonlocal latest
        labels, spelled = latest
        if labels is not rows.labels:
            spelled = style.spelled(rows.labels)
            latest = rows.labels, spelled
        return style.lines(rows.table(), spelled)

    if style.has_header:
        draft.write((",".join(map(_csv_text, batches.schema.names)) + "\n").encode())
    for block in batches.converted(lines, _SLICE_BYTES, threads):
        draft.write(block)


def _numbers(array: Any) -> NDArray[Any]:
    """Arrow's own `to_numpy` imports pandas."""
    return numpy_view(
        array, np.dtype(f"{'f' if pa.types.is_floating(array.type) else 'i'}{array.type.byte_width}").type
    )


def _json_label(label: Any) -> str:
    if isinstance(label, float) and math.isinf(label):
        return "1e999" if label > 0 else "-1e999"  # JSON has no word for infinity, but parsers round these to it
    return str(label) if type(label) is int else _to_json(label)


def _csv_label(label: Any) -> str:
    """A set is a JSON list in one cell: it keeps its labels' type, and no spreadsheet takes it for a formula."""
    return _json_label(label).replace('"', '""')


def _csv_text(text: str) -> str:
    """An apostrophe keeps a spreadsheet from taking a text for a formula."""
    guarded = "'" + text if _FORMULA.match(text.lstrip()) else text
    return '"' + guarded.replace('"', '""') + '"' if re.search(r'[",;\t\r\n]|^$', guarded) else guarded


def _basket_label(label: Hashable) -> str:
    if not isinstance(label, str):
        return str(label)
    if label != label.strip():
        raise InputError(f"baskets in CSV cannot keep the spaces around the item {label!r}: {_OTHER_FORMATS}")
    guard = "'" if _FORMULA.match(label) else ""  # `read` takes it off again
    return '"' + guard + label.replace('"', '""') + '"'


_RESULT_STYLES = {
    "csv": Style(_csv_label, ", ", ('"[', ']"'), between_cells=",", has_header=True),
    "jsonl": Style(_json_label, ", ", ("[", "]"), between_cells=", ", start="{", end="}\n", is_json=True),
    "fimi": Style(fimi.spell, " ", between_cells=" (", end=")\n", columns=("itemsets", "count")),
}
_BASKET_STYLES = _RESULT_STYLES | {"csv": Style(_basket_label, ","), "fimi": Style(fimi.spell, " ")}
