"""The engine: the points of some curves are measured in turns, checked, and saved as they arrive."""

import contextlib
import dataclasses
import datetime
import functools
import json
import math
import os
import queue
import statistics
import threading
import uuid
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent import futures
from pathlib import Path
from typing import TYPE_CHECKING, Any

import cloudpickle
import pandas as pd
from tqdm import tqdm

from miners.core.description import describe
from miners.core.display import counted, printable
from miners.errors import InputError
from miners.experiments.harness import checking
from miners.experiments.harness.contenders import profile, resolve
from miners.experiments.harness.fingerprint import is_same_environment, short_hash
from miners.experiments.harness.jobs import Dataset, Form, Job, Row, Status
from miners.experiments.harness.machines import Machine, open_machines
from miners.experiments.harness.sources import package_hash
from miners.experiments.harness.timing import time_run
from miners.experiments.study import folders, store
from miners.experiments.study.curves import Curve
from miners.runtime import progress
from miners.runtime.threads import thread_count

if TYPE_CHECKING:
    from distributed import Client

_ENDS_CURVE = (Status.TIMED_OUT, Status.OUT_OF_MEMORY, Status.SKIPPED)
_FORECAST_MARGIN = 1.5  # a point is skipped if its forecast is this many times the cap
_LARGEST_OVERLAPPED = 10_000_000
_REDRAW_SECONDS = 0.5


def measure(
    curves: Sequence[Curve],
    out: str | os.PathLike[str],
    *,
    report: str = "compare",
    command: str = "",
    fresh: bool = True,
    keeps: Callable[[Row], bool] | None = None,
    set_aside: bool = False,
    encoded_if_all_can: bool = False,
    overlaps: bool = False,
    client: "Client | None" = None,
    announce: Callable[[str], None] | None = None,
) -> pd.DataFrame:
    """Measure and check every point, and save the rows in the folder `out`.

    A job that several curves share is measured once. The points of an interrupted run are kept if job, code and
    machine are the same; unless `fresh` is set, so are those of the runs that ended. Of the folder's other rows,
    those stay for which `keeps` is true: by default, those of other experiments. With `set_aside`, a folder that
    would lose any is first moved to `earlier`.

    `report` and `command` are recorded: who draws these rows, and how to repeat them. `encoded_if_all_can` moves the
    jobs' start to encoded data if no contender needs another. `overlaps` also counts what unlike answers share.
    `announce` is told the size of the work before it begins.
    """
    with open_machines(client) as machines:
        shared = {"report": report, "command": command, "started": datetime.datetime.now(datetime.UTC).isoformat()}
        points = _points(curves, machines[0], encoded_if_all_can, shared | {"package": package_hash()})
        with contextlib.closing(store.Journal(Path(out))) as journal:
            saved = [] if fresh else [row for row in journal.finished if row["status"] != Status.FAILED]
            schedule = _Schedule(points, [*saved, *journal.rows], journal, machines)
            if announce:
                announce(_size_of_work(points, schedule.n_missing()))
            answered = schedule.complete()
            rows = checking.cross_check([row for _, row in answered])
            if overlaps:
                _add_overlaps([(point.job, row) for (point, _), row in zip(answered, rows, strict=True)], machines[0])
            experiments, turns = {row["experiment"] for row in rows}, {(row["key"], row["turn"]) for row in rows}
            others = list(filter(keeps or (lambda row: row["experiment"] not in experiments), journal.finished))
            if set_aside and any((row.get("key"), row.get("turn")) not in turns for row in journal.finished):
                folders.set_aside(Path(out))
            journal.finish([*others, *rows], {point.columns["key"] for point in points})
    return store.to_frame(rows)


@dataclasses.dataclass(eq=False)
class _Point:
    job: Job
    curve: Curve
    columns: Row  # all that is known before measuring
    commit: str
    before: list["_Point"]  # on a curve that ends at a cap

    @property
    def identity(self) -> tuple[str, float]:
        return self.columns["key"], self.job.limits.time_cap


def _points(curves: Sequence[Curve], machine: Machine, encoded_if_all_can: bool, shared: Row) -> list[_Point]:
    names = [(each.experiment, each.panel, each.label, x, job.data.seed) for each in curves for x, job in each.points]
    for (experiment, _, label, *_), times in Counter(names).items():
        if times > 1:
            raise InputError(f"{label} is in {experiment} twice: give each a label of its own")
    profiles, shapes = _Profiles(machine), functools.cache(_shape)
    jobs = [job for curve in curves for _, job in curve.points]
    is_encoded = encoded_if_all_can and all(
        profiles.of(dataclasses.replace(job, start=Form.ENCODED))["start"] == Form.ENCODED for job in jobs
    )
    points: list[_Point] = []
    for curve in curves:
        first = len(points)
        for x, job in curve.points:
            threads = thread_count(job.threads or machine.threads)
            job = dataclasses.replace(job, threads=threads, start=Form.ENCODED if is_encoded else job.start)
            place = {"experiment": curve.experiment, "panel": curve.panel, "curve": curve.label, "swept": curve.swept}
            columns = place | {"x": x} | shared | shapes(job.data) | _job_columns(job, found := profiles.of(job))
            before = points[first:] if curve.stop_at_cap or curve.foresee_cap else []
            points.append(_Point(job, curve, columns | dict(curve.columns), found["commit"], before))
    return points


