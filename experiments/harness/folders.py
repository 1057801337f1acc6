"""Care for what an output folder already holds."""

import itertools
from collections.abc import Container, Iterable
from pathlib import Path

from miners.errors import InputError
from miners.experiments.harness.store import FINISHED, UNFINISHED, read_rows

EARLIER = "earlier"


def require_own_folder(folder: Path, experiments: Container[str], files: Iterable[str]) -> None:
    """Refuse a folder in which a command's files would replace some that it did not write.

    `experiments` are the names of the command's own, up to their first slash.
    """
    if any(row["experiment"].partition("/")[0] not in experiments for row in read_rows(folder / FINISHED)):
        raise InputError(f"{folder} holds the results of another command: choose another folder")
    in_the_way = [name for name in files if (folder / name).exists()]
    if in_the_way and not (folder / FINISHED).exists() and not (folder / UNFINISHED).exists():
        raise InputError(f"{folder / in_the_way[0]} is in the way, and is not a result: choose another folder")


def set_aside(folder: Path, files: Iterable[str]) -> None:
    """Move the saved measurements, and the files made from them, into a new numbered folder in `earlier`."""
    if present := [name for name in (FINISHED, *files) if (folder / name).exists()]:
        numbered = (folder / EARLIER / str(number) for number in itertools.count(1))
        (target := next(each for each in numbered if not each.exists())).mkdir(parents=True)
        for name in present:
            (folder / name).rename(target / name)
