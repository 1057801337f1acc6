"""The signs that some cells of each basket are no items: an ID, a date or a name before it, or a price after it."""

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from miners.datasets.reading.choosing import Candidate, Sign
from miners.datasets.reading.evidence.basket_top import slots_in
from miners.datasets.reading.evidence.sample import Sample, SampleColumn, is_mostly
from miners.datasets.reading.options import LAST_CELL, ReadOptions
from miners.datasets.reading.spellings import DATE_OR_TIME, ID_BEFORE_ITEM, NUMBER
from miners.inputs.names import PERSON, UNNAMED, is_named, names_an_id
from miners.inputs.notes import listed

# The weight of a sign that cells are no items. Where there is none, they are items.
_SURELY, _PERHAPS = 4, 0

_COUNT_OF_ITEMS = "item(s)"
_FEWEST_ROWS, _FEWEST_TELLING_ROWS = 4, 10
_MOST_LEADING_COLUMNS = 3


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
    leading = range(1 if is_numbered else _MOST_LEADING_COLUMNS)
    for position in [at for at in range(len(names)) if at not in slots] if slots else leading:
        column = body.column(position, names[position] if position < len(names) else None)
        if column.name in settled:
            continue
        if is_numbered and all(map(str.isdigit, column.cells)):
            sign = _sign_among_numbers(body, column)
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
    is_styled_apart = len(column.counts) > 1 and _style(column.counts) != _style(others)
    is_varied = len(column.counts) >= 5 and len(body) >= _FEWEST_TELLING_ROWS
    return (
        Sign(_PERHAPS, "shares no value with the other cells")
        if _recur(others) and (is_styled_apart or is_varied)
        else None
    )


def _sign_of_ids_or_figures(column: SampleColumn, others: Counter[str]) -> Sign | None:
    """Of a column that shares no value with the `others`."""
    if len(column.cells) >= _FEWEST_ROWS and column.counts_up:
        return Sign(_SURELY, "counts up")
    if _are_figures(column.counts) and not _are_figures(others.elements(), 0.5):
        return Sign(_SURELY if len(column.counts) > 3 else _PERHAPS, "holds figures")
    is_telling = len(column.cells) >= _FEWEST_TELLING_ROWS or all(map(_has_digit, column.counts))
    return (
        Sign(_SURELY, "has a new value in each row") if column.is_distinct and is_telling and _recur(others) else None
    )


def _sign_of_last_cells(body: Sample) -> Sign | None:
    """A price is surely no item. A whole number may be a class."""
    if len(body) < 3 or not _are_figures(basket[-1] for basket in body.baskets[:20] if basket):
        return None
    last = {basket[-1] for basket in body.baskets if basket}
    others = [text for basket in body.baskets for text in basket[1:-1]] or [
        basket[0] for basket in body.baskets if basket[1:]
    ]
    if not others or not _are_figures(sorted(last)) or not (body.is_ragged or body.is_like_items or body.width > 2):
        return None
    if _are_figures(others, 0.5):
        has_cents = is_mostly((not re.fullmatch(r"\d+(\.0+)?", text) for text in last), 0.5)
        return Sign(_PERHAPS, "has a fraction") if has_cents and all(map(str.isdigit, others)) else None
    return Sign(_PERHAPS if len(last) < 3 or all(map(str.isdigit, last)) else _SURELY, "is a figure")


def id_pattern(body: Sample) -> str | None:
    """The pattern by which the first cell of each row is an ID and then an item, as "T1: tea" is."""
    for pattern in ID_BEFORE_ITEM:
        matches = list(itertools.takewhile(bool, (re.match(pattern, row[0]) for row in body.rows)))
        if len(matches) == len(body) > 1 and len({match["id"] for match in matches if match}) == len(body):
            items = [match["item"] for match in matches if match and match["item"]]
            has_colon = pattern == ID_BEFORE_ITEM[0]
            if any(item in body.counts for item in items) or (has_colon and len(set(items)) < max(len(items), 1)):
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
    return is_mostly(
        (NUMBER.fullmatch(text) or DATE_OR_TIME.fullmatch(text) for text in itertools.islice(texts, 50)), share
    )


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def _style(texts: Iterable[str]) -> tuple[bool, bool]:
    """Whether most have a digit, and whether most begin with a capital."""
    some = list(itertools.islice(texts, 50))
    return is_mostly(map(_has_digit, some), 0.6), is_mostly((text[0].isupper() for text in some), 0.6)
