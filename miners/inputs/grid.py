"""Named columns of coded values: the one form in which data frames and files reach the encoders."""

from collections.abc import Callable, Hashable, Iterable, Sequence, Sized
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from miners.errors import InputError
from miners.inputs.codes import MISSING, recode
from miners.inputs.encoded import IdColumns
from miners.inputs.notes import listed
from miners.runtime.arrays import Ints

Names = Hashable | list[Hashable]  # one column or several; a tuple is one name, as in pandas
# How a missing number or key is written. As items and categories these texts stand for themselves.
NO_VALUE = frozenset(["", "-", "?", "na", "n/a", "#n/a", "nan", "null", "none", "\\n"])


@dataclass
class Column:
    """A code for each row, into distinct values. The values are made on demand, as often only the codes are needed.

    >>> column = Grid.of_frame({"fruit": ["fig", None, " fig", "plum"]}).column("fruit")
    >>> column.codes.tolist(), column.values.tolist()
    ([0, -1, 0, 1], ['fig', 'plum'])
    """

    name: Hashable
    codes: Ints
    n_values: int
    make_values: Callable[[], NDArray[Any]]
    is_categorical: bool = False  # declared so, even if its values are numbers
    is_text: bool = False  # declared so, as in a frame. In a file of text, nothing declares a column's type

    @cached_property
    def values(self) -> NDArray[Any]:
        return self.make_values()

    def first_row_with(self, code: int) -> int:
        return int(np.argmax(self.codes == code))

    def cells(self) -> NDArray[Any]:
        """Each row's value, or None."""
        has_gaps = (self.codes == MISSING).any()
        return (np.append(self.values.astype(object), np.array([None])) if has_gaps else self.values)[self.codes]

    def with_values(self, values: Sequence[Hashable]) -> Self:
        """The column with each value replaced. Equal values are merged, and None is missing."""
        code_of: dict[Hashable, int] = {}
        codes = [MISSING if value is None else code_of.setdefault(value, len(code_of)) for value in values]
        distinct = np.fromiter(code_of, object, len(code_of))
        new_codes = recode(self.codes, np.array(codes, np.int32))
        return replace(self, codes=new_codes, n_values=len(distinct), make_values=lambda: distinct)


@dataclass(frozen=True)
class Grid:
    """Columns that are coded one at a time, so that those left out cost nothing."""

    names: list[Hashable]
    n_rows: int
    column_at: Callable[[int], Column]
    place: Callable[[int], str]  # how a message names a row, such as "line 7"
    index: IdColumns = ()  # of a frame

    @classmethod
    def of_frame(cls, frame: Any) -> Self:
        """From a table of pandas, Polars or Arrow, or anything that makes a DataFrame."""
        import pandas as pd

        if is_arrow_table(frame):
            table = frame.to_arrow() if hasattr(frame, "to_arrow") else frame
            return cls.of_arrow(table.column_names, len(table), table.column)
        rows = frame if isinstance(frame, list | tuple) and frame and is_collection(frame[0]) else ()
        if len({len(row) if isinstance(row, Sized) else None for row in rows}) > 1:
            raise InputError("the rows of a table must have one length; from_baskets takes rows of any length")
        try:
            frame = pd.DataFrame(frame.to_pandas() if hasattr(frame, "to_pandas") else frame)
        except (TypeError, ValueError) as error:
            raise InputError(f"expected a DataFrame, not {type(frame).__name__}: {error}") from None
        return cls(list(frame.columns), len(frame), lambda at: _column_of(frame.iloc[:, at]), _row, index_of(frame))

    @classmethod
    def of_arrow(cls, names: list[Any], n_rows: int, load: Callable[[str], Any]) -> Self:
        """From a function that returns an Arrow column by its name."""
        import pandas as pd
        import pyarrow as pa

        def column_at(position: int) -> Column:
            values = load(names[position])
            # With a null among them, pandas' own type would turn integers into floats.
            series = values.to_pandas(types_mapper=pd.ArrowDtype if pa.types.is_integer(values.type) else None)
            return _column_of(series.rename(names[position]))

        names = [name for name in names if not name.startswith("__index_level_")]
        grid = cls(names, n_rows, column_at, _row)
        grid.require_distinct_names()
        return grid

    def position(self, name: Hashable) -> int:
        return position_of(self.names, name)

    def column(self, name: Hashable) -> Column:
        return self.column_at(self.position(name))

    def columns(self) -> Iterable[Column]:
        return map(self.column_at, range(len(self.names)))

    def at(self, positions: Sequence[int]) -> Self:
        names = [self.names[position] for position in positions]
        return replace(self, names=names, column_at=lambda position: self.column_at(positions[position]))

    def select(self, columns: Names | None, ignore: Names | None) -> Self:
        return self.at(chosen_positions(self.names, columns, ignore))

    def require_distinct_names(self) -> None:
        seen: set[str] = set()
        for name in map(str, self.names):
            if name in seen:
                raise InputError(f"there is more than one column {name!r}; give each a name of its own")
            seen.add(name)


