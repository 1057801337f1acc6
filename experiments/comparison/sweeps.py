"""The points of a comparison: which data, minimum count and threads stand at each swept value."""

import dataclasses
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import miners
from miners import datasets
from miners.core.display import printable
from miners.core.query import as_transactions
from miners.errors import InputError, TooLargeError
from miners.experiments.harness import Dataset
from miners.experiments.harness.jobs import THRESHOLDS
from miners.runtime.threads import thread_count
from miners.thresholds import minimum_count, whole

_LADDER = [0.99, 0.98, 0.95, 0.9, 0.85, 0.8, 0.75, 0.7, 0.6, 0.5, 0.4, 0.3, 0.25, 0.2, 0.15]
_LADDER += [step / 10**power for power in range(2, 8) for step in (10, 7, 5, 3, 2)]
_POINTS = 6
_FEWEST_ITEMSETS = 30
_MOST_ITEMSETS = {"itemsets": 300_000, "rules": 20_000}
_STEADY_COUNT = 10  # at lower counts, chance itemsets make a small sample slower to mine than a large one


class Setting(NamedTuple):
    x: float
    data: Dataset
    min_count: int
    threads: int | None


@dataclasses.dataclass
class Sweep:
    """The values asked for on each axis. One axis may have several."""

    supports: Sequence[float]
    min_counts: Sequence[int]
    rows: Sequence[int]
    threads: Sequence[int]
    quest: Mapping[str, Sequence[float]]

    @property
    def _axes(self) -> dict[str, Sequence[Any]]:
        axes = {"support": self.supports, "min_count": self.min_counts, "rows": self.rows, "threads": self.threads}
        return axes | {f"QUEST {name}": values for name, values in self.quest.items()}

    @property
    def swept(self) -> str:
        several = [name for name, values in self._axes.items() if len(values) > 1]
        if len(several) > 1:
            raise InputError(f"sweep one thing at a time, not {' and '.join(several)}: give the others one value")
        return several[0] if several else "min_count" if self.min_counts else "support"

    def settings(self, source: Any, seed: int, reading: Mapping[str, Any], task: str) -> list[Setting]:
        """From the lightest point to the heaviest. With no threshold given, this picks the supports."""
        if self.supports and self.min_counts:
            raise InputError("give supports or min_counts, not both")
        if self.quest and not (isinstance(source, str) and datasets.is_quest_name(source)):
            raise InputError("a QUEST parameter can be swept only on generated data, such as T10.I4.D100K.N1000")
        swept, is_threshold = self.swept, self.swept in THRESHOLDS
        shared = None if swept.startswith("QUEST") else _load(source, seed, reading, self._at(swept, None))

        def data_at(x: float | None) -> Dataset:
            values = self._at(swept, x)
            return _first_rows(shared or _load(source, seed, reading, values), values.get("rows"))

        xs = sorted(set(self._axes[swept]), reverse=is_threshold)
        data = {x: data_at(x) for x in ([None] if is_threshold else xs)}
        if not self.supports and not self.min_counts:
            low_count = 2 if is_threshold else _STEADY_COUNT
            ranges = [useful_supports(each.transactions, _MOST_ITEMSETS[task], low_count) for each in data.values()]
            self.supports = ranges[0] if is_threshold else [max(supports[-1] for supports in ranges)]
            xs = list(self.supports) if is_threshold else xs
        settings = []
        for x in xs:
            values, dataset = self._at(swept, x), data[None if is_threshold else x]
            min_count = minimum_count(len(dataset.transactions), values.get("support"), values.get("min_count"))
            threads = thread_count(values["threads"]) if "threads" in values else None
            settings.append(Setting(x, dataset, min_count, threads))
        return settings

    def _at(self, swept: str, x: float | None) -> dict[str, Any]:
        fixed = {name: values[0] for name, values in self._axes.items() if len(values) == 1}
        return fixed if x is None else fixed | {swept: x}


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


def _load(source: Any, seed: int, reading: Mapping[str, Any], values: Mapping[str, Any]) -> Dataset:
    if not isinstance(source, str | os.PathLike):
        data = Dataset("data", as_transactions(source))
    else:
        quest = {name.removeprefix("QUEST "): value for name, value in values.items() if name.startswith("QUEST ")}
        name = datasets.vary_quest(str(source), **quest) if quest else str(source)
        transactions = datasets.resolve(name, seed, **reading)
        title = "standard input" if name == "-" else printable(Path(name).name)
        data = Dataset(title, transactions, seed if datasets.is_quest_name(name) else None)
    if not data.transactions.n_items:
        raise InputError("the data has no items")
    return data


def _first_rows(data: Dataset, rows: int | None) -> Dataset:
    if rows is None:
        return data
    if whole(rows, "rows") > len(data.transactions):
        raise InputError(f"{data.name} has {len(data.transactions):,} rows, fewer than {rows:,}")
    return dataclasses.replace(data, transactions=data.transactions.head(rows))
