"""The signs for reading each row as a basket, and for the rows and cells that would then be no items."""

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from miners.datasets.reading.choosing import Candidate, Sign
from miners.datasets.reading.evidence.header import MOST_TITLE_ROWS, columns_of, header_sign, records
from miners.datasets.reading.evidence.sample import Sample, SampleColumn, is_mostly
from miners.datasets.reading.options import LAST_CELL, NO_LISTS, ReadOptions
from miners.datasets.reading.spellings import DATE_OR_TIME, ID_BEFORE_ITEM, NUMBER
from miners.inputs.names import ITEM, PERSON, TRANSACTION, UNNAMED, is_named, names_an_id
from miners.inputs.notes import listed

_SLOT = re.compile(r"([\w .#:-]*?)(\d+)")
_SLOTS_FOR_ITEMS = re.compile(r"(item|product|article|artikel|sku)[ _.#]*", re.IGNORECASE)
_SLOTS_FOR_ANYTHING = re.compile(r"(column|col|field|var|v|x|unnamed:|)[ _.]*", re.IGNORECASE)
_HEADS_BASKETS = re.compile(r"(item|product|article|itemset|basket|transaction)s|(item|product)s?(list|name|id)s?")
_COUNT_OF_ITEMS = "item(s)"
_FEWEST_TELLING_ROWS = 10
_MOST_ISOLATED = 0.02  # of the rows: among more, an isolated first row is no surprise
_MOST_LEADING_COLUMNS = 3


def basket_candidates(sample: Sample, options: ReadOptions, is_numbered: bool) -> Iterator[Candidate]:
    baskets = Candidate({"layout": "baskets", "list_separator": NO_LISTS}, "as baskets")
    for beginning, body, names in _beginnings(sample, options):
        shape = Candidate(signs=tuple(_shape_signs(body, names, is_numbered)))
        for parts in itertools.product(*_other_cells(body, names, options, is_numbered)):
            candidate = baskets & beginning & shape
            for part in parts:
                candidate &= part
            yield candidate


def _shape_signs(body: Sample, names: Sequence[str], is_numbered: bool) -> Iterator[Sign]:
    slots = _slots(names)
    if is_numbered and not (body.is_even and not body.is_ragged and body.repeats_within_rows):
        yield Sign(3, "its lines are numbers between spaces")
        return
    is_padded = body.is_even and bool(names) and not slots  # the last of some columns may be optional
    if body.has_a_column_for_each_item:
        yield Sign(4, "each column holds one item")
    elif body.has_inner_gaps:
        yield Sign(-3, "its columns have empty cells among them")
    elif body.is_ragged and (body.is_like_items or not is_padded or body.width == 1):
        yield Sign(
            3, "its rows differ in length" if body.width > 1 or not body.is_even else "each line may be one item"
        )
    elif body.repeats_within_rows:
        yield Sign(-4, "its rows repeat their values")
    if body.is_like_items:
        yield Sign(2, "the same values come at any position")
    if slots and (body.is_ragged or body.is_like_items or _SLOTS_FOR_ITEMS.match(names[slots[0]])):
        yield Sign(3, "the header only numbers the cells")


def _beginnings(sample: Sample, options: ReadOptions) -> Iterator[tuple[Candidate, Sample, list[str]]]:
    """The ways in which the baskets may begin: each with its rows, and the names above them if there are any."""

    def below_header(row: int, *signs: Sign, is_guess: bool = False) -> tuple[Candidate, Sample, list[str]]:
        line, names = sample.lines[row], sample.rows[row]
        pins, notes = {"header": True, "skip": line - 1}, (f"took line {line} for a header",) * (not options.header)
        part = Candidate(pins, f"with line {line} as a header", signs, is_guess, notes)
        return part, records(sample.below(row + 1), names), names

    def from_row(row: int, meaning: str = "", *signs: Sign) -> Candidate:
        return Candidate({"header": False, "skip": sample.lines[row] - 1}, meaning, signs, is_guess=row > 0)

    if options.header is not None:
        yield below_header(0) if options.header else (from_row(0), sample, [])
        return
    first = f"line {sample.lines[0]}, {listed(sample.rows[0][:1])},"
    kept = f"with line {sample.lines[0]} as a basket"
    for row in range(min(MOST_TITLE_ROWS if options.skip is None else 1, len(sample) - 1)):
        is_sure = _heads_baskets(sample, row)
        if is_sure is not None and all(_is_isolated(sample, above) for above in range(row)):
            sign = Sign(0, f"line {sample.lines[row]} may be a header")
            yield below_header(row, sign, is_guess=not is_sure)
            if not is_sure:
                yield from_row(0, kept), sample, []
            return
    if sample.has_a_column_for_each_item and all(sample.rows[0]):
        yield below_header(0, Sign(0, f"line {sample.lines[0]} has every item, so it may be a header"), is_guess=True)
        yield from_row(0, kept), sample, []
        return
    n_isolated = sum(1 for _ in itertools.takewhile(lambda row: _is_isolated(sample, row), range(len(sample))))
    if 0 < n_isolated < min(len(sample), MOST_TITLE_ROWS):
        body = sample.below(1)
        if body.is_even and len(sample.baskets[0]) >= max(2, body.width - 1):
            sign = header_sign(columns_of(body, sample.rows[0]), sample.lines[0])
            if sign.weight > 0 and not options.layout:
                yield below_header(0, Sign(0, sign.text), is_guess=True)
                yield from_row(0, kept, Sign(-1 if body.is_like_items else -sign.weight, sign.text)), sample, []
                return
        if options.skip is None and not sample.rows[0][0].isdigit():
            if start := _end_of_title(sample, n_isolated, needs_both=options.layout is not None):
                sign = Sign(0, f"{first} may be a title or header, as no other row has its items")
                yield from_row(start, "without the title", sign), sample.below(start), []
                yield from_row(0, kept), sample, []
            else:
                doubt = f"{first} may be a title or header: if so, add --skip {sample.lines[n_isolated] - 1}"
                yield from_row(0) & Candidate(notes=(doubt,) * (len(sample) > 2)), sample, []
            return
    yield from_row(0), sample, []


