"""What Coenen and Leng's three figures share: how they are drawn."""

from typing import Any

import pandas as pd

from miners.experiments.harness.jobs import Status
from miners.experiments.papers.part import QUICK_RECORDS, Saved
from miners.experiments.report import plots, tables
from miners.experiments.report.model import Block, Table

QUICK = {"quest": {"D": QUICK_RECORDS}, "supports": [0.2, 0.1, 0.07, 0.05, 0.03, 0.02]}

# By the paper's labels. The order gives each its colour.
_TITLES = {"T": "Apriori-TFP", "F": "FP-growth", **{number: f"Method {number}" for number in "123"}}
_TITLES |= {"4": "Method 3, 40 common", "A": "Apriori"}
_LEGEND = {label: f"{label}: {title}" for label, title in _TITLES.items()}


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
