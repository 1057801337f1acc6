"""Arrow tables as lines of CSV, JSON or FIMI text."""

import json
import math
import re
from collections.abc import Callable, Container, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from miners import labels as item_labels
from miners.datasets.export import fimi
from miners.datasets.export.batches import Batches, Slice, holds_sets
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

    def lines(self, table: Any, spelled: Texts, derived: Container[str]) -> Bytes:
        """The text of a table. The `derived` columns follow from the others that stand between the same sets."""
        (batch,) = table.select(self.columns or table.column_names).combine_chunks().to_batches()
        sets = [column for column in batch.columns if holds_sets(column)]
        if not self.set_brackets[0] and pc.min(pc.list_value_length(sets[0])).as_py() == 0:
            raise InputError(f"an empty basket would become a blank line, which is no basket: {_OTHER_FORMATS}")
        joints: list[Any] = []
        chosen = np.zeros((len(sets) + 1, len(batch)), np.int32)
        for position, pieces in enumerate(self._joints(batch.schema)):
            # Few combinations of counts occur, and each is formatted once.
            keys = [batch[piece.name] for piece in pieces if not isinstance(piece, str) and piece.name not in derived]
            if keys:
                firsts, chosen[position] = distinct_rows(keys)
                rows = wrap(firsts)
                cells = (p if isinstance(p, str) else _cells(batch[p.name].take(rows), self.is_json) for p in pieces)
            chosen[position] += sum(map(len, joints))
            joints.append(concatenate(*cells) if keys else strings(["".join(pieces)]))
        return join_lines(sets, spelled, len(self.between_items), Texts.of(pa.concat_arrays(joints)), chosen)

    def _joints(self, schema: Any) -> list[list[Any]]:
        """What stands before, between and after the sets of a line: constant texts, and the fields of other cells."""
        joints: list[list[Any]] = [[self.start]]
        for position, field in enumerate(schema):
            key = f"{_json_label(field.name)}: " if self.is_json else ""
            joints[-1][-1] += (self.between_cells if position else "") + key
            if holds_sets(field):
                joints[-1][-1] += self.set_brackets[0]
                joints.append([self.set_brackets[1]])
            else:
                joints[-1] += [field, ""]
        joints[-1][-1] += self.end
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
        return style.lines(rows.table(), spelled, derived=() if batches.kind == "frames" else MEASURES)

    if style.has_header:
        draft.write((",".join(map(_csv_text, batches.schema.names)) + "\n").encode())
    for block in batches.converted(lines, _SLICE_BYTES, threads):
        draft.write(block)


def strings(texts: Sequence[Hashable]) -> Any:
    return item_labels.to_arrow(list(texts)).cast(pa.large_string())


def concatenate(*pieces: Any) -> Any:
    """Join columns and constant texts, row by row."""
    return pc.binary_join_element_wise(*(_constant(each) if type(each) is str else each for each in (*pieces, "")))


def _constant(text: str) -> Any:
    return strings([text])[0]  # `pa.scalar` would import pandas


def _cells(column: Any, as_json: bool) -> Any:
    """A column of numbers or words as text. Each distinct value is formatted once, since most recur."""
    encoded = column.dictionary_encode()
    values = encoded.dictionary
    texts = values.cast(pa.large_string())
    if pa.types.is_floating(values.type):
        numbers = numpy_view(values.cast(pa.float64()), np.float64)
        # A reader would take a column of "1" for integers. From 1e10 on, Arrow writes an exponent.
        is_whole = wrap(((numbers == np.floor(numbers)) & (abs(numbers) < 1e10)).view(np.int8))
        texts = concatenate(texts, _NOTHING_OR_DECIMAL.take(is_whole))
        if as_json:
            texts = pc.if_else(pc.is_finite(values), texts, _constant("null"))
    elif not pa.types.is_integer(values.type) and not pa.types.is_boolean(values.type):
        texts = strings(list(map(_json_label if as_json else _csv_text, texts.to_pylist())))
    cells = texts.take(encoded.indices)
    return pc.coalesce(cells, _constant("null" if as_json else "")) if cells.null_count else cells


def _json_label(label: Any) -> str:
    if isinstance(label, float) and math.isinf(label):
        return "1e999" if label > 0 else "-1e999"  # JSON has no word for infinity, but parsers round these to it
    return json.dumps(label, ensure_ascii=False)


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


_NOTHING_OR_DECIMAL = strings(["", ".0"])
_RESULT_STYLES = {
    "csv": Style(_csv_label, ", ", ('"[', ']"'), between_cells=",", has_header=True),
    "jsonl": Style(_json_label, ", ", ("[", "]"), between_cells=", ", start="{", end="}\n", is_json=True),
    "fimi": Style(fimi.spell, " ", between_cells=" (", end=")\n", columns=("itemsets", "count")),
}
_BASKET_STYLES = _RESULT_STYLES | {"csv": Style(_basket_label, ","), "fimi": Style(fimi.spell, " ")}
