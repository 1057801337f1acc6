"""Timing a job, inside the worker process."""

import contextlib
import dataclasses
import os
import statistics
import time
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import psutil
from numba.core import event

from miners.core.itemsets import Itemsets
from miners.core.transactions import Transactions
from miners.experiments.harness import endings, resident, serving
from miners.experiments.harness.contenders import resolve
from miners.experiments.harness.contenders.base import Contender, Result
from miners.experiments.harness.contenders.forms import prepare
from miners.experiments.harness.jobs import Dataset, Job, Limits
from miners.experiments.harness.worker import UNTIMED_SECONDS
from miners.rules.result import Rules
from miners.runtime.threads import thread_count

_WARM_UP_SECONDS = 5  # at least this is allowed for a warm-up, in which libraries may still be importing
_COMPILING_SHARE = 0.01  # a run that spent more of its time compiling is thrown away
_MOST_DISCARDED = 2
_MOST_RETAINED_BYTES = 32_000_000

_warmed: set[str] = set()
_retained: list[int] = []  # after each job, the memory that it freed but the allocators kept


class Run(NamedTuple):
    seconds: float
    compiling_seconds: float
    peak_bytes: int | None


def time_job(job: Job, limits: Limits) -> dict[str, Any]:
    """Warm up, then run the job until its repeats or their time are used up. Returns the measurement's columns."""
    contender = resolve(job.algorithm, job.options)
    contender.load()
    compile_seconds = _warm_up(contender, job, limits)
    given = prepare(job.data, contender.form(job))
    at_rest = resident.release_free()

    runs: list[Run] = []
    summaries: list[dict[str, Any]] = []
    discarded, spent = 0, 0.0
    while len(runs) < limits.repeats and spent + spent / max(len(runs), 1) <= limits.repeat_seconds:
        started = time.perf_counter()
        result, run = _timed_run(contender, given, job, limits)
        compile_seconds += run.compiling_seconds
        if run.compiling_seconds > _COMPILING_SHARE * run.seconds and discarded < _MOST_DISCARDED:
            discarded += 1
        elif run.seconds > limits.time_cap:
            return endings.timed_out(limits)
        elif limits.memory_cap and at_rest + (run.peak_bytes or 0) > limits.memory_cap:
            return endings.out_of_memory(limits) | {"reusable": False}
        else:
            runs.append(run)
            summaries.append(_summarize(contender, result, job))
            spent += time.perf_counter() - started
        del result

    # A later job could live in memory that an allocator kept, and its peak would then look too small.
    _retained.append(resident.release_free() - at_rest)
    seconds = [run.seconds for run in runs]
    return summaries[0] | {
        "seconds": statistics.median(seconds),
        "seconds_min": min(seconds),
        "seconds_max": max(seconds),
        "runs": seconds,
        "peak_bytes": max((run.peak_bytes for run in runs if run.peak_bytes is not None), default=None),
        "compile_seconds": compile_seconds,
        "steady": len({summary.get("digest") for summary in summaries}) == 1,
        "reusable": sum(_retained) < _MOST_RETAINED_BYTES,
    }


def _timed_run(contender: Contender, given: Any, job: Job, limits: Limits) -> tuple[Result, Run]:
    given = contender.fresh(given)
    at_rest = resident.release_free()
    has_peak = resident.reset_peak()
    compiling = _CompilerWatch(limits.time_cap)
    with event.install_listener("numba:compiler_lock", compiling), _on_cores(job, limits):
        serving.allow(limits.time_cap)
        started = time.perf_counter()
        result = contender.run(given, job)
        seconds = time.perf_counter() - started
        serving.allow(limits.time_cap + UNTIMED_SECONDS)
    return result, Run(seconds, compiling.seconds, max(0, resident.peak() - at_rest) if has_peak else None)


def _summarize(contender: Contender, result: Result, job: Job) -> dict[str, Any]:
    """All that is kept of a run's result."""
    scores = job.score(result.found if result.rules is None else result.rules) if job.score else {}
    if not job.checked and isinstance(result.found, Mapping) and not job.score:
        scores = result.found
    columns: dict[str, Any] = {"extras": {**result.rule_counts, **scores}}
    if isinstance(result.found, Itemsets):
        stats = dataclasses.asdict(result.found.stats)
        columns |= stats | {
            "passes": result.found.stats.passes,
            "largest_count": int(result.found.counts.max(initial=0)),
        }
        for name in ("candidates", "itemsets"):
            columns |= {f"{name}_per_pass": stats[name], name: sum(stats[name]) if stats[name] else None}
    if job.checked or isinstance(result.found, Itemsets | Rules):
        answer = contender.answer(result, job)
        columns |= {"size": len(answer), "digest": answer.digest()}
    return columns


def _warm_up(contender: Contender, job: Job, limits: Limits) -> float:
    """Run a new kind of job on a few made-up rows, to import and compile outside the clock. Returns compile time."""
    kind = f"{contender.name} {contender.form(job)} {job.rules is None} {bool(job.rule_counts)}"
    if kind in _warmed:
        return 0
    _warmed.add(kind)
    labels = job.data.transactions.labels[:10]
    rows, codes = np.nonzero(np.random.default_rng(0).random((64, len(labels))) < np.linspace(0.7, 0.1, len(labels)))
    sample = Dataset("warm-up", Transactions.from_codes(np.searchsorted(rows, np.arange(65)), codes, labels))
    small = dataclasses.replace(job, data=sample, min_count=2)
    patient = dataclasses.replace(limits, time_cap=max(limits.time_cap, _WARM_UP_SECONDS))
    with contextlib.suppress(Exception):  # the job's options may not suit these rows; a real fault will show again
        given = prepare(sample, contender.form(job))
        result, run = _timed_run(contender, given, small, patient)
        _summarize(contender, result, small)
        return run.compiling_seconds
    serving.allow(UNTIMED_SECONDS)
    return 0


class _CompilerWatch(event.Listener):  # type: ignore[misc]
    """Adds up the time that Numba spends compiling or loading kernels, and lifts the time cap meanwhile."""

    def __init__(self, allowed_seconds: float) -> None:
        self.seconds = 0.0
        self._allowed_seconds = allowed_seconds
        self._starts: list[float] = []

    def on_start(self, _: object) -> None:
        self._starts.append(time.perf_counter())
        if len(self._starts) == 1:
            serving.allow(UNTIMED_SECONDS)

    def on_end(self, _: object) -> None:
        started = self._starts.pop()
        if not self._starts:
            self.seconds += time.perf_counter() - started
            serving.allow(self._allowed_seconds)


@contextlib.contextmanager
def _on_cores(job: Job, limits: Limits) -> Iterator[None]:
    """Hold a run to as many cores as it has threads, since conversions and programs take no thread count."""
    if not (limits.pin_cores and hasattr(os, "sched_setaffinity")):
        yield
        return
    cores, current = os.sched_getaffinity(0), psutil.Process().cpu_num()
    os.sched_setaffinity(0, sorted(cores, key=lambda core: (core < current, core))[: thread_count(job.threads)])
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)
