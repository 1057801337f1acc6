"""Where the columns begin, and whether their first row names them."""

from collections.abc import Iterator, Sequence

from miners.datasets.reading.choosing import Candidate, Sign
from miners.datasets.reading.evidence.sample import Sample, SampleColumn
from miners.datasets.reading.options import ReadOptions
from miners.datasets.reading.spellings import DATE_OR_TIME, FLAGS, NUMBER, is_like_footer, split_list
from miners.inputs.grid import NO_VALUE
from miners.inputs.names import ITEM, PERSON, TRANSACTION, is_named, names_an_id

MOST_TITLE_ROWS = 10

_FEWEST_TELLING_ROWS = 10


def column_names(header: Sequence[str], body: Sample) -> list[str]:
    """R writes no name above its row names, not even an empty one."""
    lacks_first = len(body) > 1 and len(header) == body.width - 1 and body.column(0).is_distinct
    return ["", *header] if lacks_first and body.column(body.width - 1).counts else list(header)


def records(sample: Sample, header: Sequence[str] | None) -> Sample:
    """The rows without those that may be a footer, and without a few copies of the header."""
    stop = len(sample)
    while stop > 1 and sample.width > 1 and is_like_footer(sample.rows[stop - 1]):
        stop -= 1
    if stop > 2 and not sample.rows[stop - 1][0] and all(row[0] for row in sample.rows[: stop - 1]):
        stop -= 1  # totals below a column of row names
    drops_copies = 0 < 5 * sample.rows.count(list(header or ())) <= len(sample)
    if stop == len(sample) and not drops_copies:
        return sample
    return sample.where([not (drops_copies and row == header) for row in sample.rows[:stop]])


def columns_of(body: Sample, names: Sequence[str]) -> list[SampleColumn]:
    """Of the rows that are wide enough."""
    rows = [row for row in body.rows if len(row) >= len(names)]
    columns = zip(*rows, strict=False) if rows else [()] * len(names)
    return [SampleColumn(name, cells) for name, cells in zip(names, columns, strict=False)]


def beginnings(sample: Sample, options: ReadOptions) -> Iterator[tuple[Candidate, Sample, list[SampleColumn]]]:
    """The ways in which columns may begin: each with the rows below the header, and their columns."""
    top = 0 if options.skip is not None or options.header is False else _first_full_row(sample)
    body = records(sample.below(top + 1 + (options.subheader or 0)), sample.rows[top])
    names = column_names(sample.rows[top], body)
    while len(names) > 1 and not names[-1] and not body.column(len(names) - 1).counts:
        names.pop()  # a separator at the end of each line
    columns = columns_of(body, names)
    sign = header_sign(columns, sample.lines[top]) if options.header is None else Sign(0, "as given")

    if sign.weight == 0 and options.possible_layouts() == ["table"] and not NUMBER.fullmatch(names[-1]):
        sign = Sign(2, "a table's items are named by its header")
    if options.header is not False:
        notes = (f"skipped {top} line{'s' * (top > 1)} above the header",) if top else ()
        doubts = (sign,) if sign.weight <= 0 and options.header is None else ()
        with_header = Candidate({"header": True, "skip": sample.lines[top] - 1}, "", doubts, notes=notes)
        if sign.weight > 0 and options.subheader is None and _is_second_header(body, columns):
            twice = Sign(0, f"line {body.lines[0]} looks like a second header, as none of its values comes again")
            yield (
                with_header & Candidate({"subheader": 0}, f"with line {body.lines[0]} as a record"),
                body,
                columns,
            )
            without = {"header": True, "skip": sample.lines[top] - 1, "subheader": 1}
            yield (
                Candidate(without, f"without line {body.lines[0]}", (twice,)),
                body.below(1),
                columns_of(body.below(1), names),
            )
        elif sign.weight > -4:
            yield with_header & Candidate({}, "with a header" * (sign.weight < 2)), body, columns
    if not options.header and sign.weight < 4:
        body = records(sample, None)
        width = body.width - (body.width > 1 and not body.column(body.width - 1).counts)
        against = Sign(min(0, -sign.weight), f"line {sample.lines[0]} may be a record")
        without_header = Candidate({"header": False, "skip": sample.lines[0] - 1}, "without a header", (against,))
        yield without_header, body, columns_of(body, [str(position + 1) for position in range(width)])


