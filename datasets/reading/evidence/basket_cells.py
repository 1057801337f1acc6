"""The signs that some cells of each basket are no items: an ID, a date or a name before it, or a price after it."""

import itertools
import operator
import re
import statistics
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from miners.datasets.reading.choosing import Candidate, Sign
from miners.datasets.reading.evidence.basket_top import slots_in
from miners.datasets.reading.evidence.sample import Sample, SampleColumn, is_mostly
from miners.datasets.reading.options import LAST_CELL, ReadOptions
from miners.datasets.reading.spellings import DATE_OR_TIME, ID_AND_COLON, ID_AND_GAP, NUMBER, PRICE
from miners.inputs.names import PERSON, UNNAMED, is_named, names_an_id
from miners.inputs.notes import listed

# The weight of a sign that cells are no items. Where there is none, they are items.
_SURELY, _PERHAPS = 4, 0

_COUNT_OF_ITEMS = "item(s)"
_FEWEST_ROWS, _FEWEST_TELLING_ROWS = 4, 10
_MOST_LEADING_COLUMNS = 3
_SHORTEST_CODE = 5  # as a postcode


def named_cells(body: Sample, names: Sequence[str], options: ReadOptions, is_numbered: bool) -> Candidate:
    """The cells that are no items by their heading or their spelling. That holds even where the layout is given."""
    if not len(body) or options.columns is not None:
        return Candidate()
    if options.transaction is None and not is_numbered and id_pattern(body):
        return Candidate({"transaction": names[0] if names else "1"}, signs=(Sign(3, "an ID leads each line"),))
    if not names or options.ignore is not None:
        return Candidate()
    has_id = options.transaction is None and (is_named(names[0], UNNAMED) or names_an_id(names[0]))
    counts = [name for name in names if name.casefold() == _COUNT_OF_ITEMS]
    return Candidate(({"transaction": names[0]} if has_id else {}) | ({"ignore": counts} if counts else {}))


def doubtful_cells(
    body: Sample, names: Sequence[str], named: Candidate, is_numbered: bool
) -> Iterator[list[Candidate]]:
    """For each further column that may hold no items, the two ways to take it."""
    slots, settled = slots_in(names), [named.options.get("transaction"), *named.options.get("ignore", [])]
    leading = range(2 if is_numbered else _MOST_LEADING_COLUMNS)
    for position in [at for at in range(len(names)) if at not in slots] if slots else leading:
        column = body.column(position, names[position] if position < len(names) else None)
        if column.name in settled:
            continue
        if _counts_the_rest(body, column, position):
            yield _without_or_with(column.name, False, Sign(_SURELY, "counts the items after it"))
            break
        if is_numbered and all(map(str.isdigit, column.cells)):
            sign = None if position else _sign_among_numbers(body, column)
        else:
            sign = _sign_beside_slots(body, column, slots[0]) if slots else _sign_before_items(body, column, position)
        if sign:
            is_id = position == 0 and not is_mostly(map(DATE_OR_TIME.fullmatch, column.counts))
            yield _without_or_with(column.name, is_id, sign)
        elif not slots:
            break
    if not slots and not is_numbered and (sign := _sign_of_last_cells(body)):
        yield _without_or_with(LAST_CELL, False, sign)


def _without_or_with(name: object, is_id: bool, sign: Sign) -> list[Candidate]:
    what = "the last cell of each row" if name == LAST_CELL else f"column {listed([name])}"
    if is_id:
        without = Candidate({"transaction": name}, f"with {what} as IDs", notes=(f"took {what} for IDs",))
    else:
        without = Candidate({"ignore": [name]}, f"without {what}", notes=(f"left out {what}",))
    seen, is_sure = f"{what} {sign.text}", sign.weight == _SURELY
    return [
        without & Candidate(signs=(Sign(0, seen),), is_guess=not is_sure),
        Candidate({}, f"with {what} as items", (Sign(-sign.weight, seen),) * is_sure),
    ]


def _counts_the_rest(body: Sample, column: SampleColumn, position: int) -> bool:
    sizes = (str(len(basket) - position - 1) for basket in body.baskets)
    return len(body) > _FEWEST_ROWS and len(column.counts) > 1 and all(map(operator.eq, column.cells, sizes))


def _sign_among_numbers(body: Sample, column: SampleColumn) -> Sign | None:
    """Sorted items keep to their positions, so only a number that never comes again tells."""
    is_new_each_time = len(body) >= _FEWEST_TELLING_ROWS and column.is_distinct and _is_apart(body, column)
    if (len(body) > _FEWEST_ROWS and column.counts_up) or (is_new_each_time and _recur(_cells_from(body, 1, column))):
        return Sign(_PERHAPS, "may hold IDs")
    return None


def _sign_beside_slots(body: Sample, column: SampleColumn, first_slot: int) -> Sign | None:
    """A column with a name of its own may be a label, such as a diagnosis, which is an item too."""
    if _is_apart(body, column) and (sign := _sign_of_ids_or_figures(column, _cells_from(body, first_slot, column))):
        return sign
    return Sign(_PERHAPS, "may hold names") if is_named(column.name, PERSON) or names_an_id(column.name) else None


