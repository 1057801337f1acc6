"""What Koh and Rountree's two tables share: the data, the thresholds, and each printed cell beside ours."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from miners.core.itemsets import Itemsets
from miners.experiments.harness.jobs import Status
from miners.experiments.papers.part import Saved, listed
from miners.experiments.report import tables
from miners.experiments.report.model import Block, Bullets, Table, Text

DATASETS = {
    "tae": "Teaching Evaluation",
    "bridges": "Bridges",
    "zoo": "Zoo",
    "flags": "Flag",
    "mushroom": "Mushroom",
    "soybean-large": "Soybean-Large",
}
METHODS = {
    "inverse": "Apriori-Inverse",
    "apriori": "Apriori",
    "fixed": "Fixed Threshold",
    "adaptive": "Adaptive Threshold",
    "hill-climbing": "Hill Climbing",
}
MIN_COUNT = 6  # the pseudo-code's "more than 5"
MAX_SUPPORT = 0.25
MIN_CONFIDENCE = 0.75

CSV_COLUMNS = ["dataset", "method", "measure", "paper", "ours", "verdict"]
EQUAL, DIFFERS, NOT_MEASURED = "equal", "differs", "not measured"

_MEASURES = {
    "rules_below_max_support": "Rules below 25%",
    "rules": "Rules",
    "passes": "Passes",
    "itemsets_per_pass": "Itemsets per pass",
    "seconds": "Seconds",
}


def shape(sets: Itemsets) -> dict[str, float]:
    return {"longest": len(sets.sizes)}


def printed_cells(table: int) -> pd.DataFrame:
    printed = pd.read_csv(Path(__file__).with_name("printed.csv"), dtype={"paper": str})
    return printed[printed["table"] == table]


def both(saved: Saved) -> pd.DataFrame:
    """The `cells` of the two tables."""
    return pd.concat([cells(saved.rows(f"table{number}"), number) for number in (1, 2)], ignore_index=True)


def cells(rows: pd.DataFrame, table: int) -> pd.DataFrame:
    """Each printed cell of a table, with our value, the verdict, and the length of the run's longest itemset."""
    runs = {(run["x"], run["curve"]): run for run in rows[rows["status"] == Status.OK].to_dict("records")}
    compared = []
    for _, dataset, method, measure, text in printed_cells(table).to_numpy():
        run = runs.get((dataset, method))
        paper = float(text) if measure == "seconds" else int(text)
        ours = None if run is None else _our_value(run, measure)
        compared.append([dataset, method, measure, paper, ours, _verdict(measure, paper, ours), run and run["longest"]])
    return pd.DataFrame(compared, columns=[*CSV_COLUMNS, "longest"], dtype=object)


def _our_value(run: Mapping[Any, Any], measure: str) -> float:
    if measure == "seconds":
        return float(f"{run['seconds']:.3g}")
    if measure == "itemsets_per_pass":  # the paper rounds down for Apriori, and half up for the others
        return int(run["itemsets"] / run["passes"] + (0 if run["curve"] == "apriori" else 0.5))
    return int(run[measure])


def _verdict(measure: str, paper: float, ours: float | None) -> str:
    if ours is None:
        return NOT_MEASURED
    if measure == "seconds":
        return "faster" if ours < paper else "slower"
    return EQUAL if ours == paper else DIFFERS


def write_and_show(saved: Saved, table: int) -> list[Block]:
    """Write `tableN.csv`, and lay the cells out for the report, one table for each method."""
    compared = cells(saved.rows(f"table{table}"), table)
    tables.write_csv(compared[CSV_COLUMNS], saved.folder / f"table{table}.csv")
    blocks: list[Block] = [Text(tally(compared))]
    for method, group in compared.groupby("method", sort=False):
        lines = [line for name, own in group.groupby("dataset", sort=False) for line in _line_pair(str(name), own)]
        blocks += [Text("", lead=METHODS[str(method)]), Table(pd.DataFrame(lines, dtype=object))]
    return blocks


