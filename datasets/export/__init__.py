"""Results and transactions as files. These are the parts of the formats that writing and reading back share."""

import os
from pathlib import Path

from miners.errors import InputError

FORMAT_VERSION = 1
METADATA_KEY = b"miners"
ITEM_COLUMNS = {"itemsets": ("itemsets",), "rules": ("antecedents", "consequents")}

_TABLES = {".csv": "csv", ".jsonl": "jsonl", ".parquet": "parquet"}
_FIMI = dict.fromkeys([".dat", ".fimi", ".txt"], "fimi")
_SHEET = {".xlsx": "xlsx"}
_FORMATS = {
    "itemsets": _TABLES | _SHEET | _FIMI,
    "rules": _TABLES | _SHEET,
    "transactions": _TABLES | _FIMI,
    "frames": _TABLES | _SHEET,
}


def format_of(path: str | os.PathLike[str], kind: str) -> str:
    """The format that the extension names, if it can hold this kind of content."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"expected the path of a file of {kind}, not {type(path).__name__}")
    known, extension = _FORMATS[kind], Path(path).suffix.lower()
    if extension not in known:
        content = "a table" if kind == "frames" else f"a file of {kind}"
        raise InputError(f"{path}: {content} must end in one of {', '.join(known)}")
    return known[extension]