def _is_isolated(sample: Sample, row: int) -> bool:
    """Whether no other row has any of its items."""
    return all(sample.counts[text] == sample.baskets[row].count(text) for text in sample.baskets[row][:20])


def _end_of_title(sample: Sample, n_isolated: int, needs_both: bool) -> int:
    """The first row below isolated ones that are set apart by a blank line, or are otherwise rare; or 0."""
    rest = range(n_isolated, len(sample))
    is_rare = len(rest) >= _FEWEST_TELLING_ROWS
    is_rare = is_rare and sum(_is_isolated(sample, row) for row in rest) <= max(1, _MOST_ISOLATED * len(rest))
    after_blanks = [row for row in range(1, len(sample)) if sample.lines[row] > sample.lines[row - 1] + 1]
    is_apart = len(rest) > 2 and 0 < len(after_blanks) <= 2 and after_blanks[0] <= n_isolated
    if (is_rare and is_apart) if needs_both else (is_rare or is_apart):
        return after_blanks[0] if is_apart else n_isolated
    return 0


def _slots(names: Sequence[str]) -> list[int]:
    """The positions of names that count up, as "Item 1" and "Item 2" do, if those are most of the names."""
    matches = {at: match for at, name in enumerate(names) if name[-1:].isdigit() and (match := _SLOT.fullmatch(name))}
    stem = next((match[1] for match in reversed(matches.values())), None)
    numbers = {at: int(match[2][-9:]) for at, match in matches.items() if match[1] == stem}
    counts_up = list(numbers.values()) in (list(range(first, first + len(numbers))) for first in (0, 1))
    return list(numbers) if counts_up and len(numbers) >= max(2, sum(map(bool, names)) / 2) else []


def _heads_baskets(sample: Sample, row: int) -> bool | None:
    """True if a row is surely a header above baskets, False if it may be, and None if nothing says so."""
    names = sample.rows[row]
    slots, words = _slots(names), [name for name in names if name]
    if not slots and not (0 < len(words) <= 2 and is_named(words[-1], ITEM, _HEADS_BASKETS)):
        return None
    body = records(sample.below(row + 1), names)
    widest = max(map(len, body.rows))
    if not slots:
        has_key = len(names) > 1 and (not names[0] or names_an_id(names[0]))
        if words[-1] in body.counts or not (len(words) == 1 or has_key):
            return None
        if has_key:  # "TID,Items" heads baskets only if rows run on and no key repeats
            return True if widest > len(names) and body.column(0).is_distinct else None
        return is_named(words[0], _HEADS_BASKETS)
    stem = re.sub(r"\d+$", "", names[slots[0]])
    if not any(re.fullmatch(rf"{re.escape(stem)}\d+", text) for text in body.counts):
        is_known = _SLOTS_FOR_ITEMS.fullmatch(stem) or _SLOTS_FOR_ANYTHING.fullmatch(stem)
        return bool(is_known) or len(names) >= widest
    if slots[0] and (not names[0] or names_an_id(names[0])):
        return True
    # pandas heads its columns 0, 1, 2, and pads the rows. Above numbers, that may still be a basket.
    return (
        False
        if not stem and names[0] == "0" and all(len(each) == len(names) for each in body.rows) and body.is_ragged
        else None
    )


