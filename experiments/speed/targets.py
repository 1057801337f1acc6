"""The targets of the speed study, and whether the measurements meet them."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import pandas as pd

from miners.experiments.report.tables import number
from miners.experiments.speed.parts import SpeedPart, parts_of
from miners.experiments.speed.ratios import Ratio, mean_of, ratios

_VERDICTS = {True: "met", False: "missed", None: "not judged"}


class Attainment(NamedTuple):
    about: str  # continues the part's title
    wanted: str
    measured: str
    is_met: bool | None


def targets(measurements: pd.DataFrame) -> pd.DataFrame:
    """Each target that was measured, for each group of workloads apart."""
    lines = [
        [group.title + each.about, each.wanted, each.measured, _VERDICTS[each.is_met] * bool(each.wanted)]
        for part in parts_of(measurements)
        for group in part.groups()
        for judge in (_lead, _lag, _memory, _seconds, _growth)
        for each in judge(group)
    ]
    return pd.DataFrame(lines, columns=["What", "Target", "Measured", "Verdict"])


def growth(rows: pd.DataFrame) -> pd.DataFrame:
    """Each algorithm's time and memory on the fewest rows and on the most."""
    small, large = (
        rows[rows["rows"] == n_rows].set_index("curve") for n_rows in (rows["rows"].min(), rows["rows"].max())
    )
    table: dict[str, Any] = {}
    for column, unit, name, scale in [("seconds", "Seconds", "Time", 1), ("peak_bytes", "MB", "Memory", 1e6)]:
        table |= {f"{unit}, {each['rows'].iloc[0]:,} rows": each[column] / scale for each in (small, large)}
        table[f"{name}, times"] = large[column] / small[column]
    return pd.DataFrame(table).rename_axis("Algorithm").reset_index()


def _lead(part: SpeedPart) -> Iterator[Attainment]:
    """`least` and `mean`: times faster than the closest peer."""
    found, target = ratios(part.rows), part.target
    wanted = ", ".join(f"{name} {target[name]:g}×" for name in ("least", "mean") if name in target)
    if not found:
        yield from [Attainment("", wanted, "no peer took part", None)] * bool(wanted)
    elif not wanted:
        yield from [Attainment("", "", _summary(found), None)] * ("most" not in target)
    elif (long := [each for each in found if each.peer_seconds >= target.get("from_seconds", 0)]) == found:
        yield Attainment("", wanted, _summary(found), _leads(found, target))
    else:
        if long:
            about = f", where the peer takes {target['from_seconds']:g} s or more"
            yield Attainment(about, wanted, _summary(long), _leads(long, target))
        yield Attainment(", all", "", _summary(found), None)


def _leads(found: list[Ratio], target: dict[str, float]) -> bool | None:
    """A ratio that is only a lower bound can meet a target, but cannot miss one."""
    short = [each for each in found if each.value < target.get("least", 0)]
    if not mean_of(found):  # one of our runs did not end
        return False
    if mean_of(found) >= target.get("mean", 0) and not short:
        return True
    is_exact = not any(each.is_lower_bound for each in found)
    return False if is_exact or any(not each.is_lower_bound for each in short) else None


def _summary(found: list[Ratio]) -> str:
    worst, bound = min(found, key=lambda each: each.value), "> " * any(each.is_lower_bound for each in found)
    if len(found) == 1 or not worst.value:
        return worst.text
    return f"least {worst.text}, mean {bound}{number(mean_of(found))}×, over {len(found)}"


def _lag(part: SpeedPart) -> Iterator[Attainment]:
    """`most`: times slower."""
    if "most" in part.target and (found := ratios(part.rows)):
        worst, most = min(found, key=lambda each: each.value), part.target["most"]
        measured = worst.text
        if worst.value:
            measured = f"at most {number(1 / worst.value)}×, mean {number(1 / mean_of(found))}×, over {len(found)}"
        yield Attainment("", f"at most {most:g}× as slow", measured, worst.value * most >= 1)


def _memory(part: SpeedPart) -> Iterator[Attainment]:
    if "megabytes" in part.target and len(part.side("ours")):
        peak, leanest = part.side("ours")["peak_bytes"].max(skipna=False), part.side("peer")["peak_bytes"].min()
        measured = f"at most {number(peak / 1e6)} MB" if peak > 0 else "did not end"
        measured += f"; a peer needs as little as {number(leanest / 1e6)} MB" if leanest > 0 else ""
        most = part.target["megabytes"]
        yield Attainment(", peak memory", f"{most:g} MB", measured, bool(peak <= 1e6 * most))


def _seconds(part: SpeedPart) -> Iterator[Attainment]:
    if "seconds" in part.target and len(part.side("ours")):
        slowest, most = part.side("ours")["seconds"].max(skipna=False), part.target["seconds"]
        yield Attainment(
            "", f"{most:g} s", f"{number(slowest)} s" if slowest > 0 else "did not end", bool(slowest <= most)
        )


def _growth(part: SpeedPart) -> Iterator[Attainment]:
    if "growth" in part.target:
        table, most = growth(part.rows), part.target["growth"]
        time, memory = table["Time, times"].max(skipna=False), table["Memory, times"].max()  # Linux alone has memory
        measured = f"at most {number(time)}× the time, {number(memory)}× the memory" if time > 0 else "did not end"
        yield Attainment("", f"at most {most:g}×", measured, bool(time <= most and not memory > most))
