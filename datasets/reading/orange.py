"""Orange's .tab and CSV: three header lines give each column's name, type and role."""

import csv
import re
from typing import TYPE_CHECKING

from miners.datasets.reading.splitting import Dialect
from miners.datasets.reading.text import TextBlocks
from miners.inputs.notes import listed

if TYPE_CHECKING:
    from miners.datasets.reading.declared import DeclaredFile

_TYPE = re.compile(r"[cdst]|continuous|discrete|string|text|time|basket", re.IGNORECASE)
_ROLE = re.compile(r"(([cmiw]|class|meta|ignore|weight|\S+=\S+)( |$))*")
_WORDS = {"continuous", "discrete", "string", "class", "meta"}
_NO_ITEMS = {"m", "i", "w", "meta", "ignore", "weight"}


def is_orange(text: TextBlocks, dialect: Dialect) -> bool:
    """A type may also be empty, or list a column's values between spaces."""
    names, types, roles = _header(text, dialect)
    # Baskets of single letters may look alike, so only between tabs are Orange's abbreviations enough.
    is_spelled_out = any(word in _WORDS for word in [*types, *roles])
    has_records = text.first_lines(0, 4).count(b"\n") > 3
    if len(names) < 2 or not has_records or not (is_spelled_out or dialect.separator == ord("\t")):
        return False
    are_types = all(_TYPE.fullmatch(kind) or " " in kind or not kind for kind in types)
    are_types &= any(map(_TYPE.fullmatch, types)) or (is_spelled_out and not all(roles))
    return are_types and all(map(_ROLE.fullmatch, roles)) and (is_spelled_out or not all(roles) or not roles)


def _header(text: TextBlocks, dialect: Dialect) -> list[list[str]]:
    lines = [*text.first_lines(0, 3).decode().split("\n"), "", ""][:3]
    rows = (next(csv.reader([line[: csv.field_size_limit()]], delimiter=chr(dialect.separator))) for line in lines)
    return [[cell.strip() for cell in row] for row in rows]


def open_orange(text: TextBlocks, dialect: Dialect, keeps_all: bool) -> "DeclaredFile":
    """Columns that Orange would not learn from are left out, unless `keeps_all`."""
    from miners.datasets.reading.cells import read_cells
    from miners.datasets.reading.declared import DeclaredFile

    names, types, roles = _header(text, dialect)
    while names and not names[-1]:
        names.pop()
    types, roles = types + [""] * len(names), roles + [""] * len(names)
    text.skip(3)
    is_nominal = [kind.lower() not in ("", "c", "continuous", "t", "time") for kind in types]
    file = DeclaredFile.of_cells(read_cells(text, dialect), names, is_nominal)
    kept = [at for at in range(len(names)) if keeps_all or _NO_ITEMS.isdisjoint(roles[at].split())]
    if len(kept) < len(names):
        file.grid, file.first_rows = file.grid.at(kept), file.first_rows.at(kept)
        file.notes.add(
            f"left out column {listed([name for name in names if name not in file.grid.names])}, as its role says"
        )
    return file
