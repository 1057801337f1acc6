"""The first rows of a file as plain texts, and the facts about them that the signs are made of."""

import itertools
import re
import statistics
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from miners.datasets.reading.options import ReadOptions
from miners.datasets.reading.spellings import FLAGS, NUMBER, PLAIN_FLAGS, ListStyle, list_style, split_list
from miners.datasets.reading.splitting import Dialect, split_lines
from miners.datasets.reading.text import PADDING
from miners.inputs.grid import NO_VALUE, Grid, as_list, position_of
from miners.inputs.names import UNNAMED, is_named, names_an_id

_MOST_USUAL_CATEGORIES, _MOST_CATEGORIES = 8, 50
_MOST_LISTS = 100
_MOST_COMPARED_POSITIONS = 30
_ENDS_IN_NUMBER = re.compile(r"(\D*)(\d{1,18})")
_FRACTION = re.compile(r"-?\d*[.,]\d*[1-9]\d*")
_NO_ITEM = {spell(text) for text in NO_VALUE for spell in (str.lower, str.upper, str.title)} | {"NaN"}


def is_mostly(flags: Iterable[object], share: float = 0.9) -> bool:
    """Whether at least that share are true. Of none, they are not."""
    truths = list(map(bool, flags))
    return bool(truths) and sum(truths) >= share * len(truths)


@dataclass(frozen=True, eq=False)
class SampleColumn:
    """The cells of one column. An empty one is ""."""

    name: Hashable
    cells: Sequence[str]

    @cached_property
    def counts(self) -> Counter[str]:
        """Of its values, which "NA" and its like are not."""
        counts = Counter(self.cells)
        for text in _NO_ITEM.intersection(counts):
            del counts[text]
        return counts

    @cached_property
    def is_numbers(self) -> bool:
        return is_mostly(map(NUMBER.fullmatch, itertools.islice(self.counts, 20)))

    @cached_property
    def is_flags(self) -> bool:
        return all(text.casefold() in FLAGS for text in self.counts)

    @cached_property
    def is_plain_flags(self) -> bool:
        return all(text.casefold() in PLAIN_FLAGS for text in self.counts)

    @property
    def is_categories(self) -> bool:
        return 0 < len(self.counts) <= min(_MOST_CATEGORIES, self.counts.total() / 2)

    @property
    def is_distinct(self) -> bool:
        return len(self.counts) == len(self.cells) > 0

    @cached_property
    def has_repeats(self) -> bool:
        return self.counts.total() > len(self.counts)

    @property
    def is_in_runs(self) -> bool:
        """Whether the rows of each value stand together, as those of a transaction do."""
        return self.has_repeats and 1 < len(self.counts) == sum(1 for _ in itertools.groupby(self.cells))

    @property
    def has_digits(self) -> bool:
        """Whether every value has one, as IDs do."""
        return all(any(map(str.isdigit, text)) for text in self.counts)

    @property
    def may_be_key(self) -> bool:
        """Whether it repeats whole numbers, or many words."""
        is_varied = all(map(str.isdigit, self.counts)) if self.is_numbers else len(self.counts) > _MOST_USUAL_CATEGORIES
        return self.has_repeats and is_varied

    @property
    def counts_up(self) -> bool:
        """In even steps, as 1, 2, 3 and T100, T200, T300 do."""
        matches = list(map(_ENDS_IN_NUMBER.fullmatch, self.cells)) if self.is_distinct else []
        numbers = [int(match[2]) for match in matches if match]
        steps = {after - before for before, after in itertools.pairwise(numbers)}
        return len({match and match[1] for match in matches}) == 1 == len(steps) and min(steps) > 0

    @property
    def is_row_names(self) -> bool:
        """Whether its name and its values both say that it only tells the rows apart."""
        if is_named(self.name, UNNAMED):
            return self.is_distinct or not self.counts
        return self.is_distinct and names_an_id(self.name)

    @cached_property
    def list_style(self) -> ListStyle | None:
        texts = list(itertools.islice(self.counts, _MOST_LISTS))
        # 1,5 is a number, but 101,205,330 may be a list.
        if self.is_numbers and not any(text.count(",") > 1 or " " in text for text in texts):
            return None
        return list_style(texts)

    def lists(self, style: ListStyle) -> list[list[str]]:
        """Its first distinct cells, taken apart."""
        return [split_list(text, style) for text in itertools.islice(self.counts, _MOST_LISTS)]


