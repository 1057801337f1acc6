"""The field's own formats, of numbers between spaces: FIMI's, SPMF's and that of IBM's generator."""

import re
from dataclasses import replace

import numpy as np

from miners.core.transactions import Transactions
from miners.datasets.reading.baskets import transactions_of
from miners.datasets.reading.body import grid_of
from miners.datasets.reading.cells import Cells, as_values, matching
from miners.datasets.reading.layouts import read_grid
from miners.datasets.reading.options import Reading, ReadOptions, unclear_layout
from miners.errors import InputError
from miners.inputs.codes import MISSING
from miners.inputs.grid import listed

_SPMF_MARKS = ("@CONVERTED_FROM", "@ITEM=")
_COMMENT_MARKS = "#%@"
_NUMBERS = re.compile(r"\s*\d+( +\d+)+\s*")
_IBM_LINE = re.compile(r"( [ \d]{9}\d|[ \d]{9}\d)( [ \d]{9}\d){2}\s*")
_ITEM_NAME = re.compile(r"@ITEM=(\d+)=(.+)")


def numbered_format(lines: list[str]) -> str | None:
    """The format that these first lines show by themselves."""
    if lines and lines[0].startswith(_SPMF_MARKS):
        return "spmf"
    return "ibm" if lines and all(map(_IBM_LINE.fullmatch, lines)) else None


def is_numbered(lines: list[str], format: str | None) -> bool:
    """Whether the lines are split at spaces, whatever a comment among them holds."""
    data = [line for line in lines if line[0] not in _COMMENT_MARKS]
    return format in ("fimi", "spmf", "ibm") or 2 * sum(bool(_NUMBERS.fullmatch(line)) for line in data) > len(data)


def read_numbered(cells: Cells, format: str | None, layout: str | None, options: ReadOptions) -> Reading | None:
    """Read text that was split at spaces. None if it is in none of these formats."""
    if format == "ibm" and layout in (None, "long"):
        return _read_ibm(cells)
    has_columns = options.header or any(
        option is not None for option in (options.item, options.columns, options.ignore)
    )
    if layout not in (None, "baskets") or has_columns:
        return None
    options.require_fit("baskets")
    is_word = ~matching(cells.texts, r"^\d+$")
    data, comments = _part_comments(cells) if is_word.any() else (cells, cells.rows(0, 0))
    sample = data.sample()
    # -1 parts a sequence and a colon a utility. Such files must be refused, not read as words.
    is_mostly_numbers = (
        len(data) and np.mean(np.append(matching(cells.texts, r"^-?[\d:]+$"), True)[sample.codes]) > 0.75
    )
    if format != "spmf" and not is_mostly_numbers:
        return Reading(transactions_of(cells), "baskets") if format == "fimi" else None
    if is_word.any() and (word := data.first_use(is_word)):
        if layout is None or format == "spmf":
            raise InputError(
                f"line {word[0]}: {listed([word[1]])} is no item number; sequences and utilities cannot be read, "
                "a title needs --skip, and --layout baskets takes any word for an item"
            )
        data = cells
    if layout is None and format is None:
        _require_baskets(sample)
    return Reading(_with_names(transactions_of(data), comments), "baskets")


def _part_comments(cells: Cells) -> tuple[Cells, Cells]:
    is_comment = np.append(matching(cells.texts, f"^[{_COMMENT_MARKS}]"), False)[cells.column(0)]
    return cells.where(~is_comment), cells.where(is_comment)


def _with_names(data: Transactions, comments: Cells) -> Transactions:
    """Apply SPMF's lines of the form @ITEM=1=apple."""
    lines = (" ".join(comments.row_texts(row)) for row in range(len(comments)))
    names = {match[1]: match[2] for line in lines if (match := _ITEM_NAME.fullmatch(line))}
    if not names:
        return data
    labels = [names.get(str(label), str(label)) for label in data.labels]
    if len(set(labels)) < len(labels):
        raise InputError("its @ITEM lines give two items the same name")
    return Transactions.from_codes(data.offsets, data.items, labels)


def _require_baskets(sample: Cells) -> None:
    """Other layouts are written as numbers between spaces too."""
    widths = sample.widths
    if len(sample) < 2 or widths.min() < 2:
        return
    if _lists_items_after_their_count(sample):
        raise InputError("this may be the output of IBM's generator: give --format ibm, or --layout baskets")
    if (widths != widths[0]).any() or MISSING in sample.codes:
        return
    first_column = sample.column(0)
    n_runs = 1 + np.count_nonzero(np.diff(first_column))
    numbers = as_values(sample.texts_of(sample.codes)).reshape(len(sample), -1)
    has_key_columns = widths[0] == 2 or (widths[0] == 3 and not (numbers[:, 1:] > numbers[:, :-1]).all())
    if has_key_columns and 1 < n_runs == len(np.unique(first_column)) < len(sample):
        raise unclear_layout("the first number of each line may be its transaction", ["baskets", "long"])
    rows = np.sort(numbers)
    if np.mean((rows[:, 1:] == rows[:, :-1]).any(axis=1)) > 0.5:
        raise unclear_layout("lines of one length repeat their numbers", ["baskets", "onehot", "table"])


def _lists_items_after_their_count(cells: Cells) -> bool:
    """The generator's other form: customer, transaction, the number of items, and the items."""
    if cells.widths.min() < 4:
        return False
    counts = cells.texts_of(cells.column(2))
    return bool(matching(counts, r"^\d{1,9}$").all()) and np.array_equal(as_values(counts), cells.widths - 3)


def _read_ibm(cells: Cells) -> Reading:
    if word := cells.first_use(~matching(cells.texts, r"^\d+$")):
        raise InputError(f"line {word[0]}: {listed([word[1]])} is not a number, as all that IBM's generator writes is")
    if _lists_items_after_their_count(cells):
        codes = cells.codes.copy()
        codes[cells.offsets[:-1, None] + np.arange(3)] = MISSING
        return Reading(transactions_of(replace(cells, codes=codes)), "baskets", ["from IBM's generator"])
    grid = grid_of(cells, ["customer", "transaction", "item"])
    reading = read_grid(grid, "long", ReadOptions(transaction=["customer", "transaction"], item="item"))
    return replace(reading, notes=["from IBM's generator"])