def _other_cells(
    body: Sample, names: Sequence[str], options: ReadOptions, is_numbered: bool
) -> Iterator[list[Candidate]]:
    """For each column that may hold no items, the ways to take it."""
    if not len(body) or options.columns is not None:
        return
    may_judge = options.layout is None and options.ignore is None
    has_id = options.transaction is not None
    if not has_id and not is_numbered and id_pattern(body):
        yield [Candidate({"transaction": names[0] if names else "1"}, signs=(Sign(3, "an ID leads each line"),))]
        return
    slots = _slots(names)
    positions = (
        [at for at in range(len(names)) if at not in slots]
        if slots
        else range(1 if is_numbered else _MOST_LEADING_COLUMNS)
    )
    for position in positions:
        column = body.column(position, names[position] if position < len(names) else None)
        if position < len(names) and (not slots or position < slots[0] or column.counts):
            if options.ignore is None and names[position].casefold() == _COUNT_OF_ITEMS:
                yield [Candidate({"ignore": [column.name]})]
                continue
            if position == 0 and (is_named(column.name, UNNAMED) or names_an_id(column.name)):
                if not has_id and options.ignore is None:
                    yield [Candidate({"transaction": column.name})]
                has_id = True
                continue
        weight, seen = _weigh_column(body, column, position, slots, is_numbered) if may_judge else (None, "")
        if weight is not None:
            is_id = not has_id and not is_mostly(map(DATE_OR_TIME.fullmatch, column.counts)) and position == 0
            has_id |= is_id
            yield _with_or_without(column.name, is_id, weight, seen)
        elif not slots:
            break
    if may_judge and not slots and not is_numbered and (weight := _weigh_last_cells(body)) is not None:
        yield _with_or_without(LAST_CELL, False, weight, "each row ends in a figure")


def _with_or_without(name: object, is_id: bool, weight: int, seen: str) -> list[Candidate]:
    what = "the last cell of each row" if name == LAST_CELL else f"column {listed([name])}"
    pins = {"transaction": name} if is_id else {"ignore": [name]}
    note = f"took {what} for IDs" if is_id else f"left out {what}"
    without = Candidate(
        pins, f"with {what} as IDs" if is_id else f"without {what}", (Sign(0, seen),), not weight, (note,)
    )
    return [without, Candidate({}, f"with {what} as items", (Sign(-weight, seen),) * bool(weight))]


def _weigh_column(
    body: Sample, column: SampleColumn, position: int, slots: list[int], is_numbered: bool
) -> tuple[int | None, str]:
    """4 if a column surely holds no items, 0 if it may hold none, and None if nothing says so; and what was seen."""
    name, n_rows = f"column {listed([column.name])}", len(body)
    if is_numbered:  # sorted items keep to their positions, so only a running number tells
        is_rising = all(map(str.isdigit, column.cells[:50])) and column.is_distinct and n_rows >= _FEWEST_TELLING_ROWS
        if is_rising or (n_rows >= 5 and column.counts_up):
            return (0, f"{name} may hold IDs") if column.counts_up or _is_apart(body, column) else (None, "")
        if all(map(str.isdigit, column.cells)):
            return None, ""
    is_apart = _is_apart(body, column)
    if not slots and (n_rows < 4 or not is_mostly(len(basket) > position + 1 for basket in body.baskets)):
        is_apart = (
            is_apart and n_rows >= 4 and column.counts.total() == n_rows and column.is_distinct and body.width > 1
        )
    if column.counts_up and n_rows >= 4:
        return 4 * is_apart, f"{name} counts up"
    if not is_apart:
        return None, ""
    others = Counter(
        text
        for row in body.rows
        for text in row[slots[0] if slots else position + 1 :]
        if text in body.counts and text not in column.counts
    )
    others_recur = len(others) < 0.8 * others.total() or sum(count > 1 for count in others.values()) > 5
    is_figures, has_digits = (
        _are_figures(column.counts) and not _are_figures(others.elements(), 0.5),
        all(map(_has_digit, column.counts)),
    )
    if is_figures and (slots or column.is_distinct or not all(map(str.isdigit, column.counts))):
        return 4 if slots or len(column.counts) > 3 else 0, f"{name} holds figures"
    if column.is_distinct and others_recur and (has_digits or n_rows >= _FEWEST_TELLING_ROWS):
        return 4, f"{name} has a new value in each row"
    if slots:
        return (
            (0, f"{name} may hold names")
            if is_named(column.name, PERSON, TRANSACTION) or names_an_id(column.name)
            else (None, "")
        )
    is_styled_apart = _style(column.counts) != _style(others) and len(column.counts) > 1
    if others_recur and (is_styled_apart or (len(column.counts) >= 5 and n_rows >= _FEWEST_TELLING_ROWS)):
        return 0, f"{name} shares no value with the other cells"
    return None, ""


def _is_apart(body: Sample, column: SampleColumn) -> bool:
    return bool(column.counts) and all(body.counts[text] == count for text, count in column.counts.items())


def _weigh_last_cells(body: Sample) -> int | None:
    """A price is surely no item. A whole number may be a class."""
    if len(body) < 3 or not _are_figures(basket[-1] for basket in body.baskets[:20] if basket):
        return None
    last = {basket[-1] for basket in body.baskets if basket}
    others = {text for basket in body.baskets for text in basket[1:-1] or basket[:-1]}
    are_whole = all(map(str.isdigit, last))
    if not _are_figures(last) or not others or (not body.is_ragged and not body.is_like_items and body.width < 3):
        return None
    if _are_figures(others, 0.5):
        has_cents = is_mostly((not re.fullmatch(r"\d+(\.0+)?", text) for text in last), 0.5)
        return 0 if has_cents and all(map(str.isdigit, others)) else None
    return 0 if are_whole or len(last) < 3 else 4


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
