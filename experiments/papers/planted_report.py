"""The planted rules' section: each method's recall, false discoveries and time, and what it cannot find."""

from typing import Any

import matplotlib.style
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from miners.experiments.harness.jobs import Status
from miners.experiments.papers import planted
from miners.experiments.papers.part import Part, Saved, listed
from miners.experiments.papers.planted import KINDS, LIMITS
from miners.experiments.report import plots
from miners.experiments.report.model import Block, Bullets, Table, Text

_X_LABEL = "Rows that hold each planted rule"


def section(saved: Saved) -> list[Block]:
    rows = saved.rows("planted")
    finished = rows[rows["status"] == Status.OK]
    blocks: list[Block] = [Text(_design(rows["data"].iloc[0], int(rows["seed"].iloc[0])))]
    if finished.empty:
        return [*blocks, Text("No run ended within the caps.")]
    recall = finished.groupby("curve", sort=False)[[f"recall_{kind}" for kind in KINDS]].mean()
    recall.columns = pd.Index([kind.title for kind in KINDS.values()])
    false = finished.pivot(index="curve", columns="min_count", values="false_discoveries").reindex(recall.index)
    recall_grid = _grid(recall, "{:.0%}", "Share of the planted rules that each method finds", "Kind of rule", "Blues")
    false_grid = _grid(false.iloc[:, ::-1], "{:,.0f}", "False rules that each method reports", _X_LABEL, "Oranges")
    return [
        *blocks,
        saved.picture(recall_grid, "planted-recall", "Recall. It is averaged over the counts at which a method ended."),
        Bullets(
            [_misses(str(method), shares) + _as_apriori(finished, str(method)) for method, shares in recall.iterrows()]
            + [f"{method} ended at no count." for method in rows["curve"].unique() if method not in recall.index]
        ),
        saved.picture(
            false_grid,
            "planted-false-discoveries",
            "False discoveries. These are reported rules whose two sides were generated independently.",
        ),
        *_with_significance(finished),
        saved.picture(
            plots.draw(rows, title="Time to find the rules", x_label=_X_LABEL),
            "planted-time",
            "Time of each method. It covers finding the itemsets and making their rules.",
        ),
        Table(_at_lowest_count(finished), "Each method at the lowest count at which it ended."),
    ]


def _design(background: str, seed: int) -> str:
    return (
        f"Neither paper has this experiment. Rules of {len(KINDS)} kinds, {planted.COPIES} of each, are planted in "
        f"{background} with the one seed {seed}. They have items of their own, and a confidence of at least "
        f"{planted.CONFIDENCE:.0%}. A rare item occurs only with its rule. A scattered one is rare too, but has other "
        f"causes: it is in {planted.SCATTERED:.1%} of the rows. A nearly rare one is in {planted.NEARLY_RARE:.2%}, and "
        f"a common one in {planted.COMMON:.0%}. So the first two kinds are perfectly sporadic, and the others "
        f"imperfectly. Each method looks for rules of up to {planted.MAX_LEN} items, with a confidence of at least "
        f"{planted.MIN_CONFIDENCE:.0%}, a support below {planted.MAX_SUPPORT:.1%} and at least the planted count."
    )


def _misses(method: str, shares: "pd.Series[float]") -> str:
    missed = [f'"{kind}"' + f" ({1 - share:.0%} of them)" * (share > 0) for kind, share in shares.items() if share < 1]
    if not missed:
        return f"{method} finds every planted rule."
    return f"{method} misses {listed(missed)}. {LIMITS[method]}"


def _as_apriori(finished: pd.DataFrame, method: str) -> str:
    """A rising ceiling may end above the commonest item. The last search's passes are then Apriori's."""
    if method not in planted.RISING_CEILINGS:
        return ""
    runs = finished[finished["curve"] == method]
    pairs = runs.merge(finished[finished["curve"] == "Apriori"], on="min_count", suffixes=("", "_plain"))
    passes = zip(pairs["itemsets_per_pass"], pairs["itemsets_per_pass_plain"], strict=True)
    is_plain = (pairs["digest"] == pairs["digest_plain"]) & np.array(
        [own[-len(plain) :] == plain for own, plain in passes], bool
    )
    if not is_plain.any():
        return ""
    return (
        f" At {is_plain.sum()} of {len(pairs)} counts its ceiling rises past every item, so its recall there is no "
        "merit of the method: it has turned into plain Apriori, and the digests of their rules are equal."
    )


def _with_significance(finished: pd.DataFrame) -> list[Block]:
    if "significant_size" not in finished:  # measured before there was such a test
        return []
    counts = {"size": "Rules", "false_discoveries": "False", "padded": "Padded"}
    by_method = finished.groupby("curve", sort=False)
    columns: dict[str, pd.Series[Any]] = {}
    for prefix, suffix in {"": "", "significant_": ", significant"}.items():
        columns |= {title + suffix: by_method[prefix + name].sum().astype(int) for name, title in counts.items()}
        columns[f"Recall{suffix}"] = by_method[f"{prefix}recall"].mean().map("{:.0%}".format)
    table = pd.DataFrame(columns).rename_axis("Method").reset_index()
    text = (
        "A rule is padded if it joins a true dependence to an item that is independent of its other side. With "
        f"significance={planted.SIGNIFICANCE}, a rule is kept only if each of its items adds something significant, "
        "corrected for the method's search. Over all methods and counts, that leaves "
        f"{table['False, significant'].sum():,} of {table['False'].sum():,} false rules and "
        f"{table['Padded, significant'].sum():,} of {table['Padded'].sum():,} padded ones. The last column shows what "
        "it costs in recall. Part of that is by design: two rare antecedent items are planted in the same rows, so "
        "neither adds anything to the other."
    )
    return [Text(text), Table(table, "Rules summed, and recall averaged, over the counts at which a method ended.")]


@matplotlib.style.context(plots.STYLE)
def _grid(values: pd.DataFrame, form: str, title: str, x_label: str, colours: str) -> Figure:
    """A row for each method. As curves, most of these values would hide each other."""
    figure = Figure(figsize=(9.6, 1.4 + 0.36 * len(values)))
    axes = figure.subplots()
    shades = (values / max(np.nanmax(values.to_numpy()), 1)).to_numpy()
    axes.pcolormesh(shades, cmap=colours, vmin=-0.05, vmax=1.3, edgecolors="white", linewidth=2)
    for (row, column), value in np.ndenumerate(values.to_numpy()):
        text = "–" if np.isnan(value) else form.format(value)
        colour = "white" if shades[row, column] > 0.6 else "black"
        axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", color=colour)
    axes.set_xticks(np.arange(values.shape[1]) + 0.5, [str(name).replace(" → ", "\n→ ") for name in values.columns])
    axes.set_yticks(np.arange(len(values)) + 0.5, values.index)
    axes.set(title=title, xlabel=x_label, frame_on=False)
    axes.tick_params(length=0, labelsize=9)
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


PART = Part("planted", "Planted rare rules", {"planted": planted.QUICK}, section, takes=["time_cap"])