def is_arrow_table(data: object) -> bool:
    """Whether this is a table of Arrow's or Polars'."""
    kind = type(data)
    return kind.__module__.startswith(("pyarrow", "polars")) and kind.__name__ in ("Table", "RecordBatch", "DataFrame")


def is_collection(value: object) -> bool:
    """Whether this is a basket rather than one value."""
    return isinstance(value, list | tuple | set | frozenset) or getattr(value, "ndim", 0) > 0


def index_of(data: Any) -> IdColumns:
    """The index of a pandas frame or series, unless it only numbers the rows."""
    if not hasattr(data, "iloc"):
        return ()
    import pandas as pd

    if isinstance(data.index, pd.RangeIndex) and data.index.equals(pd.RangeIndex(len(data))):
        return ()
    return tuple(data.index.get_level_values(level).to_numpy() for level in range(data.index.nlevels))


def _row(row: int) -> str:
    return f"row {row + 1}"


def _column_of(series: Any) -> Column:
    """Spaces around a text are dropped, as in a file."""
    import pandas as pd

    if series.dtype.kind == "f":  # Arrow tells -0.0 from 0.0, and NaN from a null
        series = series.astype(f"float{max(32, 8 * series.dtype.itemsize)}") + 0.0
    try:
        codes, values = pd.factorize(series)
    except (TypeError, NotImplementedError):
        raise InputError(f"column {series.name!r} holds lists or the like, not single values") from None
    is_categorical = isinstance(series.dtype, pd.CategoricalDtype)
    if pd.api.types.is_numeric_dtype(values.dtype):
        return Column(series.name, codes, len(values), values.to_numpy, is_categorical)
    cells = values.to_numpy(object)
    written = cells.tolist()
    is_text = all(isinstance(value, str) for value in written)
    column = Column(series.name, codes, len(cells), lambda: cells, is_categorical, is_text)
    stripped = [(value.strip() or None) if isinstance(value, str) else value for value in written]
    return column if stripped == written else column.with_values(stripped)


def position_of(names: Sequence[Hashable], wanted: Hashable) -> int:
    """Find a column by its name, or else by its name as text in any letter case."""
    found = [at for at, name in enumerate(names) if name == wanted] or [
        at for at, name in enumerate(names) if str(name).casefold() == str(wanted).strip().casefold()
    ]
    if len(found) != 1:
        count = "more than one" if found else "no"
        raise InputError(f"there is {count} column {wanted!r}; the columns are {listed(names)}")
    return found[0]


def chosen_positions(names: Sequence[Hashable], columns: Names | None, ignore: Names | None) -> list[int]:
    kept = range(len(names)) if columns is None else sorted({position_of(names, name) for name in as_list(columns)})
    ignored = {position_of(names, name) for name in as_list(ignore)}
    return [position for position in kept if position not in ignored]


def as_list(names: Any) -> list[Any]:
    if names is None:
        return []
    return [names] if isinstance(names, str | tuple) or not isinstance(names, Iterable) else list(names)
