"""The command `compare`."""

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from miners.core.display import printable
from miners.errors import InputError
from miners.experiments.cli.declaring import Argument, Option, OptionGroup, under_heading
from miners.experiments.cli.measuring import Scheduler, TimeCap, connected, noting_set_aside, print_table
from miners.experiments.cli.options import FileOptions
from miners.experiments.cli.terminal import note

if TYPE_CHECKING:
    import pandas as pd

_sweep, _measuring = (
    under_heading("Grid (each may have several values, separated by commas)"),
    under_heading("Measuring"),
)


@dataclasses.dataclass
class Sweeping(OptionGroup):
    supports: Annotated[str | None, _sweep("Minimum supports: 0.1,0.05.", show_default="a useful range")] = None
    min_counts: Annotated[str | None, _sweep("Minimum counts, instead of supports.")] = None
    rows: Annotated[str | None, _sweep("Use only so many of the first rows.")] = None
    threads: Annotated[str | None, _sweep("Threads for every algorithm.", show_default="all cores")] = None
    seeds: Annotated[str | None, _sweep("Seeds of generated data.", "--seeds", "--seed", show_default="0")] = None
    max_len: Annotated[str | None, _sweep("The most items in an itemset or rule.")] = None
    min_confidence: Annotated[str | None, _sweep("Time rules, of this confidence.", show_default="0.8")] = None
    quest: Annotated[list[str] | None, _sweep("A parameter of generated data: T=5,10,20.")] = None

    def keywords(self) -> dict[str, Any]:
        given = super().keywords()
        quest = dict(text.partition("=")[::2] for text in given.pop("quest", []))
        numbers = {name: _numbers(name, text) for name, text in given.items()}
        return numbers | {"quest": {name: _numbers("quest", text) for name, text in quest.items()}}


@dataclasses.dataclass
class Measuring(OptionGroup):
    task: Annotated[str | None, _measuring("What is timed: itemsets or rules.", show_default="itemsets")] = None
    baseline: Annotated[str | None, _measuring("Speed-ups are over this algorithm.", show_default="the first")] = None
    x: Annotated[str | None, _measuring("The x axis: supports, rows, threads, seeds, data, ...")] = None
    start: Annotated[str | None, _measuring("Our miners' input: encoded, baskets, onehot or sparse.")] = None
    memory_cap: Annotated[str | None, _measuring("The most memory for a run.", show_default="half the free")] = None
    repeats: Annotated[int | None, _measuring("Runs of each point.", show_default="3 to 10, in 3 s")] = None
    stop_at_cap: Annotated[bool, _measuring("End a curve at its first capped point.", "--stop-at-cap")] = False
    fresh: Annotated[bool, _measuring("Measure all of a study file's points again.", "--fresh")] = False


def compare(
    data: Annotated[
        list[str],
        Argument(metavar="DATA...", help="A study file (.toml); or files, catalogue names and QUEST names."),
    ],
    sweeping: Sweeping,
    measuring: Measuring,
    reading: FileOptions,
    algorithms: Annotated[
        str | None,
        Option(
            help="Names from `miners algorithms`, file.py:function or fimi:command, separated by commas.",
            show_default="mine,apriori,fpgrowth,tfp",
        ),
    ] = None,
    out: Annotated[Path, Option("--out", "-o", help="The folder for measurements and report.")] = Path("comparison"),
    time_cap: TimeCap = None,
    scheduler: Scheduler = None,
) -> int:
    """Time algorithms on any data, check that their answers agree, and write plots, tables and a report."""
    from miners import experiments
    from miners.experiments.report.comparison import remarks, setting, verdict
    from miners.experiments.report.summaries import values

    keywords = sweeping.keywords() | measuring.keywords() | reading.keywords()

    def summarize(measurements: "pd.DataFrame") -> None:
        for _, rows in measurements.groupby("experiment", sort=False):
            note(setting(rows))
            print_table(values(rows, "seconds").rename(columns={"Algorithm": "Seconds"}))
        for line in remarks(measurements):
            note(line)
        page = "README.md" if measurements["report"].iloc[0] == "speed" else "report.html"
        print(f"{verdict(measurements)} The report is {printable(str(out / page))}")

    try:
        with connected(scheduler) as client, noting_set_aside(out):
            measurements = experiments.compare(
                data, algorithms, out=out, time_cap=time_cap, client=client, announce=note, **keywords
            )
    except experiments.DisagreementError as error:
        summarize(error.measurements)
        raise
    summarize(measurements)
    return int((measurements["status"] != "ok").all())


def _numbers(option: str, text: str) -> list[float]:
    try:
        return [int(piece) if piece.strip().isdigit() else float(piece) for piece in text.split(",")]
    except ValueError:
        example = {"supports": "0.1,0.05", "min_confidence": "0.8,0.9", "quest": "T=5,10,20"}.get(option, "1,2,4")
        raise InputError(f"--{option.replace('_', '-')} takes numbers, as in {example}, not {text!r}") from None
