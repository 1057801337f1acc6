"""The points of some curves: each job with all that is known of it before it is measured."""

import dataclasses
import functools
import json
from collections import Counter
from collections.abc import Sequence
from typing import Any

import cloudpickle

from miners.core.description import describe
from miners.core.display import printable
from miners.errors import InputError
from miners.experiments.harness.contenders import profile, resolve
from miners.experiments.harness.fingerprint import short_hash
from miners.experiments.harness.jobs import Dataset, Form, Job, Row, Status
from miners.experiments.harness.machines import Machine
from miners.experiments.study.curves import Curve
from miners.runtime.threads import thread_count


@dataclasses.dataclass(eq=False)
class Point:
    job: Job
    curve: Curve
    columns: Row  # all that is known before measuring
    commit: str
    before: list["Point"]  # on a curve that ends at a cap

    @property
    def identity(self) -> tuple[str, float]:
        return self.columns["key"], self.job.limits.time_cap


def points_of(curves: Sequence[Curve], machine: Machine, encoded_if_all_can: bool, shared: Row) -> list[Point]:
    names = [(each.experiment, each.panel, each.label, x, job.data.seed) for each in curves for x, job in each.points]
    for (experiment, _, label, *_), times in Counter(names).items():
        if times > 1:
            raise InputError(f"{label} is in {experiment} twice: give each a label of its own")
    profiles, shapes = _Profiles(machine), functools.cache(_shape)
    jobs = [job for curve in curves for _, job in curve.points]
    is_encoded = encoded_if_all_can and all(
        profiles.of(dataclasses.replace(job, start=Form.ENCODED))["start"] == Form.ENCODED for job in jobs
    )
    points: list[Point] = []
    for curve in curves:
        first = len(points)
        for x, job in curve.points:
            threads = thread_count(job.threads or machine.threads)
            job = dataclasses.replace(job, threads=threads, start=Form.ENCODED if is_encoded else job.start)
            place = {"experiment": curve.experiment, "panel": curve.panel, "curve": curve.label, "swept": curve.swept}
            columns = place | {"x": x} | shared | shapes(job.data) | _job_columns(job, found := profiles.of(job))
            before = points[first:] if curve.stop_at_cap or curve.foresee_cap else []
            points.append(Point(job, curve, columns | dict(curve.columns), found["commit"], before))
    return points


class _Profiles:
    """Asks each contender once whether it can run, what it starts from and which code it runs."""

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._known: dict[Any, Row] = {}

    def of(self, job: Job) -> Row:
        asked = repr([job.options, job.start, job.rules, job.rule_counts, job.check, job.folder])
        if (key := (asked, *map(repr, (job.algorithm, job.setup, job.score)))) not in self._known:
            if _needs_a_worker(job):
                sample = Dataset("", job.data.transactions.head(1))
                found = self._machine.call(profile, dataclasses.replace(job, data=sample))
                if found["status"] != Status.OK:
                    raise InputError(found["message"])
            else:
                found = profile(job)
            self._known[key] = found
        return self._known[key]


def _needs_a_worker(job: Job) -> bool:
    """Whether it names the user's code, which this process must not import."""
    specs = [each for each in (job.setup, job.score) if isinstance(each, str)]
    specs += [str(job.algorithm)] * resolve(job.algorithm, job.options).is_plug_in
    return not all(each.startswith("miners.") for each in specs)


def _shape(data: Dataset) -> Row:
    facts = describe(data.transactions)
    names = {"data": data.name, "seed": data.seed, "data_digest": data.digest}
    sizes = {"rows": facts.n_rows, "items": facts.n_items, "density": facts.density}
    return names | sizes | {"mean_length": facts.mean_length, "max_length": facts.max_length}


def _job_columns(job: Job, found: Row) -> Row:
    """The columns that say what a job is, and their hash, by which equal jobs are known."""
    contender = resolve(job.algorithm, job.options)
    options = {**contender.options, **(job.rules or {}), **job.rule_counts}
    columns = {
        "algorithm": printable(contender.name),
        "is_plug_in": contender.is_plug_in,
        "min_count": int(job.min_count),
        "threads": job.threads,
        "part": contender.family.value,
        "task": "rules" if contender.makes_rules(job) else "itemsets" + " and rule counts" * bool(job.rule_counts),
        "start": found["start"],
        "options": json.loads(json.dumps(options, sort_keys=True, default=str)),
        "checked_by": job.check,
        "code": found["code"],
    }
    limits = vars(job.limits) | {"time_cap": None}  # a point that ended is as good under another cap
    identity = repr(
        [json.dumps(columns), job.data.digest, limits, sorted(job.environment.items()), job.warm_up, job.score_options]
    )
    functions = (cloudpickle.dumps(each) for each in (job.algorithm, job.setup, job.score))
    return columns | {"time_cap": job.limits.time_cap, "key": short_hash([identity.encode(), *functions])}
