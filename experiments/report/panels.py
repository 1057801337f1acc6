"""Arranging rows for a figure or a table: a panel for each data set, and one point for all its seeds."""

from typing import Any

import numpy as np
import pandas as pd

from miners.experiments.harness.checking import DISAGREES
from miners.experiments.harness.jobs import THRESHOLDS, Status
from miners.experiments.study.statistics import geometric_mean

_TELLING_APART = ["data", "swept", "task", "threads", "rows", "min_count"]


def panels_of(rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """By title. Rows of several runs that were joined by hand are split further, until each curve is one run's."""
    found = {}
    for name, own in rows.groupby("panel", sort=False):
        for title, panel in _split(str(name), own, _TELLING_APART):
            found[_with_threshold(title, panel)] = panel
    return found


def over_seeds(rows: pd.DataFrame) -> pd.DataFrame:
    """One row for each point of a panel: the geometric mean of its seeds' times, and the mean of other numbers."""

    def merged(seeds: pd.DataFrame) -> dict[Any, Any]:
        if len(stopped := seeds[seeds["status"] != Status.OK]) or len(seeds) == 1:
            return (stopped if len(stopped) else seeds).to_dict("records")[0]
        row = seeds.to_dict("records")[0] | seeds.drop(columns="x").select_dtypes(float).mean().to_dict()
        spread = {"seconds_min": seeds["seconds_min"].min(), "seconds_max": seeds["seconds_max"].max()}
        wrong = {"check": DISAGREES} if (seeds["check"] == DISAGREES).any() else {}
        return row | spread | wrong | {"seconds": geometric_mean(seeds["seconds"])}

    points = [merged(seeds) for _, seeds in rows.groupby(["curve", "x"], sort=False)]
    return pd.DataFrame(points, columns=rows.columns)


def swept_values(rows: pd.DataFrame) -> list[Any]:
    """In the order of the axis: thresholds fall, other numbers rise, and texts stay as they came."""
    values = list(dict.fromkeys(rows["x"]))
    if any(isinstance(value, str) for value in values):
        return values
    return sorted(values, reverse=rows["swept"].iloc[0] in THRESHOLDS)


def plain(value: float, _position: object = None) -> str:
    """A number without an exponent."""
    return f"{value:,.0f}" if value >= 1000 else np.format_float_positional(value, 6, fractional=False, trim="-")


def swept_text(swept: str, x: float | str) -> str:
    return x if isinstance(x, str) else plain(100 * x if swept == "support" else x)


def point_name(swept: str, x: float | str) -> str:
    value = swept_text(swept, x)
    return (
        f"{value}%" if swept == "support" else value if swept == "data" else f"{swept.removeprefix('QUEST ')}={value}"
    )


def _split(title: str, rows: pd.DataFrame, columns: list[str]) -> list[tuple[str, pd.DataFrame]]:
    if not columns:
        return [(title, rows)]
    column, swept = columns[0], rows["swept"].iloc[0]
    if column in ("data", "swept"):
        is_mixed = column == "swept" or not (swept.startswith("QUEST ") or swept in ("data", "workload"))
    else:
        twins = rows.groupby(["curve", "x", "seed"], dropna=False)[column]
        is_mixed = column != swept and bool((twins.nunique() > 1).any())
    if not is_mixed or rows[column].nunique() < 2:
        return _split(title, rows, columns[1:])
    return [
        panel
        for value, own in rows.groupby(column, sort=False)
        for panel in _split(str(value) if column == "data" else f"{title}, {column}={value}", own, columns[1:])
    ]


def _with_threshold(title: str, rows: pd.DataFrame) -> str:
    """Unless it is on the axis or in the title already."""
    last = rows.iloc[-1]
    title = title or ("" if last["swept"] == "data" or pd.isna(last["data"]) else last["data"])
    if last["swept"] in (*THRESHOLDS, "data") or any(f", {name}" in title for name in THRESHOLDS):
        return str(title)
    if rows["min_count"].nunique() == 1:
        return f"{title}, minimum count {last['min_count']:,}"
    return f"{title}, support {100 * last['min_count'] / last['rows']:.3g}%"