class _Profiles:
    """Asks each contender once whether it can run, what it starts from and which code it runs."""

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._known: dict[Any, Row] = {}

    def of(self, job: Job) -> Row:
        asked = repr([job.options, job.start, job.rules, job.rule_counts, job.check, job.folder])
        if (key := (asked, *map(repr, (job.algorithm, job.setup, job.score)))) not in self._known:
            imports = [
                each for each in (job.setup, job.score) if isinstance(each, str) and not each.startswith("miners.")
            ]
            if resolve(job.algorithm, job.options).is_plug_in or imports:
                sample = Dataset("", job.data.transactions.head(1))
                found = self._machine.call(profile, dataclasses.replace(job, data=sample))
                if found["status"] != Status.OK:
                    raise InputError(found["message"])
            else:
                found = profile(job)
            self._known[key] = found
        return self._known[key]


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
    limits = dataclasses.replace(job.limits, time_cap=1)  # a point that ended is as good under another cap
    identity = repr(
        [json.dumps(columns), job.data.digest, limits, sorted(job.environment.items()), job.warm_up, job.score_options]
    )
    functions = (cloudpickle.dumps(each) for each in (job.algorithm, job.setup, job.score))
    return columns | {"time_cap": job.limits.time_cap, "key": short_hash([identity.encode(), *functions])}


def _size_of_work(points: list[_Point], n_missing: int) -> str:
    algorithms, data = ({point.columns[name] for point in points} for name in ("curve", "data"))
    grid = (
        f"{counted(len(points), 'point')}: {counted(len(algorithms), 'algorithm')} on {counted(len(data), 'data set')}"
    )
    return f"{grid}; {n_missing:,} to measure."


class _Schedule:
    """The contenders on one data set and threshold take turns, on whichever machine is free, one run at a time."""

    def __init__(self, points: list[_Point], saved: list[Row], journal: store.Journal, machines: list[Machine]) -> None:
        self._points, self._journal, self._machines = points, journal, machines
        self._checker = checking.Checker()
        self._saving = threading.Lock()
        self._title = ""
        usable = {
            row.get("key"): row
            for row in saved
            if any(is_same_environment(row, machine.environment) for machine in machines)
        }
        self._outcomes: dict[tuple[str, float], Row] = {
            point.identity: row
            for point in points
            if (row := usable.get(point.columns["key"])) and _stands_under(row, point.job.limits.time_cap)
        }

    def n_missing(self) -> int:
        return len({point.identity for point in self._points if self._is_missing(point)})

    def complete(self) -> list[tuple[_Point, Row]]:
        waiting: queue.SimpleQueue[list[_Point]] = queue.SimpleQueue()
        for group in self._groups():
            waiting.put(group)

        def work(machine: Machine) -> None:
            with contextlib.suppress(queue.Empty):
                while True:
                    self._take_turns(waiting.get_nowait(), machine)

        pool, total = futures.ThreadPoolExecutor(len(self._machines)), self.n_missing()
        try:
            running = {pool.submit(work, machine) for machine in self._machines}
            with tqdm(total=total, unit="point", disable=not (total and progress.is_shown()), smoothing=0) as bar:
                while running:
                    ended, running = futures.wait(running, _REDRAW_SECONDS, futures.FIRST_EXCEPTION)
                    for each in ended:
                        each.result()
                    if not bar.disable:
                        bar.n = total - self.n_missing()
                        bar.set_description_str(self._title)
        finally:
            pool.shutdown(wait=False)  # closing the machines ends what still runs
        return [(point, row) for point in self._points if (row := self._row(point))]

    def _groups(self) -> list[list[_Point]]:
        """By data set and then by falling threshold. An algorithm with a threshold of its own stays with the others."""
        groups: dict[str, dict[int, list[_Point]]] = defaultdict(lambda: defaultdict(list))
        counts: dict[Any, int] = {}
        for point in self._points:
            place = point.curve.experiment, point.curve.panel, point.columns["x"], point.job.data.digest
            groups[point.job.data.digest][counts.setdefault(place, point.job.min_count)].append(point)
        return [by_count[count] for by_count in groups.values() for count in sorted(by_count, reverse=True)]

    def _take_turns(self, group: list[_Point], machine: Machine) -> None:
        turn = uuid.uuid4().hex[:12]  # in the rows, it tells which points were interleaved
        runs: dict[tuple[str, float], list[Row]] = defaultdict(list)
        while group := [point for point in group if self._is_missing(point)]:
            done = set()
            for point in group:
                if point.identity not in done and self._is_missing(point):
                    done.add(point.identity)
                    self._run(point, runs[point.identity], machine, turn)
            group = [*group[1:], group[0]]  # nobody always follows the same contender

    def _run(self, point: _Point, runs: list[Row], machine: Machine, turn: str) -> None:
        self._title = _title(point.columns)
        runs.append(machine.call(functools.partial(time_run, is_first=not runs), point.job))
        if runs[-1]["status"] == Status.OK and point.job.limits.wants_another([run["seconds"] for run in runs]):
            return
        outcome = _merged(runs) if runs[-1]["status"] == Status.OK else runs[-1]
        date = datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds")
        row = point.columns | outcome | {"date": date, "turn": turn, "commit": point.commit}
        row |= self._checker.check(point.job, outcome, machine)
        with self._saving:
            self._journal.add(row)
            self._outcomes[point.identity] = row

    def _is_missing(self, point: _Point) -> bool:
        return point.identity not in self._outcomes and not self._has_ended(point.before) and not self._forecast(point)

    def _has_ended(self, before: list[_Point]) -> bool:
        def ends(point: _Point) -> bool:
            outcome = self._outcomes.get(point.identity)
            return outcome["status"] in _ENDS_CURVE if outcome else self._forecast(point) is not None

        return any(map(ends, before))

    def _forecast(self, point: _Point) -> float | None:
        """The seconds that a point must take, if far past the cap: times grow at least as the last power of x did."""
        last = [self._outcomes.get(each.identity, {}).get("seconds") for each in point.before[-2:]]
        xs = [each.columns["x"] for each in (*point.before[-2:], point)]
        if not point.curve.foresee_cap or len(last) < 2 or not all(last) or not all(map(_is_positive, xs)):
            return None
        earlier, latest, cap = *map(float, last), point.job.limits.time_cap  # type: ignore[arg-type]
        seconds: float = latest * (latest / earlier) ** (math.log(xs[2] / xs[1]) / math.log(xs[1] / xs[0]))
        # The growth of short runs is mostly noise.
        return seconds if latest > cap / 10 and seconds > _FORECAST_MARGIN * cap else None

    def _row(self, point: _Point) -> Row | None:
        if self._has_ended(point.before):
            return None
        if outcome := self._outcomes.get(point.identity):
            return {name: value for name, value in outcome.items() if name not in store.PRESENTATION} | point.columns
        message = f"the points before it foretell {self._forecast(point) or 0:.0f} s, past the time cap"
        skipped = {"status": Status.SKIPPED, "message": message, "check": checking.UNCHECKED}
        previous = self._outcomes[point.before[-1].identity]
        return (
            point.columns
            | skipped
            | {name: previous[name] for name in (*self._machines[0].environment, "date", "turn")}
        )


