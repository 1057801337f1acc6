"""The reproduction's report, as README.md and report.html, made from a folder's measurements."""

import dataclasses
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from miners.experiments.harness.checking import AGREES, DISAGREES, disagreements
from miners.experiments.harness.jobs import Status
from miners.experiments.papers import (
    claims,
    figure1,
    figure3,
    figure4,
    figure5,
    method,
    opening,
    planted_report,
    table1,
    table2,
    tables,
)
from miners.experiments.papers.part import Part, Saved, is_quick
from miners.experiments.report.model import Block, Bullets, Heading, Report, Table, Text
from miners.experiments.report.provenance import provenance

PARTS = {
    script.PART.name: script.PART for script in (table1, table2, figure3, figure4, figure5, claims, planted_report)
}

_SOURCES = [
    "Y. S. Koh and N. Rountree, doi:10.1007/11430919_13: Tables 1 and 2, and claims 1 and 2. The data sets are from "
    "the UCI Machine Learning Repository.",
    "F. Coenen and P. Leng, doi:10.1007/3-540-45681-3_9: Figures 1, 3, 4 and 5, and claims 3 to 11.",
]


@dataclasses.dataclass(frozen=True)
class LastRun:
    """The experiments of the latest run in a folder. All others there were measured earlier."""

    measured: list[str]
    skipped: list[str]  # for want of their data

    @classmethod
    def of(cls, saved: Saved) -> "LastRun":
        rows = saved.measurements
        latest = rows[rows["started"] == rows["started"].max()]
        skipped = latest["skipped"].iloc[0] if len(latest) else None
        return cls(list(latest["experiment"].unique()), skipped if isinstance(skipped, list) else [])


def write_report(measurements: pd.DataFrame, folder: Path, formats: Iterable[str] = ("png", "pdf")) -> None:
    saved = Saved(measurements, folder, list(formats))
    last_run, evidence = LastRun.of(saved), claims.weighed(saved)
    blocks = [*_quick_warning(measurements), *opening.section(saved, evidence), Text(agreement(measurements))]
    if faults := [*disagreements(measurements), *failures(measurements)]:
        blocks.append(Bullets(faults))
    caption = "Ratios have their 95% intervals in brackets. The deciding test is the one least in its claim's favour."
    blocks += [Heading("Verdicts"), Table(claims.summary(evidence), caption), *_differences(saved), *method.sections()]
    for part in PARTS.values():
        if part is figure3.PART:
            blocks += [Heading("Figure 1"), *figure1.section(saved)]
        blocks += [Heading(part.title), *_labels(part, saved, last_run)]
        if measurements["experiment"].isin([*part.experiments, *part.draws_on]).any():
            blocks += part.section(saved)
    blocks += [Heading("The papers"), Bullets(_SOURCES), Heading("The run"), *provenance(measurements)]
    report = Report("A reproduction of two papers on association rules", blocks)
    report.write_markdown(folder / "README.md")
    report.write_html(folder / "report.html")


def agreement(measurements: pd.DataFrame) -> str:
    n_answers, checks = measurements["digest"].notna().sum(), measurements["check"]
    n_agreeing, n_wrong = (checks == AGREES).sum(), (checks == DISAGREES).sum()
    clauses = [
        f"Of {n_answers:,} answers, {n_agreeing:,} agree with our depth-first search, filtered to the same question, "
        "or with another algorithm where that search would not fit"
    ]
    if n_wrong:
        clauses.append(f"{n_wrong:,} disagree")
    if n_unchecked := n_answers - n_agreeing - n_wrong:
        clauses.append(f"{n_unchecked:,} could not be checked")
    return "; ".join(clauses) + "."


def failures(measurements: pd.DataFrame) -> list[str]:
    failed = measurements[measurements["status"] == Status.FAILED].to_dict("records")
    return [f"{run['experiment']}: {run['curve']} at {run['x']} failed: {run['message']}" for run in failed]


def _quick_warning(measurements: pd.DataFrame) -> list[Block]:
    if not len(quick := measurements["experiment"][is_quick(measurements)].unique()):
        return []
    text = (
        "It has far fewer generated records, and fewer points and repeats, so its times and verdicts say "
        f"little about the papers. The tables' counts are complete. Measured in this way: {', '.join(quick)}."
    )
    return [Text(text, lead="A quick run.")]


def _differences(saved: Saved) -> list[Block]:
    account = tables.account(tables.both(saved))
    return [Heading("Where the tables differ, and why"), *account] if account else []


def _labels(part: Part, saved: Saved, last_run: LastRun) -> list[Block]:
    """For each experiment that the latest run did not measure: why not, and where its results come from."""
    labels: list[Block] = []
    for experiment in part.experiments:
        if experiment in last_run.measured:
            continue
        cause = "could not get the data for" if experiment in last_run.skipped else "was not asked for"
        text, rows = f"The latest run {cause} {experiment}.", saved.rows(experiment)
        if rows.empty:
            labels.append(Text(text, lead="Skipped." if experiment in last_run.skipped else "Not measured."))
        else:
            run = rows.iloc[-1]
            code = run["package"] or run["code"]
            origin = f"Its results were measured on {run['date'][:10]}, by code {code} on {run['machine']}."
            labels.append(Text(f"{text} {origin}", lead="From an earlier run."))
    return labels
