"""Telling a file of results from one of data, without reading all of it."""

import re
from pathlib import Path

_FIRST_LINE = re.compile(rb'(\{")?(itemsets|antecedents)[,"]|.* \(\d+\)$')
_LONGEST_LINE = 1 << 20


def holds_results(file: Path) -> bool:
    if file.suffix.lower() == ".parquet":
        import pyarrow as pa
        import pyarrow.parquet as pq

        try:
            return bool({"itemsets", "antecedents"} & set(pq.read_schema(file).names))
        except (pa.ArrowException, OSError):
            return False
    with file.open("rb") as stream:
        return bool(_FIRST_LINE.match(stream.readline(_LONGEST_LINE)))
