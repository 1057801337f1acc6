"""Results and transactions as files. These are the parts of the formats that writing and reading back share."""

import os
from pathlib import Path

from miners.errors import InputError

FORMAT_VERSION = 1
METADATA_KEY = b"miners"
ITEM_COLUMNS = {"itemsets": ("itemsets",), "rules": ("antecedents", "consequents")}

_FORMATS = {".csv": "csv", ".jsonl": "jsonl", ".parquet": "parquet", ".dat": "fimi", ".fimi": "fimi", ".txt": "fimi"}


def format_of(path: str | os.PathLike[str], kind: str) -> str:
    """The format that the extension names, if it can hold this kind of content."""
    known = {extension: format for extension, format in _FORMATS.items() if (kind, format) != ("rules", "fimi")}
    extension = Path(path).suffix.lower()
    if extension not in known:
        raise InputError(f"{path}: a file of {kind} must end in one of {', '.join(known)}")
    return known[extension]
