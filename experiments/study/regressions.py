"""`miners diff`: two folders of measurements, point by point."""

import json
import math
import os
from collections import defaultdict
from enum import StrEnum
from statistics import median
from typing import Any

import pandas as pd

from miners.errors import InputError
from miners.experiments.harness.checking import DISAGREES
from miners.experiments.harness.fingerprint import shared_versions
from miners.experiments.harness.jobs import Status
from miners.experiments.study.statistics import LEVEL, Interval, ratio_of_runs, widened
from miners.experiments.study.store import load

Pair = dict[Any, Any]  # a row of the old folder and one of the new, whose columns end in _old and _new

_SETTING = ["experiment", "data", "seed", "rows", "min_count", "x", "task"]  # what the contenders of one turn share
_COLUMNS = ["experiment", "data", "seed", "swept", "x", "curve", "change", "old", "new", "ratio", "low", "high"]
_FEWEST_IN_SCATTER = 6  # fewer say so little that Student's interval would hide any change
_FARTHEST_BY_CHANCE = 4  # times the median distance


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
        turn = group.to_dict("records")
        rows += [point | _compared(point, turn, baseline, slower_than, level) for point in turn]
    scatters = {curve: _scatter(curve, rows) for curve in joined["curve"].unique()}
    for row in rows:
        if "interval" in row:
            ratio = widened(row["interval"], scatters[row["curve"]], level)
            row |= {"ratio": ratio.value, "low": ratio.low, "high": ratio.high}
            row.setdefault("change", _change_of_time(ratio, slower_than))
    table = pd.DataFrame(rows, columns=[*_COLUMNS, "against"])
    return table.assign(seed=table["seed"].where(table["seed"] >= 0), against=table["against"].fillna(""))


def _keyed(rows: pd.DataFrame) -> pd.DataFrame:
    settings = [json.dumps(options, sort_keys=True) for options in rows["options"]]
    seeds = rows["seed"].fillna(-1).astype(int)
    libraries = [shared_versions(each if isinstance(each, dict) else {}) for each in rows["versions"]]
    rows = rows.assign(seed=seeds, x=rows["x"].astype(object), position=range(len(rows)))
    return rows.assign(settings=settings, libraries=libraries)


def _compared(point: Pair, turn: list[Pair], baseline: str | None, limit: float, level: float) -> dict[str, Any]:
    """Its `change`, where that is plain already, and the `interval` of its ratio over the runs."""
    swept = point["swept_old" if point["held_by"] == "right_only" else "swept_new"]
    found = {"old": point["seconds_old"], "new": point["seconds_new"], "swept": swept}
    if change := _change_of_outcome(point, limit):
        return found | {"change": change}
    above, below = [point["runs_new"]], [point["runs_old"]]
    if (yardstick := _yardstick(point, turn, baseline)) is point:
        found["change"] = Change.YARDSTICK
    elif yardstick:
        above, below = [*above, yardstick["runs_old"]], [*below, yardstick["runs_new"]]
        found["against"] = yardstick["curve"]
    return found | {"interval": ratio_of_runs(above, below, level)}


def _scatter(curve: str, points: list[Pair]) -> list[float]:
    """How far log ratios stray by chance. A point's runs share a process and a moment, so they understate that.

    The other contenders whose code is unchanged show it. Failing enough of those, all points do, by their distance from
    their contender's median; the largest are cut back, since they may be real.
    """
    logs: dict[str, list[float]] = defaultdict(list)
    unchanged = []
    for point in (each for each in points if "against" in each):
        logs[point["curve"]].append(log := math.log(point["interval"].value))
        unchanged += [log] * (point["curve"] != curve and _is_unchanged(point))
    if len(unchanged) >= _FEWEST_IN_SCATTER:
        return unchanged
    distances = [abs(log - median(own)) for own in logs.values() if own[1:] for log in own]
    if len(distances) < _FEWEST_IN_SCATTER:
        return []
    return [min(each, _FARTHEST_BY_CHANCE * median(distances)) for each in distances]


def _change_of_time(ratio: Interval, limit: float) -> Change:
    if ratio.value > limit:
        return Change.SLOWER if ratio.low > 1 else Change.UNDECIDED
    return Change.FASTER if ratio.value < 1 / limit and ratio.high < 1 else Change.SAME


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
    """The contender whose own change is taken for the machine's drift. The point itself, if it only serves the others.

    One contender can be off by chance. So unless a `baseline` is chosen, it is the middle one of those whose code is
    unchanged or, if there are none, the study's baseline. One whose code has changed is always judged.
    """

    def is_named(each: Pair) -> bool:
        return (baseline or each["baseline_new"] or each["baseline_old"]) in (each["curve"], each["algorithm_new"])

    timed = [each for each in turn if each["status_old"] == each["status_new"] == Status.OK]
    named = min(timed, key=lambda each: (not is_named(each), each["is_plug_in_new"] is True))
    if baseline is not None and is_named(named) and (named is not point or _is_unchanged(point)):
        return named
    unchanged = [each for each in timed if each is not point and _is_unchanged(each)]
    if unchanged := sorted(unchanged, key=lambda each: each["seconds_new"] / each["seconds_old"]):
        return max(unchanged[(len(unchanged) - 1) // 2 : len(unchanged) // 2 + 1][::-1], key=is_named)
    if _is_unchanged(point) and timed[1:]:
        return point
    return None if named is point else named


def _is_unchanged(point: Pair) -> bool:
    """Its code, and the libraries under it."""
    return bool(point["code_old"] == point["code_new"] and point["libraries_old"] == point["libraries_new"])
