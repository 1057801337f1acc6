"""The signs for the readings that need columns: a table, a one-hot matrix, a long table, and lists in a column."""

import itertools
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from miners.datasets.reading.choosing import Candidate, Sign
from miners.datasets.reading.evidence.sample import Sample, SampleColumn, is_mostly
from miners.datasets.reading.options import NO_LISTS, ReadOptions
from miners.datasets.reading.spellings import DATE_OR_TIME, FLAGS, ListStyle
from miners.inputs.grid import as_list, chosen_positions, position_of
from miners.inputs.names import DAY_OR_SHOP, ITEM, PERSON, QUANTITY, TRANSACTION, is_named, names_an_id
from miners.inputs.notes import listed

_FEWEST_TELLING_ROWS = 8
_MOST_GUESSED_COLUMNS = 2  # for one part in a long table


@dataclass(frozen=True)
class SampleTable:
    """A sample's rows and the columns in use, with what the user has said about them."""

    body: Sample
    columns: list[SampleColumn]
    has_header: bool
    options: ReadOptions

    def column(self, name: object) -> SampleColumn:
        return self.columns[position_of([column.name for column in self.columns], name)]

    def named(self, *patterns: object) -> list[SampleColumn]:
        return [column for column in self.columns if is_named(column.name, *patterns)]  # type: ignore[arg-type]

    @property
    def keys(self) -> list[SampleColumn]:
        return [self.column(name) for name in as_list(self.options.transaction)]

    def without(self, others: Sequence[SampleColumn]) -> list[SampleColumn]:
        return [column for column in self.columns if not any(column is other for other in others)]


def column_candidates(
    body: Sample, columns: list[SampleColumn], has_header: bool, options: ReadOptions
) -> Iterator[Candidate]:
    """An error means that the options name a column that these are without."""
    names = [column.name for column in columns]
    wanted = options.columns and [*as_list(options.columns), *as_list(options.transaction)]
    used = [columns[position] for position in chosen_positions(names, wanted, options.ignore)]
    table = SampleTable(body, used, has_header, options)
    proposers = {"table": _tables, "onehot": _matrices, "long": _long_tables, "baskets": _lists}
    n_misfits = sum(len(row) < len(names) or any(row[len(names) :]) for row in body.rows)
    misfits = Candidate(signs=(Sign(-2, "some rows do not fit the columns"),) * (10 * n_misfits > len(body)))
    for layout in options.possible_layouts():
        yield from (candidate & misfits for candidate in proposers[layout](table))


def _is_given(layout: str, options: ReadOptions) -> bool:
    return list(options.possible_layouts()) == [layout]


def _tables(table: SampleTable) -> Iterator[Candidate]:
    columns = [column for column in table.without(table.keys) if not column.is_row_names]
    if len(columns) < 2 and not _is_given("table", table.options):
        return
    categories = [column for column in columns if column.is_categories]
    words = [column for column in categories if not column.is_numbers and not column.is_plain_flags]
    vocabulary = {text.casefold() for column in words for text in column.counts}
    signs = []
    if len(table.body) >= _FEWEST_TELLING_ROWS and any(len(column.counts) > 1 for column in categories):
        if is_mostly((column.is_categories or column.is_numbers for column in columns), 0.6):
            signs.append(Sign(2, "its columns hold categories or measures"))
        # A handful of words may be yes and no in some language.
        if len(columns) > 2 and len(words) > 1 and len(vocabulary) > 4:
            signs.append(Sign(2, "its columns each repeat a few words"))
    if table.body.is_like_items and len(words) + sum(not each.is_categories for each in columns) == len(columns):
        signs.append(Sign(-4, "values wander among the columns"))
    elif table.body.is_ragged and not table.body.has_inner_gaps and not table.has_header:
        signs.append(Sign(-2, "its rows are padded"))
    if table.named(ITEM) or table.keys or any(column.has_repeats for column in table.named(TRANSACTION)):
        signs.append(Sign(-2, "its columns are named like those of a long table"))
    elif len(columns) == 2 and _may_be_key(columns[0]) and columns[0].is_in_runs:
        signs.append(Sign(-2, "its first column is like a key"))
    # Without names, columns that all draw on one stock of values may be baskets of one length.
    stocks = table.body.values_by_position
    is_one_stock = bool(stocks) and statistics.median(map(len, stocks)) > 0.6 * len(set().union(*stocks))
    is_guess = is_one_stock and not table.has_header and not _is_given("table", table.options)
    yield Candidate({"layout": "table"}, "as a table of categories", tuple(signs), is_guess)


