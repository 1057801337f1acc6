"""A run of the reproduction: choose the experiments, get their data, measure them and write the report."""

import dataclasses
import os
import shlex
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd
from tqdm import tqdm

from miners import datasets
from miners.errors import InputError
from miners.experiments.harness import Limits, load, measure, require_agreement, store
from miners.experiments.harness.fingerprint import environment
from miners.experiments.harness.folders import require_own_folder
from miners.experiments.papers.part import Part, Setting, is_quick
from miners.experiments.papers.report import PARTS, LastRun, write_report
from miners.runtime import memory, progress

if TYPE_CHECKING:
    from distributed import Client

MEMORY_CAP = 3_400_000_000  # for the worker, so that the whole run stays under 4 GB
FULL_LIMITS = Limits(time_cap=30, repeats=5, repeat_seconds=2)
QUICK_LIMITS = Limits(time_cap=1, repeats=3, repeat_seconds=0.1)

_FILES = [
    "README.md",
    "report.html",
    "table1.csv",
    "table2.csv",
    *(f"figure{n}.{kind}" for n in "345" for kind in ("png", "pdf")),
]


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
    time_cap: float | None = None,
    client: "Client | None" = None,
) -> Reproduction:
    """Measure the named parts, or all, and write the report. The folder's results for other parts are kept.

    An experiment whose data cannot be fetched is skipped, unless `strict` is set or its table was named.
    Raises `DisagreementError`, after writing the report, if any answer is wrong.
    """
    named, limits = _known(parts), QUICK_LIMITS if quick else FULL_LIMITS
    cap = limits.time_cap if time_cap is None else time_cap
    memory_cap = MEMORY_CAP if memory.budget() >= MEMORY_CAP else None  # a varying number would prevent resuming
    limits = dataclasses.replace(limits, time_cap=cap, memory_cap=memory_cap)
    folder = _folder(out, quick)
    require_own_folder(folder, PARTS, _FILES)
    chosen = _with_their_sources(named, folder, quick) if named else list(PARTS.values())

    needs = {experiment: names for part in chosen for experiment, names in part.needs.items()}
    errors = _unreachable(needs)
    for experiment, error in errors.items():
        if strict or experiment in named:
            raise error

    setting = Setting(quick, seed)
    makers = {name: make for part in chosen for name, make in part.experiments.items() if name not in errors}
    bar = tqdm(makers.values(), "preparing data", leave=False, disable=not progress.is_shown())
    curves = [curve for make in bar for curve in make(setting)]
    command = ["miners", "reproduce", *named, *["--quick"] * quick, *["--seed", str(seed)] * bool(seed)]
    command += [] if time_cap is None else ["--time-cap", f"{time_cap:g}"]
    measurements = measure(curves, folder, limits, client=client, command=shlex.join(command))

    LastRun(list(makers), list(errors)).save(folder)
    write_report(_saved_in(folder), folder)
    require_agreement(measurements)
    cause = next(map(str, errors.values()), "")
    return Reproduction(folder, measurements, {experiment: needs[experiment] for experiment in errors}, cause)


def _known(parts: Iterable[str]) -> list[str]:
    names = [name.lower() for name in ([parts] if isinstance(parts, str) else parts)]
    if unknown := [name for name in names if name not in PARTS]:
        raise InputError(f"there is no part {unknown[0]!r}; choose from {', '.join(PARTS)}")
    return [name for name in PARTS if name in names]


def _saved_in(folder: Path) -> pd.DataFrame:
    """The reproduction's own measurements: the folder may hold a comparison's too."""
    has_any = any(
        (folder / name).exists() and (folder / name).stat().st_size for name in (store.FINISHED, store.UNFINISHED)
    )
    rows = load(folder) if has_any else store.to_frame([])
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
    is_current = (rows["code"] == here["code"]) & (rows["machine"] == here["machine"]) & (is_quick(rows) == quick)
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
