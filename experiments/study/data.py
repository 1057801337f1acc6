"""The data sets of a study, each made once, and the supports that suit them."""

import contextlib
import dataclasses
import inspect
import os
import re
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

import miners
from miners import datasets
from miners.core.display import printable
from miners.core.query import as_transactions
from miners.errors import InputError, TooLargeError
from miners.experiments.harness import Dataset
from miners.experiments.harness.contenders.importing import function_of
from miners.experiments.study.definition import reading_keys
from miners.experiments.study.values import Keys

_LADDER = [0.99, 0.98, 0.95, 0.9, 0.85, 0.8, 0.75, 0.7, 0.6, 0.5, 0.4, 0.3, 0.25, 0.2, 0.15]
_LADDER += [step / 10**power for power in range(2, 8) for step in (10, 7, 5, 3, 2)]
_POINTS = 6
_FEWEST_ITEMSETS = 30
MOST_ITEMSETS = {"itemsets": 300_000, "rules": 20_000}
STEADY_COUNT = 10  # at lower counts, chance itemsets make a small sample slower to mine than a large one


class Loader:
    """Keeps what it has made, so that experiments and studies that are given the same one share their data."""

    def __init__(self) -> None:
        self._made: dict[Any, Dataset] = {}

    def dataset(self, keys: Keys, folder: Path | None, at: Mapping[str, Any]) -> Dataset:
        """The data of a [[data]] table at one place of the grid."""
        source = name_at(keys, at)
        offered = {"name": source, "seed": at["seed"] or 0, "min_count": at.get("min_count")}
        parameters = _parameters_of_maker(keys, folder) if "make" in keys else ["name", "seed"]
        arguments = {name: value for name, value in offered.items() if name in parameters}
        reading = {name: keys[name] for name in reading_keys() if name in keys}
        is_named = isinstance(source, str | os.PathLike)
        key = repr([arguments, reading, keys.get("make"), folder]) if is_named else id(source)
        if key not in self._made:
            with _working_in(folder):
                if "make" in keys:
                    made = function_of(keys["make"])(**arguments)
                else:
                    made = datasets.resolve(source, offered["seed"], **reading) if is_named else source
            transactions, truth = made if "make" in keys and isinstance(made, tuple) else (made, None)
            self._made[key] = Dataset("", as_transactions(transactions), truth=truth)
            if not self._made[key].transactions.n_items:
                raise InputError("the data has no items")
        data, title, rows = self._made[key], keys.get("label") or title_of(source), at.get("rows")
        if (part := (key, title, at["seed"], rows)) not in self._made:
            if rows and rows > len(data.transactions):
                raise InputError(f"{title} has {len(data.transactions):,} rows, fewer than {rows:,}")
            transactions = data.transactions.head(rows) if rows else data.transactions
            self._made[part] = dataclasses.replace(data, name=title, transactions=transactions, seed=at["seed"])
        return self._made[part]


def is_generated(keys: Keys) -> bool:
    return isinstance(keys["name"], str) and datasets.is_quest_name(keys["name"])


def takes_seed(keys: Keys, folder: Path | None) -> bool:
    return "seed" in _parameters_of_maker(keys, folder) if "make" in keys else is_generated(keys)


def name_at(keys: Keys, at: Mapping[str, Any]) -> Any:
    changes = {axis.removeprefix("QUEST "): value for axis, value in at.items() if axis.startswith("QUEST ")}
    return datasets.vary_quest(keys["name"], **changes) if changes else keys["name"]


def title_of(source: Any) -> str:
    if not isinstance(source, str | os.PathLike):
        return "data"
    return "standard input" if source == "-" else printable(Path(source).name)


def without_value(name: str, swept: str) -> str:
    """A QUEST name that stands for all the values of a swept parameter.

    >>> without_value("T10.I4.D20K+T5.I2.D20K", "QUEST T")
    'T*.I4.D20K+T*.I2.D20K'
    """
    return re.sub(rf"(?i)(?<![^.+])({re.escape(swept.removeprefix('QUEST '))})\d+(\.\d+)?[KM]?", r"\1*", name)


def useful_supports(data: miners.Transactions, most_itemsets: int, low_count: int = 2) -> list[float]:
    """A few round supports, from one with some dozens of itemsets down to one that gives the miners real work."""
    sizes = {}
    for support in _LADDER:
        try:
            sizes[support] = sum(miners.count_itemsets(data, support, stop_above=most_itemsets).values())
        except TooLargeError:
            break
        if support * len(data) <= low_count and sizes[support]:
            break
    if not any(sizes.values()):
        raise InputError(f"no round support gives from 1 to {most_itemsets:,} itemsets: give the supports")
    by_size = {size: support for support, size in reversed(sizes.items()) if size}  # the highest of equal ones
    worthwhile = [support for size, support in by_size.items() if size >= _FEWEST_ITEMSETS] or list(by_size.values())
    return sorted({worthwhile[round(at)] for at in np.linspace(0, len(worthwhile) - 1, _POINTS)}, reverse=True)


def _parameters_of_maker(keys: Keys, folder: Path | None) -> list[str]:
    with _working_in(folder):
        return list(inspect.signature(function_of(keys["make"])).parameters)


@contextlib.contextmanager
def _working_in(folder: Path | None) -> Iterator[None]:
    """Paths count from the study's file. A maker's folder leaves the import path again, which workers inherit."""
    path = sys.path.copy()
    try:
        with contextlib.chdir(folder) if folder else contextlib.nullcontext():
            yield
    finally:
        sys.path[:] = path
