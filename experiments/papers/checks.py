"""The test behind Coenen and Leng's claims: the ratio of two points, seed by seed."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from miners.core.display import counted
from miners.experiments.harness.jobs import Status
from miners.experiments.papers.figures import by_paper_label
from miners.experiments.papers.part import Saved
from miners.experiments.papers.verdicts import UNMEASURED, Band, Check, Condition, Finding, Verdict, judged
from miners.experiments.report.tables import number
from miners.experiments.study.statistics import geometric_mean, paired_ratio

WEIGHTED_DATA = "IBM"  # in the label of the data, in claims.toml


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
    rows = by_paper_label(saved.rows(*setup.experiments))
    findings = {each: _finding(_under(rows, each), first, second, band, column) for each in setup.conditions}
    published, full_size = _under(rows, Condition.PUBLISHED), by_paper_label(saved.rows(*setup.figures))
    beside = {"Updates": _plain_ratio(published, first, second, "updates")} if column == "seconds" else {}
    if setup.figures:
        beside["In the figure"] = _plain_ratio(_under(full_size, Condition.PUBLISHED), first, second, column)
    return Check(name, str(band), findings, beside)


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
    return rows[rows["label"] == fastest].drop_duplicates("seed")


def _pairs(rows: pd.DataFrame, first: Side, second: Side) -> pd.DataFrame:
    return _runs(rows, first).merge(_runs(rows, second), on="seed", suffixes=("", "_second"))


def _have_ended(pairs: pd.DataFrame) -> "pd.Series[bool]":
    return (pairs["status"] == Status.OK) & (pairs["status_second"] == Status.OK)


def _for_each_record(pairs: pd.DataFrame, column: str) -> tuple["pd.Series[float]", "pd.Series[float]"]:
    return pairs[column] / pairs["rows"], pairs[f"{column}_second"] / pairs["rows_second"]


def _finding(rows: pd.DataFrame, first: Side, second: Side, band: Band, column: str) -> Finding:
    if (pairs := _pairs(rows, first, second)).empty:
        return UNMEASURED
    # Leaving out the seeds on which a run was too slow would favour it.
    if n_unended := int((~_have_ended(pairs)).sum()):
        why = f"on {n_unended} of {counted(len(pairs), 'seed')} a run passed a cap or failed"
        return Finding(Verdict.INCONCLUSIVE, why=why)
    return judged(paired_ratio(*_for_each_record(pairs, column)), band, counted(len(pairs), "seed"))


def _plain_ratio(rows: pd.DataFrame, first: Side, second: Side, column: str) -> str:
    pairs = _pairs(rows, first, second)
    if pairs.empty or not _have_ended(pairs).all():
        return "–"
    above, below = _for_each_record(pairs, column)
    if not below.all():
        return "–"
    return number(geometric_mean(above / below) if above.all() else above.sum() / below.sum())
