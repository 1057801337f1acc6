"""The candidates that need columns, gathered from the module of each layout."""

from collections.abc import Iterator

from miners.datasets.reading.choosing import Candidate, Sign
from miners.datasets.reading.evidence.lists import list_candidates
from miners.datasets.reading.evidence.long import long_candidates
from miners.datasets.reading.evidence.onehot import onehot_candidates
from miners.datasets.reading.evidence.sample import Sample, SampleColumn, SampleTable
from miners.datasets.reading.evidence.table import table_candidates
from miners.datasets.reading.options import ReadOptions
from miners.inputs.grid import chosen_positions

_PROPOSERS = {
    "table": table_candidates,
    "onehot": onehot_candidates,
    "long": long_candidates,
    "baskets": list_candidates,
}


def column_candidates(
    body: Sample, columns: list[SampleColumn], has_header: bool, options: ReadOptions
) -> Iterator[Candidate]:
    """An error means that the options name a column that these are without."""
    used = chosen_positions([column.name for column in columns], options.wanted_columns(), options.ignore)
    table = SampleTable(body, [columns[position] for position in used], has_header, options)
    n_misfits = sum(len(row) < len(columns) or any(row[len(columns) :]) for row in body.rows)
    misfits = Candidate(signs=(Sign(-2, "some rows do not fit the columns"),) * (10 * n_misfits > len(body)))
    for layout in options.possible_layouts():
        yield from (candidate & misfits for candidate in _PROPOSERS[layout](table))
