"""Orange's .tab: three header lines give each column's name, type and role."""

import re
from typing import TYPE_CHECKING

from miners.datasets.reading.splitting import Dialect
from miners.datasets.reading.text import Text
from miners.inputs.notes import listed

if TYPE_CHECKING:
    from miners.datasets.reading.declared import DeclaredFile

_TYPE = re.compile(r"[cdst]|continuous|discrete|string|text|time|basket")
_ROLE = re.compile(r"(([cmiw]|class|meta|ignore|weight|\S+=\S+)( |$))*")
_NO_ITEMS = {"m", "i", "w", "meta", "ignore", "weight"}


def is_orange(text: Text) -> bool:
    """A type may also be empty, or list a column's values between spaces."""
    lines = text.first_lines(0, 3).decode().split("\n")
    if len(lines) < 4 or "\t" not in lines[0]:
        return False
    types, roles = ([cell.strip() for cell in line.split("\t")] for line in lines[1:3])
    are_types = any(map(_TYPE.fullmatch, types)) and all(
        _TYPE.fullmatch(kind) or " " in kind or not kind for kind in types
    )
    return are_types and all(map(_ROLE.fullmatch, roles)) and (not all(roles) or any(len(role) > 1 for role in roles))


def open_orange(text: Text, keeps_all: bool) -> "DeclaredFile":
    """Columns that Orange would not learn from are left out, unless `keeps_all`."""
    from miners.datasets.reading.cells import read_cells
    from miners.datasets.reading.declared import DeclaredFile

    lines = [*text.first_lines(0, 3).decode().split("\n"), "", ""]
    names = [cell.strip() for cell in lines[0].rstrip().split("\t")]
    types, roles = ([cell.strip() for cell in line.split("\t")] + [""] * len(names) for line in lines[1:3])
    text.skip(3)
    is_nominal = [kind not in ("", "c", "continuous", "t", "time") for kind in types]
    file = DeclaredFile.of_cells(read_cells(text, Dialect(ord("\t"), False)), names, is_nominal)
    kept = [at for at in range(len(names)) if keeps_all or _NO_ITEMS.isdisjoint(roles[at].split())]
    if len(kept) < len(names):
        file.grid, file.first_rows = file.grid.at(kept), file.first_rows.at(kept)
        file.notes.add(
            f"left out column {listed([name for name in names if name not in file.grid.names])}, as its role says"
        )
    return file
