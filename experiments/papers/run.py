"""A run of the reproduction: choose the experiments, get their data, measure them and write the report."""

import dataclasses
import os
import shlex
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from tqdm import tqdm

from miners import datasets
from miners.errors import InputError
from miners.experiments.harness.checking import require_agreement
from miners.experiments.harness.fingerprint import environment
from miners.experiments.harness.machines import require_supported_system
from miners.experiments.harness.sources import package_hash
from miners.experiments.papers.part import Part, is_quick, study_file
from miners.experiments.papers.report import PARTS, write_report
from miners.experiments.study import measure, read_study, store, values
from miners.experiments.study.data import Loader
from miners.experiments.study.folders import publishing, require_own_folder
from miners.experiments.study.grid import Experiment
from miners.runtime import memory, progress
from miners.thresholds import whole

if TYPE_CHECKING:
    from distributed import Client

REPORT = "reproduce"
MEMORY_CAP = 2_300_000_000  # for one worker. With the idle ones and the data held here, a run stays under 4 GB
FEWEST_SEEDS = 5  # that a verdict may rest on
MOST_SEEDS = 100  # the data of all is held at once

_FIGURES = ["figure1", "figure3", "figure4", "figure5", "planted-recall", "planted-false-discoveries", "planted-time"]
_FILES = ["README.md", "report.html", "table1.csv", "table2.csv"]
_FILES += [f"{name}.{kind}" for name in _FIGURES for kind in ("png", "pdf")]


@dataclasses.dataclass(frozen=True)
class Reproduction:
    folder: Path
    measurements: pd.DataFrame  # of this run
    skipped: Mapping[str, Sequence[str]]  # experiment -> the catalogue sets that it needs
    cause: str  # why the first of those could not be fetched


def reproduce(
    parts: Iterable[str] = (),
    *,
    out: str | os.PathLike[str] | None = None,
    quick: bool = False,
    strict: bool = False,
    seed: int = 0,
    seeds: int | None = None,
    repeats: int | None = None,
    threads: int | None = None,
    time_cap: float | None = None,
    client: "Client | None" = None,
) -> Reproduction:
    """Measure the named parts, or all, and write the report. The folder's results for other parts are kept.

    `seed` is that of the figures' data, and the first of the `seeds` that the claims are repeated over. `repeats` is
    the number of runs of every point, and `threads` is for all but the algorithms as published.

    An experiment whose data cannot be fetched is skipped, unless `strict` is set or its table was named.
    Raises `DisagreementError`, after writing the report, if any answer is wrong.
    """
    require_supported_system()
    named, folder = _known(parts), _folder(out, quick)
    require_own_folder(folder, REPORT, _FILES)
    chosen = _with_their_sources(named, folder, quick) if named else list(PARTS.values())
    memory_cap = MEMORY_CAP if memory.budget() >= MEMORY_CAP else None  # a varying number would prevent resuming
    options = {"repeats": repeats, "threads": threads, "time_cap": time_cap}
    keys: dict[str, Any] = options | {"seeds": _seeds(seed, seeds), "memory_cap": memory_cap}
    experiments = {name: experiment_of(part, name, quick, **keys) for part in chosen for name in part.experiments}

    needs = {
        name: [data for data in each.data_names() if data in datasets.CATALOGUE] for name, each in experiments.items()
    }
    errors = _unreachable(needs)
    for experiment, error in errors.items():
        if strict or experiment in named:
            raise error

    loader, feasible = Loader(), [each for name, each in experiments.items() if name not in errors]
    bar = tqdm(feasible, "preparing data", leave=False, disable=not progress.is_shown())
    curves = [curve for experiment in bar for curve in experiment.curves(loader)]
    curves = [dataclasses.replace(curve, columns={**curve.columns, "skipped": list(errors)}) for curve in curves]
    command = ["miners", "reproduce", *named, *["--quick"] * quick, *["--seed", str(seed)] * bool(seed)]
    for name, value in ({"seeds": seeds} | options).items():
        command += [] if value is None else [f"--{name.replace('_', '-')}", f"{value:g}"]
    measurements = measure(curves, folder, report=REPORT, command=shlex.join(command), client=client)

    with publishing(folder) as drafts:
        write_report(_saved_in(folder), drafts)
    require_agreement(measurements)
    cause = next(map(str, errors.values()), "")
    return Reproduction(folder, measurements, {experiment: needs[experiment] for experiment in errors}, cause)


def experiment_of(part: Part, name: str, quick: bool = False, seeds: Sequence[int] = (0,), **keys: Any) -> Experiment:
    """An experiment of a part's study file, with a run's keys laid over it. A key of None changes nothing."""
    keys["seeds"] = list(seeds if "seeds" in part.takes else seeds[:1])
    keys |= {} if "time_cap" in part.takes else {"time_cap": None}  # a table or a claim needs every point
    given = {key: value for key, value in keys.items() if value is not None}
    return read_study(study_file(part.name), **{**(part.experiments[name] if quick else {}), **given}).experiments[name]


def _seeds(first: int, n_seeds: int | None) -> range:
    first = values.seed(first, "seed")
    if n_seeds is not None and not FEWEST_SEEDS <= whole(n_seeds, "seeds") <= MOST_SEEDS:
        raise InputError(f"seeds is how many the verdicts rest on, from {FEWEST_SEEDS} to {MOST_SEEDS}, not {n_seeds}")
    return range(first, first + (n_seeds or FEWEST_SEEDS))


def _known(parts: Iterable[str]) -> list[str]:
    names = [name.lower() for name in ([parts] if isinstance(parts, str) else parts)]
    if unknown := [name for name in names if name not in PARTS]:
        raise InputError(f"there is no part {unknown[0]!r}; choose from {', '.join(PARTS)}")
    return [name for name in PARTS if name in names]


def _saved_in(folder: Path) -> pd.DataFrame:
    """The reproduction's own measurements: the folder may hold a comparison's too."""
    rows = store.to_frame(store.saved_rows(folder))
    return rows[rows["experiment"].isin([name for part in PARTS.values() for name in part.experiments])]


def _folder(out: str | os.PathLike[str] | None, quick: bool) -> Path:
    """A quick run goes into a subfolder, unless it is given a folder that holds no full results."""
    folder = Path("results" if out is None else out).expanduser()
    while quick and (out is None or not is_quick(_saved_in(folder)).all()):
        out = folder = folder / "quick"
    return folder


def _with_their_sources(named: list[str], folder: Path, quick: bool) -> list[Part]:
    """The named parts, and those that they draw on unless this code has measured them here, at this size."""
    rows, here = _saved_in(folder), environment()
    is_current = (rows["package"] == package_hash()) & (rows["machine"] == here["machine"]) & (is_quick(rows) == quick)
    current = set(rows["experiment"][is_current]) if (folder / store.FINISHED).exists() else set()
    wanted = {*named, *(source for name in named for source in PARTS[name].draws_on if source not in current)}
    return [part for name, part in PARTS.items() if name in wanted]


def _unreachable(needs: Mapping[str, Sequence[str]]) -> dict[str, Exception]:
    """For each experiment that lacks its data, why. One failure settles it, since every try can take seconds."""
    failed: dict[str, Exception] = {}
    errors = {}
    for experiment, names in needs.items():
        for name in names:
            if name not in failed:
                try:
                    datasets.fetch(name)
                    continue
                except datasets.Unreachable as error:
                    failed[name] = error
            errors[experiment] = failed[name]
            break
    return errors
