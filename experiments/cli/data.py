"""The commands that provide data: `generate` and `fetch`."""

from pathlib import Path
from typing import Annotated

from miners import datasets
from miners.core.display import counted, printable
from miners.experiments.cli.declaring import Argument, Option
from miners.experiments.cli.options import Limits, Seed
from miners.experiments.cli.terminal import note


def generate(
    name: Annotated[str, Argument(metavar="NAME", help="Such as T10.I5.D250000.N500; + merges sets record by record.")],
    out: Annotated[Path, Option("--out", "-o", help="A .dat (FIMI), .csv, .jsonl or .parquet file.")],
    limits: Limits,
    seed: Seed = 0,
) -> None:
    """Generate QUEST data and write it to a file."""
    from miners.datasets.export.writing import check_target

    check_target(out, "transactions")
    data = datasets.generate(name, seed)
    datasets.write(data, out)
    note(f"Wrote {counted(len(data), 'row')} with {counted(data.n_items, 'item')} to {out}.")


def fetch(
    names: Annotated[list[str] | None, Argument(metavar="[NAME]...", help="Catalogue names; all by default.")] = None,
) -> None:
    """Download public data sets, and print where each is and whom to credit."""
    from miners.datasets.catalogue import CATALOGUE, require_entry

    entries = {name: require_entry(name) for name in names or CATALOGUE}
    for name, entry in entries.items():
        print(f"{name}: {printable(str(datasets.fetch(name)))}\n  {entry.credit}", flush=True)
