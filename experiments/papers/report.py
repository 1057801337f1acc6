"""The reproduction's report, as README.md and report.html, made from a folder's measurements."""

import dataclasses
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from miners.experiments.harness.checking import AGREES, DISAGREES, disagreements
from miners.experiments.harness.jobs import Status
from miners.experiments.papers import claims, figure3, figure4, figure5, planted_report, table1, table2, tables
from miners.experiments.papers.part import QUICK_RECORDS, Part, Saved, is_quick
from miners.experiments.report.model import Block, Bullets, Heading, Report, Table, Text
from miners.experiments.report.provenance import provenance

PARTS = {
    script.PART.name: script.PART for script in (table1, table2, figure3, figure4, figure5, claims, planted_report)
}

_PAPERS = [
    'Tables 1 and 2, claims 1 and 2: Y. S. Koh and N. Rountree, "Finding Sporadic Rules Using Apriori-Inverse", '
    "PAKDD 2005, doi:10.1007/11430919_13. The data sets are from the UCI Machine Learning Repository.",
    'Figures 3, 4 and 5, claims 3 to 10: F. Coenen and P. Leng, "Finding Association Rules with Some Very Frequent '
    'Attributes", PKDD 2002, doi:10.1007/3-540-45681-3_9. It gives no numbers for its curves, so their order and '
    "shape are what is checked.",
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
    last_run = LastRun.of(saved)
    blocks: list[Block] = [Bullets(_PAPERS), *_quick_warning(measurements), Text(agreement(measurements))]
    if faults := [*disagreements(measurements), *failures(measurements)]:
        blocks.append(Bullets(faults))
    blocks += [Heading("Verdicts"), Table(claims.summary(saved)), *_differences(saved)]
    for part in PARTS.values():
        blocks += [Heading(part.title), *_labels(part, saved, last_run)]
        if measurements["experiment"].isin([*part.experiments, *part.draws_on]).any():
            blocks += part.section(saved)
    report = Report(
        "Two papers on association rules, reproduced", [*blocks, Heading("The run"), *provenance(measurements)]
    )
    report.write_markdown(folder / "README.md")
    report.write_html(folder / "report.html")


def agreement(measurements: pd.DataFrame) -> str:
    n_answers, checks = measurements["digest"].notna().sum(), measurements["check"]
    n_agreeing, n_wrong = (checks == AGREES).sum(), (checks == DISAGREES).sum()
    text = f"Of {n_answers} answers, {n_agreeing} agree with an independent search, filtered to the same question"
    text += f"; {n_wrong} disagree" * int(n_wrong > 0)
    return (
        text
        + f"; {n_answers - n_agreeing - n_wrong} could not be checked" * int(n_answers > n_agreeing + n_wrong)
        + "."
    )


def failures(measurements: pd.DataFrame) -> list[str]:
    failed = measurements[measurements["status"] == Status.FAILED].to_dict("records")
    return [f"{run['experiment']}: {run['curve']} at {run['x']} failed: {run['message']}" for run in failed]


def _quick_warning(measurements: pd.DataFrame) -> list[Block]:
    if not len(quick := measurements["experiment"][is_quick(measurements)].unique()):
        return []
    text = (
        f"It has {QUICK_RECORDS:,} generated records, fewer points and fewer repeats, so its times and verdicts say "
        f"little about the papers. The tables' counts are complete. Measured in this way: {', '.join(quick)}."
    )
    return [Text(text, lead="A quick run.")]


def _differences(saved: Saved) -> list[Block]:
    compared = pd.concat([tables.cells(saved.rows(f"table{number}"), number) for number in (1, 2)])
    account = tables.account(compared)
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
