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

    def rows(self, *experiments: str) -> pd.DataFrame:
        return self.measurements[self.measurements["experiment"].isin(experiments)]

    def picture(self, figure: Figure, stem: str, caption: str) -> Picture:
        return Picture(plots.save(figure, self.folder / stem, self.formats), caption)


@dataclass(frozen=True)
class Part:
    """A section of the report. Its experiments are those of `studies/NAME.toml`."""

    name: str
    title: str
    experiments: Mapping[str, Mapping[str, Any]]  # by name, with the keys that a quick run overrides
    section: Callable[[Saved], list[Block]]  # also writes the part's own files
    takes: Sequence[str] = ()  # "seeds" if it is repeated over them; "time_cap" if a run's cap may end its curves
    draws_on: Sequence[str] = ()  # other parts whose measurements it reads


def is_quick(measurements: pd.DataFrame) -> "pd.Series[bool]":
    return measurements["command"].str.contains("--quick")


def runs_of_a_point(rows: pd.DataFrame) -> str:
    """As in "1" or "3 to 10", over the points that ended."""
    counts = [len(runs) for runs in rows["runs"] if isinstance(runs, list) and runs] or [1]
    return " to ".join(map(str, sorted({min(counts), max(counts)})))


def listed(words: Iterable[str]) -> str:
    """As in "a, b and c"."""
    *first, last = words
    return f"{', '.join(first)} and {last}" if first else last