def header_sign(columns: Sequence[SampleColumn], line: int) -> Sign:
    """How likely the columns' names are names, from -4 if they are surely a record to 4 if they surely are."""
    named = [column for column in columns if column.name]
    names = [str(column.name) for column in named]
    if len(names) > 2 and names in ([str(first + step) for step in range(len(names))] for first in (0, 1)):
        return Sign(
            4 if any(column.is_flags or not column.is_numbers for column in named) else 0,
            f"line {line} counts the columns",
        )
    n_recurring = sum(map(_name_recurs, named))
    if 2 * n_recurring >= len(named) or (
        names and all(name.casefold() in FLAGS for name in names) and len(set(names)) < len(names)
    ):
        return Sign(-4, f"the values of line {line} come again")
    if any(map(_name_is_of_another_kind, named)):
        return Sign(4, f"line {line} has words above numbers or lists")
    if not n_recurring and any(is_named(name, TRANSACTION, ITEM, PERSON) or names_an_id(name) for name in names):
        return Sign(4, f"line {line} has the names of columns")
    if n_recurring or any(NUMBER.fullmatch(name) or DATE_OR_TIME.fullmatch(name) for name in names):
        n_new = sum(column.is_categories and not _name_recurs(column) for column in named)
        return Sign(2 if n_new > 3 * max(n_recurring, 1) else -3, f"line {line} is in part like the other rows")
    if any(column.has_repeats for column in named):
        return Sign(
            4 if sum(column.is_categories for column in named) > 1 else 2, f"no value of line {line} comes again"
        )
    return Sign(0, f"line {line} may name the columns")


def _name_recurs(column: SampleColumn) -> bool:
    name = str(column.name)
    if name in column.counts or not (style := column.list_style):
        return name in column.counts
    items = {item for entries in column.lists(style) for item in entries}
    is_list = style.has_brackets and name[-1] in ")]}"
    return is_list or not items.isdisjoint(split_list(name, style))


def _name_is_of_another_kind(column: SampleColumn) -> bool:
    name = str(column.name)
    if not column.counts or name.casefold() in NO_VALUE or _name_recurs(column):
        return False
    if column.is_flags:
        return name.casefold() not in FLAGS
    if column.is_numbers:
        return not NUMBER.fullmatch(name)
    return bool(column.list_style and column.list_style.has_brackets)


def _first_full_row(sample: Sample) -> int:
    """The first row that is about as full as the rest are wide. Those above it do not fit the columns."""
    n_used = sum(bool(values) for values in sample.below(1).values_by_position[: sample.width])
    needed = n_used - 1 if n_used > 2 else n_used  # an index has no name
    for row, texts in enumerate(sample.rows[:MOST_TITLE_ROWS]):
        names_long_columns = any(is_named(text, TRANSACTION) for text in texts[:20]) and any(
            is_named(text, ITEM) for text in texts
        )
        is_index_and_one = len(texts) == 2 and not texts[0] and sample.below(row + 1).column(0).is_distinct
        if (
            names_long_columns
            or is_index_and_one
            or (len(texts) >= sample.width - 1 and sum(map(bool, texts)) >= needed)
        ):
            return row
    return 0


def _is_second_header(body: Sample, columns: Sequence[SampleColumn]) -> bool:
    """A row of units or of further names would pass for a record of rare categories."""
    if len(body) > 2 and not any(column.cells[0] in column.counts for column in columns if column.cells):
        return all(body.baskets[1:])
    if len(columns[0].cells) < _FEWEST_TELLING_ROWS:
        return False
    filled = [column for column in columns if column.cells[0] in column.counts]
    if any(column.counts[column.cells[0]] > 1 for column in filled):
        return False
    rest = [SampleColumn(column.cells[0], column.cells[1:]) for column in filled]
    return any(map(_name_is_of_another_kind, rest)) or sum(4 * len(each.counts) < len(body) for each in rest) > 1
