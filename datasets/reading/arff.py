"""Weka's ARFF, dense or sparse."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa

from miners.datasets.reading.body import grid_of
from miners.datasets.reading.cells import Cells, read_cells
from miners.datasets.reading.detection import layout_of_grid
from miners.datasets.reading.layouts import read_grid
from miners.datasets.reading.options import Reading, ReadOptions
from miners.datasets.reading.streams import Text
from miners.errors import InputError
from miners.inputs.codes import MISSING
from miners.inputs.grid import Column, Grid, listed
from miners.runtime.memory import Budget

_WORD = r"""('(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|[^\s{},]+)"""
_ATTRIBUTE = re.compile(rf"\s*@attribute\s+{_WORD}\s*(?:\{{\s*{_WORD}|\w)", re.IGNORECASE)
_SPARSE_ENTRY = re.compile(rf"\{{?\s*(?:(\d+)\s+{_WORD})?\s*\}}?")
_DATA = re.compile(r"^[ \t]*@data\b", re.IGNORECASE | re.MULTILINE)


def is_arff(lines: list[str]) -> bool:
    return next((line for line in lines if line[0] != "%"), "").lstrip().lower().startswith("@relation")


def read_arff(text: Text, layout: str | None, options: ReadOptions) -> Reading:
    if layout == "baskets":
        raise InputError("an ARFF file has columns, so its layout is table, onehot or long")
    names, first_values = _read_attributes(text)
    cells = read_cells(text, ",", is_arff=True)
    if len(cells) and cells.row_texts(0)[0].startswith("{"):
        cells = _made_dense(cells, [value or "0" for value in first_values])

    def grid_over(rows: Cells) -> Grid:
        grid = grid_of(rows, names, question_mark_is_missing=True)

        def column_at(position: int) -> Column:
            return replace(grid.column_at(position), is_categorical=first_values[position] is not None)

        return replace(grid, column_at=column_at)

    return read_grid(grid_over(cells), layout or layout_of_grid(grid_over(cells.sample()), options) or "table", options)


def _read_attributes(text: Text) -> tuple[list[str], list[str | None]]:
    """Each attribute's name, and its first value if it is nominal. Moves `text` on to the data."""
    names, first_values, data = [], [], None
    while text.head and not data:
        data = _DATA.search(text.head)
        lines = text.head[: data.start() if data else None].split("\n")[:-1]
        for number, line in enumerate(lines, text.first_line):
            if attribute := _ATTRIBUTE.match(line):
                names.append(_unquoted(attribute[1]))
                first_values.append(attribute[2] and _unquoted(attribute[2]))
            elif line.lstrip().lower().startswith("@attribute"):
                raise InputError(f"line {number} does not give an attribute's name and type")
        text.skip(len(lines) + bool(data))
    if not data or not names:
        raise InputError("an ARFF file needs @attribute lines and then a line with @data")
    return names, first_values


def _unquoted(word: str) -> str:
    return re.sub(r"\\(.)", r"\1", word[1:-1]) if word[0] in "'\"" else word


def _made_dense(cells: Cells, defaults: list[str]) -> Cells:
    """Fill in rows such as {1 t, 4 high}. What they leave out is 0, or a nominal attribute's first value."""
    n_cells = len(cells) * len(defaults)
    Budget().require(12 * n_cells, f"a table of {n_cells:,} cells", "save the data as baskets")
    entries = [_SPARSE_ENTRY.fullmatch(text) for text in cells.texts.to_pylist()]
    if bad := cells.first_use(np.array([not entry or int(entry[1] or 0) >= len(defaults) for entry in entries])):
        raise InputError(f"line {bad[0]}: {listed([bad[1]])} is not an attribute's number and a value")

    texts = {text: code for code, text in enumerate(dict.fromkeys(defaults))}
    dense = np.tile(np.array([texts[default] for default in defaults], np.int32), (len(cells), 1))
    position_of, code_of = np.full((2, len(entries) + 1), MISSING, np.int32)
    for index, entry in enumerate(entries):
        if entry and entry[1]:
            position_of[index], code_of[index] = int(entry[1]), texts.setdefault(_unquoted(entry[2]), len(texts))
    is_entry = position_of[cells.codes] != MISSING
    rows, given = np.repeat(np.arange(len(cells)), cells.widths)[is_entry], cells.codes[is_entry]
    dense[rows, position_of[given]] = code_of[given]
    offsets = np.arange(len(cells) + 1, dtype=np.int64) * len(defaults)
    return Cells(offsets, dense.ravel(), cells.lines, pa.array(list(texts), pa.large_string()))
