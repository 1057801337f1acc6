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
_ROLE = re.compile(r"(([cmiw]|class|meta|ignore|weight|\S[^\s=]*=\S+)( |$))*")
_WORDS = {"continuous", "discrete", "string", "class", "meta"}
_NO_ITEMS = {"m", "i", "w", "meta", "ignore", "weight"}
_MOST_HEADER_LINES = 12


def is_orange(text: TextBlocks, dialect: Dialect) -> bool:
    """A type may also be empty, or list a column's values between spaces."""
    top = text.first_lines(0, _MOST_HEADER_LINES)
    if dialect.separator != ord("\t") and not any(word.encode() in top for word in _WORDS):
        return False
    names, types, roles, n_lines = _header(text, dialect)
    # Baskets of single letters may look alike, so only between tabs are Orange's abbreviations enough.
    is_spelled_out = any(word in _WORDS for word in [*types, *roles])
    has_records = text.first_lines(0, n_lines + 1).count(b"\n") > n_lines
    if len(names) < 2 or not has_records or not (is_spelled_out or dialect.separator == ord("\t")):
        return False
    are_types = all(_TYPE.fullmatch(kind) or " " in kind or not kind for kind in types)
    are_types &= any(map(_TYPE.fullmatch, types)) or (is_spelled_out and not all(roles))
    return are_types and all(map(_ROLE.fullmatch, roles)) and (is_spelled_out or not all(roles) or not roles)


def _header(text: TextBlocks, dialect: Dialect) -> tuple[list[str], list[str], list[str], int]:
    """The names, types and roles, and the number of lines that they take up together with any empty ones."""
    lines = [*text.first_lines(0, _MOST_HEADER_LINES).decode().split("\n"), "", ""]
    cut = (line[: csv.field_size_limit()] for line in lines)
    rows = [[cell.strip() for cell in next(csv.reader([line], delimiter=chr(dialect.separator)))] for line in cut]
    filled = [at for at, row in enumerate(rows) if any(row)]
    names = filled[0] if filled else 0

    def line_after(previous: int, pattern: re.Pattern[str]) -> int:
        """A header line may itself be empty, so empty lines are passed over only for one that is unmistakable."""
        at = next((at for at in filled if at > previous), previous + 1)
        is_spelled_out = not _WORDS.isdisjoint(rows[at]) or (pattern is _TYPE and all(rows[at]))
        fits = all(pattern.fullmatch(cell) for cell in rows[at] if cell)
        return at if is_spelled_out and fits else previous + 1

    types = line_after(names, _TYPE)
    roles = line_after(types, _ROLE)
    return rows[names], rows[types], rows[roles], roles + 1


def open_orange(text: TextBlocks, dialect: Dialect, keeps_all: bool) -> "DeclaredFile":
    """Columns that Orange would not learn from are left out, unless `keeps_all`."""
    from miners.datasets.reading.cells import read_cells
    from miners.datasets.reading.declared import DeclaredFile

    names, types, roles, n_lines = _header(text, dialect)
    while names and not names[-1]:
        names.pop()
    types, roles = types + [""] * len(names), roles + [""] * len(names)
    text.skip(n_lines)
    is_nominal = [kind.lower() not in ("", "c", "continuous", "t", "time") for kind in types]
    file = DeclaredFile.of_cells(read_cells(text, dialect), names, is_nominal)
    kept = [at for at in range(len(names)) if keeps_all or _NO_ITEMS.isdisjoint(roles[at].split())]
    if len(kept) < len(names):
        file.grid, file.first_rows = file.grid.at(kept), file.first_rows.at(kept)
        file.notes.add(
            f"left out column {listed([name for name in names if name not in file.grid.names])}, as its role says"
        )
    return file
