"""The command `describe`."""

from pathlib import Path
from typing import Annotated

from miners.datasets.files import atomic_write
from miners.experiments.cli.declaring import Option
from miners.experiments.cli.mining import read_data
from miners.experiments.cli.options import Data, FileOptions, Limits, Seed
from miners.experiments.cli.overwriting import check_outputs
from miners.experiments.cli.picture import check_picture, save


def describe(
    data: Data,
    reading: FileOptions,
    limits: Limits,
    top: Annotated[int, Option(min=1, help="How many of the commonest items to list and draw.")] = 10,
    plot: Annotated[Path | None, Option(help="Draw their supports into a .png, .svg or .pdf file.")] = None,
    seed: Seed = 0,
) -> None:
    """Show the rows, items, density, row lengths and commonest items of a file or data set."""
    check_picture(plot)
    check_outputs([plot], [data])
    transactions = read_data(data, seed, reading)
    if plot:
        from miners.plots.frequencies import figure_inches, item_frequencies

        inches = figure_inches(min(top, transactions.n_items))
        with atomic_write(plot) as draft:
            save(lambda ax: item_frequencies(transactions, top, ax=ax), inches, draft)
    print(transactions.describe(top))
