"""What a script of the reproduction provides, and what it is given."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from miners.experiments.report import plots
from miners.experiments.report.model import Block, Picture

QUICK_RECORDS = 10_000


def study_file(part: str) -> Path:
    return Path(__file__).with_name("studies") / f"{part}.toml"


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
    """A section of the report. Its experiments are those of `studies/NAME.toml`."""

    name: str
    title: str
    experiments: Mapping[str, Mapping[str, Any]]  # by name, with the keys that a quick run overrides
    section: Callable[[Saved], list[Block]]  # also writes the part's own files
    has_own_cap: bool = False  # a run's time cap is there to end curves, and a table needs every cell
    draws_on: Sequence[str] = ()  # other parts whose measurements it reads


def is_quick(measurements: pd.DataFrame) -> "pd.Series[bool]":
    return measurements["command"].str.contains("--quick")


def listed(words: Iterable[str]) -> str:
    """As in "a, b and c"."""
    *first, last = words
    return f"{', '.join(first)} and {last}" if first else last
