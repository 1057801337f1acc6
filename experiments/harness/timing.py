"""Timing one run of a job, inside the worker process."""

import contextlib
import dataclasses
import gc
import os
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
from miners.experiments.harness.contenders.forms import input_for
from miners.experiments.harness.contenders.importing import call_with
from miners.experiments.harness.jobs import Dataset, Job, Row
from miners.experiments.harness.serving import UNTIMED_SECONDS
from miners.rules.result import Rules
from miners.runtime.threads import thread_count

_WARM_UP_SECONDS = 5  # at least this is allowed for a warm-up, in which libraries may still be importing
_COMPILING_SHARE = 0.01  # a run that spent more of its time compiling is thrown away
_MOST_DISCARDED = 2

_warmed: set[str] = set()


class Cost(NamedTuple):
    seconds: float
    compiling_seconds: float
    peak_bytes: int | None


def time_run(job: Job, is_first: bool) -> Row:
    """Run a job once. Returns what it cost and the digest of its answer; after a first run, all that is kept of it."""
    contender, limits = resolve(job.algorithm, job.options), job.limits
    contender.load()
    with _collector_off():  # also while the answer is converted, which it would slow tenfold
        compile_seconds = _warm_up(contender, job) if job.warm_up else 0
        given = input_for(job, contender.form(job))
        at_rest = resident.release_free()
        result, cost = _timed(contender, given, job)
        for _ in range(_MOST_DISCARDED):
            if cost.compiling_seconds > _COMPILING_SHARE * cost.seconds:
                compile_seconds, result = compile_seconds + cost.compiling_seconds, Result(None)
                result, cost = _timed(contender, given, job)
        compile_seconds += cost.compiling_seconds
        if cost.seconds > limits.time_cap:
            return endings.timed_out(limits) | {"reusable": False}
        if limits.memory_cap and at_rest + (cost.peak_bytes or 0) > limits.memory_cap:
            return endings.out_of_memory(limits) | {"reusable": False}
        columns = _answer_columns(contender, result, job) if is_first or contender.is_checked_each_run else {}
        columns |= _details(result, job) if is_first else {}
        columns["is_peak_whole"] = result.peak_bytes is not None
        del result
    retained = resident.release_free() - at_rest
    costs = {"seconds": cost.seconds, "peak_bytes": cost.peak_bytes, "compile_seconds": compile_seconds}
    return columns | costs | {"retained_bytes": retained}


@contextlib.contextmanager
def _collector_off() -> Iterator[None]:
    """Python's garbage collector can take most of the time of a peer that returns millions of tuples."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def _timed(contender: Contender, given: Any, job: Job) -> tuple[Result, Cost]:
    compiling = _CompilerWatch(job.limits.time_cap)
    with event.install_listener("numba:compiler_lock", compiling), _on_cores(job):
        given = contender.fresh(given, job)
        at_rest = resident.release_free()
        has_peak = resident.reset_peak()
        gc.disable()  # a plug-in may have turned it on
        serving.allow(job.limits.time_cap)
        started = time.perf_counter()
        result = contender.run(given, job)
        seconds = time.perf_counter() - started
        serving.allow(job.limits.time_cap + UNTIMED_SECONDS)
    own_peak = max(0, resident.peak() - at_rest) if has_peak else None
    return result, Cost(seconds, compiling.seconds, result.peak_bytes or own_peak)


def _answer_columns(contender: Contender, result: Result, job: Job) -> Row:
    if job.check == "size":
        return {"size": contender.size(result, job)}
    if job.check == "none" and not isinstance(result.found, Itemsets | Rules):
        return {}
    answer = contender.answer(result, job)
    largest = {"largest_count": int(answer.counts.max(initial=0))} if isinstance(answer, Itemsets) else {}
    return {"size": len(answer), "digest": answer.digest()} | largest


def _details(result: Result, job: Job) -> Row:
    """The job's own numbers, and the miner's counters."""
    scores: Mapping[str, Any] = {}
    if job.score:
        last = result.found if result.rules is None else result.rules
        scores = call_with(job.score, last, truth=job.data.truth, **job.score_options)
    elif job.check != "answer" and isinstance(result.found, Mapping):
        scores = {name: value for name, value in result.found.items() if isinstance(name, str)}
    columns: Row = {"extras": {**result.rule_counts, **scores}}
    if isinstance(sets := result.found, Itemsets):
        stats = dataclasses.asdict(sets.stats)
        columns |= stats | {"passes": sets.stats.passes, "largest_count": int(sets.counts.max(initial=0))}
        for name in ("candidates", "itemsets"):
            columns |= {f"{name}_per_pass": stats[name], name: sum(stats[name]) if stats[name] else None}
    return columns


def _warm_up(contender: Contender, job: Job) -> float:
    """Run a new kind of job on a few made-up rows, to import and compile outside the clock. Returns compile time."""
    kind = f"{job.rules is None} {bool(job.rule_counts)}"
    if kind in _warmed:
        return 0
    _warmed.add(kind)
    labels = job.data.transactions.labels[:10]
    rows, codes = np.nonzero(np.random.default_rng(0).random((64, len(labels))) < np.linspace(0.7, 0.1, len(labels)))
    sample = Dataset("warm-up", Transactions.from_codes(np.searchsorted(rows, np.arange(65)), codes, labels))
    patient = dataclasses.replace(job.limits, time_cap=max(job.limits.time_cap, _WARM_UP_SECONDS))
    small, seconds = dataclasses.replace(job, data=sample, min_count=2, limits=patient), 0.0
    with contextlib.suppress(Exception):  # the job's options may not suit these rows; a real fault will show again
        seconds = _timed(contender, input_for(small, contender.form(job)), small)[1].compiling_seconds
    serving.allow(UNTIMED_SECONDS)
    return seconds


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
def _on_cores(job: Job) -> Iterator[None]:
    """Hold a run to as many cores as it has threads, since conversions and programs take no thread count."""
    if not (job.limits.pin_cores and hasattr(os, "sched_setaffinity")):
        yield
        return
    cores, current = os.sched_getaffinity(0), psutil.Process().cpu_num()
    os.sched_setaffinity(0, sorted(cores, key=lambda core: (core < current, core))[: thread_count(job.threads)])
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)
