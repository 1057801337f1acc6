"""What a reader can be told, and what it tells in return."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, fields
from numbers import Integral
from typing import Any, Self

from miners.core.display import counted
from miners.core.transactions import Transactions
from miners.errors import InputError
from miners.inputs.binning import Cut
from miners.inputs.encoded import Conversion
from miners.inputs.grid import Names, as_list
from miners.inputs.notes import Notes
from miners.inputs.table import Bins, check_missing

LAYOUTS = ("baskets", "long", "onehot", "table")
FORMATS = ("csv", "tsv", "fimi", "spmf", "ibm", "arff", "orange", "parquet", "jsonl", "excel")
LAST_CELL = "last"  # as a column to ignore, in rows of any length
NO_LISTS = "none"  # as the separator of lists

WORD_FOR_SEPARATOR = {",": "comma", ";": "semicolon", "\t": "tab", " ": "space"}
_SEPARATOR_FOR_WORD = {word: mark for mark, word in WORD_FOR_SEPARATOR.items()} | {"\\t": "\t"}
_LAYOUTS_OF_OPTION = {
    "item": ("long", "baskets"),
    "bins": ("table",),
    "missing": ("onehot", "table"),
    "amounts": ("onehot",),
    "list_separator": ("baskets",),
}
_OPTIONS_OF_TEXT = ("separator", "encoding", "header", "skip", "subheader", "footer")
_KINDS = {"encoding": str, "header": bool, "amounts": bool, "like": Transactions}


@dataclass(frozen=True)
class ReadOptions:
    """The options of `read`. None leaves a choice to what the file shows."""

    layout: str | None = None
    format: str | None = None
    separator: str | None = None
    encoding: str | None = None
    header: bool | None = None
    skip: int | None = None  # lines above the data
    subheader: int | None = None  # rows between the header and the data, as of units
    footer: int | None = None  # rows below the data
    sheet: str | None = None
    transaction: Names | None = None
    item: Hashable | None = None
    list_separator: str | None = None
    columns: Names | None = None
    ignore: Names | None = None
    bins: Bins | None = None
    missing: str | None = None
    amounts: bool | None = None
    like: Transactions | None = None

    @classmethod
    def checked(cls, given: dict[str, Any]) -> Self:
        known = [option.name for option in fields(cls)]
        if unknown := sorted(given.keys() - known):
            raise InputError(f"there is no option {unknown[0]!r} for reading; there are {', '.join(known)}")
        given = {name: value for name, value in given.items() if not (value is None or _is_empty_list(value))}
        if isinstance(bins := given.get("bins"), list) and all(isinstance(text, str) for text in bins):
            given["bins"] = _parse_bins(bins)
        for name, value in given.items():
            if not isinstance(value, _KINDS.get(name, object)):
                raise InputError(f"{name} must be a {_KINDS[name].__name__}, not {value!r}")
            if name in ("skip", "subheader", "footer") and not (isinstance(value, Integral) and int(value) >= 0):
                raise InputError(f"{name} must be a number of lines, not {value!r}")
            if name == "separator" or (name == "list_separator" and value != NO_LISTS):
                given[name] = _checked_separator(value)
        options = cls(**given)
        _check_choice("layout", options.layout, LAYOUTS)
        _check_choice("format", options.format, FORMATS)
        check_missing(options.missing)
        options.possible_layouts()
        return options

    def keywords(self) -> dict[str, Any]:
        """The options that were given."""
        given = {name: value for name, value in vars(self).items() if value is not None}
        return given | {
            name: WORD_FOR_SEPARATOR.get(given[name], given[name]) for name in given if name.endswith("separator")
        }

    def wanted_columns(self) -> list[Hashable] | None:
        """`columns`, with those that another option names."""
        return (
            None if self.columns is None else [*as_list(self.columns), *as_list(self.transaction), *as_list(self.item)]
        )

    def possible_layouts(self) -> Sequence[str]:
        """An option that would have no effect means that the file is not being read as its user thinks."""
        is_like_table = self.like is not None and self.like.scheme is not None
        layouts: Sequence[str] = [self.layout] if self.layout else ["table"] if is_like_table else LAYOUTS
        for name, fitting in _LAYOUTS_OF_OPTION.items():
            if getattr(self, name) is not None:
                if not set(layouts) & set(fitting):
                    option = name.replace("_", "-")
                    raise InputError(f"--{option} applies to --layout {' or '.join(fitting)}, not {layouts[0]}")
                layouts = [layout for layout in layouts if layout in fitting]
        return layouts

    def require_format(self, format: str | None) -> None:
        if self.sheet is not None and format != "excel":
            raise InputError("--sheet applies to workbooks only")
        of_text = [name for name in _OPTIONS_OF_TEXT if name in self.keywords()]
        if of_text and format in ("parquet", "jsonl"):
            raise InputError(f"--{of_text[0]} does not apply to {format}")


@dataclass
class Reading:
    """Transactions, and how they were got from a file."""

    data: Transactions
    layout: str
    notes: Notes = field(default_factory=Notes)
    source: str = ""
    # What decides whether the parts of one data set, read apart, can be put together:
    separator: str | None = None  # if any row has one
    columns: list[Hashable] = field(default_factory=list)  # those used, of a table or a long file
    cut_by_count: list[Hashable] = field(default_factory=list)  # a table's columns whose bins depend on the rows

    @classmethod
    def of(cls, made: Conversion, layout: str) -> Self:
        data = Transactions.of_conversion(made)
        return cls(data, layout, made.notes, columns=made.columns, cut_by_count=made.cut_by_count)

    @property
    def summary(self) -> str:
        rows, items = counted(len(self.data), "row"), counted(self.data.n_items, "item")
        return "; ".join([f"Read {self.source} as {self.layout}: {rows}, {items}", *self.notes.texts])


def _is_empty_list(value: object) -> bool:
    return isinstance(value, list) and not value


def _check_choice(option: str, value: str | None, choices: Sequence[str]) -> None:
    if value is not None and not (isinstance(value, str) and value in choices):
        raise InputError(f"{option} must be one of {', '.join(choices)}, not {value!r}")


def _checked_separator(given: object) -> str:
    mark = _SEPARATOR_FOR_WORD.get(given, given) if isinstance(given, str) else ""
    if len(mark) != 1 or not mark.isascii() or mark in '"\r\n\0':
        raise InputError(f"a separator must be one ASCII character, 'tab' or 'space', not {given!r}")
    return mark


def _parse_bins(texts: list[str]) -> Bins:
    """The command's form: ["4"], ["none"], or ["age=3", "zip=none", "pay=0,100"]. One edge alone is "age=18,"."""

    def cut(text: str) -> Cut:
        if "," in text:
            return [float(edge) for edge in text.split(",") if edge]
        return False if text == "none" else int(text)

    try:
        if len(texts) == 1 and "=" not in texts[0]:
            return False if texts[0] == "none" else int(texts[0])
        return {name: cut(how) for name, how in (text.rsplit("=", 1) for text in texts)}
    except ValueError:
        raise InputError(f"bins must look like 4, none, age=4 or age=18,40,65, not {' '.join(texts)!r}") from None
