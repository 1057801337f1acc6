"""Tables of categories: each cell becomes the item `column=value`."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from miners.errors import InputError
from miners.inputs.binning import Cut, checked_cut, cut, edges_of, is_spelled_like_codes, numbers_in
from miners.inputs.codes import MISSING, recode
from miners.inputs.encoded import Conversion, Encoded, TableScheme
from miners.inputs.grid import NO_VALUE, Column, Grid, Names, as_list
from miners.inputs.names import CODE, is_named
from miners.inputs.notes import Notes, listed, n_rows
from miners.inputs.questions import AmbiguousError, Choice
from miners.inputs.row_names import RowNames, names_rows
from miners.runtime.arrays import Floats, Ints
from miners.runtime.memory import Budget

Bins = int | str | Mapping[Any, Cut]
MEANINGS_OF_MISSING = ("absent", "item", "drop")

_DEFAULT_BINS = 4
_MOST_FRACTIONS = 10  # a column with more distinct numbers than this, some with fractions, is a measure
_MOST_WHOLE_NUMBERS = 50  # one with more may be a measure or a code


class _Categories(NamedTuple):
    """What becomes of a column: the category of each of its values, and the categories' names."""

    of_value: Ints
    names: list[str]
    edges: Floats | None = None
    remark: str = ""  # why it was cut, or might have been
    stray: str = ""  # where it first holds something other than a number


_CUT_AS_ASKED, _CUT_UNASKED, _UNCUT, _UNCLEAR = "cut as asked", "cut unasked", "uncut", "unclear"


@dataclass(frozen=True)
class _Cuts:
    """The `bins` option: a cut for some columns by name, or one for all that have enough numbers."""

    named: dict[Hashable, Cut]
    common: int | None

    @classmethod
    def checked(cls, grid: Grid, bins: Bins | None, like: TableScheme | None) -> Self:
        if like and bins is not None:
            raise InputError("give bins or like, not both")
        if like:
            edges = {name: like.edges.get(str(name)) for name in grid.names}
            return cls({name: False if own is None else own.tolist() for name, own in edges.items()}, None)
        if isinstance(bins, Mapping):
            return cls({grid.names[grid.position(name)]: checked_cut(how) for name, how in bins.items()}, None)
        common = None if bins is None else checked_cut(bins)
        if not isinstance(common, int | None):
            raise InputError("edges need their column, as in bins={'age': [18, 65]}")
        return cls({}, common)


def check_missing(missing: str | None) -> None:
    if missing is not None and not (isinstance(missing, str) and missing in MEANINGS_OF_MISSING):
        raise InputError(f"missing must be one of {', '.join(MEANINGS_OF_MISSING)}, not {missing!r}")


def encode_table(
    grid: Grid,
    *,
    columns: Names | None = None,
    ignore: Names | None = None,
    transaction: Names | None = None,
    bins: Bins | None = None,
    missing: str | None = None,
    like: TableScheme | None = None,
) -> Conversion:
    """Turn each row into a basket. `Transactions.from_table` describes the options."""
    check_missing(missing)
    missing = missing or (like.missing if like else "absent")
    row_names, notes = RowNames(grid, transaction), Notes()
    cuts = _Cuts.checked(grid, bins, like)
    grid = grid.select(columns, as_list(ignore) + as_list(transaction))
    grid.require_distinct_names()
    if like:
        _note_on_absent_columns(grid, like, notes)
    n_cells = grid.n_rows * len(grid.names)
    Budget().require(8 * n_cells, f"a table of {n_cells:,} cells", "use fewer columns or rows")

    cells = np.empty((len(grid.names), grid.n_rows), np.int32)
    labels: dict[Hashable, int] = {}
    used: dict[Hashable, _Categories] = {}
    may_name_rows = columns is None and len(grid.names) > 1
    for position, column in enumerate(grid.columns()):
        is_wanted = str(column.name) in like.edges if like else column.name in cuts.named
        if not is_wanted and may_name_rows and names_rows(column, is_first=position == 0):
            row_names.add(column)
        elif is_wanted or not like:
            categories = _categorise(grid, column, cuts)
            codes = [labels.setdefault(f"{column.name}={name}", len(labels)) for name in categories.names]
            recode(column.codes, recode(categories.of_value, np.array(codes, np.int32)), out=cells[len(used)])
            used[column.name] = categories
    row_names.add_note(notes)
    cut_by_count = _report_on_numbers(used, notes)

    cells, ids = cells[: len(used)], row_names.ids()
    is_gap = cells == MISSING
    if missing == "item":
        for name, of_column, gaps in zip(used, cells, is_gap, strict=True):
            of_column[gaps] = labels.setdefault(f"{name}=?", len(labels))
    elif missing == "drop" and is_gap.any():
        kept = np.flatnonzero(~is_gap.any(axis=0))
        cells, ids = cells[:, kept], tuple(part[kept] for part in ids) or (kept,)
        notes.add(f"dropped {n_rows(grid.n_rows - len(kept))} with missing values", is_surprise=False)
    elif n_gaps := int(np.count_nonzero(is_gap)):
        notes.add(f"no item for {n_gaps:,} missing value{'s' * (n_gaps > 1)} (see --missing)", is_surprise=False)
    encoded = Encoded(np.arange(cells.shape[1] + 1) * len(used), cells.T.ravel(), list(labels))
    scheme = like or TableScheme({str(name): categories.edges for name, categories in used.items()}, missing)
    return Conversion(encoded, ids, notes, scheme, list(used), cut_by_count)