def _matrices(table: SampleTable) -> Iterator[Candidate]:
    """The reader asks about columns of amounts or words itself, as they may first show far down the file."""
    options, columns = table.options, table.without(table.keys)
    edges = columns[:1] + columns[-1:]

    def names_rows(column: SampleColumn) -> bool:
        is_telling = len(column.cells) >= 10 or not column.is_numbers  # a few distinct numbers may be amounts
        is_at_edge = any(column is edge for edge in edges) and column.is_distinct and not column.is_flags
        return options.columns is None and (column.is_row_names or (is_at_edge and is_telling))

    row_names = list(filter(names_rows, columns))
    columns = [column for column in table.without([*table.keys, *row_names]) if column.counts]
    others = [column for column in columns if not column.is_plain_flags]
    numbers = [column for column in columns if column.is_numbers or column.is_plain_flags]
    zeros = ["0", "0.0", "0,0", "0.00", *[""] * table.body.has_inner_gaps]  # gaps at the ends may be padding
    is_like_amounts = 4 * len(numbers) >= 3 * len(columns) and is_mostly(
        (any(zero in column.cells for zero in zeros) for column in numbers), 0.6
    )
    unflagged = f"column {listed([column.name for column in others])}"
    if len(columns) < 2 and not _is_given("onehot", options):
        return
    if not others:
        sign = Sign(8 if table.has_header else 4, "every cell is 0, 1, true or false")
    elif all(column.is_flags for column in others):
        has_no_false = all(FLAGS[text.casefold()] for column in columns for text in column.counts)
        sign = Sign(4 if has_no_false else 1, "every cell is yes, no or the like")
    elif table.has_header and (3 * len(others) <= len(columns) or is_like_amounts):
        sign = Sign(3, f"it is like a one-hot matrix but for {unflagged}")
    elif _is_given("onehot", options):
        sign = Sign(0, "")
    else:
        return
    yield Candidate({"layout": "onehot"}, "as one-hot", (sign,)) & _without_row_names(row_names, options)


def _without_row_names(columns: list[SampleColumn], options: ReadOptions) -> Candidate:
    """The best of them gives the IDs."""
    if not columns:
        return Candidate()
    filled = sorted((column for column in columns if column.counts), key=lambda column: not names_an_id(column.name))
    keys = [column.name for column in filled[:1] if options.transaction is None]
    ignored = [column.name for column in columns if column.name not in keys]
    named = [column.name for column in columns if column.name]
    notes = (f"left out the row names in column {listed(named)}",) if named else ()
    return Candidate(({"transaction": keys[0]} if keys else {}) | ({"ignore": ignored} if ignored else {}), notes=notes)


def _long_tables(table: SampleTable) -> Iterator[Candidate]:
    """Columns that are named for their parts are left to the reader, which asks if two have a claim to one part."""
    long = Candidate({"layout": "long"}, "as one item a row")
    found = False
    if len(table.columns) > 1:
        for key_part, keys in _keys(table):
            for item_part in _items(table, keys):
                found = True
                yield long & key_part & item_part
    if not found and _is_given("long", table.options):
        yield long


def _keys(table: SampleTable) -> Iterator[tuple[Candidate, list[SampleColumn]]]:
    if keys := table.keys or table.named(TRANSACTION)[:1]:
        if table.keys or any(key.has_repeats for key in table.named(TRANSACTION)) or not len(table.body):
            yield Candidate(signs=(Sign(4, f"column {listed([keys[0].name])} holds transactions"),)), keys
        else:
            once = Sign(-1, "no transaction has a second row")
            yield Candidate(signs=(once,), is_guess=not _is_given("long", table.options)), keys
        return
    given_item = [] if table.options.item is None else [table.column(table.options.item)]
    columns = table.without(given_item or table.named(ITEM))
    is_pair = len(table.columns) == 2
    people = [each for each in columns if each.has_repeats and (is_named(each.name, PERSON) or names_an_id(each.name))]
    runs = [
        each for each in columns if each.is_in_runs and (is_pair or len(each.counts) > max(3, len(each.cells) / 30))
    ]
    runs = [each for each in runs if each is columns[0] or not is_pair or (table.has_header and len(runs) == 1)]
    runs = [each for each in runs if not each.is_numbers or _may_be_key(each)]
    runs.sort(key=lambda column: -len(column.counts))
    is_asked_for = _is_given("long", table.options)
    likely = [*people, *runs] or [each for each in columns[:1] if is_pair and (is_asked_for or _may_be_key(each))]
    for key in list({column.name: column for column in likely}.values())[:_MOST_GUESSED_COLUMNS]:
        is_telling = any(key is column for column in [*people, *runs])
        sign = Sign(1 if is_telling else -1, f"column {listed([key.name])} may hold transactions")
        is_like_ids = table.has_header or all(any(map(str.isdigit, text)) for text in key.counts)
        is_sure = is_pair and (
            is_asked_for or (is_telling and is_like_ids and _varies(table.without([key])[0], key, 0.7))
        )
        dates = [each for each in table.without([key]) if not is_pair and _holds_days(each) and _varies(each, key)]
        for keys in [[key], *([key, date] for date in dates[:1])]:
            names = [column.name for column in keys]
            options = {"transaction": names if dates and len(names) > 1 else key.name}
            yield Candidate(options, f"a basket for each {listed(names)}", (sign,), not is_sure), keys


