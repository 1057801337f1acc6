"""The engine: the points of some curves are measured in turns, checked, and saved as they arrive."""

import contextlib
import datetime
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from miners.core.display import counted
from miners.experiments.harness import checking
from miners.experiments.harness.jobs import Row, Status
from miners.experiments.harness.machines import open_machines
from miners.experiments.harness.sources import package_hash
from miners.experiments.study import folders, store
from miners.experiments.study.curves import Curve
from miners.experiments.study.overlaps import add_overlaps
from miners.experiments.study.points import Point, points_of
from miners.experiments.study.schedule import Schedule

if TYPE_CHECKING:
    from distributed import Client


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
        points = points_of(curves, machines[0], encoded_if_all_can, shared | {"package": package_hash()})
        with contextlib.closing(store.Journal(Path(out))) as journal:
            saved = [] if fresh else [row for row in journal.finished if row["status"] != Status.FAILED]
            schedule = Schedule(points, [*saved, *journal.rows], journal, machines)
            if announce:
                announce(_size_of_work(points, schedule.n_missing()))
            answered = schedule.complete()
            rows = checking.cross_check([row for _, row in answered])
            if overlaps:
                add_overlaps([(point.job, row) for (point, _), row in zip(answered, rows, strict=True)], machines[0])
            experiments, turns = {row["experiment"] for row in rows}, {(row["key"], row["turn"]) for row in rows}
            others = list(filter(keeps or (lambda row: row["experiment"] not in experiments), journal.finished))
            if set_aside and any((row.get("key"), row.get("turn")) not in turns for row in journal.finished):
                folders.set_aside(Path(out))
            journal.finish([*others, *rows], {point.columns["key"] for point in points})
    return store.to_frame(rows)


def _size_of_work(points: list[Point], n_missing: int) -> str:
    algorithms, data = ({point.columns[name] for point in points} for name in ("curve", "data"))
    grid = (
        f"{counted(len(points), 'point')}: {counted(len(algorithms), 'algorithm')} on {counted(len(data), 'data set')}"
    )
    return f"{grid}; {n_missing:,} to measure."
