"""Measuring the parts of `miners speed`."""

import functools
import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from miners import datasets
from miners.core.transactions import Transactions
from miners.errors import InputError
from miners.experiments.harness import Curve, Dataset, Job, Limits, load, measure, require_agreement
from miners.experiments.harness.folders import require_own_folder
from miners.experiments.harness.jobs import Form
from miners.experiments.harness.oracle import only_items_below
from miners.experiments.speed.report import CHART, COMPILING, PAGE, write_report
from miners.experiments.speed.workloads import PARTS, SHORT_NAMES, Entrant, Workload
from miners.thresholds import count_limit

_LONG_CAP_FACTOR = 5
_LONG_PARTS = ("rules", "fpgrowth", "scaling")  # slow on one side or both, and growth needs both of its times
_FIRST_USE = "import miners; miners.mine([[1, 2, 3], [1, 2], [2, 3]] * 30, 0.1).to_frame()"
_FIRST_USE_CAP = 180


def measure_speed(out: Path, parts: Sequence[str], data: Sequence[str], time_cap: float) -> pd.DataFrame:
    """Measure the named parts on the named data, or all of them, and write the page from all that `out` holds."""
    if unknown := [part for part in parts if part not in (*PARTS, COMPILING)]:
        raise InputError(f"there is no part {unknown[0]!r}; the parts are {', '.join(PARTS)} and {COMPILING}")
    require_own_folder(out, ["speed"], [PAGE, f"{CHART}.png"])
    curves = [
        _curve(name, workload, entrant, time_cap)
        for name, part in PARTS.items()
        for workload in part.workloads
        for entrant in part.entrants
        if (name in parts or not parts)
        and (not data or {workload.data, SHORT_NAMES.get(workload.data)} & set(data))
        and (entrant.start != Form.SPARSE or workload.is_sparse)
    ]
    curves.sort(key=_order_of_least_preparation)
    if COMPILING in parts or not (parts or data):
        nothing = Dataset("90 baskets", Transactions.from_baskets([[0]]))
        job = Job(first_use, nothing, 1, threads=2, time_cap=_FIRST_USE_CAP, checked=False)
        curves.append(Curve(f"speed/{COMPILING}/mine", "mine", [(0, job)]))
    if not curves:
        raise InputError(f"none of those parts has a workload on {' or '.join(data)}")
    chosen = [*parts, *(word for name in data for word in ("--data", name))]
    command = shlex.join(["miners", "speed", *chosen, "--time-cap", f"{time_cap:g}"])
    measured = measure(curves, out, Limits(time_cap, repeat_seconds=1), command=command)
    write_report(saved := load(out), out)
    require_agreement(measured)
    return saved


def first_use(data: Transactions) -> dict[str, float]:
    """Seconds for a new interpreter to mine a few baskets, with an empty kernel cache and then with a full one."""
    seconds = {}
    with tempfile.TemporaryDirectory() as cache:
        for name in ("cold_seconds", "warm_seconds"):
            started = time.perf_counter()
            subprocess.run([sys.executable, "-c", _FIRST_USE], env=os.environ | {"NUMBA_CACHE_DIR": cache}, check=True)
            seconds[name] = time.perf_counter() - started
    return seconds


def _curve(part: str, workload: Workload, entrant: Entrant, time_cap: float) -> Curve:
    rules = {"min_confidence": workload.min_confidence} if workload.min_confidence else None
    job = Job(
        entrant.algorithm,
        _dataset(workload.data, workload.items_below),
        workload.min_count,
        {"max_len": workload.max_len},
        entrant.threads,
        entrant.start,
        rules,
        time_cap=time_cap * (_LONG_CAP_FACTOR if part in _LONG_PARTS else 1),
    )
    title = f"{job.data.name}, count {workload.min_count:,}"
    title += f", up to {workload.max_len} items" if workload.max_len else ""
    title += f", confidence {workload.min_confidence}" if rules else ""
    label = f"{entrant.algorithm} from {entrant.start} on {entrant.threads}"
    return Curve(f"speed/{part}/{title}", label, [(PARTS[part].workloads.index(workload), job)], "workload")


@functools.cache
def _dataset(name: str, items_below: float | None) -> Dataset:
    data = datasets.load(name)
    if items_below:
        return Dataset(f"{name}'s rare items", only_items_below(data, count_limit(len(data), items_below)))
    return Dataset(SHORT_NAMES.get(name, name), data, 0 if datasets.is_quest_name(name) else None)


def _order_of_least_preparation(curve: Curve) -> tuple[int, str, str]:
    """A change of threads costs a new worker, and a change of data or form a conversion."""
    _, job = curve.points[0]
    return -(job.threads or 0), job.data.name, job.start
