"""`miners diff`: two folders of measurements, point by point."""

import json
import math
import os
from enum import StrEnum
from typing import Any

import pandas as pd

from miners.errors import InputError
from miners.experiments.harness.checking import DISAGREES
from miners.experiments.harness.jobs import Status
from miners.experiments.study.statistics import LEVEL, Interval, ratio_of_runs
from miners.experiments.study.store import load

Pair = dict[Any, Any]  # a row of the old folder and one of the new, whose columns end in _old and _new

_SETTING = ["experiment", "data", "seed", "rows", "min_count", "x", "task"]  # what the contenders of one turn share
_COLUMNS = [
    "experiment",
    "data",
    "seed",
    "swept",
    "x",
    "curve",
    "change",
    "old",
    "new",
    "ratio",
    "low",
    "high",
    "against",
]


class Change(StrEnum):
    ANSWER = "answer changed"
    STOPPED = "no longer ends"
    SLOWER = "slower"
    FASTER = "faster"
    ENDS = "now ends"
    UNDECIDED = "perhaps slower"  # past the limit, but its interval holds 1
    SAME = "same"
    YARDSTICK = "baseline"
    OTHER_DATA = "other data"
    ONLY_OLD = "only in old"
    ONLY_NEW = "only in new"


REGRESSIONS = (Change.ANSWER, Change.STOPPED, Change.SLOWER)


def diff(
    old: str | os.PathLike[str], new: str | os.PathLike[str], slower_than: float = 1.2, baseline: str | None = None
) -> pd.DataFrame:
    """One row for each point, whose `change` says what became of it. The `REGRESSIONS` are the changes for the worse.

    `ratio` is the new time over the old, divided by the same ratio of the contender named in `against`, which cancels
    the machine's drift. `low` and `high` bound all the points at once at 95%, by Bonferroni's correction.
    """
    if not 1 <= slower_than < math.inf:
        raise InputError(f"slower_than must be a ratio of at least 1, such as 1.2, not {slower_than}")
    before, after = (_keyed(load(folder)) for folder in (old, new))
    place = [*_SETTING, "curve", "threads", "settings"]
    joined = after.merge(before, "outer", on=place, suffixes=("_new", "_old"), indicator="held_by", sort=False)
    joined = joined.sort_values(["position_new", "position_old"])
    if not (is_shared := joined["held_by"] == "both").any():
        raise InputError(f"{old} and {new} have no point in common")
    names = {*joined["curve"][is_shared], *joined["algorithm_new"][is_shared]}
    if baseline is not None and baseline not in names:
        raise InputError(f"the baseline must be in both folders: choose from {', '.join(sorted(names))}")
    level, rows = 1 - (1 - LEVEL) / int(is_shared.sum()), []
    for _, group in joined.groupby([*_SETTING, "panel_new"], sort=False, dropna=False):
        points = group.to_dict("records")
        for point in points:
            times = {"old": point["seconds_old"], "new": point["seconds_new"]}
            swept = point["swept_old" if point["held_by"] == "right_only" else "swept_new"]
            rows.append(point | times | {"swept": swept} | _judge(point, points, baseline, slower_than, level))
    table = pd.DataFrame(rows, columns=_COLUMNS)
    return table.assign(seed=table["seed"].where(table["seed"] >= 0), against=table["against"].fillna(""))


def _keyed(rows: pd.DataFrame) -> pd.DataFrame:
    settings = [json.dumps(options, sort_keys=True) for options in rows["options"]]
    seeds = rows["seed"].fillna(-1).astype(int)
    return rows.assign(seed=seeds, x=rows["x"].astype(object), settings=settings, position=range(len(rows)))


def _judge(point: Pair, turn: list[Pair], baseline: str | None, limit: float, level: float) -> dict[str, Any]:
    if change := _change_of_outcome(point, limit):
        return {"change": change}
    yardstick = _yardstick(point, turn, baseline)
    if yardstick is point:
        return {"change": Change.YARDSTICK, **_columns(ratio_of_runs([point["runs_new"]], [point["runs_old"]], level))}
    above, below = [point["runs_new"]], [point["runs_old"]]
    if yardstick:
        above, below = [*above, yardstick["runs_old"]], [*below, yardstick["runs_new"]]
    ratio, change = ratio_of_runs(above, below, level), Change.SAME
    if ratio.value > limit:
        change = Change.SLOWER if ratio.low > 1 else Change.UNDECIDED
    elif ratio.value < 1 / limit and ratio.high < 1:
        change = Change.FASTER
    return {"change": change, "against": yardstick["curve"] if yardstick else "", **_columns(ratio)}


def _columns(ratio: Interval) -> dict[str, float]:
    return {"ratio": ratio.value, "low": ratio.low, "high": ratio.high}


def _change_of_outcome(point: Pair, limit: float) -> Change | None:
    """What can be said without comparing two times."""
    if point["held_by"] != "both":
        return Change.ONLY_NEW if point["held_by"] == "left_only" else Change.ONLY_OLD
    if all(digests := [point["data_digest_old"], point["data_digest_new"]]) and digests[0] != digests[1]:
        return Change.OTHER_DATA
    if point["status_old"] != Status.OK:
        is_wrong = point["check_new"] == DISAGREES
        return Change.ANSWER if is_wrong else Change.ENDS if point["status_new"] == Status.OK else Change.SAME
    if point["status_new"] != Status.OK:  # a time that was close to the cap can pass it by chance
        is_capped = point["status_new"] in (Status.TIMED_OUT, Status.SKIPPED)
        return (
            Change.UNDECIDED
            if is_capped and point["time_cap_new"] <= limit * point["seconds_max_old"]
            else Change.STOPPED
        )
    answers = [[point[f"{name}_{side}"] for side in ("old", "new")] for name in ("digest", "size")]
    has_turned_wrong = point["check_new"] == DISAGREES != point["check_old"]
    return (
        Change.ANSWER
        if has_turned_wrong or any(pd.notna(pair).all() and pair[0] != pair[1] for pair in answers)
        else None
    )


def _yardstick(point: Pair, turn: list[Pair], baseline: str | None) -> Pair | None:
    """The contender whose own change is taken for the machine's drift.

    That is the baseline, unless its code has changed and another's has not. A baseline whose code has changed must be
    judged too, so it is never its own yardstick.
    """

    def is_unchanged(each: Pair) -> bool:
        return bool(each["code_old"] == each["code_new"])

    def unfitness(each: Pair) -> tuple[bool, ...]:
        is_named = (baseline or each["baseline_new"] or each["baseline_old"]) in (each["curve"], each["algorithm_new"])
        is_chosen = is_named and baseline is not None and each is not point
        return not is_chosen, not is_unchanged(each), not is_named, each["is_plug_in_new"] is True

    timed = [each for each in turn if each["status_old"] == each["status_new"] == Status.OK]
    best = min(timed, key=unfitness)
    return None if best is point and not (is_unchanged(point) and timed[1:]) else best
