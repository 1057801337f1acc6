"""Itemsets or rules as an Excel workbook, for people to read."""

import itertools
import math
import shutil
from typing import Any

import pyarrow as pa
import xlsxwriter

from miners.core.display import counted, set_text
from miners.datasets.export.batches import Batches, holds_sets
from miners.datasets.files import Draft, hidden_folder
from miners.errors import TooLargeError
from miners.runtime.progress import Progress

MOST_ROWS = 2**20 - 1  # Excel's limit, less the row of headings
_LONGEST_CELL = 32_767
_LARGEST_NUMBER = {int: 10**15, float: math.inf}  # Excel keeps 15 digits, so a longer ID is written as text
_SLICE_BYTES = 1_000_000
_XML_BYTES_PER_CELL = 80  # the sheet waits on the disk as XML, in two copies, until it is zipped
_NARROWEST, _WIDEST = 13, 60  # characters
_HEADING = {"bold": True, "bottom": 1, "bg_color": "#E8EDF2", "text_wrap": True, "valign": "top"}
_OTHER_FORMATS = "write .csv or .parquet"

_MEANINGS = {  # these columns come first
    "itemsets": "Items that occur together.",
    "antecedents": "If a row of the data holds all of these items ...",
    "consequents": "... then it tends to hold these too.",
    "count": "The number of rows that hold all the items.",
    "support": "The count as a share of all rows.",
    "confidence": "Of the rows that hold the antecedents, the share that also hold the consequents.",
    "lift": "How many times as common the consequents are in those rows as in all. 1 means no connection.",
}


def write_spreadsheet(batches: Batches, draft: Draft) -> None:
    """A sheet of the results, and a sheet that says what its main columns mean."""
    names, kind = batches.schema.names, batches.kind.replace("frames", "rows")
    if batches.kind != "frames":
        names = [name for name in dict.fromkeys([*_MEANINGS, *names]) if name in names]
    # A row takes far longer to write than to find, so all are gathered first, and a refusal comes at once.
    _require_rows(batches.total or 0, kind)
    slices = []
    for rows in batches.converted(lambda rows: rows, _SLICE_BYTES, threads=1):
        _require_rows(batches.n_written, kind)
        slices.append(rows)
    draft.expect(batches.n_written * len(names) * _XML_BYTES_PER_CELL)

    with hidden_folder(draft.folder) as folder:
        book = xlsxwriter.Workbook(folder / "book.xlsx", {"constant_memory": True, "tmpdir": folder, "use_zip64": True})
        sheet = _ResultSheet(book, kind, pa.schema(map(batches.schema.field, names)))
        with sheet.cells.row_data_fh, Progress("writing", batches.n_written) as progress:
            for rows in slices:
                sheet.append(rows.table().select(names))
                progress.show(sheet.n_rows)
            sheet.finish()
            if batches.kind != "frames":
                _add_meanings(book, names, batches)
            book.close()
        with (folder / "book.xlsx").open("rb") as file:
            shutil.copyfileobj(file, draft)


def _require_rows(size: int, kind: str) -> None:
    if size > MOST_ROWS:
        raise TooLargeError(
            f"at least {size:,} {kind} pass Excel's limit of {MOST_ROWS:,} rows: keep fewer, or {_OTHER_FORMATS}"
        )


class _ResultSheet:
    """Rows are written in order, and never kept."""

    def __init__(self, book: Any, kind: str, schema: Any) -> None:
        self.cells, self.n_rows = book.add_worksheet(kind.capitalize()), 0
        self._widths = [max(_NARROWEST, *(len(word) + 4 for word in name.split())) for name in schema.names]
        # With a quote prefix, a cell stays text even after someone has edited it.
        self._text = book.add_format({"quote_prefix": True, "valign": "top", "text_wrap": True})
        self._formats = [
            book.add_format({"num_format": _number_format(field), "valign": "top", "align": "right"})
            for field in schema
        ]
        self.cells.set_row(0, 32)
        for column, field in enumerate(schema):
            is_number = pa.types.is_integer(field.type) or pa.types.is_floating(field.type)
            self._write_text(
                column, field.name, book.add_format(_HEADING | {"align": "right" if is_number else "left"})
            )
        self.cells.freeze_panes(1, len(list(itertools.takewhile(holds_sets, schema))))

    def append(self, table: Any) -> None:
        for values in zip(*(column.to_pylist() for column in table.columns), strict=True):
            self.n_rows += 1
            for column, value in enumerate(values):
                if type(value) in (int, float) and abs(value) < _LARGEST_NUMBER[type(value)]:
                    self.cells.write_number(self.n_rows, column, value, self._formats[column])
                elif value in (math.inf, -math.inf):  # Excel has no such number, but sorts text after all numbers
                    self._write_text(column, "∞" if value > 0 else "-∞", self._formats[column])
                elif value is not None and value == value:
                    text = set_text(value) if isinstance(value, list) else str(value)
                    self._widths[column] = max(self._widths[column], len(text) + 2)
                    self._write_text(column, text, self._text)

    def finish(self) -> None:
        for column, width in enumerate(self._widths):
            self.cells.set_column(column, column, min(width, _WIDEST))
        self.cells.autofilter(0, 0, self.n_rows, len(self._widths) - 1)

    def _write_text(self, column: int, text: str, style: Any) -> None:
        if len(text) > _LONGEST_CELL:
            raise TooLargeError(f"a set passes Excel's limit of {_LONGEST_CELL:,} characters a cell: {_OTHER_FORMATS}")
        if text.startswith("<r>"):  # XlsxWriter would take it for its own markup, unless it is given in pieces
            self.cells.write_rich_string(self.n_rows, column, text[:1], text[1:2], text[2:], style)
        else:
            self.cells.write_string(self.n_rows, column, text, style)


def _number_format(field: Any) -> str:
    """How a column is shown. Its cells hold the full numbers."""
    if pa.types.is_integer(field.type):
        return "#,##0" if field.name.endswith("count") else "0"
    if field.name.endswith("support"):
        return "[=0]0%;[<0.0001]0.0000%;0.00%"
    if field.name.startswith("confidence"):
        return "[=0]0%;[<0.001]0.0000%;0.0%"
    if field.name.endswith("p value"):
        return "[<0.001]0.0E+00;0.000"
    return "0.00000" if field.name == "leverage" else "#,##0.00"


def _add_meanings(book: Any, names: list[str], batches: Batches) -> None:
    sheet, bold = book.add_worksheet("About"), book.add_format({"bold": True})
    found = counted(batches.n_written, batches.kind.removesuffix("s"))
    sheet.write_string(0, 0, f"{found}, counted in {counted(batches.n_rows, 'row')} of data.")
    for row, name in enumerate(filter(_MEANINGS.__contains__, names), 2):
        sheet.write_string(row, 0, name, bold)
        sheet.write_string(row, 1, _MEANINGS[name])
    sheet.set_column(0, 0, 16)
    sheet.set_column(1, 1, 90)
