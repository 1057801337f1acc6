"""A whole run: every point of some curves measured once, checked, and saved as it arrives."""

import contextlib
import dataclasses
import datetime
import json
import os
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent import futures
from pathlib import Path
from typing import TYPE_CHECKING, Any

import cloudpickle
import pandas as pd
from tqdm import tqdm

from miners.core.display import printable
from miners.errors import InputError
from miners.experiments.harness import store
from miners.experiments.harness.checking import Checker, cross_check
from miners.experiments.harness.contenders import resolve
from miners.experiments.harness.fingerprint import short_hash
from miners.experiments.harness.jobs import Curve, Job, Limits, Status
from miners.experiments.harness.stations import Station, open_stations
from miners.experiments.harness.store import Row
from miners.experiments.harness.timing import time_job
from miners.runtime import progress
from miners.runtime.threads import thread_count

if TYPE_CHECKING:
    from distributed import Client

_CAPPED = (Status.TIMED_OUT, Status.OUT_OF_MEMORY)
_REDRAW_SECONDS = 0.5


def measure(
    curves: Sequence[Curve],
    out: str | os.PathLike[str],
    limits: Limits | None = None,
    *,
    client: "Client | None" = None,
    command: str = "",
    before_saving: Callable[[], None] | None = None,
) -> pd.DataFrame:
    """Measure and check every point, and save the rows in the folder `out`, in place of the same experiments' rows.

    A job that several curves share runs once. If an earlier call was interrupted, its points are kept, provided that
    job, limits, code and machine are the same. `command` is recorded as the way to repeat the run.
    `before_saving` is called after the last point, while the earlier rows are still in the folder.
    """
    for (experiment, label), times in Counter((curve.experiment, curve.label) for curve in curves).items():
        if times > 1:
            raise InputError(f"{label} is in {experiment} twice")
    with contextlib.ExitStack() as stack:
        stations = [stack.enter_context(contextlib.closing(station)) for station in open_stations(client)]
        points = _points(curves, limits or Limits(), stations[0].threads, command)
        journal = stack.enter_context(contextlib.closing(store.Journal(Path(out))))
        rows = cross_check(_Run(points, journal, stations).complete())
        if before_saving:
            before_saving()
        journal.finish(rows)
    return store.to_frame(rows)


@dataclasses.dataclass(eq=False)
class _Point:
    job: Job
    limits: Limits
    columns: Row  # all that is known before measuring
    after: "_Point | None"  # must have ended below the caps for this one to run

    @property
    def key(self) -> str:
        return str(self.columns["key"])


def _points(curves: Sequence[Curve], limits: Limits, threads: int | None, command: str) -> list[_Point]:
    points: list[_Point] = []
    for curve in curves:
        for index, (x, job) in enumerate(curve.points):
            job = dataclasses.replace(job, threads=thread_count(threads if job.threads is None else job.threads))
            place = {"experiment": curve.experiment, "curve": curve.label, "swept": curve.swept, "x": x}
            data = {"data": job.data.name, "seed": job.data.seed, "command": command}
            after = points[-1] if curve.stop_at_cap and index else None
            own_limits = dataclasses.replace(limits, time_cap=job.time_cap or limits.time_cap)
            points.append(_Point(job, own_limits, place | data | _describe(job, own_limits), after))
    return points


def _describe(job: Job, limits: Limits) -> Row:
    """The columns that say what a job is, and their hash, by which equal jobs are known."""
    contender = resolve(job.algorithm, job.options)
    contender.validate(job)
    options = {**contender.options, **(job.rules or {}), **job.rule_counts}
    columns = {
        "algorithm": printable(contender.name),
        "rows": len(job.data.transactions),
        "items": job.data.transactions.n_items,
        "min_count": int(job.min_count),
        "threads": job.threads,
        "part": contender.family.value,
        "task": "rules" if contender.makes_rules(job) else "itemsets" + " and rule counts" * bool(job.rule_counts),
        "start": contender.form(job),
        "options": json.loads(json.dumps(options, sort_keys=True, default=str)),
        "time_cap": limits.time_cap,
    }
    identity = [columns, job.data.digest, job.checked, limits, contender.source_hash()]
    return columns | {"key": short_hash([repr(identity).encode(), cloudpickle.dumps(job.score)])}


class _Run:
    """Hands the points, in order, to whichever station is free."""

    def __init__(self, points: list[_Point], journal: store.Journal, stations: list[Station]) -> None:
        self._points, self._journal, self._stations = points, journal, stations
        self._outcomes = {row["key"]: row for row in journal.rows if any(_made_at(row, at) for at in stations)}
        self._checker = Checker()
        self._waiting = list(points)
        self._rows: dict[_Point, Row | None] = {}  # None for a point after the end of its curve

    def complete(self) -> list[Row]:
        free = list(self._stations)
        running: dict[futures.Future[Row], tuple[_Point, Station]] = {}
        pool = futures.ThreadPoolExecutor(len(free))
        try:
            with tqdm(total=len(self._points), unit="point", disable=not progress.is_shown(), smoothing=0) as bar:
                while self._settle_known() or running:
                    while free and (point := self._take({point.key for point, _ in running.values()})):
                        station = free.pop()
                        running[pool.submit(self._measure, point, station)] = point, station
                        bar.set_description_str(_title(point.columns), refresh=False)
                    for ended in futures.wait(running, _REDRAW_SECONDS, futures.FIRST_COMPLETED).done:
                        point, station = running.pop(ended)
                        free.append(station)
                        self._rows[point] = self._outcomes[point.key] = ended.result()
                        self._journal.add(ended.result())
                    bar.n = len(self._rows)
                    bar.refresh()
                bar.n = len(self._points)
        finally:
            pool.shutdown(wait=False)  # closing the stations ends what still runs
        return [row for point in self._points if (row := self._rows[point])]

    def _settle_known(self) -> bool:
        """Deal with the points that need no run. Returns whether any point is left."""
        for point in self._waiting:
            if point.after is None or point.after in self._rows:
                if point.after and _ends_curve(self._rows[point.after]):
                    self._rows[point] = None
                elif point.key in self._outcomes:
                    self._rows[point] = self._outcomes[point.key] | point.columns
        self._waiting = [point for point in self._waiting if point not in self._rows]
        return bool(self._waiting)

    def _take(self, running_keys: set[str]) -> _Point | None:
        for point in self._waiting:
            if (point.after is None or point.after in self._rows) and point.key not in running_keys:
                self._waiting.remove(point)
                return point
        return None

    def _measure(self, point: _Point, station: Station) -> Row:
        outcome = station.call(time_job, point.job, point.limits)
        if programs := outcome.pop("programs_bytes", None):
            outcome["peak_bytes"] = (outcome.get("peak_bytes") or 0) + programs
        date = datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds")
        return point.columns | outcome | {"date": date} | self._checker.check(point.job, point.limits, outcome, station)


def _ends_curve(row: Row | None) -> bool:
    return row is None or row["status"] in _CAPPED


def _made_at(row: Row, station: Station) -> bool:
    return all(row.get(column) == value for column, value in station.environment.items())


def _title(columns: dict[str, Any]) -> str:
    x = f"{columns['x']:g}" if isinstance(columns["x"], float) else columns["x"]
    return printable(f"{columns['experiment']}: {columns['curve']} at {x}")[:48].ljust(48)
