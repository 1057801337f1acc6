"""The command `speed`."""

from pathlib import Path
from typing import Annotated

from miners.core.display import printable
from miners.experiments.cli.declaring import Argument, Option
from miners.experiments.cli.measuring import noting_set_aside, print_table
from miners.experiments.cli.terminal import note


def speed(
    parts: Annotated[list[str] | None, Argument(help="Only these parts; the others keep their saved figures.")] = None,
    out: Annotated[Path, Option("--out", "-o", help="The folder for measurements, page and chart.")] = Path("speed"),
    data: Annotated[list[str] | None, Option(help="Only the workloads on this data set. Repeatable.")] = None,
    time_cap: Annotated[float | None, Option(help="The most seconds for one run.", show_default="each part's")] = None,
) -> None:
    """Time our miners beside the peers, and write the side-by-side tables and their chart."""
    from miners.experiments.speed import measure_speed, page
    from miners.experiments.speed.targets import targets

    with noting_set_aside(out):
        judged = targets(measure_speed(out, parts or [], data or [], time_cap, announce=note))
    if len(judged):
        print_table(judged)
    print(f"The page is {printable(str(out / page.PAGE))}")
