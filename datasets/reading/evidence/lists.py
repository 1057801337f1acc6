"""The signs that each cell of one column lists a basket."""

import itertools
from collections.abc import Iterator

from miners.datasets.reading.choosing import Candidate, Sign
from miners.datasets.reading.evidence.sample import SampleColumn, SampleTable, is_mostly
from miners.datasets.reading.options import NO_LISTS
from miners.datasets.reading.spellings import ListStyle
from miners.inputs.names import ITEM, TRANSACTION, is_named, names_an_id
from miners.inputs.notes import listed

_BRACKETED, _LIKELY, _POSSIBLE, _UNLIKELY = 7, 5, 2, 0
_MARKS_IN_NAMES = {"+": "+", "/": "/", " ": "space"}  # which may part items too, and so are only offered
_FEWEST_TELLING_LISTS = 20


def list_candidates(table: SampleTable) -> Iterator[Candidate]:
    options = table.options
    if options.item is not None:
        column = table.column(options.item)
        yield _candidate(table, column, max(_POSSIBLE, _weigh(column, column.list_style, is_expected=True)))
    elif options.list_separator is None:
        for candidate in _unasked_candidates(table):
            # Someone who names the layout and the separator has said what the items are.
            is_overruled = options.layout and (
                candidate.is_guess or (options.separator and candidate.score < _BRACKETED)
            )
            yield from () if is_overruled else [candidate]
    elif options.list_separator != NO_LISTS:
        marked = [column for column in table.columns if options.list_separator in "".join(column.counts)]
        yield from (_candidate(table, column, _LIKELY) for column in marked or table.columns[-1:])


def _unasked_candidates(table: SampleTable) -> Iterator[Candidate]:
    """Beside columns of categories, a list may be just one of a survey's answers."""
    n_categories = sum(column.is_categories for column in table.columns)
    for column in table.columns:
        is_expected = len(table.columns) <= 2 or is_named(column.name, ITEM, TRANSACTION)
        if weight := _weigh(column, column.list_style, is_expected):
            is_only_source = is_expected or n_categories == column.is_categories
            yield _candidate(table, column, weight) & Candidate(is_guess=weight < _LIKELY or not is_only_source)
        elif is_expected and not (column.list_style or column.is_numbers):
            words = (word for mark, word in _MARKS_IN_NAMES.items() if _weigh(column, ListStyle(mark, False), False))
            if word := next(words, None):
                yield _candidate(table, column, _POSSIBLE) & Candidate({"list_separator": word}, is_guess=True)


def _candidate(table: SampleTable, column: SampleColumn, weight: int) -> Candidate:
    signs = [Sign(weight, f"column {listed([column.name])} may hold lists")]
    keys = table.keys or table.named(TRANSACTION)
    if weight < _BRACKETED and any(key.has_repeats and key is not column for key in keys):
        signs.append(Sign(-3, "transactions have several rows"))
    others = table.without([column])
    ids = [each for each in others if each.is_row_names] or [each for each in others[:1] if each.is_distinct]
    ids.sort(key=lambda each: not names_an_id(each.name))
    pins = {"layout": "baskets", "item": column.name} | ({"transaction": ids[0].name} if ids else {})
    return Candidate(pins, f"as lists in column {listed([column.name])}", tuple(signs))


def _weigh(column: SampleColumn, style: ListStyle | None, is_expected: bool) -> int:
    """Items come first in one list and later in another. The parts of "Leeds, UK" keep their places."""
    if style is None or style.has_brackets:
        return _BRACKETED if style else _UNLIKELY
    lists = column.lists(style) if style.separator in "".join(column.counts) else []
    are_long = [len(entries) > 1 for entries in lists]
    if not is_mostly(are_long, 0.25):
        return _UNLIKELY
    items = list(itertools.chain.from_iterable(lists))
    wander = not {entries[0] for entries in lists if entries}.isdisjoint(item for each in lists for item in each[1:])
    recur = len(set(items)) < 0.7 * len(items) or len(lists) < _FEWEST_TELLING_LISTS
    if wander and recur and (is_expected or not column.is_numbers):
        return _LIKELY
    return _POSSIBLE if is_expected and not column.is_numbers and is_mostly(are_long, 0.5) else _UNLIKELY