def _items(table: SampleTable, keys: list[SampleColumn]) -> Iterator[Candidate]:
    others = table.without(keys)
    if table.options.item is not None or any(is_named(column.name, ITEM) for column in others):
        yield Candidate(signs=(Sign(3, "one column is named like items"),))
    elif len(others) == 1:
        yield Candidate(signs=(Sign(2, "it has two columns"),))
    else:
        # An item comes once in its transaction, and again in others.
        varied = [each for each in others if each.has_repeats and _varies(each, keys[0], 0.6)]
        varied = [each for each in varied if not (is_named(each.name, QUANTITY) or _holds_days(each))]
        words = [column for column in varied if not column.is_numbers]
        for column in sorted(words or varied, key=lambda column: -len(column.counts))[:_MOST_GUESSED_COLUMNS]:
            sign = Sign(2 if words else 0, f"column {listed([column.name])} may hold items")
            is_guess = len(words) != 1
            yield Candidate({"item": column.name}, f"items from {listed([column.name])}", (sign,), is_guess)


def _may_be_key(column: SampleColumn) -> bool:
    if column.is_numbers:
        return column.has_repeats and all(map(str.isdigit, column.counts))
    return column.has_repeats and len(column.counts) > _FEWEST_TELLING_ROWS


def _holds_days(column: SampleColumn) -> bool:
    return is_named(column.name, DAY_OR_SHOP) or is_mostly(map(DATE_OR_TIME.fullmatch, column.cells[:10]))


def _varies(column: SampleColumn, key: SampleColumn, share: float = 0.2) -> bool:
    """Whether that share of the rows that repeat a key have a new value for it."""
    n_new = len(set(zip(key.cells, column.cells, strict=True))) - len(key.counts)
    return n_new > 0 and n_new >= share * (len(key.cells) - len(key.counts))


def _lists(table: SampleTable) -> Iterator[Candidate]:
    options, is_narrow = table.options, len(table.columns) <= 2
    if options.list_separator == NO_LISTS and options.item is None:
        return
    has_long_key = any(column.has_repeats for column in table.keys or table.named(TRANSACTION))
    for column in table.columns if options.item is None else [table.column(options.item)]:
        is_named_so = options.item is not None or is_named(column.name, ITEM, TRANSACTION)
        style, pins = column.list_style, {"layout": "baskets", "item": column.name}
        if (
            style is None
            and options.item is None
            and not column.is_numbers
            and (is_narrow or is_named_so)
            and " " in "".join(column.counts)
        ):
            style, pins = ListStyle(" ", False), pins | {"list_separator": "space"}
        is_only_source = is_narrow or not any(each.is_categories for each in table.without([column]))
        weight = _weigh_lists(column, style, is_narrow or is_named_so) if style else 0
        if options.item is not None or options.list_separator is not None:
            weight = max(weight, 2 * (options.item is not None or (is_narrow and column is table.columns[-1])))
        is_guess = (
            options.item is None
            and options.list_separator is None
            and (weight < 5 or not (is_named_so or is_only_source))
        )
        is_settled = options.layout and options.item is None and options.separator and weight == 5
        if not weight or (is_guess and options.layout) or is_settled:
            continue
        signs = [Sign(weight, f"column {listed([column.name])} may hold lists")]
        if has_long_key and not (style and style.has_brackets):
            signs.append(Sign(-3, "transactions have several rows"))
        others = table.without([column])
        ids = [each for each in others if each.is_row_names] or [each for each in others[:1] if each.is_distinct]
        ids.sort(key=lambda each: not names_an_id(each.name))
        pins |= {"transaction": ids[0].name} if ids else {}
        yield Candidate(pins, f"as lists in column {listed([column.name])}", tuple(signs), is_guess)


def _weigh_lists(column: SampleColumn, style: ListStyle, is_likely: bool) -> int:
    """Items come first in one list and later in another. The parts of "Leeds, UK" keep their places."""
    if style.has_brackets:
        return 7
    lists = column.lists(style)
    if not is_mostly((len(entries) > 1 for entries in lists), 0.25):
        return 0
    later = [item for entries in lists for item in entries[1:]]
    wanders = not {entries[0] for entries in lists if entries}.isdisjoint(later)
    items = list(itertools.chain.from_iterable(lists))
    recur = len(set(items)) < 0.7 * len(items) or len(lists) < 20
    if style.separator == " " and not all(map(str.isdigit, items)):
        return 2 * (wanders and recur)
    if column.is_numbers:
        return 5 * (wanders and recur and is_likely)
    return 5 if wanders and recur else 2 * (is_likely and is_mostly((len(entries) > 1 for entries in lists), 0.5))