def _sign_before_items(body: Sample, column: SampleColumn, position: int) -> Sign | None:
    if len(body) < _FEWEST_ROWS:
        return None
    if not _is_apart(body, column):
        return Sign(_PERHAPS, "counts up") if column.counts_up else None
    leads_items = is_mostly(len(basket) > position + 1 for basket in body.baskets)
    if not leads_items and not (column.is_distinct and body.width > 1):
        return None
    others = _cells_from(body, position + 1, column)
    if (column.is_distinct or not all(map(str.isdigit, column.counts))) and (
        sign := _sign_of_ids_or_figures(column, others)
    ):
        return sign
    # A few values of the items' own style may be a class, or the first of sorted items.
    is_styled_apart = len(column.counts) > 1 and _is_styled_apart(column.counts, others)
    is_varied = len(column.counts) >= 5 and len(body) >= _FEWEST_TELLING_ROWS
    is_suspect = (is_styled_apart and len(others) < others.total()) or (is_varied and _recur(others))
    return Sign(_PERHAPS, "shares no value with the other cells") if is_suspect else None


def _sign_of_ids_or_figures(column: SampleColumn, others: Counter[str]) -> Sign | None:
    """Of a column that shares no value with the `others`."""
    if len(column.cells) >= _FEWEST_ROWS and column.counts_up:
        return Sign(_SURELY, "counts up")
    if _are_figures(column.counts) and not _are_figures(others.elements(), 0.5):
        return Sign(_SURELY if len(column.counts) > 3 else _PERHAPS, "holds figures")
    looks_like_ids = column.has_digits and _shapes(column.counts).isdisjoint(_shapes(others))
    is_telling = len(column.cells) >= 2 * _FEWEST_TELLING_ROWS or looks_like_ids
    return (
        Sign(_SURELY, "has a new value in each row") if column.is_distinct and is_telling and _recur(others) else None
    )


def _sign_of_last_cells(body: Sample) -> Sign | None:
    """A price is surely no item. A whole number may be a class, and long ones of one length are codes."""
    column = SampleColumn(LAST_CELL, [basket[-1] for basket in body.baskets if basket])
    if len(column.cells) > _FEWEST_ROWS and column.counts_up and _is_apart(body, column) and body.is_ragged:
        return Sign(_SURELY, "counts up")
    if len(body) < 3 or not _are_figures(column.cells[:20]):
        return None
    last = set(column.cells)
    length, are_whole = statistics.mode(map(len, column.cells)), all(map(str.isdigit, last))
    if length >= _SHORTEST_CODE and is_mostly((len(text) == length for text in column.cells), 0.75) and are_whole:
        return None
    others = [text for basket in body.baskets for text in basket[1:-1]] or [
        basket[0] for basket in body.baskets if basket[1:]
    ]
    if not others or not _are_figures(sorted(last)) or not (body.is_ragged or body.is_like_items or body.width > 2):
        return None
    if _are_figures(others, 0.5):
        has_cents = is_mostly((not re.fullmatch(r"\d+(\.0+)?", text) for text in last), 0.5)
        return Sign(_PERHAPS, "has a fraction") if has_cents and all(map(str.isdigit, others)) else None
    return Sign(_PERHAPS if len(last) < 3 or are_whole else _SURELY, "is a figure")


def id_pattern(body: Sample) -> str | None:
    """The pattern by which the first cell of each row is an ID and then an item, as "T1: tea" is."""
    for pattern in ID_AND_COLON, ID_AND_GAP:
        matches = list(filter(None, itertools.takewhile(bool, (re.match(pattern, row[0]) for row in body.rows))))
        if not len(matches) == len(body) > 1:
            continue
        ids, items = {match["id"] for match in matches}, [match["item"] for match in matches if match["item"]]
        come_again = any(item in body.counts for item in items)
        if pattern == ID_AND_GAP:
            is_so = come_again and len(ids) == len(body)
        else:  # a customer's name may come again, but `size: big, colour: red` has none
            is_so = come_again or (len(ids) == len(body) and len(set(items)) < max(len(items), 1))
            is_so &= not is_mostly((":" in text for row in body.baskets for text in row[1:]), 0.5)
        if is_so:
            return pattern
    return None


def _is_apart(body: Sample, column: SampleColumn) -> bool:
    return bool(column.counts) and all(body.counts[text] == count for text, count in column.counts.items())


def _cells_from(body: Sample, position: int, but: SampleColumn) -> Counter[str]:
    cells = Counter(itertools.chain.from_iterable(row[position:] for row in body.rows))
    return Counter({text: count for text, count in cells.items() if text in body.counts and text not in but.counts})


def _recur(cells: Counter[str]) -> bool:
    return len(cells) < 0.8 * cells.total() or sum(count > 1 for count in cells.values()) > 5


def _are_figures(texts: Iterable[str], share: float = 0.95) -> bool:
    some = itertools.islice(texts, 50)
    return is_mostly((any(kind.fullmatch(text) for kind in (NUMBER, PRICE, DATE_OR_TIME)) for text in some), share)


def _shapes(texts: Iterable[str]) -> set[str]:
    """
    >>> _shapes(["INV-041", "INV-042"])
    {'a-999'}
    """
    return {re.sub(r"\d", "9", re.sub(r"[^\W\d]+", "a", text)) for text in itertools.islice(texts, 50)}


def _is_styled_apart(texts: Counter[str], others: Counter[str]) -> bool:
    """Whether all of one kind and few of the other have a digit, a capital first, or an address's @."""

    def share(trait: str, of: Counter[str]) -> float:
        some = list(itertools.islice(of, 50))
        return sum(bool(re.search(trait, text)) for text in some) / max(len(some), 1)

    return any(abs(share(trait, texts) - share(trait, others)) > 0.75 for trait in (r"\d", "^[A-ZÀ-Þ]", "@"))
