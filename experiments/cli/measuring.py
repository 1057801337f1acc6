"""What the commands that measure have in common."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from miners.core.display import printable
from miners.experiments.cli.declaring import Option
from miners.experiments.cli.terminal import note, print_rows

if TYPE_CHECKING:
    import pandas as pd
    from distributed import Client

Scheduler = Annotated[str | None, Option(help="Spread the points over a Dask cluster: its address, or local.")]
TimeCap = Annotated[float | None, Option(help="The most seconds for one run.", show_default="the study's, or 30")]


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


def print_table(frame: "pd.DataFrame") -> None:
    from miners.experiments.report.tables import cells

    header, rows, is_figures = cells(frame)
    text_columns = max((at + 1 for at, figures in enumerate(is_figures) if not figures), default=0)
    print_rows(header, [[printable(cell) for cell in row] for row in rows], text_columns)
