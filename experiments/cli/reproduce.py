"""The command `reproduce`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from miners.core.display import printable
from miners.experiments.cli.declaring import Argument, Option
from miners.experiments.cli.measuring import Scheduler, connected, noting_set_aside, print_table
from miners.experiments.cli.terminal import note

if TYPE_CHECKING:
    from miners.experiments.papers.run import Reproduction


def reproduce(
    parts: Annotated[
        list[str] | None,
        Argument(help="Any of table1, table2, figure3, figure4, figure5, claims and planted; all by default."),
    ] = None,
    quick: Annotated[bool, Option("--quick", help="Fewer records and points. Never overwrites full results.")] = False,
    strict: Annotated[
        bool, Option("--strict", help="Fail, instead of skipping, if a data set is out of reach.")
    ] = False,
    out: Annotated[
        Path | None, Option("--out", "-o", help="The folder for the results.", show_default="results, or results/quick")
    ] = None,
    seed: Annotated[int, Option(help="The seed of the figures' data, and the first of the claims'.")] = 0,
    seeds: Annotated[int | None, Option(help="How many seeds the claims are repeated over.", show_default="5")] = None,
    repeats: Annotated[int | None, Option(help="The runs of every point.", show_default="1 to 5, by part")] = None,
    threads: Annotated[
        int | None,
        Option(help="For all but the algorithms as published.", show_default="1 in figures and claims, or else all"),
    ] = None,
    time_cap: Annotated[
        float | None, Option(help="The seconds at which a curve ends.", show_default="10, or 30 for planted rules")
    ] = None,
    scheduler: Scheduler = None,
) -> int:
    """Measure both papers' tables, figures and claims afresh, and write the report. An interrupted run resumes."""
    from miners import experiments
    from miners.experiments.papers.report import failures

    with connected(scheduler) as client, noting_set_aside(out or Path("results")):
        done = experiments.reproduce(
            parts or [],
            out=out,
            quick=quick,
            strict=strict,
            seed=seed,
            seeds=seeds,
            repeats=repeats,
            threads=threads,
            time_cap=time_cap,
            client=client,
        )
    _summarize(done)
    if done.skipped:
        _explain_skipped(done)
    for line in (failed := failures(done.measurements)):
        note(f"miners: {line}")
    return 1 if failed else 0


def _summarize(done: "Reproduction") -> None:
    from miners.experiments import load
    from miners.experiments.papers import claims, tables
    from miners.experiments.papers.part import Saved
    from miners.experiments.papers.report import agreement

    saved, measured = Saved(load(done.folder), done.folder), set(done.measurements["experiment"])
    if measured & claims.PART.experiments.keys():
        print_table(claims.summary(claims.weighed(saved))[["No.", "Verdict", "Claim"]])
    for number in (1, 2):
        if f"table{number}" in measured:
            print(f"Table {number}: {tables.tally(tables.cells(saved.rows(f'table{number}'), number))}")
    print(agreement(done.measurements))
    print(f"The report is {printable(str(done.folder / 'README.md'))}, and report.html beside it.")


def _explain_skipped(done: "Reproduction") -> None:
    from miners.datasets.catalogue import CATALOGUE

    note(f"miners: skipped {', '.join(done.skipped)}; any earlier results for them are kept, and labelled so.")
    note(f"miners: {done.cause}. They need these files in FOLDER:")
    for name in dict.fromkeys(name for names in done.skipped.values() for name in names):
        note(f"  {CATALOGUE[name].path}  from {CATALOGUE[name].address}")
