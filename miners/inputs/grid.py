"""Named columns of coded values: the one form in which data frames and files reach the encoders."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from miners.errors import InputError
from miners.runtime.arrays import Ints

Names = Hashable | list[Hashable]  # one column or several; a tuple is one name, as in pandas
# How a missing number or key is written. As items and categories these texts stand for themselves.
NO_VALUE = frozenset(["", "-", "?", "na", "n/a", "#n/a", "nan", "null", "none"])


@dataclass
class Column:
    """A code for each row, into distinct values. The values are made on demand, as often only the codes are needed."""

    name: Hashable
    codes: Ints
    n_values: int
    make_values: Callable[[], NDArray[Any]]
    is_categorical: bool = False  # declared so, even if its values are numbers

    @cached_property
    def values(self) -> NDArray[Any]:
        return self.make_values()

    def first_row_with(self, code: int) -> int:
        return int(np.argmax(self.codes == code))


@dataclass(frozen=True)
class Grid:
    """Columns that are coded one at a time, so that those left out cost nothing."""

    names: list[Hashable]
    n_rows: int
    column_at: Callable[[int], Column]
    place: Callable[[int], str]  # how a message names a row, such as "line 7"

    @classmethod
    def of_frame(cls, frame: Any) -> Self:
        """From a DataFrame, or anything that makes one."""
        import pandas as pd

        try:
            frame = frame.to_pandas() if hasattr(frame, "to_pandas") else pd.DataFrame(frame)
        except (TypeError, ValueError) as error:
            raise InputError(f"expected a DataFrame, not {type(frame).__name__}: {error}") from None

        def column_at(position: int) -> Column:
            series = frame.iloc[:, position]
            try:
                codes, values = pd.factorize(series)
            except (TypeError, NotImplementedError):
                raise InputError(f"column {series.name!r} holds lists or the like, not single values") from None
            is_number = pd.api.types.is_numeric_dtype(values.dtype)
            is_categorical = isinstance(series.dtype, pd.CategoricalDtype)
            return Column(
                series.name, codes, len(values), lambda: values.to_numpy(None if is_number else object), is_categorical
            )

        return cls(list(frame.columns), len(frame), column_at, lambda row: f"row {row + 1}")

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


def listed(values: Sequence[object], most: int = 8) -> str:
    """The first few values, quoted so that a message stays one line of plain text."""
    shown = ", ".join(repr(value[:40] if isinstance(value, str) else value) for value in values[:most])
    return shown + (f" and {len(values) - most:,} more" if len(values) > most else "")