def _is_positive(x: Any) -> bool:
    return not isinstance(x, str) and x > 0


def _stands_under(row: Row, time_cap: float) -> bool:
    """Whether a saved point would have ended as it did under this time cap too."""
    if row["status"] == Status.OK:
        return bool(row["seconds_max"] <= time_cap)
    return row["status"] != Status.SKIPPED and bool(row["time_cap"] == time_cap)


def _merged(runs: list[Row]) -> Row:
    """One point's columns, from those of its runs."""
    seconds = [run["seconds"] for run in runs]
    peaks = [(run["peak_bytes"] or 0) + (0 if run["is_peak_whole"] else run.get("sampled_bytes", 0)) for run in runs]
    return {name: value for name, value in runs[0].items() if name not in ("is_peak_whole", "sampled_bytes")} | {
        "seconds": statistics.median(seconds),
        "seconds_min": min(seconds),
        "seconds_max": max(seconds),
        "runs": seconds,
        "peak_bytes": None if runs[0]["peak_bytes"] is None else max(peaks),
        "compile_seconds": sum(run["compile_seconds"] for run in runs),
        "steady": len({(run["size"], run.get("digest")) for run in runs if "size" in run}) <= 1,
    }


def _add_overlaps(answered: Iterable[tuple[Job, Row]], machine: Machine) -> None:
    """Where right answers on one data set differ, give each row what it shares with the others, by their digests."""
    groups: dict[Any, list[tuple[Job, Row]]] = defaultdict(list)
    for job, row in answered:
        is_right = row["check"] == checking.AGREES or (row.get("is_reference") and row["check"] != checking.DISAGREES)
        if is_right and row.get("digest") and row["size"] <= _LARGEST_OVERLAPPED:
            groups[row["experiment"], row["panel"], row["x"], row["data_digest"], row["task"] == "rules"].append(
                (job, row)
            )
    for group in groups.values():
        distinct = {row["digest"]: (job, row) for job, row in group}
        shared = {row["digest"]: row["shared"] for _, row in group if "shared" in row}
        if any(distinct.keys() - {digest, *shared.get(digest, ())} for digest in distinct):
            shared = checking.overlaps(list(distinct.values()), machine)
        for _, row in group:
            row |= {"shared": shared[row["digest"]]} if row["digest"] in shared else {}


def _title(columns: Row) -> str:
    x = f"{columns['x']:g}" if isinstance(columns["x"], float) else columns["x"]
    return printable(f"{columns['panel'] or columns['experiment']}: {columns['curve']} at {x}")[:48].ljust(48)
