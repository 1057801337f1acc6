"""All the candidates for rows of delimited text, once it has been split in one way."""

from collections.abc import Iterator

from miners.datasets.reading.choosing import Candidate, Sign
from miners.datasets.reading.evidence.baskets import basket_candidates
from miners.datasets.reading.evidence.columns import column_candidates
from miners.datasets.reading.evidence.header import beginnings, records
from miners.datasets.reading.evidence.sample import Sample
from miners.datasets.reading.options import NO_LISTS, ReadOptions
from miners.errors import InputError
from miners.inputs.names import TRANSACTION, is_named

_IBM = Candidate({"layout": "long", "format": "ibm"}, "as IBM's generator writes")


def row_candidates(sample: Sample, options: ReadOptions, format: str | None, is_numbered: bool) -> list[Candidate]:
    layouts = options.possible_layouts()
    if not len(sample):
        return [Candidate({"layout": layouts[0]}, signs=(Sign(8, "there are no rows"),))]
    if format == "ibm" and options.layout in (None, "long"):
        return [_IBM & Candidate(signs=(Sign(8, "it is in that format"),))]

    found: list[Candidate] = []
    if "baskets" in layouts and options.item is None and options.list_separator in (None, NO_LISTS):
        found += basket_candidates(sample, options, is_numbered)
    if is_numbered and options.layout is None:
        if len(sample) > 1 and all(len(row) > 3 and row[2] == str(len(row) - 3) for row in sample.rows):
            found.append(_IBM & Candidate(signs=(Sign(3, "the third number of each line counts the rest"),)))
        if found and (format in ("fimi", "spmf") or (sample.width > 3 and not sample.repeats_within_rows)):
            return found  # FIMI's rows often have one length, and each number its own position
    errors: list[InputError] = []
    if not found or _may_have_columns(sample):
        found += _with_columns(sample, options, errors)
    if not found:
        raise errors[0] if errors else InputError(f"it has too few columns for --layout {' or '.join(layouts)}")
    return found


def _with_columns(sample: Sample, options: ReadOptions, errors: list[InputError]) -> Iterator[Candidate]:
    for beginning, body, columns in beginnings(sample, options):
        try:
            for candidate in column_candidates(body, columns, beginning.options["header"], options):
                yield candidate & beginning
        except InputError as error:
            errors.append(error)


def _may_have_columns(sample: Sample) -> bool:
    """Whether the rows between a title and a footer have one width, or a header says that they should."""
    names_key = any(is_named(text, TRANSACTION) for row in sample.rows[:3] for text in row[:20])
    return names_key or sample.is_even or records(sample.below(min(3, len(sample) // 4 + 1)), None).is_even
