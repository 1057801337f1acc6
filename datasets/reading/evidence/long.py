"""The signs for a long table: a key whose values repeat, and items that vary within it and recur across it.

Columns that are named for their parts are left to the reader, which asks if two have a claim to one part.
"""

from collections.abc import Iterator

from miners.datasets.reading.choosing import Candidate, Sign
from miners.datasets.reading.evidence.sample import SampleColumn, SampleTable, is_mostly
from miners.datasets.reading.spellings import DATE_OR_TIME
from miners.inputs.names import DAY_OR_SHOP, ITEM, PERSON, QUANTITY, TRANSACTION, is_named, names_an_id
from miners.inputs.notes import listed

_MOST_GUESSES = 2  # of the columns for one part
_LONGEST_USUAL_BASKET = 30

_Key = tuple[Candidate, list[SampleColumn]]


def long_candidates(table: SampleTable) -> list[Candidate]:
    long = Candidate({"layout": "long"}, "as one item a row")
    keys = _named_key(table) or list(_guessed_keys(table)) if len(table.columns) > 1 else []
    found = [long & key & item for key, columns in keys for item in _items(table, columns)]
    return found or [long] * table.is_told("long")


def _named_key(table: SampleTable) -> list[_Key]:
    named = table.named(TRANSACTION)
    if not (keys := table.keys or named[:1]):
        return []
    if table.keys or any(column.has_repeats and not column.list_style for column in named) or not len(table.body):
        return [(Candidate(signs=(Sign(4, f"column {listed([keys[0].name])} holds transactions"),)), keys)]
    once = Sign(-1, "no transaction has a second row")
    return [(Candidate(signs=(once,), is_guess=not table.is_told("long")), keys)]


def _guessed_keys(table: SampleTable) -> Iterator[_Key]:
    """Among three columns or more, a guess is only ever offered. A customer's visits may be parted by their dates."""
    is_pair, is_told = len(table.columns) == 2, table.is_told("long")
    columns = table.without(table.named(ITEM) if table.options.item is None else [table.column(table.options.item)])
    likely = _likely_keys(table, columns)
    possible = [column for column in columns[:1] if is_pair and (is_told or column.may_be_key)]
    for key in (likely or possible)[:_MOST_GUESSES]:
        sign, others = (
            Sign(1 if likely else -1, f"column {listed([key.name])} may hold transactions"),
            table.without([key]),
        )
        is_like_ids = table.has_header or key.has_digits
        is_sure = is_pair and (is_told or (bool(likely) and is_like_ids and _varies(others[0], key, 0.7)))
        yield (
            Candidate({"transaction": key.name}, f"a basket for each {listed([key.name])}", (sign,), not is_sure),
            [key],
        )
        if not is_pair and (day := next((each for each in others if _holds_days(each) and _varies(each, key)), None)):
            names = [key.name, day.name]
            parted = Sign(0, f"the same {listed([key.name])} comes with several values of {listed([day.name])}")
            candidate = Candidate({"transaction": names}, f"a basket for each {listed(names)}", (sign, parted), True)
            yield candidate, [key, day]


def _likely_keys(table: SampleTable, columns: list[SampleColumn]) -> list[SampleColumn]:
    """Those that are named like IDs and repeat, and then those whose rows stand together in short runs."""
    named = [each for each in columns if each.has_repeats and (is_named(each.name, PERSON) or names_an_id(each.name))]
    runs = [each for each in columns if each.is_in_runs and (each.may_be_key or not each.is_numbers)]
    if len(table.columns) > 2:
        runs = [each for each in runs if len(each.counts) > max(3, len(each.cells) / _LONGEST_USUAL_BASKET)]
        runs = [each for each in runs if each.may_be_key or each.has_digits]  # or else a table is sorted by it
    elif not table.has_header or len(runs) > 1:
        runs = [each for each in runs if each is columns[0]]
    return list(dict.fromkeys([*named, *sorted(runs, key=lambda column: -len(column.counts))]))


def _items(table: SampleTable, keys: list[SampleColumn]) -> Iterator[Candidate]:
    others = table.without(keys)
    if table.options.item is not None or any(is_named(column.name, ITEM) for column in others):
        yield Candidate(signs=(Sign(3, "one column is named like items"),))
    elif len(others) == 1:
        yield Candidate(signs=(Sign(2, "it has two columns"),))
    elif table.keys or table.is_told("long") or len(keys[0].counts) < 0.7 * len(keys[0].cells):
        varied = [each for each in others if each.has_repeats and _varies(each, keys[0], 0.6)]
        varied = [each for each in varied if not (is_named(each.name, QUANTITY) or _holds_days(each))]
        words = [column for column in varied if not column.is_numbers]
        for column in sorted(words or varied, key=lambda column: -len(column.counts))[:_MOST_GUESSES]:
            sign = Sign(2 if words else 0, f"column {listed([column.name])} may hold items")
            yield Candidate({"item": column.name}, f"items from {listed([column.name])}", (sign,), len(words) != 1)


def _holds_days(column: SampleColumn) -> bool:
    return is_named(column.name, DAY_OR_SHOP) or is_mostly(map(DATE_OR_TIME.fullmatch, column.cells[:10]))


def _varies(column: SampleColumn, key: SampleColumn, share: float = 0.2) -> bool:
    """Whether that share of the rows that repeat a key have a new value for it."""
    n_new = len(set(zip(key.cells, column.cells, strict=True))) - len(key.counts)
    return n_new > 0 and n_new >= share * (len(key.cells) - len(key.counts))
