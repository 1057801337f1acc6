"""What a script of the reproduction provides, and what it is given."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from miners import datasets
from miners.experiments.harness import Curve, Dataset
from miners.experiments.report import plots
from miners.experiments.report.model import Block, Picture

QUICK_RECORDS = 10_000


@dataclass
class Setting:
    """The choices of one run, and its data, each set made once."""

    quick: bool = False
    seed: int = 0
    _loaded: dict[str, Dataset] = field(default_factory=dict)

    def sized(self, quest_name: str) -> str:
        return datasets.vary_quest(quest_name, D=QUICK_RECORDS) if self.quick else quest_name

    def data(self, name: str) -> Dataset:
        if name not in self._loaded:
            seed = self.seed if datasets.is_quest_name(name) else None
            self._loaded[name] = Dataset(name, datasets.load(name, self.seed), seed)
        return self._loaded[name]


@dataclass(frozen=True)
class Saved:
    """A folder's measurements, from which everything else in it is made."""

    measurements: pd.DataFrame
    folder: Path
    formats: Iterable[str] = ("png", "pdf")

    def rows(self, experiment: str) -> pd.DataFrame:
        return self.measurements[self.measurements["experiment"] == experiment]

    def picture(self, figure: Figure, stem: str, caption: str) -> Picture:
        return Picture(plots.save(figure, self.folder / stem, self.formats), caption)


@dataclass(frozen=True)
class Part:
    """A section of the report. Its experiments are called `name` or `name/something`."""

    name: str
    title: str
    experiments: Mapping[str, Callable[[Setting], list[Curve]]]
    section: Callable[[Saved], list[Block]]  # also writes the part's own files
    needs: Mapping[str, Sequence[str]] = field(default_factory=dict)  # catalogue names, by experiment
    draws_on: Sequence[str] = ()  # other parts whose measurements it reads


def is_quick(measurements: pd.DataFrame) -> "pd.Series[bool]":
    return measurements["command"].str.contains("--quick")


def listed(words: Iterable[str]) -> str:
    """As in "a, b and c"."""
    *first, last = words
    return f"{', '.join(first)} and {last}" if first else last
