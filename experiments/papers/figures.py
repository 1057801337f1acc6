"""What Coenen and Leng's three figures share: the data, the supports, the curves and how they are drawn."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import pandas as pd

from miners.experiments.harness import Curve, Job
from miners.experiments.harness.jobs import Status
from miners.experiments.papers.part import Saved, Setting
from miners.experiments.report import plots, tables
from miners.experiments.report.model import Block, Table
from miners.thresholds import minimum_count

TWENTY_COMMON = "T10.I5.D250000.N20+T10.I5.D250000.N500"
FORTY_COMMON = "T20.I10.D250000.N40+T10.I5.D250000.N500"

SUPPORTS = [percent / 100 for percent in (20, 18, 16, 14, 12, 10, 8, 7, 6, 5, 4, 3, 2, 1)]
QUICK_SUPPORTS = [percent / 100 for percent in (20, 10, 7, 5, 3, 2)]


class Line(NamedTuple):
    title: str
    algorithm: str
    options: dict[str, Any]


# By the paper's labels. The order gives each its colour.
LINES = {
    "T": Line("Apriori-TFP", "tfp", {}),
    "F": Line("FP-growth", "fpgrowth", {}),
    "1": Line("Method 1", "tfp-1", {"common": 20}),
    "2": Line("Method 2", "tfp-2", {"common": 20}),
    "3": Line("Method 3", "tfp-3", {"common": 20}),
    "4": Line("Method 3, 40 common", "tfp-3", {"common": 40}),
    "A": Line("Apriori", "apriori-hash-tree", {}),
}
_LEGEND = {label: f"{label}: {line.title}" for label, line in LINES.items()}


def sweep(setting: Setting, experiment: str, quest_name: str, labels: Iterable[str]) -> list[Curve]:
    data = setting.data(setting.sized(quest_name))
    supports, n_rows = QUICK_SUPPORTS if setting.quick else SUPPORTS, len(data.transactions)

    def curve(label: str) -> Curve:
        _, algorithm, options = LINES[label]
        points = [
            (support, Job(algorithm, data, minimum_count(n_rows, support, None), options)) for support in supports
        ]
        return Curve(experiment, label, points, stop_at_cap=True)

    return list(map(curve, labels))


def show(saved: Saved, experiment: str, caption: str, log_y: bool = False) -> list[Block]:
    """The figure, and the numbers behind it."""
    rows = saved.rows(experiment)
    figure = plots.draw(
        rows.assign(curve=rows["curve"].map(_LEGEND)),
        title=rows["data"].iloc[0].replace("+", " merged with "),
        x_label="Support (%)",
        x_scale="linear",
        log_y=log_y,
        style_order=list(_LEGEND.values()),
    )
    caption += " Points are medians, and bars span the repeats."
    if (rows["status"] == Status.TIMED_OUT).any():
        caption += f" A hollow triangle marks where a curve passed the cap of {rows['time_cap'].max():g} s and ended."
    return [saved.picture(figure, experiment, caption), Table(_numbers(rows), "Seconds, and the size of each answer.")]


def _numbers(rows: pd.DataFrame) -> pd.DataFrame:
    supports = sorted(set(rows["x"]), reverse=True)
    times: dict[str, dict[float, Any]] = {}
    sizes: dict[str, dict[float, Any]] = {}
    for run in rows.to_dict("records"):
        times.setdefault(run["curve"], {})[run["x"]] = _time_text(run)
        if run["status"] == Status.OK:
            whose = f"Sets of curve {run['curve']}" if run["algorithm"] == "tfp-3" else "Frequent sets"
            sizes.setdefault(whose, {})[run["x"]] = int(run["size"])
    columns = {name: [column.get(x, "–") for x in supports] for name, column in (times | sizes).items()}
    return pd.DataFrame({"Support": [f"{support:.0%}" for support in supports], **columns}, dtype=object)


def _time_text(run: dict[Any, Any]) -> str:
    if run["status"] == Status.TIMED_OUT:
        return f"> {run['time_cap']:g}"
    return tables.number(run["seconds"]) if run["status"] == Status.OK else str(run["status"])
