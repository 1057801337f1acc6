"""The command `plot`."""

from pathlib import Path
from typing import Annotated

from miners.core.display import printable
from miners.experiments.cli.declaring import Argument, Option
from miners.experiments.cli.measuring import noting_set_aside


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
