"""The one table of measures, and the names of all numeric columns. The measures of the frame have mlxtend's names.

Each is computed from the four whole counts with a single division, so that a value which is exactly 0.75 compares
equal to 0.75. A side that no row holds, as happens in other data, makes it 0/0 and so NaN.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numba import float64
from numpy.typing import NDArray

from miners.errors import InputError
from miners.runtime.arrays import Floats, Int32s, Int64s
from miners.runtime.intrinsics import compiled_as, unsigned
from miners.runtime.jit import helper, kernel
from miners.runtime.threads import run_tasks, spans, thread_count

COUNT_COLUMNS = ("count", "antecedent count", "consequent count")
ADJUSTED_P, ITEMWISE_P = "adjusted p value", "itemwise p value"
STATISTICS = (
    "p value",
    ADJUSTED_P,
    "confidence low",
    "confidence high",
    "odds ratio",
    "odds ratio low",
    "odds ratio high",
    "relative risk",
    "relative risk low",
    "relative risk high",
)
MEASURES = (
    "antecedent support",
    "consequent support",
    "support",
    "confidence",
    "lift",
    "representativity",
    "leverage",
    "conviction",
    "zhangs_metric",
    "jaccard",
    "certainty",
    "kulczynski",
)
ALL_COLUMNS = (*COUNT_COLUMNS, *MEASURES, *STATISTICS, ITEMWISE_P)

_RULES_WORTH_KERNEL = 1 << 15  # NumPy measures fewer in a millisecond, and has nothing to compile
_NUMBERS_WORTH_A_THREAD, _MOST_PER_CALL = 1 << 20, 1 << 20
_NUMBERS_PER_PAGE = 512
_STRIDE = 128  # rules are measured so many at a time, in lines of a scratch array that stays in the cache
_N_COUNTS, _N_MEASURES = len(COUNT_COLUMNS), len(MEASURES)


def _build_larger(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", *args), *args)


@compiled_as(lambda one, other: float64(float64, float64), _build_larger)
def _larger(one: Any, other: Any) -> Any:
    """`max` for kernels and for arrays alike."""
    return np.maximum(one, other)


@helper
def _measures_of(both: Any, antecedent: Any, consequent: Any, rows: float) -> tuple[Any, ...]:
    """In the order of `MEASURES`, from the rows that hold both sides, the antecedent and the consequent.

    The kernel gives it the floats of one rule, and Python gives it whole columns.
    """
    excess = both * rows - antecedent * consequent  # over what independence would give, times the number of rows
    # A side that is in every row is no reason for 0/0.
    without_antecedent, without_consequent = _larger(rows - antecedent, 1.0), _larger(rows - consequent, 1.0)
    return (
        antecedent / rows,  # antecedent support
        consequent / rows,  # consequent support
        both / rows,  # support
        both / antecedent,  # confidence
        both * rows / (antecedent * consequent),  # lift
        1.0,  # representativity: the share of rows with no unknown value
        excess / (rows * rows),  # leverage
        antecedent * without_consequent / (rows * (antecedent - both)),  # conviction
        excess / _larger(both * without_antecedent, antecedent * (consequent - both)),  # Zhang's metric
        both / (antecedent + consequent - both),  # Jaccard
        excess / (antecedent * without_consequent),  # certainty
        both * (antecedent + consequent) / (2.0 * antecedent * consequent),  # Kulczynski
    )


def measured(
    names: Sequence[str], set_counts: Int64s, antecedents: Int32s, consequents: Int32s, counts: Int32s, n_rows: int
) -> dict[str, NDArray[Any]]:
    """Some of `COUNT_COLUMNS` and `MEASURES`, for rules whose sides are positions in `set_counts`.

    >>> measured(["lift", "count"], np.array([4, 5]), *np.array([[0], [1], [3]], np.int32), n_rows=10)
    {'lift': array([1.5]), 'count': array([3])}
    """
    if len(counts) < _RULES_WORTH_KERNEL:
        return _measured_by_numpy(names, counts, set_counts.take(antecedents), set_counts.take(consequents), n_rows)
    lines = np.array([ALL_COLUMNS.index(name) for name in names], np.int64)
    n_threads = min(thread_count(None), 1 + len(names) * len(counts) // _NUMBERS_WORTH_A_THREAD)
    columns = _with_its_pages((len(names), len(counts)), n_threads)
    whole = columns.view(np.int64)

    def fill(span: tuple[int, int]) -> None:
        scratch = np.zeros((_N_COUNTS + _N_MEASURES) * _STRIDE)
        _measure(
            set_counts, antecedents, consequents, counts, np.float64(n_rows), *span, lines, scratch, columns, whole
        )

    size = min(len(counts) // n_threads + 1, _MOST_PER_CALL)
    run_tasks(fill, spans(len(counts), size), n_threads, "measuring rules")
    return {name: (whole if name in COUNT_COLUMNS else columns)[column] for column, name in enumerate(names)}


def _with_its_pages(shape: tuple[int, int], threads: int) -> Floats:
    """An empty array, in one allocation so that it gets huge pages, which are much quicker to fill.

    Two threads that begin one page both have to clear it. So each first touches a stretch of its own.
    """
    array = np.empty(shape)
    if threads > 1:
        stretches = np.array_split(array.ravel()[::_NUMBERS_PER_PAGE], threads)
        run_tasks(lambda stretch: np.copyto(stretch, 0.0), stretches, threads, "measuring rules")
    return array


def _measured_by_numpy(
    names: Sequence[str], both: Int32s, antecedent: Int64s, consequent: Int64s, n_rows: int
) -> dict[str, NDArray[Any]]:
    columns = dict(zip(COUNT_COLUMNS, (both.astype(np.int64), antecedent, consequent), strict=True))
    if not columns.keys() >= set(names):
        values = _measures_of(both.astype(float), antecedent.astype(float), consequent.astype(float), float(n_rows))
        columns |= zip(MEASURES, values, strict=True)
    return {name: columns[name] if np.ndim(columns[name]) else np.full(len(both), columns[name]) for name in names}


@kernel
def _measure(
    set_counts: Int64s,
    antecedents: Int32s,
    consequents: Int32s,
    counts: Int32s,
    rows: float,
    start: int,
    stop: int,
    lines: Int64s,
    scratch: Floats,
    columns: Floats,
    whole: Int64s,
) -> None:
    """The scratch lines lie a constant apart, which lets the divisions vectorise."""
    for first in range(start, stop, _STRIDE):
        size = unsigned(min(_STRIDE, stop - first))
        for at in range(size):
            rule = unsigned(first) + at
            scratch[at] = counts[rule]
            scratch[unsigned(_STRIDE) + at] = set_counts[unsigned(antecedents[rule])]
            scratch[unsigned(2 * _STRIDE) + at] = set_counts[unsigned(consequents[rule])]
        for at in range(size):
            antecedent, consequent = scratch[unsigned(_STRIDE) + at], scratch[unsigned(2 * _STRIDE) + at]
            values = _measures_of(scratch[at], antecedent, consequent, rows)
            for line in range(_N_MEASURES):
                scratch[unsigned((_N_COUNTS + line) * _STRIDE) + at] = values[line]
        for column in range(len(lines)):
            source = unsigned(lines[column] * _STRIDE)
            if lines[column] < _N_COUNTS:
                for at in range(size):
                    whole[column, unsigned(first) + at] = np.int32(scratch[source + at])
            else:
                for at in range(size):
                    columns[column, unsigned(first) + at] = scratch[source + at]


def spelled(name: str, known: Iterable[str]) -> str:
    """The known column that `name` means. Underscores may stand for its spaces."""
    by_spelling = {column.lower().replace(" ", "_"): column for column in known}
    if (column := by_spelling.get(str(name).lower().replace(" ", "_"))) is None:
        raise InputError(f"there is no measure {name!r}; choose from {', '.join(by_spelling)}")
    return column


def is_lowest_first(by: str, ascending: bool | None) -> bool:
    """Unless the user says otherwise the best come first: the lowest p-values, and the highest of anything else.

    >>> is_lowest_first("p_value", None), is_lowest_first("lift", None), is_lowest_first("p value", False)
    (True, False, False)
    """
    if ascending is None:
        return str(by).lower().replace("_", " ").endswith("p value")
    if not isinstance(ascending, int | np.bool_):
        raise InputError(f"ascending must be True or False, not {ascending!r}")
    return bool(ascending)
