"""A sheet of a workbook as CSV, so that it is read by the same rules and its rows keep their numbers."""

import csv
import io
import zipfile
from typing import IO, Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from miners.datasets.reading.streams import read_whole
from miners.errors import InputError
from miners.inputs.notes import listed
from miners.runtime.memory import Budget

_BYTES_PER_UNPACKED_BYTE, _BYTES_PER_CELL = 4, 40
_WAYS_OUT = "save the sheet as CSV"


def sheet_as_csv(stream: IO[bytes], name: str | None) -> IO[bytes]:
    rows = _load_rows(io.BytesIO(read_whole(stream, _BYTES_PER_UNPACKED_BYTE)), name)
    first = min((next((at for at, cell in enumerate(row) if cell != ""), len(row)) for row in rows), default=0)
    text = io.StringIO()
    csv.writer(text).writerows(map(_as_shown, row[first:]) for row in rows)
    return io.BytesIO(text.getvalue().encode())


def _load_rows(file: IO[bytes], name: str | None) -> list[list[Any]]:
    budget = Budget()
    if zipfile.is_zipfile(file):  # as all but .xls are
        unpacked = sum(member.file_size for member in zipfile.ZipFile(file).infolist())
        budget.require(_BYTES_PER_UNPACKED_BYTE * unpacked, "the unpacked workbook", _WAYS_OUT)
    file.seek(0)
    try:
        book = CalamineWorkbook.from_filelike(file)
        sheet = _load_sheet(book, _choose_sheet(book, name))
    except CalamineError as error:
        raise InputError(f"cannot be read as a workbook: {error}") from None
    n_cells = (sheet.total_height + 1) * (sheet.total_width + 1)
    budget.require(_BYTES_PER_CELL * n_cells, f"a sheet of {n_cells:,} cells", _WAYS_OUT)
    return sheet.to_python(skip_empty_area=False)


def _load_sheet(book: CalamineWorkbook, name: str) -> CalamineSheet:
    return book.get_sheet_by_name(name, load_merged_cells=False)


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
            found = [name for name in found if _load_sheet(book, name).height] or found[:1]
    if len(found) != 1:
        raise InputError(f"name one of the sheets {listed(names, 20)} with --sheet")
    return found[0]
