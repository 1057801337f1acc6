"""The plots, tables and report of a comparison, made from its measurements alone."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from miners.core.display import counted
from miners.experiments.harness.checking import AGREES, DISAGREES, disagreements
from miners.experiments.harness.jobs import THRESHOLDS, Form, Status
from miners.experiments.report import plots, tables
from miners.experiments.report.model import Block, Bullets, Code, Heading, Picture, Report, Table, Text
from miners.experiments.report.provenance import provenance

_FIGURES = {
    "time": ("seconds", "Time in seconds. The median of the runs; in the figure, a bar spans fastest to slowest."),
    "memory": ("peak_bytes", "Peak memory in MB. What a run adds to the interpreter and its input."),
    "candidates": ("candidates", "Candidates counted, over all passes. Only algorithms that report them are shown."),
    "size": ("size", "Itemsets or rules returned. Curves of equal answers lie on one another."),
}
FILES = ["report.html", "report.md", "measurements.csv"]
FILES += [f"{name}.{extension}" for name in _FIGURES for extension in ("csv", "md", "tex", *plots.FORMATS)]
_CSV_COLUMNS = [
    "curve", "data", "swept", "x", "rows", "min_count", "threads", "status", "check", "seconds", "seconds_min",
    "seconds_max", "peak_bytes", "size", "passes", "candidates", "digest", "machine", "message",
]  # fmt: skip
_FORMS = {
    Form.ENCODED: "encoded transactions",
    Form.BASKETS: "a list of lists",
    Form.ONEHOT: "a one-hot frame",
    Form.SPARSE: "a sparse matrix",
    Form.FILE: "a file",
}


def write_report(measurements: pd.DataFrame, folder: Path, formats: Iterable[str] = ("png", "pdf")) -> None:
    title, scale = _title(measurements), _x_scale(measurements)
    blocks: list[Block] = [Text(setting(measurements)), *_verdict_blocks(measurements)]
    for name, (column, caption) in _FIGURES.items():
        shown = measurements
        if column == "candidates":
            shown = measurements[measurements.groupby("curve")[column].transform("count") > 0]
        if shown.empty:
            continue
        figure = plots.draw(shown, column, title=title, x_scale=scale, style_order=list(measurements["curve"]))
        table = pivot(shown, column)
        tables.write_csv(pivot(shown, column, thousands=""), folder / f"{name}.csv")
        tables.write_text(folder / f"{name}.md", tables.to_markdown(table) + "\n")
        tables.write_text(folder / f"{name}.tex", tables.to_latex(table) + "\n")
        blocks += [
            Heading(name.capitalize()),
            Picture(plots.save(figure, folder / name, formats), caption),
            Table(table),
        ]
    whole_numbers = dict.fromkeys(["peak_bytes", "size", "passes", "candidates"], "Int64")
    tables.write_csv(measurements[_CSV_COLUMNS].astype(whole_numbers), folder / "measurements.csv")
    blocks += [Heading("Algorithms"), Table(_algorithms(measurements)), Heading("Machine"), *provenance(measurements)]
    report = Report(f"Comparison on {title}", blocks)
    report.write_markdown(folder / "report.md")
    report.write_html(folder / "report.html")


def pivot(measurements: pd.DataFrame, column: str, thousands: str = ",") -> pd.DataFrame:
    """One row for each curve and one column for each swept value."""
    shows: dict[str, Callable[[float], str]] = {
        "seconds": tables.number,
        "peak_bytes": lambda size: tables.number(size / 1e6),
    }
    show = shows.get(column, "{:,.0f}".format)

    def cell(row: dict[Any, Any]) -> str:
        if row["status"] != Status.OK:
            return str(row["status"])
        if pd.isna(row[column]):
            return ""
        return show(row[column]).replace(",", thousands) + (" (wrong)" if row["check"] == DISAGREES else "")

    by_curve: dict[str, dict[str, str]] = {}
    for row in measurements.to_dict("records"):
        by_curve.setdefault(row["curve"], {"Algorithm": row["curve"]})[_point_name(row)] = cell(row)
    return pd.DataFrame(list(by_curve.values())).fillna("")


def verdict(measurements: pd.DataFrame) -> str:
    ended = measurements[measurements["status"] == Status.OK]
    agreeing, wrong = (int((ended["check"] == check).sum()) for check in (AGREES, DISAGREES))
    if ended.empty:
        return "No run ended, so no answer was checked."
    lost = f" {counted(len(measurements) - len(ended), 'point')} gave none." if len(ended) < len(measurements) else ""
    if agreeing == len(ended):
        return (f"All {agreeing} answers agree." if agreeing > 1 else "The answer agrees with the reference.") + lost
    counts = {"wrong": wrong, "agreeing": agreeing, "with nothing to compare": len(ended) - agreeing - wrong}
    return "Answers: " + ", ".join(f"{count} {kind}" for kind, count in counts.items() if count) + f".{lost}"


def remarks(measurements: pd.DataFrame) -> list[str]:
    """Why points are missing, and whatever else limits the comparison."""
    alike = measurements[measurements["message"] != ""].groupby(["curve", "status", "message"], sort=False)
    lines = [
        f"{curve} at {', '.join(map(_point_name, rows.to_dict('records')))}: {status}: {message}"
        for (curve, status, message), rows in alike
    ]
    if measurements["machine"].nunique() > 1:
        lines.append("The points were measured on unlike machines, so their times are not comparable.")
    return lines


def _verdict_blocks(measurements: pd.DataFrame) -> list[Block]:
    how = "Each answer's digest is compared with that of all the frequent sets, filtered to the part that it claims."
    blocks: list[Block] = [Heading("Verdict"), Text(how, lead=verdict(measurements))]
    if wrong := disagreements(measurements):
        blocks.append(Code("\n".join(wrong)))
    if lines := remarks(measurements):
        blocks.append(Bullets(lines))
    return blocks


def _point_name(row: dict[Any, Any]) -> str:
    value = plots.swept_text(row["swept"], row["x"])
    return f"{value}%" if row["swept"] == "support" else f"{row['swept'].removeprefix('QUEST ')}={value}"


def _title(measurements: pd.DataFrame) -> str:
    """The data and, unless it is on the axis, the threshold."""
    names, last = measurements["data"].unique(), measurements.iloc[-1]
    data = str(names[0]) if len(names) == 1 else f"{names[0]} to {names[-1]}"
    if last["swept"] in THRESHOLDS:
        return data
    if measurements["min_count"].nunique() == 1:
        return f"{data}, minimum count {last['min_count']:,}"
    return f"{data}, support {100 * last['min_count'] / last['rows']:.3g}%"


def _x_scale(measurements: pd.DataFrame) -> plots.Scale:
    """Thresholds stand evenly apart, as in the papers. Elsewhere the slope is what a reader looks for."""
    if measurements["swept"].iloc[0] in THRESHOLDS:
        return "even"
    return "log" if 0 < 10 * measurements["x"].min() <= measurements["x"].max() else "linear"


def setting(measurements: pd.DataFrame) -> str:
    def span(column: str) -> str:
        return " to ".join(f"{value:,}" for value in sorted({measurements[column].min(), measurements[column].max()}))

    task = " and ".join(measurements["task"].unique())
    return f"Finding {task} in {span('rows')} rows of {span('items')} items, at a minimum count of {span('min_count')}."


def _algorithms(measurements: pd.DataFrame) -> pd.DataFrame:
    def describe(points: pd.DataFrame) -> dict[str, Any]:
        first, checks = points.iloc[0], set(points.loc[points["status"] == Status.OK, "check"])
        return {
            "Algorithm": first["curve"],
            "Returns": first["part"],
            "Starts from": _FORMS[first["start"]],
            "Options": ", ".join(f"{name}={value}" for name, value in first["options"].items() if value is not None),
            "Answers": DISAGREES if DISAGREES in checks else AGREES if checks == {AGREES} else "unchecked",
        }

    return pd.DataFrame([describe(points) for _, points in measurements.groupby("curve", sort=False)])
