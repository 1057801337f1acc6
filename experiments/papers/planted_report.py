"""The planted rules' section: each method's recall, false discoveries and time, and what it cannot find."""

import matplotlib.style
import pandas as pd
from matplotlib.figure import Figure

from miners.experiments.harness.jobs import Status
from miners.experiments.papers import planted
from miners.experiments.papers.part import Part, Saved, listed
from miners.experiments.papers.planted import KINDS, METHODS
from miners.experiments.report import plots
from miners.experiments.report.model import Block, Bullets, Table, Text

_X_LABEL = "Rows that hold each planted rule"


def section(saved: Saved) -> list[Block]:
    rows = saved.rows("planted")
    finished = rows[rows["status"] == Status.OK]
    blocks: list[Block] = [Text(_design(rows["data"].iloc[0]))]
    if finished.empty:
        return [*blocks, Text("No run ended within the caps.")]
    recall = finished.groupby("curve", sort=False)[[f"recall_{kind}" for kind in KINDS]].mean()
    recall.columns = pd.Index([kind.title for kind in KINDS.values()])
    false = plots.draw(
        rows, "false_discoveries", title="False discoveries", x_label=_X_LABEL, y_label="False rules", log_y=False
    )
    return [
        *blocks,
        saved.picture(_recall_grid(recall), "planted-recall", "Recall of the planted rules. Over all the counts."),
        Bullets([_misses(str(method), shares) for method, shares in recall.iterrows()]),
        saved.picture(
            false,
            "planted-false-discoveries",
            "False discoveries. These are reported rules whose two sides were generated independently.",
        ),
        saved.picture(
            plots.draw(rows, title="Time to find the rules", x_label=_X_LABEL),
            "planted-time",
            "Time of each method. It covers finding the itemsets and making their rules.",
        ),
        Table(_at_lowest_count(finished), "Each method at the lowest count at which it ended."),
    ]


def _design(background: str) -> str:
    return (
        f"Neither paper has this experiment. {planted.COPIES} rules of each of {len(KINDS)} kinds are planted in "
        f"{background}, on items of their own, with a confidence of at least {planted.CONFIDENCE:.0%}. A rare item "
        f"occurs only with its rule, a nearly rare one in {planted.NEARLY_RARE:.2%} of the rows, and a common one in "
        f"{planted.COMMON:.0%}. So the first two kinds are perfectly sporadic, and the others imperfectly. Each "
        f"method looks for rules of up to {planted.MAX_LEN} items, with a confidence of at least "
        f"{planted.MIN_CONFIDENCE:.0%}, a support below {planted.MAX_SUPPORT:.1%} and at least the planted count."
    )


def _misses(method: str, shares: "pd.Series[float]") -> str:
    missed = [
        f'{"all" if share == 0 else f"{1 - share:.0%}"} of "{kind}"' for kind, share in shares.items() if share < 1
    ]
    if not missed:
        return f"{method} finds every planted rule."
    return f"{method} misses {listed(missed)}. {METHODS[method].limit}"


@matplotlib.style.context(plots.STYLE)
def _recall_grid(recall: pd.DataFrame) -> Figure:
    """A grid, since curves that are mostly at 0 or 1 would hide each other."""
    figure = Figure(figsize=(7.8, 1.2 + 0.36 * len(recall)))
    axes = figure.subplots()
    axes.pcolormesh(recall.to_numpy(), cmap="Blues", vmin=-0.05, vmax=1.3, edgecolors="white", linewidth=2)
    for row, shares in enumerate(recall.to_numpy()):
        for column, share in enumerate(shares):
            colour = "white" if share > 0.6 else "black"
            axes.text(column + 0.5, row + 0.5, f"{share:.0%}", ha="center", va="center", color=colour)
    kinds = [kind.replace(" → ", "\n→ ") for kind in recall.columns]
    axes.set_xticks([column + 0.5 for column in range(len(kinds))], kinds)
    axes.set_yticks([row + 0.5 for row in range(len(recall))], recall.index)
    axes.set(title="Share of the planted rules that each method finds", frame_on=False)
    axes.tick_params(length=0)
    axes.invert_yaxis()
    axes.grid(False)
    return figure


def _at_lowest_count(finished: pd.DataFrame) -> pd.DataFrame:
    last = finished.drop_duplicates("curve", keep="last")
    return pd.DataFrame(
        {
            "Method": last["curve"],
            "Planted count": last["min_count"],
            "Recall": last["recall"].map("{:.0%}".format),
            "Rules reported": last["size"].astype(int),
            "False discoveries": last["false_discoveries"].astype(int),
            "Seconds": last["seconds"],
        }
    )


PART = Part("planted", "Planted rare rules", {"planted": planted.curves}, section)
