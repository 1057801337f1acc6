"""The tables of a study: times, speed-ups, data sets, and what unlike answers share."""

import itertools
from collections.abc import Callable
from typing import Any

import pandas as pd

from miners.experiments.harness.checking import DISAGREES
from miners.experiments.harness.jobs import Status
from miners.experiments.report.panels import over_seeds, panels_of, point_name, swept_values
from miners.experiments.report.tables import Bold, number
from miners.experiments.study.statistics import Interval, ratio_of_points
from miners.experiments.study.store import COLUMNS

OTHER_QUESTION = "†"

# From a panel's rows at one swept value to a cell for each curve.
CellMaker = Callable[[pd.DataFrame], dict[str, Any]]


def time_text(row: dict[Any, Any]) -> str:
    """A point's seconds, or the cap that it passed, or how else it ended."""
    if row["status"] == Status.TIMED_OUT:
        return f"> {row['time_cap']:g}"
    return number(row["seconds"]) if row["status"] == Status.OK else str(row["status"])


def baseline_of(rows: pd.DataFrame) -> str:
    """The one that the study names, or else its first algorithm."""
    named = rows["baseline"].iloc[-1]
    return str(named if named in set(rows["curve"]) else rows["curve"].iloc[0])


def other_questions(rows: pd.DataFrame) -> set[str]:
    """The curves whose right answers are not the baseline's, so that their times are not for the same work."""
    right = rows[rows["digest"].notna() & (rows["check"] != DISAGREES)]
    baseline, place = baseline_of(rows), ["panel", "x", "seed"]
    pairs = right.merge(right[right["curve"] == baseline], on=place, suffixes=("", "_baseline"))
    pairs = pairs[pairs["data"] == pairs["data_baseline"]]
    by_kind = rows["curve"][~rows["part"].isin(rows["part"][rows["curve"] == baseline])]
    return {*by_kind, *pairs["curve"][(pairs["digest"] != pairs["digest_baseline"]) & (pairs["curve"] != baseline)]}


def values(rows: pd.DataFrame, column: str, thousands: str = ",") -> pd.DataFrame:
    """One number for each point, and nothing beside it."""
    return _layout(rows, lambda at: {row["curve"]: _value(row, column, thousands) for row in _points(at)})


def times(rows: pd.DataFrame) -> pd.DataFrame:
    """Each time with its spread. The best of those that answer the baseline's question is bold."""
    others = other_questions(rows)

    def cells(at: pd.DataFrame) -> dict[str, Any]:
        points = _points(at)
        right = [row for row in points if row["status"] == Status.OK and row["check"] != DISAGREES]
        rivals = [row for row in right if row["curve"] not in others or len(others) == rows["curve"].nunique() - 1]
        best = min(rivals, key=lambda row: row["seconds"], default=None)
        texts = {}
        for row in points:
            text = f"> {row['time_cap']:g}" if row["status"] == Status.TIMED_OUT else _value(row, "seconds")
            if row in right and row["seconds_max"] > row["seconds_min"]:
                text += f" ±{(row['seconds_max'] - row['seconds_min']) / 2 / row['seconds']:.0%}"
            texts[_marked(row["curve"], others)] = Bold(text) if row is best else text
        return texts

    return _layout(rows, cells)


def speedups(rows: pd.DataFrame) -> pd.DataFrame:
    """One row for each point but the baseline's: the baseline's time over its own, with the 95% interval."""
    found = [
        [title, point_name(at["swept"].iloc[0], x), curve, *ratio]
        for title, x, at in _places(rows)
        for curve, ratio in _speedups(at, baseline_of(rows)).items()
        if ratio
    ]
    return pd.DataFrame(found, columns=["data", "x", "algorithm", "speedup", "low", "high"])


def speedup_texts(rows: pd.DataFrame) -> pd.DataFrame:
    baseline, others = baseline_of(rows), other_questions(rows)

    def cells(at: pd.DataFrame) -> dict[str, Any]:
        wrong = set(at["curve"][at["check"] == DISAGREES])
        return {
            _marked(curve, others): ratio_text(ratio) + " (wrong)" * (curve in wrong)
            for curve, ratio in _speedups(at, baseline).items()
        }

    return _layout(rows, cells)


def ratio_text(ratio: Interval | None) -> str:
    """As in "2.31 [2.10, 2.52]". A time cap makes it a bound, and single runs leave it without an interval."""
    if ratio is None:
        return "–"
    if ratio.is_bounded:
        return f"{number(ratio.value)} [{number(ratio.low)}, {number(ratio.high)}]"
    return f"{'> ' if ratio.low == ratio.value else '< ' if ratio.high == ratio.value else ''}{number(ratio.value)}"


