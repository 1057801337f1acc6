"""What a reader can be told, and what it tells in return."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Self

from miners.core.display import counted
from miners.core.transactions import Transactions
from miners.errors import InputError
from miners.inputs.binning import Cut
from miners.inputs.grid import Names
from miners.inputs.table import Bins, check_missing

LAYOUTS = ("baskets", "long", "onehot", "table")
FORMATS = ("csv", "tsv", "fimi", "spmf", "ibm", "arff", "parquet", "jsonl", "excel")

_SEPARATOR_WORDS = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "space": " "}
_LAYOUTS_OF_OPTION = {
    "transaction": ("long",),
    "item": ("long", "baskets"),
    "bins": ("table",),
    "missing": ("onehot", "table"),
}


@dataclass(frozen=True)
class ReadOptions:
    """The options of `read`. None leaves a choice to what the file shows."""

    format: str | None = None
    separator: str | None = None
    encoding: str | None = None
    header: bool | None = None
    skip: int | None = None  # lines above the data
    sheet: str | None = None
    transaction: Names | None = None
    item: Hashable | None = None
    columns: Names | None = None
    ignore: Names | None = None
    bins: Bins | None = None
    missing: str | None = None
    like: Transactions | None = None

    @classmethod
    def checked(cls, given: dict[str, Any]) -> Self:
        known = [option.name for option in fields(cls)]
        if unknown := sorted(given.keys() - known):
            raise InputError(f"there is no option {unknown[0]!r} for reading; there are {', '.join(known)}")
        given = {name: value for name, value in given.items() if not (isinstance(value, list) and not value)}
        if isinstance(bins := given.get("bins"), list) and isinstance(bins[0], str):
            given["bins"] = _parse_bins(bins)
        if (separator := given.get("separator")) is not None:
            given["separator"] = separator = _SEPARATOR_WORDS.get(separator, separator)
            if len(separator.encode()) != 1 or separator in '"\r\n':
                raise InputError(f"the separator must be one ASCII character, 'tab' or 'space', not {separator!r}")
        options = cls(**given)
        check_choice("format", options.format, FORMATS)
        check_missing(options.missing or "absent")
        if options.skip is not None and (not isinstance(options.skip, int) or options.skip < 0):
            raise InputError(f"skip must be a number of lines, not {options.skip!r}")
        return options

    def implied_layout(self) -> str | None:
        if self.transaction is not None:
            return "long"
        return "table" if self.bins is not None or (self.like is not None and self.like.scheme) else None

    def require_format(self, format: str | None) -> None:
        if self.sheet is not None and format != "excel":
            raise InputError("--sheet applies to workbooks only")
        given = [name for name in ("separator", "encoding", "header", "skip") if getattr(self, name) is not None]
        if given and format in ("parquet", "jsonl"):
            raise InputError(f"--{given[0]} does not apply to {format}")

    def require_fit(self, layout: str) -> None:
        """An option that would have no effect means that the file is not being read as its user thinks."""
        for name, layouts in _LAYOUTS_OF_OPTION.items():
            if getattr(self, name) is not None and layout not in layouts:
                raise InputError(f"--{name} applies to --layout {' or '.join(layouts)}, not {layout}")


@dataclass
class Reading:
    """Transactions, and how they were got from a file."""

    data: Transactions
    layout: str
    notes: list[str] = field(default_factory=list)
    source: str = ""
    # What decides whether the parts of one data set, read apart, can be put together:
    separator: str | None = None  # if any row has one
    columns: list[Hashable] = field(default_factory=list)  # those used, of a table or a long file
    cut_by_count: list[Hashable] = field(default_factory=list)  # a table's columns whose bins depend on the rows
    make_keys: Callable[[], Any] | None = None  # of a long file: an Arrow text for each basket

    @property
    def summary(self) -> str:
        rows, items = counted(len(self.data), "row"), counted(self.data.n_items, "item")
        return f"Read {self.source} as {self.layout}: {rows}, {items}" + "".join(f"; {note}" for note in self.notes)


def check_choice(option: str, value: str | None, choices: Sequence[str]) -> None:
    if value is not None and value not in choices:
        raise InputError(f"{option} must be one of {', '.join(choices)}, not {value!r}")


def unclear_layout(reason: str, layouts: Sequence[str] = LAYOUTS) -> InputError:
    return InputError(f"the layout is unclear, as {reason}: give --layout {'|'.join(layouts)} (layout= in Python)")


def _parse_bins(texts: list[str]) -> Bins:
    """The command's form: ["4"], or ["age=3", "pay=0,100,500"]. One edge alone is written "age=18,"."""
    try:
        if len(texts) == 1 and "=" not in texts[0]:
            return int(texts[0])
        cuts: dict[str, Cut] = {}
        for name, how in (text.rsplit("=", 1) for text in texts):
            cuts[name] = [float(edge) for edge in how.split(",") if edge] if "," in how else int(how)
    except ValueError:
        raise InputError(f"bins must look like 4, age=4 or age=18,40,65, not {' '.join(texts)!r}") from None
    return cuts
