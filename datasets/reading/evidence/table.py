"""The signs for a table of categories."""

from collections.abc import Iterator

from miners.datasets.reading.choosing import Candidate, Sign
from miners.datasets.reading.evidence.basket_top import slots_in
from miners.datasets.reading.evidence.sample import SampleColumn, SampleTable, is_mostly
from miners.inputs.names import ITEM, TRANSACTION

_FEWEST_TELLING_ROWS = 8


def table_candidates(table: SampleTable) -> Iterator[Candidate]:
    columns = [column for column in table.without(table.keys) if not column.is_row_names]
    if len(columns) > 1 or table.is_told("table") or (table.has_header and table.options.columns is not None):
        # Without names, columns that share their values may be baskets of one length.
        is_guess = not table.has_header and not table.is_told("table") and table.body.draws_on_one_stock
        yield Candidate({"layout": "table"}, "as a table of categories", tuple(_signs(table, columns)), is_guess)


def _signs(table: SampleTable, columns: list[SampleColumn]) -> Iterator[Sign]:
    body, categories = table.body, [column for column in columns if column.is_categories]
    words = [column for column in categories if not column.is_numbers and not column.is_plain_flags]
    has_measures = table.has_header and body.has_measures
    if len(body) >= _FEWEST_TELLING_ROWS and (has_measures or any(len(column.counts) > 1 for column in categories)):
        if is_mostly((column.is_categories or column.is_numbers for column in columns), 0.6):
            yield Sign(2, "its columns hold categories or measures")
        # A handful of words may be yes and no in some language.
        vocabulary = {text.casefold() for column in words for text in column.counts}
        if len(columns) > 2 and len(words) > 1 and len(vocabulary) > 4:
            yield Sign(2, "its columns each repeat a few words")

    has_own_names = table.has_header and not slots_in([str(column.name) for column in table.columns])
    columns_differ = has_own_names and not (body.is_ragged or body.draws_on_one_stock)
    if body.is_like_items and len(words) == len(categories) and not columns_differ:
        yield Sign(-4, "values wander among the columns")
    elif body.is_ragged and not body.has_inner_gaps and not table.has_header:
        yield Sign(-2, "its rows are padded")

    if table.named(ITEM) or table.keys or any(column.has_repeats for column in table.named(TRANSACTION)):
        yield Sign(-2, "its columns are named like those of a long table")
    elif len(columns) == 2 and columns[0].may_be_key and columns[0].is_in_runs:
        yield Sign(-2, "its first column is like a key")
