"""The commands that measure: `compare`, `study`, `plot`, `algorithms` and `speed`."""

import contextlib
import dataclasses
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from miners.core.display import printable
from miners.errors import InputError
from miners.experiments.cli.options import FileOptions, OptionGroup, in_panel, with_options
from miners.experiments.cli.terminal import note, print_rows

if TYPE_CHECKING:
    import pandas as pd
    from distributed import Client

Scheduler = Annotated[str | None, Option(help="Spread the points over a Dask cluster: its address, or local.")]
TimeCap = Annotated[float | None, Option(help="The most seconds for one run.", show_default="the study's, or 30")]

_sweep, _measuring = in_panel("Grid (each may have several values, separated by commas)"), in_panel("Measuring")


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


@with_options(sweeping=Sweeping, measuring=Measuring, reading=FileOptions)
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
) -> None:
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

    with connected(scheduler) as client, showing_disagreements(summarize), noting_set_aside(out):
        measurements = experiments.compare(
            data, algorithms, out=out, time_cap=time_cap, client=client, announce=note, **keywords
        )
    summarize(measurements)
    if (measurements["status"] != "ok").all():
        raise typer.Exit(1)


def study(
    name: Annotated[str | None, Argument(help="A part of `reproduce`, or speed.", show_default="list them")] = None,
) -> None:
    """Print one of the study files behind `reproduce` and `speed`, to copy, change and give to `compare`."""
    files = {file.stem: file for file in sorted(Path(__file__).parents[1].rglob("*.toml"))}
    if name is not None and name not in files:
        raise InputError(f"there is no study {name!r}; choose from {', '.join(files)}")
    print("\n".join(files) if name is None else files[name].read_text("utf-8").rstrip())


def plot(
    folder: Annotated[Path, Argument(metavar="DIR", help="A folder written by compare, reproduce or speed.")],
    formats: Annotated[
        str, Option("--format", "--formats", help="Of png, svg and pdf, separated by commas.")
    ] = "png,pdf",
) -> None:
    """Redraw the plots, tables and report in a folder from its saved measurements."""
    from miners import experiments

    with noting_set_aside(folder):
        experiments.plot(folder, formats)
    print(f"Redrew {printable(str(folder))}")


def algorithms() -> None:
    """List what `compare` can run."""
    import pandas as pd

    from miners.algorithms import ALGORITHMS
    from miners.experiments.harness.contenders import GROUPS
    from miners.experiments.harness.contenders.peers import HOW_TO_INSTALL, PEERS

    rows = [
        [ours.name, ours.summary, " ".join(f":{name}={value}" for name, value in ours.defaults.items())]
        for ours in ALGORITHMS.values()
    ]
    rows += [[peer.name, peer.summary, "" if peer.is_installed else "not installed"] for peer in PEERS.values()]
    print_table(pd.DataFrame(rows, columns=["Name", "What it is", "Defaults"]))
    print(f"\nGroups: {', '.join(GROUPS)}. Options follow a name: tfp-3:common=12.")
    print("Your own: package.module:function, file.py:function, or 'fimi:COMMAND' for a program.")
    print("If yours answers the question of one of ours, say so: my.py:rare:like=inverse:max_support=0.1.")
    if not all(peer.is_installed for peer in PEERS.values()):
        print(f"To install the peers: {HOW_TO_INSTALL}")


def speed(
    parts: Annotated[list[str] | None, Argument(help="Only these parts; the others keep their saved figures.")] = None,
    out: Annotated[Path, Option("--out", "-o", help="The folder for measurements, page and chart.")] = Path("speed"),
    data: Annotated[list[str] | None, Option(help="Only the workloads on this data set. Repeatable.")] = None,
    time_cap: Annotated[float | None, Option(help="The most seconds for one run.", show_default="each part's")] = None,
) -> None:
    """Time our miners beside the peers, and write the side-by-side tables and their chart."""
    from miners.experiments.speed import measure_speed, page
    from miners.experiments.speed.targets import targets

    with showing_disagreements(), noting_set_aside(out):
        print_table(targets(measure_speed(out, parts or [], data or [], time_cap, announce=note)))
    print(f"The page is {printable(str(out / page.PAGE))}")


@contextlib.contextmanager
def connected(scheduler: str | None) -> Iterator["Client | None"]:
    from miners.experiments.cluster import connect
    from miners.experiments.harness.machines import require_supported_system

    require_supported_system()
    with connect(scheduler) if scheduler else contextlib.nullcontext() as client:
        yield client


@contextlib.contextmanager
def noting_set_aside(folder: Path) -> Iterator[None]:
    from miners.experiments.study.folders import EARLIER

    earlier = folder.expanduser() / EARLIER
    before = set(earlier.glob("*"))
    try:
        yield
    finally:
        for each in sorted(set(earlier.glob("*")) - before):
            note(f"The folder's earlier results are now in {each}")


@contextlib.contextmanager
def showing_disagreements(summarize: Callable[["pd.DataFrame"], None] | None = None) -> Iterator[None]:
    """A disagreement takes several lines, unlike other errors."""
    from miners.experiments import DisagreementError

    try:
        yield
    except DisagreementError as error:
        if summarize:
            summarize(error.measurements)
        for line in f"miners: {error}".split("\n"):
            note(line)
        raise typer.Exit(1) from None


def print_table(frame: "pd.DataFrame") -> None:
    from miners.experiments.report.tables import cells

    header, rows, is_figures = cells(frame)
    text_columns = max((at + 1 for at, figures in enumerate(is_figures) if not figures), default=0)
    print_rows(header, [[printable(cell) for cell in row] for row in rows], text_columns)


def _numbers(option: str, text: str) -> list[float]:
    try:
        return [int(piece) if piece.strip().isdigit() else float(piece) for piece in text.split(",")]
    except ValueError:
        example = {"supports": "0.1,0.05", "min_confidence": "0.8,0.9", "quest": "T=5,10,20"}.get(option, "1,2,4")
        raise InputError(f"--{option.replace('_', '-')} takes numbers, as in {example}, not {text!r}") from None
