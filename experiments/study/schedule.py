"""Running the points that are missing: in turns, on whichever machine is free, each checked and saved as it ends."""

import contextlib
import datetime
import functools
import math
import queue
import statistics
import threading
import uuid
from collections import defaultdict
from concurrent import futures
from typing import Any

from tqdm import tqdm

from miners.core.display import printable
from miners.experiments.harness import checking
from miners.experiments.harness.fingerprint import is_same_environment
from miners.experiments.harness.jobs import Row, Status
from miners.experiments.harness.machines import Machine
from miners.experiments.harness.timing import time_run
from miners.experiments.study import store
from miners.experiments.study.points import Point
from miners.runtime import progress

_ENDS_CURVE = (Status.TIMED_OUT, Status.OUT_OF_MEMORY, Status.SKIPPED)
_FORECAST_MARGIN = 1.5  # a point is skipped if its forecast is this many times the cap
_REDRAW_SECONDS = 0.5


class Schedule:
    """The contenders on one data set and threshold take turns, on whichever machine is free, one run at a time."""

    def __init__(self, points: list[Point], saved: list[Row], journal: store.Journal, machines: list[Machine]) -> None:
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

    def complete(self) -> list[tuple[Point, Row]]:
        waiting: queue.SimpleQueue[list[Point]] = queue.SimpleQueue()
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

    def _groups(self) -> list[list[Point]]:
        """By data set and then by falling threshold. An algorithm with a threshold of its own stays with the others."""
        groups: dict[str, dict[int, list[Point]]] = defaultdict(lambda: defaultdict(list))
        counts: dict[Any, int] = {}
        for point in self._points:
            place = point.curve.experiment, point.curve.panel, point.columns["x"], point.job.data.digest
            groups[point.job.data.digest][counts.setdefault(place, point.job.min_count)].append(point)
        return [by_count[count] for by_count in groups.values() for count in sorted(by_count, reverse=True)]

    def _take_turns(self, group: list[Point], machine: Machine) -> None:
        turn = uuid.uuid4().hex[:12]  # in the rows, it tells which points were interleaved
        runs: dict[tuple[str, float], list[Row]] = defaultdict(list)
        while group := [point for point in group if self._is_missing(point)]:
            done = set()
            for point in group:
                if point.identity not in done and self._is_missing(point):
                    done.add(point.identity)
                    self._run(point, runs[point.identity], machine, turn)
            group = [*group[1:], group[0]]  # nobody always follows the same contender

    def _run(self, point: Point, runs: list[Row], machine: Machine, turn: str) -> None:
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

    def _is_missing(self, point: Point) -> bool:
        return point.identity not in self._outcomes and not self._has_ended(point.before) and not self._forecast(point)

    def _has_ended(self, before: list[Point]) -> bool:
        def ends(point: Point) -> bool:
            outcome = self._outcomes.get(point.identity)
            return outcome["status"] in _ENDS_CURVE if outcome else self._forecast(point) is not None

        return any(map(ends, before))

    def _forecast(self, point: Point) -> float | None:
        """The seconds that a point must take, if far past the cap: times grow at least as the last power of x did."""
        last = [self._outcomes.get(each.identity, {}).get("seconds") for each in point.before[-2:]]
        xs = [each.columns["x"] for each in (*point.before[-2:], point)]
        if not point.curve.foresee_cap or len(last) < 2 or not all(last) or not all(map(_is_positive, xs)):
            return None
        earlier, latest, cap = *map(float, last), point.job.limits.time_cap  # type: ignore[arg-type]
        seconds: float = latest * (latest / earlier) ** (math.log(xs[2] / xs[1]) / math.log(xs[1] / xs[0]))
        # The growth of short runs is mostly noise.
        return seconds if latest > cap / 10 and seconds > _FORECAST_MARGIN * cap else None

    def _row(self, point: Point) -> Row | None:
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


def _title(columns: Row) -> str:
    x = f"{columns['x']:g}" if isinstance(columns["x"], float) else columns["x"]
    return printable(f"{columns['panel'] or columns['experiment']}: {columns['curve']} at {x}")[:48].ljust(48)