def _line_pair(dataset: str, compared: pd.DataFrame) -> list[dict[str, Any]]:
    """The paper's cells for one data set, and ours right below them."""
    printed: dict[str, Any] = {"Data": DATASETS[dataset], "From": "paper"}
    measured: dict[str, Any] = {"Data": "", "From": "ours"}
    for measure, paper, ours in compared[["measure", "paper", "ours"]].to_numpy():
        printed[_MEASURES[measure]] = f"{paper:,.2f}" if measure == "seconds" else paper
        measured[_MEASURES[measure]] = "–" if ours is None else ours
    verdict = next(verdict for verdict in (NOT_MEASURED, DIFFERS, EQUAL) if verdict in set(compared["verdict"]))
    return [printed | {"Counts": ""}, measured | {"Counts": verdict}]


def tally(compared: pd.DataFrame) -> str:
    is_time = compared["measure"] == "seconds"
    text = f"{equal_share(compared[~is_time])} printed counts equal ours."
    if len(times := compared[is_time & compared["ours"].notna()]):
        paper, ours = (tables.number(times[column].sum()) for column in ("paper", "ours"))
        text += f" The runs took the paper {paper} s in all, and us {ours} s."
    return text


def account(compared: pd.DataFrame) -> list[Block]:
    """Where and why our counts differ from the printed ones."""
    counts = compared[(compared["measure"] != "seconds") & compared["ours"].notna()]
    is_climbing, is_rules = counts["method"] == "hill-climbing", counts["measure"].str.startswith("rules")
    entries = [
        *_account_of_itemsets(counts[~is_climbing & ~is_rules]),
        *_account_of_rules(counts[~is_climbing & is_rules]),
        *_account_of_hill_climbing(counts[is_climbing]),
    ]
    return [Bullets(entries)] if entries else []


def _account_of_itemsets(counts: pd.DataFrame) -> list[str]:
    if counts.empty:
        return []
    text = f"Passes and itemsets per pass: outside Hill Climbing, {equal_share(counts)} cells are as printed"
    differing = counts[counts["verdict"] == DIFFERS]
    return [f"{text}; the others are on {_places(differing)}." if len(differing) else f"{text}."]


def _account_of_rules(counts: pd.DataFrame) -> list[str]:
    if counts.empty:
        return []
    text = f"Rules: outside Hill Climbing, {equal_share(counts)} cells are as printed."
    if len(short := counts[counts["paper"] < counts["ours"]]):
        factors, shortest = short["ours"] / short["paper"], short["longest"].min()
        text += (
            f" In {len(short)}, the paper's count is below the complete one, by factors of {factors.min():.2f} to "
            f"{factors.max():.2f}. All of these runs have itemsets of {shortest:.0f} or more items."
        )
        if (counts["longest"][(counts["verdict"] == EQUAL) & (counts["ours"] > 0)] < shortest).all():
            text += (
                " No run with such itemsets and any rules gives its printed count. That points to a rule generator"
                " which skipped some consequents of several items: a likely cause, not a proved one."
            )
    excess = [
        f"{DATASETS[dataset]} under {METHODS[method]} is printed with {paper:,} rules, but only {ours:,} exist, so "
        "that cell is probably a misprint."
        for dataset, method, _, paper, ours, *_ in counts[counts["paper"] > counts["ours"]].to_numpy()
    ]
    return [text, *excess]


def _account_of_hill_climbing(counts: pd.DataFrame) -> list[str]:
    if counts.empty:
        return []
    work = counts[~counts["measure"].str.startswith("rules")]
    text = (
        "Hill Climbing: the paper does not define its step. Ours is 0.01 times the factor by which the last run "
        f"grew the result, on all the data alike. {equal_share(work)} cells of passes and itemsets are as printed"
    )
    differing = work[work["verdict"] == DIFFERS]
    return [f"{text}; the others are on {_places(differing)}." if len(differing) else f"{text}."]


def equal_share(counts: pd.DataFrame) -> str:
    return f"{(counts['verdict'] == EQUAL).sum()} of {len(counts)}"


def _places(counts: pd.DataFrame) -> str:
    return listed(DATASETS[name] for name in counts["dataset"].unique())
