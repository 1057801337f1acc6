"""The test behind Coenen and Leng's claims: the ratio of two points, seed by seed."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from miners.core.display import counted
from miners.experiments.harness.jobs import Status
from miners.experiments.papers.figures import by_paper_label
from miners.experiments.papers.part import Saved
from miners.experiments.papers.verdicts import (
    UNMEASURED,
    Band,
    Check,
    Condition,
    Finding,
    Verdict,
    judged,
    unless_contradicted,
)
from miners.experiments.report.tables import number
from miners.experiments.study.statistics import geometric_mean, paired_ratio

WEIGHTED_DATA = "IBM"  # in the label of the data, in claims.toml

_LIKE_WORK = 0.02
_COLUMNS = ["label", "is_published", "data", "seed", "rows", "min_count", "status"]
_COLUMNS += ["seconds", "updates", "tree_seconds", "tree_bytes"]


class Setup(NamedTuple):
    """Where a test's points are measured."""

    experiments: list[str]  # over several seeds
    figures: list[str]  # on one seed, at the paper's size
    conditions: list[Condition]


class Side(NamedTuple):
    """One side of a ratio."""

    labels: list[str]  # of several curves, the fastest is taken
    support: float
    has_fewest_rows: bool = False  # where the data has several sizes; otherwise it is the largest


def compare(
    saved: Saved, name: str, setup: Setup, first: Side, second: Side, band: Band, column: str = "seconds"
) -> Check:
    """Judge first / second. Where the two differ in their number of records, it is taken for each record."""
    repeated, drawn = (by_paper_label(saved.rows(*names))[_COLUMNS] for names in (setup.experiments, setup.figures))
    pairs = {each: _pairs(_under(repeated, each), first, second) for each in setup.conditions}
    in_figure = {each: _plain_ratio(_pairs(_under(drawn, each), first, second), column) for each in setup.conditions}
    findings = {
        each: unless_contradicted(_finding(pairs[each], band, column), band, in_figure[each])
        for each in setup.conditions
    }
    beside = {"Updates": _plain_ratio(pairs[Condition.PUBLISHED], "updates")} if column == "seconds" else {}
    beside |= {"In the figure": in_figure[Condition.PUBLISHED]} if setup.figures else {}
    texts = {heading: "–" if ratio is None else number(ratio) for heading, ratio in beside.items()}
    return Check(name, str(band), findings, texts)


def _under(rows: pd.DataFrame, condition: Condition) -> pd.DataFrame:
    is_weighted = rows["data"].astype(str).str.contains(WEIGHTED_DATA)
    is_tuned = ~rows["is_published"]
    return rows[(is_weighted == (condition is Condition.WEIGHTED)) & (is_tuned == (condition is Condition.TUNED))]


def _runs(rows: pd.DataFrame, side: Side) -> pd.DataFrame:
    """A side's rows, one for each seed."""
    at_support = np.isclose(rows["min_count"] / rows["rows"], side.support, rtol=0, atol=0.002)
    rows = rows[at_support & rows["label"].isin(side.labels)]
    if set(rows["label"]) != set(side.labels):
        return rows[:0]
    rows = rows[rows["rows"] == (rows["rows"].min() if side.has_fewest_rows else rows["rows"].max())]
    fastest = rows["seconds"].fillna(np.inf).groupby(rows["label"]).agg(geometric_mean).idxmin()
    chosen: pd.DataFrame = rows[rows["label"] == fastest]
    return chosen.drop_duplicates("seed")


def _pairs(rows: pd.DataFrame, first: Side, second: Side) -> pd.DataFrame:
    return _runs(rows, first).merge(_runs(rows, second), on="seed", suffixes=("", "_second"))


def _have_ended(pairs: pd.DataFrame) -> "pd.Series[bool]":
    return (pairs["status"] == Status.OK) & (pairs["status_second"] == Status.OK)


def _for_each_record(pairs: pd.DataFrame, column: str) -> tuple["pd.Series[float]", "pd.Series[float]"]:
    return pairs[column] / pairs["rows"], pairs[f"{column}_second"] / pairs["rows_second"]


def _finding(pairs: pd.DataFrame, band: Band, column: str) -> Finding:
    if pairs.empty:
        return UNMEASURED
    # Leaving out the seeds on which a run was too slow would favour it.
    if n_unended := int((~_have_ended(pairs)).sum()):
        why = f"On {n_unended} of {counted(len(pairs), 'seed')} a run passed a cap or failed."
        return Finding(Verdict.INCONCLUSIVE, why=why)
    finding = judged(paired_ratio(*_for_each_record(pairs, column)), band, counted(len(pairs), "seed"))
    if finding.why and column == "seconds":
        return finding._replace(why=" ".join([finding.why, *_what_they_share(pairs)]))
    return finding


def _what_they_share(pairs: pd.DataFrame) -> Iterator[str]:
    """Why two times may be too close to tell apart."""
    building = min((pairs[f"tree_seconds{side}"] / pairs[f"seconds{side}"]).median() for side in ("", "_second"))
    if building > 0.5:
        yield "Both spend most of their time building their first tree."
    if (work := _plain_ratio(pairs, "updates")) and abs(work - 1) < _LIKE_WORK:
        yield f"Their updates differ by less than {_LIKE_WORK:.0%}."


def _plain_ratio(pairs: pd.DataFrame, column: str) -> float | None:
    if pairs.empty or not _have_ended(pairs).all():
        return None
    above, below = _for_each_record(pairs, column)
    if not (below > 0).all():
        return None
    return geometric_mean(above / below) if above.all() else float(above.sum() / below.sum())