@dataclass(frozen=True)
class Sample:
    """Rows of texts, and the line on which each starts.

    >>> sample = Sample.of_text(b"tea,jam\\n\\njam,\\n", Dialect(ord(","), False), 1)
    >>> sample.rows, sample.lines, sample.width, sample.is_ragged
    ([['tea', 'jam'], ['jam', '']], [1, 3], 2, True)
    """

    rows: list[list[str]]
    lines: list[int]

    @classmethod
    def of_text(cls, lines: bytes, dialect: Dialect, first_line: int) -> Self:
        split, _, _ = split_lines(lines + PADDING, dialect)
        parted = np.insert(split.characters[: split.cell_ends[-1]], split.cell_ends[1:], 0).tobytes().decode()
        cells = (re.sub(r"\s*\0\s*", "\0", parted) if " \0" in parted or "\0 " in parted else parted).split("\0")
        ends = itertools.pairwise([0, *split.row_widths.cumsum().tolist()])
        return cls([cells[start:stop] for start, stop in ends], (split.row_lines + np.int64(first_line)).tolist())

    @classmethod
    def of_grid(cls, grid: Grid) -> Self:
        """Its names are the first row."""
        columns = (["" if cell is None else str(cell) for cell in each.cells().tolist()] for each in grid.columns())
        return cls([list(map(str, grid.names)), *map(list, zip(*columns, strict=True))], list(range(grid.n_rows + 1)))

    def __len__(self) -> int:
        return len(self.rows)

    def below(self, n_rows: int) -> Self:
        return type(self)(self.rows[n_rows:], self.lines[n_rows:]) if n_rows else self

    def where(self, is_kept: Sequence[object]) -> Self:
        return type(self)(list(itertools.compress(self.rows, is_kept)), list(itertools.compress(self.lines, is_kept)))

    def column(self, position: int, name: Hashable = None) -> SampleColumn:
        cells = [row[position] if position < len(row) else "" for row in self.rows]
        return SampleColumn(str(position + 1) if name is None else name, cells)

    @cached_property
    def width(self) -> int:
        """The usual number of cells in a row."""
        widths = Counter(map(len, self.rows))
        return max(widths, key=lambda width: (widths[width], width), default=0)

    @cached_property
    def baskets(self) -> list[list[str]]:
        """The rows without empty cells, and without "NA" and its like."""
        is_plain = _NO_ITEM.isdisjoint(itertools.chain.from_iterable(self.rows))
        return self.rows if is_plain else [list(itertools.filterfalse(_NO_ITEM.__contains__, row)) for row in self.rows]

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(itertools.chain.from_iterable(self.baskets))

    @cached_property
    def is_even(self) -> bool:
        """Whether most rows have one number of cells, so that there may be columns."""
        return 4 * list(map(len, self.rows)).count(self.width) >= 3 * len(self.rows)

    @cached_property
    def is_ragged(self) -> bool:
        """Whether the rows differ in how many of their cells are filled, or have just one."""
        [(length, n_rows)] = Counter(map(len, self.baskets)).most_common(1) or [(0, 0)]
        return length <= 1 or n_rows < 0.9 * len(self.rows)

    @cached_property
    def has_inner_gaps(self) -> bool:
        """Whether a filled cell often comes after an empty one, which padding would not do."""
        gaps = sum(row[: len(basket)] != basket for row, basket in zip(self.rows, self.baskets, strict=True))
        return self.is_even and 10 * gaps > len(self.rows)

    @cached_property
    def share_with_repeats(self) -> float:
        """Of the rows, those in which a value comes twice."""
        return statistics.fmean([len(set(basket)) < len(basket) for basket in self.baskets[:100]] or [0])

    @property
    def repeats_within_rows(self) -> bool:
        """As flags and answers do, and items seldom."""
        return self.share_with_repeats > 0.5

    @cached_property
    def values_by_position(self) -> list[set[str]]:
        columns = itertools.islice(itertools.zip_longest(*self.rows, fillvalue=""), _MOST_COMPARED_POSITIONS)
        return [values for cells in columns if (values := set(cells) - _NO_ITEM)]

    @property
    def has_a_column_for_each_item(self) -> bool:
        """As a one-hot matrix that has the item's name in place of a 1."""
        is_one_each = all(len(values) == 1 for values in self.values_by_position)
        return self.has_inner_gaps and is_one_each and not self.repeats_within_rows

    @cached_property
    def draws_on_one_stock(self) -> bool:
        """Whether each position has most of all the values."""
        stocks = self.values_by_position
        return bool(stocks) and statistics.median(map(len, stocks)) > 0.6 * len(set().union(*stocks))

    @cached_property
    def has_measures(self) -> bool:
        """Whether the rows are full, and some column has fractions of its own."""
        columns = (sorted(values)[:50] for values in self.values_by_position if len(values) > _MOST_USUAL_CATEGORIES)
        has_fractions = (is_mostly(map(_FRACTION.fullmatch, values), 0.25) for values in columns)
        return not self.is_ragged and any(has_fractions) and not self.draws_on_one_stock

    @cached_property
    def is_like_items(self) -> bool:
        """Whether values wander among the positions, and yet seldom come twice in a row. A column keeps to its own."""
        # Two columns of one scale share their values too, but now and then they agree.
        may_be_columns = self.has_inner_gaps or not (self.is_ragged or self.draws_on_one_stock)
        if self.share_with_repeats > (0.1 if may_be_columns else 0.5) or self.has_measures:
            return False
        n_positions = Counter(itertools.chain.from_iterable(self.values_by_position))
        shares = (any(n_positions[value] > 1 for value in values) for values in self.values_by_position)
        return is_mostly(shares, 0.6)


@dataclass(frozen=True)
class SampleTable:
    """A sample's rows and the columns in use, with what the user has said about them."""

    body: Sample
    columns: list[SampleColumn]
    has_header: bool
    options: ReadOptions

    @cached_property
    def keys(self) -> list[SampleColumn]:
        """The columns that were given as `transaction`."""
        return [self.column(name) for name in as_list(self.options.transaction)]

    def is_told(self, layout: str) -> bool:
        """Whether the options allow no other layout."""
        return self.options.possible_layouts() == [layout]

    def column(self, name: Hashable) -> SampleColumn:
        return self.columns[position_of([column.name for column in self.columns], name)]

    def named(self, pattern: re.Pattern[str]) -> list[SampleColumn]:
        return [column for column in self.columns if is_named(column.name, pattern)]

    def without(self, others: Iterable[SampleColumn]) -> list[SampleColumn]:
        return list(itertools.filterfalse(set(others).__contains__, self.columns))
