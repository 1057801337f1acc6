"""The form in which the programs of the FIMI workshops give itemsets: a line such as `1 4 7 (25)` for each."""

import os
import re
from collections.abc import Hashable
from pathlib import Path
from typing import Any

from miners import labels as item_labels
from miners.errors import InputError
from miners.runtime.arrays import Int64s

_LINE = r"^(?P<items>.*)\((?P<count>\d{1,18})\)$"
_PLAIN_INTEGER = r"^(0|-?[1-9]\d{0,17})$"  # what prints back as it was written, so not 007


def spell(label: Hashable) -> str:
    """A label as it stands in a line. One that a reader would split is refused."""
    text = item_labels.text(label)
    if not (text.isprintable() and re.fullmatch(r'[^ ,;|"]+', text)):
        raise InputError(f"FIMI's form cannot hold the item {text!r}: write .parquet or .jsonl")
    return text


def parse_itemsets(path: str | os.PathLike[str]) -> tuple[Any, Int64s]:
    """A file's sets, as an Arrow array of lists, and their counts. The labels are integers if all look like one.

    Blank lines and the empty set, which some programs list, are left out.
    """
    import pyarrow as pa
    import pyarrow.compute as pc

    try:
        text = pa.scalar(Path(path).read_text("utf-8-sig"), pa.large_string())
    except UnicodeDecodeError as error:
        raise InputError(f"byte {error.start:,} is not UTF-8 text") from None
    lines = pc.utf8_trim_whitespace(pc.split_pattern(text, "\n").values)
    parsed = pc.extract_regex(lines, _LINE)
    if (wrong := pc.index(pc.and_(parsed.is_null(), pc.not_equal(lines, "")), True).as_py()) >= 0:
        raise InputError(f"line {wrong + 1} is not of the form `1 4 7 (25)`: {lines[wrong].as_py()[:60]!r}")
    items, counts = parsed.drop_null().flatten()
    items = pc.utf8_trim_whitespace(items)
    has_items = pc.not_equal(items, "")
    sets = pc.utf8_split_whitespace(items.filter(has_items))
    if pc.all(pc.match_substring_regex(sets.values.unique(), _PLAIN_INTEGER), min_count=0).as_py():
        sets = sets.cast(pa.list_(pa.int64()))
    return sets, counts.filter(has_items).cast(pa.int64()).to_numpy()
