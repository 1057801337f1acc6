"""A sheet of a workbook as CSV, so that it is read by the same rules and its rows keep their numbers."""

import csv
import io
from typing import IO

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from miners.errors import InputError
from miners.inputs.grid import listed


def sheet_as_csv(stream: IO[bytes], sheet: str | None) -> IO[bytes]:
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(stream.read()))
        rows = book.get_sheet_by_name(_choose_sheet(book, sheet), load_merged_cells=False).to_python(
            skip_empty_area=False
        )
    except CalamineError as error:
        raise InputError(f"cannot be read as a workbook: {error}") from None
    first = min((next((at for at, cell in enumerate(row) if cell != ""), len(row)) for row in rows), default=0)
    text = io.StringIO()
    csv.writer(text).writerows(map(_as_shown, row[first:]) for row in rows)
    return io.BytesIO(text.getvalue().encode())


def _as_shown(cell: object) -> object:
    """A workbook holds every number as a float."""
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell


def _choose_sheet(book: CalamineWorkbook, wanted: str | None) -> str:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    if wanted is not None:
        found = [name for name in names if name.casefold() == str(wanted).casefold()]
    else:
        found = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
        if len(found) > 1:
            found = [name for name in found if book.get_sheet_by_name(name, load_merged_cells=False).height] or found[
                :1
            ]
    if len(found) != 1:
        raise InputError(f"name one of the sheets {listed(names, 20)} with --sheet")
    return found[0]
