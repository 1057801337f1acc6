"""From a name to transactions."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from miners import datasets
from miners.core.transactions import Transactions
from miners.datasets.catalogue import CATALOGUE, find_entry
from miners.datasets.columns import ColumnRecipe
from miners.datasets.quest.parameters import is_quest_name
from miners.errors import InputError

_NAMES = f"a catalogue name ({', '.join(CATALOGUE)}) nor a QUEST name such as T10.I5.D1000.N500"


def load(name: str, seed: int = 0) -> Transactions:
    """A set of the catalogue, fetched and prepared, or the data of a QUEST name, generated from `seed`."""
    if is_quest_name(name):
        return datasets.generate(name, seed)
    entry = find_entry(name)
    if entry is None:
        raise InputError(f"{name!r} is neither {_NAMES}")
    file = datasets.fetch(name)
    return _prepare_table(file, entry.columns) if entry.columns else datasets.read(file, layout="baskets")


def is_file(source: str | os.PathLike[str]) -> bool:
    """Whether `resolve` reads this as a file ("-" is standard input). A file wins over a data set of its name."""
    return not isinstance(source, str) or source == "-" or (Path(source).exists() and not Path(source).is_dir())


def resolve(source: str | os.PathLike[str], seed: int = 0, **read_options: Any) -> Transactions:
    """The transactions of a file, a catalogue name or a QUEST name. `read_options` are those of `read`."""
    read_options = {option: value for option, value in read_options.items() if value is not None}
    name = os.fspath(source)
    if not is_file(source) and (is_quest_name(name) or find_entry(name)):
        if read_options:
            raise InputError(f"{', '.join(read_options)} applies to files only, and {name} is a named data set")
        return load(name, seed)
    if Path(name).is_dir():
        raise InputError(f"{name} is a folder: name one file, or mine all of them with --scheduler local")
    if name != "-" and not Path(name).expanduser().exists():
        raise InputError(f"there is no file {name}" + ("" if Path(name).suffix else f", and it is neither {_NAMES}"))
    return datasets.read(source, **read_options)


def _prepare_table(file: Path, columns: Sequence[ColumnRecipe]) -> Transactions:
    cells = np.strings.strip(np.loadtxt(file.read_text().strip().splitlines(), dtype=bytes, delimiter=","))
    complete = cells[(cells != b"?").all(axis=1)]
    code_of: dict[str, int] = {}
    coded_columns = []
    for (name, describe), column in zip(columns, complete.T, strict=True):
        if describe:
            values, which = np.unique(column, return_inverse=True)
            codes = [code_of.setdefault(f"{name}={describe(value.decode())}", len(code_of)) for value in values]
            coded_columns.append(np.array(codes, np.int32)[which])
    offsets = np.arange(len(complete) + 1) * len(coded_columns)
    return Transactions.from_codes(offsets, np.column_stack(coded_columns).ravel(), list(code_of))