def _note_on_absent_columns(grid: Grid, like: TableScheme, notes: Notes) -> None:
    present = set(map(str, grid.names))
    absent = [name for name in like.edges if name not in present]
    if absent and len(absent) == len(like.edges):
        raise InputError(f"the table has none of the columns {listed(absent)} of the data that it should be like")
    if absent:
        notes.add(f"there is no column {listed(absent)}, unlike in the other data")


def _report_on_numbers(used: dict[Hashable, _Categories], notes: Notes) -> list[Hashable]:
    """Ask about all the unclear columns at once, or else note what was cut. Returns those cut by their counts."""

    def columns(*remarks: str) -> list[Hashable]:
        return [name for name, categories in used.items() if categories.remark in remarks]

    if unclear := columns(_UNCLEAR):
        strays = [used[name].stray for name in unclear if used[name].stray]
        raise AmbiguousError(
            "; ".join([f"the numbers in column {listed(unclear, 20)} may be measures or codes", *strays]),
            [
                Choice({"bins": dict.fromkeys(unclear, _DEFAULT_BINS)}, "with the numbers in bins"),
                Choice({"bins": dict.fromkeys(unclear, False)}, "with each number as an item"),
                Choice({"ignore": unclear}, "without those columns"),
            ],
        )
    if binned := columns(_CUT_AS_ASKED, _CUT_UNASKED):
        notes.add(f"binned {listed(binned)}", is_surprise=bool(columns(_CUT_UNASKED)))
    if uncut := columns(_UNCUT):
        notes.add(f"kept the numbers of {listed(uncut)} as categories (see --bins)")
    return binned


def _categorise(grid: Grid, column: Column, cuts: _Cuts) -> _Categories:
    how = cuts.named.get(column.name)
    is_named_for_bins = how is not None and how is not False
    parsed = None if column.is_categorical and not is_named_for_bins else numbers_in(column)
    if parsed is None:
        if is_named_for_bins and not all(str(value).casefold() in NO_VALUE for value in column.values):
            raise InputError(f"column {column.name!r} cannot be binned: it holds no numbers")
        names = list(map(_value_name, column.values))
        is_missing = [is_named_for_bins or name == "?" for name in names]
        return _Categories(np.where(is_missing, MISSING, np.arange(column.n_values)), names)

    numbers, strays = parsed
    stray = "".join(
        f"{grid.place(column.first_row_with(code))}: {column.values[code]!r} is not a plain number"
        for code in strays[:1]
    )
    is_like_codes = is_spelled_like_codes(column)
    remark = _CUT_AS_ASKED if isinstance(how, int) and how else ""
    if how is None and not column.is_text:
        how, remark = _cut_unnamed(numbers, is_like_codes or is_named(column.name, CODE), bool(strays), cuts.common)
    if how is None or how is False:
        of_value = np.where(np.isnan(numbers), MISSING, np.arange(column.n_values))
        of_value[strays] = strays
        names = list(map(_value_name, column.values))
        if not (is_like_codes or column.is_text):  # a file says 4.0 where its frame says 4
            names = [name.removesuffix(".0") for name in names]
        return _Categories(of_value, names, remark=remark, stray=stray)
    if strays:
        raise InputError(f"{stray}, so column {column.name!r} cannot be binned; correct it or ignore the column")
    edges = edges_of(column, numbers, how)
    return _Categories(*cut(numbers, edges), edges, remark)


def _cut_unnamed(numbers: Floats, is_like_codes: bool, has_strays: bool, common: int | None) -> tuple[Cut, str]:
    """The cut of a column of numbers that `bins` does not name, and the remark on it."""
    if common is False or len(numbers) <= (common or _MOST_FRACTIONS):
        return False, ""
    if common:
        return (False, _UNCUT) if is_like_codes else (common, _CUT_AS_ASKED)
    if (numbers > np.floor(numbers)).any():
        return (False, _UNCLEAR) if is_like_codes or has_strays else (_DEFAULT_BINS, _CUT_UNASKED)
    return False, _UNCLEAR if len(numbers) > _MOST_WHOLE_NUMBERS else _UNCUT


def _value_name(value: object) -> str:
    # One gap makes pandas hold a column of whole numbers as floats; their items should not change with it.
    return str(value).removesuffix(".0") if isinstance(value, float | np.floating) else str(value)