def data_sets(rows: pd.DataFrame) -> pd.DataFrame:
    """Generated data is described by the mean over its seeds."""
    facts = ["items", "mean_length", "max_length", "density"]
    means = rows.drop_duplicates(["data", "rows", "seed"]).groupby(["data", "rows"], sort=False)[facts].mean()
    table: dict[str, Any] = {
        "Data": means.index.get_level_values("data"),
        "Rows": means.index.get_level_values("rows"),
        "Items": [round(items) for items in means["items"]],
    }
    if means["density"].notna().all():  # format 1 has none of these
        table["Mean length"] = [round(length, 2) for length in means["mean_length"]]
        table["Longest row"] = [round(length) for length in means["max_length"]]
        table["Density (%)"] = [float(f"{100 * share:.3g}") for share in means["density"]]
    return pd.DataFrame({name: list(column) for name, column in table.items()})


def overlap(rows: pd.DataFrame) -> pd.DataFrame:
    """For each two unlike answers on the first seed's data, the results in both and in only one."""
    found = []
    for title, x, at in _places(rows[rows["shared"].notna()]):
        answers = at[at["data_digest"] == at["data_digest"].iloc[0]].drop_duplicates("digest").to_dict("records")
        for first, second in itertools.combinations(answers, 2):
            if (both := first["shared"].get(second["digest"])) is not None:
                sizes = both, int(first["size"]) - both, int(second["size"]) - both
                found.append([title, point_name(first["swept"], x), first["curve"], second["curve"], *sizes])
    return pd.DataFrame(found, columns=["Data", "At", "First", "Second", "In both", "Only first", "Only second"])


def counts(rows: pd.DataFrame) -> pd.DataFrame:
    """The numbers of the study's own `score` and `rule_counts`, beside the miners' passes and itemsets."""
    if not (own := [name for name in rows if name not in COLUMNS and rows[name].notna().any()]):
        return pd.DataFrame()
    shown = [name for name in ("size", "passes", *own) if rows[name].notna().any()]
    found = [
        {"Data": title, "At": point_name(row["swept"], x), "Algorithm": row["curve"]}
        | {
            name: int(row[name]) if isinstance(row[name], float) and row[name].is_integer() else row[name]
            for name in shown
        }
        for title, x, at in _places(rows)
        for row in _points(at)
    ]
    return pd.DataFrame(found, dtype=object).loc[:, lambda table: (table != "").any()]


def _speedups(at: pd.DataFrame, baseline: str) -> dict[str, Interval | None]:
    others = at[at["curve"] != baseline].groupby("curve", sort=False)
    return {str(curve): ratio_of_points(at[at["curve"] == baseline], own) for curve, own in others}


def _marked(curve: str, others: set[str]) -> str:
    return f"{curve} {OTHER_QUESTION}" if curve in others else curve


def _points(at: pd.DataFrame) -> list[dict[Any, Any]]:
    return over_seeds(at).to_dict("records")


def _value(row: dict[Any, Any], column: str, thousands: str = ",") -> str:
    if row["status"] != Status.OK:
        return str(row["status"])
    if pd.isna(value := row[column]):
        return ""
    text = number(value) if column == "seconds" else number(value / 1e6) if column == "peak_bytes" else f"{value:,.0f}"
    return text.replace(",", thousands) + (" (wrong)" if row["check"] == DISAGREES else "")


def _places(rows: pd.DataFrame) -> list[tuple[str, Any, pd.DataFrame]]:
    return [(title, x, panel[panel["x"] == x]) for title, panel in panels_of(rows).items() for x in swept_values(panel)]


def _layout(rows: pd.DataFrame, cells: CellMaker) -> pd.DataFrame:
    """A row for each algorithm. With several data sets, each with values of its own, a column for each instead."""
    places = [(title, point_name(at["swept"].iloc[0], x), cells(at)) for title, x, at in _places(rows)]
    curves = list(dict.fromkeys(curve for *_, found in places for curve in found))
    is_by_data = (rows["swept"] == "data").all()
    if len({title for title, *_ in places}) == 1 and not is_by_data:
        header = ["Algorithm", *(name for _, name, _ in places)]
        lines = [[curve, *(found.get(curve, "") for *_, found in places)] for curve in curves]
    else:
        header = ["At", "Data", *curves] if is_by_data else ["Data", "At", *curves]
        lines = [[title, name, *(found.get(curve, "") for curve in curves)] for title, name, found in places]
    table = pd.DataFrame(lines, columns=header, dtype=object)
    return table if any(title for title, *_ in places) or not is_by_data else table.iloc[:, 1:]
