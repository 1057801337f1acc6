"""The signs for a one-hot matrix. Its reader asks about amounts and words, as they may first show far down the file."""

from collections.abc import Iterator

from miners.datasets.reading.choosing import Candidate, Sign
from miners.datasets.reading.evidence.sample import SampleColumn, SampleTable, is_mostly
from miners.datasets.reading.spellings import FLAGS
from miners.inputs.names import PERSON, is_named, names_an_id
from miners.inputs.notes import listed

_FEWEST_TELLING_ROWS = 10
_ZEROS = ("0", "0.0", "0,0", "0.00")


def onehot_candidates(table: SampleTable) -> Iterator[Candidate]:
    row_names = _row_names(table)
    columns = [column for column in table.without([*table.keys, *row_names]) if column.counts]
    sign = _sign(table, columns) if len(columns) > 1 else None
    if sign or table.is_told("onehot"):
        yield Candidate({"layout": "onehot"}, "as one-hot", (sign,) if sign else ()) & _without(row_names, table)


def _sign(table: SampleTable, columns: list[SampleColumn]) -> Sign | None:
    others = [column for column in columns if not column.is_plain_flags]
    if not others:
        return Sign(8 if table.has_header else 4, "every cell is 0, 1, true or false")
    if all(column.is_flags for column in others):
        are_only_marks = all(FLAGS[text.casefold()] for column in columns for text in column.counts)
        return Sign(4 if are_only_marks else 1, "every cell is yes, no or the like")
    if table.has_header and (3 * len(others) <= len(columns) or _is_like_amounts(table, columns)):
        return Sign(3, f"it is like a one-hot matrix but for column {listed([column.name for column in others])}")
    return None


def _is_like_amounts(table: SampleTable, columns: list[SampleColumn]) -> bool:
    """Whether most columns are numbers, and most of those are often 0 or empty."""
    numbers = [column for column in columns if column.is_numbers or column.is_plain_flags]
    zeros = {*_ZEROS, ""} if table.body.has_inner_gaps else set(_ZEROS)  # gaps at the ends may be padding
    are_sparse = (is_mostly(map(zeros.__contains__, each.cells), 0.15) for each in numbers)
    return 4 * len(numbers) >= 3 * len(columns) and is_mostly(are_sparse, 0.6)


def _row_names(table: SampleTable) -> list[SampleColumn]:
    """Beside flags, a first or last column of distinct values needs no telling name."""

    def names_rows(column: SampleColumn) -> bool:
        # A few numbers may be amounts.
        is_like_ids = is_named(column.name, PERSON) or (len(column.cells) > 3 and column.counts_up)
        is_telling = len(column.cells) >= _FEWEST_TELLING_ROWS or not column.is_numbers or is_like_ids
        is_at_edge = column in (columns[0], columns[-1])
        return column.is_row_names or (is_at_edge and column.is_distinct and not column.is_flags and is_telling)

    columns = table.without(table.keys)
    return list(filter(names_rows, columns)) if table.options.columns is None else []


def _without(row_names: list[SampleColumn], table: SampleTable) -> Candidate:
    """The best of them gives the IDs."""
    filled = sorted((column for column in row_names if column.counts), key=lambda column: not names_an_id(column.name))
    keys = [] if table.keys else filled[:1]
    ignored = [column.name for column in row_names if column not in keys]
    named = [column.name for column in row_names if column.name]
    pins = ({"transaction": keys[0].name} if keys else {}) | ({"ignore": ignored} if ignored else {})
    return Candidate(pins, notes=(f"left out the row names in column {listed(named)}",) if named else ())
