"""`miners compare`: a study from a file, or from a few keywords, measured and reported."""

import os
import tempfile
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from miners.errors import InputError
from miners.experiments import redraw
from miners.experiments.harness.checking import require_agreement
from miners.experiments.harness.contenders import expand, resolve
from miners.experiments.harness.jobs import Spec
from miners.experiments.harness.machines import require_supported_system
from miners.experiments.report import comparison
from miners.experiments.speed import page
from miners.experiments.study import Study, folders, measure, read_study
from miners.experiments.study.repeating import repeat_command
from miners.experiments.study.values import listed

if TYPE_CHECKING:
    from distributed import Client

DEFAULT_ALGORITHMS = "mine,apriori,fpgrowth,tfp"


def compare(
    data: Any,
    algorithms: str | Iterable[Spec] | None = None,
    supports: float | Iterable[float] | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    min_counts: int | Iterable[int] | None = None,
    rows: int | Iterable[int] | None = None,
    threads: int | Iterable[int] | None = None,
    quest: Mapping[str, float | Iterable[float]] | None = None,
    seed: int | None = None,
    seeds: Iterable[int] | None = None,
    x: str | None = None,
    baseline: Spec | None = None,
    task: str | None = None,
    min_confidence: float | Iterable[float] | None = None,
    max_len: int | Iterable[int] | None = None,
    start: str | None = None,
    time_cap: float | None = None,
    memory_cap: int | str | None = None,
    repeats: int | None = None,
    stop_at_cap: bool = False,
    fresh: bool = False,
    client: "Client | None" = None,
    announce: Callable[[str], None] | None = None,
    **reading: Any,
) -> pd.DataFrame:
    """Measure algorithms on data, check their answers against each other, and return one row for each point.

    `data` is a study file (`*.toml`), whose keys the keywords then override. Or it is a data file (read with the
    `reading` options), a catalogue or QUEST name, a list of those, anything that a miner takes, or a dict from labels
    to any of them. Each keyword that is given several values spans an axis, and `x` names the one to draw against.

    With `out`, the measurements, plots, tables and report are written there, and an interrupted run resumes. A study
    file measures only the points that `out` lacks, unless `fresh` is set. Results that would be lost move to the
    folder `earlier` in it. `announce` is told the size of the grid first.
    Raises `DisagreementError`, after writing them, if any answer is wrong. docs/comparing.md has the details.
    """
    require_supported_system()
    if seed is not None and seeds is not None:
        raise InputError("give seed or seeds, not both")
    axes = {"supports": supports, "min_counts": min_counts, "rows": rows, "threads": threads, "max_len": max_len}
    axes |= {"min_confidence": min_confidence, "seeds": seeds if seed is None else seed}
    keys: dict[str, Any] = {name: listed(values) or None for name, values in axes.items() if values is not None}
    keys |= {"quest": {name: listed(values) for name, values in (quest or {}).items()} or None, "x": x, "task": task}
    keys |= {"baseline": baseline, "start": start, "time_cap": time_cap, "memory_cap": memory_cap, "repeats": repeats}
    keys |= {"stop_at_cap": stop_at_cap or None}
    reading = {name: value for name, value in reading.items() if value is not None}

    sources = _sources(data)
    if is_file := any(isinstance(each, str | os.PathLike) and Path(each).suffix == ".toml" for each, _ in sources):
        if sources[1:] or algorithms is not None or reading:
            raise InputError("a study file names its own data and algorithms: give it alone")
        specs, study = [], read_study(sources[0][0], **keys)
    else:
        if not (specs := expand(DEFAULT_ALGORITHMS if algorithms is None else algorithms)):
            raise InputError("name at least one algorithm; `miners algorithms` lists them")
        entries = [{"name": source, "label": label, **reading} for source, label in sources]
        study = Study(keys | {"data": entries, "algorithm": _labelled(specs)})

    folder = Path(out).expanduser() if out else None
    if folder:
        files = page.FILES if study.report == "speed" else comparison.files(study.experiments)
        folders.require_own_folder(folder, study.report, files)
    curves = study.curves()
    command = repeat_command(
        [each for each, _ in sources], specs, keys | reading | {"out": folder, "fresh": fresh or None}
    )
    with tempfile.TemporaryDirectory() as scratch:
        measurements = measure(
            curves,
            folder or scratch,
            report=study.report,
            command=command,
            fresh=fresh or not is_file,
            keeps=lambda row: False,
            set_aside=True,
            encoded_if_all_can=not is_file and start is None,  # a file's algorithms may change, and its points stay
            overlaps=study.report == "compare",
            client=client,
            announce=announce,
        )
    if folder:
        redraw.plot(folder)
    require_agreement(measurements)
    return measurements


def _sources(data: Any) -> list[tuple[Any, str | None]]:
    """Each data set, with a label where its own name would not tell it from the others."""
    if isinstance(data, Mapping) and data and all(isinstance(each, str) for each in data):
        return [(source, label) for label, source in data.items()]
    if not (isinstance(data, list | tuple) and data and all(isinstance(each, str | os.PathLike) for each in data)):
        return [(data, None)]
    names = [Path(each).name for each in dict.fromkeys(data)]
    return [(each, os.fspath(each) if names.count(Path(each).name) > 1 else None) for each in dict.fromkeys(data)]


def _labelled(specs: list[Spec]) -> list[dict[str, Any]]:
    """Numbered where two functions share a name."""
    names = [resolve(spec).name for spec in specs]
    return [
        {"run": spec, "label": f"{name} ({names[: at + 1].count(name)})" if names.count(name) > 1 else name}
        for at, (spec, name) in enumerate(zip(specs, names, strict=True))
    ]
