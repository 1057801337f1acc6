"""What Coenen and Leng's three figures share: their panels, and the tables of the numbers behind them."""

from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from miners.algorithms import PUBLISHED
from miners.core.display import counted
from miners.experiments.harness.jobs import Status
from miners.experiments.papers.part import QUICK_RECORDS, Saved, runs_of_a_point
from miners.experiments.report import plots
from miners.experiments.report.model import Block, Table, Text
from miners.experiments.report.panels import swept_text
from miners.experiments.report.summaries import time_text

QUICK = {"quest": {"D": QUICK_RECORDS}, "supports": [0.2, 0.1, 0.07, 0.05, 0.03, 0.02], "time_cap": 0.3}

# By the paper's labels. The order gives each its colour.
_TITLES = {"T": "Apriori-TFP", "F": "FP-growth", **{number: f"Method {number}" for number in "123"}}
_TITLES |= {"4": "Method 3, 40 common", "A": "Apriori"}
_LEGEND = {label: f"{label}: {title}" for label, title in _TITLES.items()}
_WORK = {"updates": "Updates", "nodes_visited": "Nodes visited"}


def by_paper_label(rows: pd.DataFrame) -> pd.DataFrame:
    """Add the `label` that a curve shares with its tuned twin, which is "T, tuned" to its "T", and `is_published`."""
    is_published = rows["algorithm"].isin([algorithm.name for algorithm in PUBLISHED.values()])
    return rows.assign(label=rows["curve"].astype(str).str.removesuffix(", tuned"), is_published=is_published)


def show(saved: Saved, experiment: str, caption: str, log_y: bool = False) -> list[Block]:
    """The figure, and the numbers behind it."""
    rows = by_paper_label(saved.rows(experiment))
    published, tuned = rows[rows["is_published"]], rows[~rows["is_published"]]
    is_drawn = rows["curve"].isin(rows["curve"][rows["status"] == Status.OK])
    repeats = runs_of_a_point(rows)
    caption += f" It has one seed, {rows['seed'].iloc[0]:.0f}, and {rows['rows'].iloc[0]:,.0f} records. "
    caption += "Each point is one run." if repeats == "1" else f"Points are medians of {repeats} runs, which bars span."
    if rows["status"].isin([Status.TIMED_OUT, Status.SKIPPED]).any():
        caption += (
            f" A curve that passes the cap of {rows['time_cap'].max():g} s ends at its last measured point, under a "
            "triangle. A point is skipped if the growth of those before it leads far past the cap."
        )
    if not is_drawn.all():
        caption += f" No point ended for {'; '.join(rows['curve'][~is_drawn].unique())}."
    blocks: list[Block] = [
        saved.picture(_panels(rows[is_drawn], log_y), experiment, caption) if is_drawn.any() else Text(caption)
    ]
    seconds = _by_support(published, "seconds") | {
        f"{label}, tuned": own for label, own in _by_support(tuned, "seconds").items()
    }
    blocks.append(_table(seconds, "Seconds, as published and tuned."))
    updates = _by_support(published[published["status"] == Status.OK], "updates")
    return [*blocks, _table(updates | _sizes(rows), "Updates as published, and the size of each answer.")]


def _panels(drawn: pd.DataFrame, log_y: bool) -> Figure:
    published, tuned = drawn[drawn["is_published"]], drawn[~drawn["is_published"]]
    threads = counted(int(tuned["threads"].max()), "thread") if len(tuned) else ""
    panels = [("As published", published, "seconds"), (f"Tuned, on {threads}", tuned, "seconds")]
    panels += [(f"{title}, as published", published, column) for column, title in _WORK.items()]
    panels = [panel for panel in panels if len(panel[1])]
    with plots.styled():
        figure = Figure(figsize=(10.5, 7.5 if len(panels) > 2 else 4.2), layout="constrained")
        legend: dict[str, Line2D] = {}
        for place, (title, rows, column) in enumerate(panels, 1):
            shared = figure.axes[0] if figure.axes else None
            axes = figure.add_subplot((len(panels) + 1) // 2, min(len(panels), 2), place, title=title, sharex=shared)
            rows = rows.assign(
                curve=rows["label"].map(_LEGEND), **{name: rows[name] / 1e6 for name in _WORK if name == column}
            )
            legend |= plots.draw_curves(
                axes,
                rows,
                column,
                x_label="Support (%)",
                y_label="Millions" if column in _WORK else None,
                x_scale="linear",
                log_y=log_y,
                style_order=list(_LEGEND.values()),
                mark_last_point=True,
            )
        supports = drawn["x"].unique()  # the last panel, which set the shared ticks, may lack some
        figure.axes[0].set_xticks(supports.tolist(), [swept_text("support", support) for support in supports])
        figure.suptitle(drawn["data"].iloc[0].replace("+", " merged with "))
        plots.add_legend(figure, legend)
    return figure


Columns = dict[str, dict[float, Any]]  # by heading, and then by support


def _by_support(rows: pd.DataFrame, column: str) -> Columns:
    columns: Columns = {}
    for run in rows.to_dict("records"):
        columns.setdefault(run["label"], {})[run["x"]] = time_text(run) if column == "seconds" else int(run[column])
    return columns


def _sizes(rows: pd.DataFrame) -> Columns:
    """Method 3 answers a smaller question than the others."""
    ended = rows[rows["status"] == Status.OK]
    headings = ("Sets of curve " + ended["label"]).where(ended["label"].isin(["3", "4"]), "Frequent sets")
    return _by_support(ended.assign(label=headings), "size")


def _table(columns: Columns, caption: str) -> Table:
    supports = sorted({support for column in columns.values() for support in column}, reverse=True)
    cells = {heading: [column.get(support, "–") for support in supports] for heading, column in columns.items()}
    return Table(pd.DataFrame({"Support": [f"{support:.0%}" for support in supports], **cells}, dtype=object), caption)
