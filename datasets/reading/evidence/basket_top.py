"""Where baskets begin: the signs for a header or a title above them."""

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from miners.datasets.reading.choosing import Candidate, Sign
from miners.datasets.reading.evidence.header import MOST_TITLE_ROWS, columns_of, header_sign, records
from miners.datasets.reading.evidence.sample import Sample
from miners.datasets.reading.options import ReadOptions
from miners.inputs.names import ITEM, is_named, names_an_id
from miners.inputs.notes import listed

SLOTS_FOR_ITEMS = re.compile(r"(item|product|article|artikel|sku)[ _.#]*", re.IGNORECASE)

_SLOT = re.compile(r"([\w .#:-]*?)(\d+)")
_SLOTS_FOR_ANYTHING = re.compile(r"(column|col|field|var|v|x|unnamed:|)[ _.]*", re.IGNORECASE)
_HEADS_BASKETS = re.compile(r"(item|product|article|itemset|basket|transaction)s|(item|product)s?(list|name|id)s?")
_HEADS_IDS_AND_ITEMS = re.compile(r"(t?id|transaction|order|basket)([ _]?id)?[\s:]+(list of )?(item|product)", re.I)
_MENTIONS_ITEMS = re.compile("item|product|article|basket|transactions|sku|stock|description", re.IGNORECASE)
_FEWEST_TELLING_ROWS = 10
_MOST_ISOLATED = 0.02  # of the rows: among more, an isolated first row is no surprise


class Top(NamedTuple):
    """One way for the baskets to begin."""

    candidate: Candidate
    body: Sample
    names: Sequence[str] = ()  # if there is a header


def tops(sample: Sample, options: ReadOptions) -> list[Top]:
    if options.header is not None:
        return [_below_header(sample, 0, is_asked_for=True) if options.header else _from_row(sample, 0)]
    proposers = _header_for_baskets, _header_of_all_items, _header_of_columns, _title
    return next(filter(None, (list(propose(sample, options)) for propose in proposers)), [_from_row(sample, 0)])


def _below_header(sample: Sample, row: int, seen: str = "", is_guess: bool = False, is_asked_for: bool = False) -> Top:
    line, names = sample.lines[row], sample.rows[row]
    pins, notes = {"header": True, "skip": line - 1}, () if is_asked_for else (f"took line {line} for a header",)
    sign = Sign(0, seen or f"line {line} may be a header")
    candidate = Candidate(pins, f"with line {line} as a header", (sign,), is_guess, notes)
    return Top(candidate, records(sample.below(row + 1), names), names)


def _from_row(sample: Sample, row: int, said: Candidate | None = None) -> Top:
    candidate = Candidate({"header": False, "skip": sample.lines[row] - 1}, is_guess=row > 0)
    return Top(candidate & (said or Candidate()), sample.below(row))


def _with_first_row(sample: Sample, *signs: Sign) -> Top:
    return _from_row(sample, 0, Candidate({}, f"with line {sample.lines[0]} as a basket", signs))


def _header_for_baskets(sample: Sample, options: ReadOptions) -> Iterator[Top]:
    """Such as "Item 1,Item 2" or "Items", perhaps below a title."""
    for row in range(min(MOST_TITLE_ROWS if options.skip is None else 1, len(sample) - 1)):
        is_sure = _numbers_slots(sample, row) if slots_in(sample.rows[row]) else _says_items(sample, row)
        if is_sure is not None:
            yield _below_header(sample, row, is_guess=not is_sure)
            yield from () if is_sure else [_with_first_row(sample)]
        if is_sure is not None or not _is_isolated(sample, row):
            return


def _header_of_all_items(sample: Sample, options: ReadOptions) -> Iterator[Top]:
    if all(sample.rows[0]) and sample.has_a_column_for_each_item:
        yield _below_header(sample, 0, f"line {sample.lines[0]} has every item, so it may be a header", is_guess=True)
        yield _with_first_row(sample)


def _header_of_columns(sample: Sample, options: ReadOptions) -> Iterator[Top]:
    """A header like a table's speaks against taking the first row for a basket."""
    body = sample.below(1)
    is_full = len(body) and body.is_even and len(sample.baskets[0]) >= max(2, body.width - 1)
    if is_full and not options.layout and _is_isolated(sample, 0):
        sign = header_sign(columns_of(body, sample.rows[0]), sample.lines[0])
        if sign.weight > (2 if body.is_ragged and not body.has_inner_gaps else 0):
            # Some columns of small numbers share their values, as items would.
            may_be_items = body.is_like_items and (body.is_ragged or body.draws_on_one_stock or sign.weight < 4)
            top = _below_header(sample, 0, sign.text, is_guess=True)
            against = Candidate(signs=(Sign(-2, "its columns differ"),) * (body.is_like_items and not may_be_items))
            yield top._replace(candidate=top.candidate & against)
            yield _with_first_row(sample, Sign(-1 if may_be_items else -sign.weight, sign.text))


