"""Comparing algorithms, from the request to the written report."""

import functools
import os
import tempfile
from collections.abc import Iterable, Mapping
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import pandas as pd

from miners.algorithms import ALGORITHMS
from miners.core.display import printable
from miners.errors import InputError
from miners.experiments.comparison import report
from miners.experiments.comparison.repeating import repeat_command
from miners.experiments.comparison.sweeps import Sweep
from miners.experiments.harness import Curve, Job, Limits, measure, require_agreement
from miners.experiments.harness.contenders import Spec, expand, resolve
from miners.experiments.harness.contenders.base import Contender
from miners.experiments.harness.folders import require_own_folder, set_aside
from miners.experiments.harness.jobs import Form
from miners.runtime.settings import parse_size
from miners.thresholds import share, whole

if TYPE_CHECKING:
    from distributed import Client

Value = TypeVar("Value")

EXPERIMENT = "compare"
_STARTS = [Form.ENCODED, Form.BASKETS, Form.ONEHOT, Form.SPARSE]
_DEFAULT_CONFIDENCE = 0.8


def compare(
    data: Any,
    algorithms: str | Iterable[Spec] = "mine,apriori,fpgrowth,tfp",
    supports: float | Iterable[float] | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    min_counts: int | Iterable[int] | None = None,
    rows: int | Iterable[int] | None = None,
    threads: int | Iterable[int] | None = None,
    quest: Mapping[str, float | Iterable[float]] | None = None,
    task: str | None = None,
    min_confidence: float | None = None,
    max_len: int | None = None,
    start: str | None = None,
    time_cap: float = Limits.time_cap,
    memory_cap: int | str | None = None,
    repeats: int | None = None,
    stop_at_cap: bool = False,
    seed: int = 0,
    client: "Client | None" = None,
    **reading: Any,
) -> pd.DataFrame:
    """Measure algorithms on data, check their answers against each other, and return one row for each point.

    `data` is a file (read with the `reading` options), a catalogue or QUEST name, or anything that a miner takes.
    One of `supports`, `min_counts`, `rows`, `threads` and a parameter in `quest` may have several values.
    With `out`, the measurements, plots, tables and report are written there, and an interrupted run resumes;
    results that were there before move to its folder `earlier`.
    Raises `DisagreementError`, after writing them, if any answer is wrong. docs/comparing.md has the details.
    """
    if out:
        require_own_folder(out := Path(out).expanduser(), [EXPERIMENT], report.FILES)
    specs = expand(algorithms)
    if not specs:
        raise InputError("name at least one algorithm; `miners algorithms` lists them")
    options = {} if max_len is None else {"max_len": whole(max_len, "max_len")}
    contenders = [resolve(spec, options) for spec in specs]
    rules = _rule_filters(task, min_confidence)
    limits = _limits(time_cap, memory_cap, repeats)
    swept_quest = {name: _listed(values) for name, values in (quest or {}).items()}
    supports = [float(share(support, "supports")) for support in _listed(supports)]
    min_counts = [whole(count, "min_counts") for count in _listed(min_counts)]
    sweep = Sweep(supports, min_counts, _listed(rows), _listed(threads), swept_quest)
    settings = sweep.settings(data, seed, reading, "rules" if rules else "itemsets")

    first_job = Job(specs[0], settings[0].data, settings[0].min_count)
    form = _start(start, {contender.form(first_job) for contender in contenders})
    curves = []
    for spec, label in zip(specs, _labels(contenders), strict=True):
        own = options | (rules if rules and _sets_confidence(spec) else {})
        points = [(at.x, Job(spec, at.data, at.min_count, own, at.threads, form, rules)) for at in settings]
        curves.append(Curve(EXPERIMENT, label, points, sweep.swept, stop_at_cap))

    keywords = vars(sweep) | (rules or {}) | options | reading | {"out": out, "start": start, "repeats": repeats}
    keywords |= {"time_cap": time_cap, "memory_cap": memory_cap, "stop_at_cap": stop_at_cap or None, "seed": seed}
    run = functools.partial(
        measure, curves, limits=limits, client=client, command=repeat_command(data, specs, keywords)
    )
    if out:
        measurements = run(out, before_saving=functools.partial(set_aside, Path(out), report.FILES))
        report.write_report(measurements, Path(out))
    else:
        with tempfile.TemporaryDirectory() as folder:
            measurements = run(folder)
    require_agreement(measurements)
    return measurements


def _listed(values: Value | Iterable[Value] | None) -> list[Value]:
    given: Any = [] if values is None else [values] if isinstance(values, Real | str) else values
    return [value.item() if hasattr(value, "item") else value for value in given]


def _rule_filters(task: str | None, min_confidence: float | None) -> dict[str, Any] | None:
    if task not in (None, "itemsets", "rules"):
        raise InputError(f"task must be itemsets or rules, not {task!r}")
    if min_confidence is None:
        return {"min_confidence": _DEFAULT_CONFIDENCE} if task == "rules" else None
    if task == "itemsets":
        raise InputError("min_confidence applies to rules, but the task is itemsets")
    share(min_confidence, "min_confidence", zero_allowed=True)
    return {"min_confidence": min_confidence}


def _limits(time_cap: float, memory_cap: int | str | None, repeats: int | None) -> Limits:
    cap = None if memory_cap is None else parse_size(memory_cap)
    if repeats is None:
        return Limits(time_cap, cap)
    return Limits(time_cap, cap, whole(repeats, "repeats"), repeat_seconds=float("inf"))


def _start(start: str | None, forms: set[Form]) -> Form:
    """Beside an algorithm that must encode its own input, ours must too."""
    if start is None:
        return Form.ENCODED if forms == {Form.ENCODED} else Form.BASKETS
    if start not in _STARTS:
        raise InputError(f"start must be one of {', '.join(_STARTS)}, not {start!r}")
    return Form(start)


def _sets_confidence(spec: Spec) -> bool:
    algorithm = ALGORITHMS.get(spec.partition(":")[0]) if isinstance(spec, str) else None
    return algorithm is not None and "min_confidence" in algorithm.defaults


def _labels(contenders: list[Contender]) -> list[str]:
    """Their names, numbered where two functions share one."""
    names = [printable(contender.name) for contender in contenders]
    return [
        f"{name} ({names[: at + 1].count(name)})" if names.count(name) > 1 else name for at, name in enumerate(names)
    ]
