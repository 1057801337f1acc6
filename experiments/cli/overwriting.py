"""Keeping a command from writing over its own data, or over another of its outputs."""

import contextlib
import glob
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from miners import datasets
from miners.errors import InputError, MinersError

if TYPE_CHECKING:
    from miners import Transactions

_Identity = tuple[int, int] | str


def check_outputs(outputs: Iterable[Path | None], sources: Iterable[str | Path | None]) -> None:
    """Refuse an output that is, under any name, one of the data's files or another output. None is passed over."""
    paths = [path for path in outputs if path]
    if not paths:
        return
    taken = dict.fromkeys(_redirected(sys.stdout), "standard output")
    for source in map(str, filter(None, sources)):
        taken |= dict.fromkeys(_files_behind(source), f"the data, {'standard input' if source == '-' else source}")
    for path in paths:
        if (identity := _identity(path)) in taken:
            raise InputError(f"writing {path} would overwrite {taken[identity]}")
        taken[identity] = f"the other output, {path}"


def check_not_piped_from(out: Path, data: "Transactions", read_options: dict[str, Any]) -> None:
    """A pipe does not tell where its data came from, so refuse an output that holds that data, or more of it."""
    from miners.datasets.export.recognition import holds_results

    if not data.n_items or not out.expanduser().is_file() or holds_results(out.expanduser()):
        return
    try:
        old = datasets.read(out, **read_options)
    except MinersError:
        return
    if set(map(str, data.labels)) <= set(map(str, old.labels)):
        raise InputError(f"writing {out} would overwrite the data that the pipe brings; if it is a copy, delete it")


def _files_behind(source: str) -> Iterator[_Identity]:
    from miners.datasets.catalogue import find_entry

    path = Path(source).expanduser()
    if source == "-":
        yield from _redirected(sys.stdin)
    elif path.exists() and not path.is_dir():
        yield _identity(path)
    elif find_entry(source):
        yield _identity(datasets.fetch(source))
    if source != "-" and not path.is_file():  # the files that --scheduler reads
        pattern = f"{glob.escape(str(path))}/**" if path.is_dir() else str(path)
        yield from (_identity(Path(name)) for name in glob.iglob(pattern, recursive=True))  # noqa: PTH207


def _redirected(stream: IO[str] | None) -> Iterator[_Identity]:
    with contextlib.suppress(OSError, ValueError, AttributeError):  # it is closed, or no file
        status = os.fstat(stream.fileno())  # type: ignore[union-attr]
        yield status.st_dev, status.st_ino


def _identity(path: Path) -> _Identity:
    """Equal for all the names of a file, links included. One that does not exist yet has only its full path."""
    try:
        status = path.expanduser().stat()
    except OSError:
        return os.path.normcase(os.path.realpath(path.expanduser()))
    return status.st_dev, status.st_ino