def _title(sample: Sample, options: ReadOptions) -> Iterator[Top]:
    """It shows only by sharing no item with other rows, all the more if that is rare or a blank line follows."""
    edge = range(min(len(sample), MOST_TITLE_ROWS))
    n_isolated = len(list(itertools.takewhile(lambda row: _is_isolated(sample, row), edge)))
    if n_isolated in (0, len(edge)) or options.skip is not None or sample.rows[0][0].isdigit():
        return
    rest = range(n_isolated, len(sample))
    n_others = sum(_is_isolated(sample, row) for row in rest[:-1])  # the last may be a footer
    is_rare = len(rest) >= _FEWEST_TELLING_ROWS and n_others <= _MOST_ISOLATED * len(rest)
    after_blanks = [row for row in range(1, len(sample)) if sample.lines[row] > sample.lines[row - 1] + 1]
    is_apart = len(rest) > 2 and 0 < len(after_blanks) <= 2 and after_blanks[0] <= n_isolated
    doubt = f"line {sample.lines[0]}, {listed(sample.rows[0][:1])}, may be a title or header"
    if (is_rare and is_apart) if options.layout else (is_rare or is_apart):
        without = Candidate({}, "without the title", (Sign(0, f"{doubt}, as no other row has its items"),))
        yield _from_row(sample, after_blanks[0] if is_apart else n_isolated, without)
        yield _with_first_row(sample)
    elif len(sample) > 2 and _is_shaped_like_heading(sample):
        yield _from_row(sample, 0, Candidate(notes=(f"{doubt}: if so, add --skip {sample.lines[0]}",)))


def _is_shaped_like_heading(sample: Sample) -> bool:
    """Whether the first row is one cell above several, or is full above padded ones."""
    first, *others = map(len, sample.baskets)
    return first == 1 < max(others) or (sample.is_even and sample.is_ragged and first == sample.width > 1)


def _is_isolated(sample: Sample, row: int) -> bool:
    """Whether no other row has any of its items."""
    return all(sample.counts[text] == sample.baskets[row].count(text) for text in sample.baskets[row][:20])


def slots_in(names: Sequence[str]) -> list[int]:
    """The positions of names that count up, as "Item 1" and "Item 2" do, if those are most of the names."""
    matches = {at: match for at, name in enumerate(names) if name[-1:].isdigit() and (match := _SLOT.fullmatch(name))}
    stem = next((match[1] for match in reversed(matches.values())), None)
    numbers = {at: int(match[2][-9:]) for at, match in matches.items() if match[1] == stem}
    counts_up = list(numbers.values()) in (list(range(first, first + len(numbers))) for first in (0, 1))
    return list(numbers) if counts_up and len(numbers) >= max(2, sum(map(bool, names)) / 2) else []


def _numbers_slots(sample: Sample, row: int) -> bool | None:
    """True if a row of numbered names is surely a header, False if it may be one, and None if it is a basket."""
    names = sample.rows[row]
    body, first_slot = records(sample.below(row + 1), names), slots_in(names)[0]
    stem = re.sub(r"\d+$", "", names[first_slot])
    if not any(map(re.compile(rf"{re.escape(stem)}\d+").fullmatch, body.counts)):
        is_known = SLOTS_FOR_ITEMS.fullmatch(stem) or _SLOTS_FOR_ANYTHING.fullmatch(stem)
        return bool(is_known) or len(names) >= max(map(len, body.rows))
    if first_slot and (not names[0] or names_an_id(names[0])):
        return True
    # pandas heads its columns 0, 1, 2, and pads the rows. Above numbers, that may still be a basket.
    is_padded = not stem and all(len(each) == len(names) for each in body.rows)
    return False if is_padded and (names[0] == "0" or body.counts.keys().isdisjoint(names)) else None


def _says_items(sample: Sample, row: int) -> bool | None:
    """As `_numbers_slots`, of a row such as "Items", "TID,Items" or "Item A,Item B". "Stock" may be an item too."""
    names = sample.rows[row]
    words = list(filter(None, names))
    if not (words and _MENTIONS_ITEMS.search(words[-1])):
        return None
    body = records(sample.below(row + 1), names)
    if any(map(_MENTIONS_ITEMS.search, body.counts)) and not is_named(words[-1], ITEM, _HEADS_BASKETS):
        return None
    if words[-1] in body.counts:
        return None
    if len(names) > 1 and len(words) <= 2 and (not names[0] or names_an_id(names[0])):
        runs_on = max(map(len, body.baskets)) > 2  # or else these are two columns
        return True if runs_on and body.column(0).is_distinct else None
    if len(words) > 1:
        return True if all(map(_MENTIONS_ITEMS.search, words)) and body.is_like_items else None
    if is_named(words[0], _HEADS_BASKETS) or _HEADS_IDS_AND_ITEMS.match(words[0]):
        return True
    return False if is_named(words[0], ITEM) else None
