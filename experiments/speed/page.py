"""The page of `miners speed`, made from saved measurements alone."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from miners.experiments.harness.jobs import Status
from miners.experiments.report import plots
from miners.experiments.report.comparison import verdict_blocks
from miners.experiments.report.model import Block, Bullets, Heading, Picture, Report, Table, Text
from miners.experiments.report.provenance import provenance
from miners.experiments.report.tables import number
from miners.experiments.speed import chart
from miners.experiments.speed.ratios import Ratio, by_part, ratios
from miners.experiments.study.statistics import geometric_mean
from miners.experiments.study.store import COLUMNS

PAGE, CHART = "README.md", "speed"
FILES = [PAGE, f"{CHART}.png"]

_CHARTED = ["mine", "held-out", "one-consequent", "files", "counting", "closed-files"]
_METHOD = [
    "Each peer is timed from its own form of input to its own complete result: a list of lists for PyFIM and "
    "Efficient-Apriori, a one-hot frame or a SciPy matrix for rusket and mlxtend, and a file for LCM. We are timed "
    "from the same object or file, and from an object to a finished DataFrame. In all of these, items are ordered by "
    "frequency.",
    "A workload's ratio is the smallest over the peers' algorithms. rusket gets as many threads as we do. PyFIM and "
    "LCM can use only one, so some tables also have our time on one thread. Brackets hold the 95% interval over the "
    "repeats.",
    "A time is the median of three to ten runs, without compilation. The contenders take turns, each in a process of "
    "its own. Python's garbage collector is off on the clock. Where a peer passed the time cap, the cap stands in for"
    " its time, and the ratio is a lower bound.",
    "Memory is what a run adds to the interpreter and its input. For a whole process it is the system's account of "
    "its peak, our interpreter included.",
]
_METHOD_OF_FORMAT_1 = (
    "Some of these figures were measured by an earlier release, which left Python's garbage collector on, ran a slow "
    "point once, and ran a point's repeats in a row. The collector slows the peers far more than it slows us."
)


def write_page(measurements: pd.DataFrame, folder: Path, formats: Iterable[str] = ()) -> None:
    parts, is_old = by_part(measurements), measurements["format"] == 1
    blocks: list[Block] = [Text(_METHOD_OF_FORMAT_1)] if is_old.any() else []
    blocks += [Table(targets(measurements)), Heading("Where we lose"), _losses(parts)]
    panels = {_title(part, parts[part]): parts[part] for part in _CHARTED if part in parts and ratios(parts[part])}
    if panels:
        bars = {
            title: {"ours on all its threads": ratios(rows), "on one thread": ratios(rows, True)}
            for title, rows in panels.items()
        }
        png = plots.save(chart.draw(bars), folder / CHART, formats)
        blocks.append(Picture(png, "Our speed beside the closest peer's. The scale is logarithmic."))
    if len(checked := measurements[measurements["checked_by"] != "none"]):
        blocks += verdict_blocks(checked, with_remarks=False)
    blocks += [Heading("Method"), *map(Text, _METHOD[: 2 if is_old.all() else None]), *provenance(measurements)]
    for part, rows in parts.items():
        blocks += [Heading(_title(part, rows)), *[Text(rows["caption"].iloc[-1])] * bool(rows["caption"].iloc[-1])]
        if "growth" in _target(rows):
            blocks.append(Table(_growth(rows)))
        elif ratios(rows):
            blocks += [
                Table(_side_by_side(rows)),
                Table(_all_entrants(rows), "Each one's seconds, and its peak memory."),
            ]
        else:
            blocks.append(Table(_alone(rows)))
        if len(failed := rows[rows["status"].isin([Status.FAILED, Status.OUT_OF_MEMORY])]):
            blocks.append(Bullets(list(failed["curve"] + " on " + failed["workload"] + ": " + failed["message"])))
    Report("Speed", blocks).write_markdown(folder / PAGE)


def targets(measurements: pd.DataFrame) -> pd.DataFrame:
    """Each target that was measured, and whether it is met."""
    words = {True: "met", False: "missed", None: "not judged"}
    lines = [
        [_title(part, rows) + what, wanted, measured, words[None if is_met is None else bool(is_met)]]
        for part, rows in by_part(measurements).items()
        for what, wanted, measured, is_met in _judged(rows)
    ]
    return pd.DataFrame(lines, columns=["What", "Target", "Measured", "Verdict"])


def _judged(rows: pd.DataFrame) -> Iterator[tuple[str, str, str, Any]]:
    target, found, ours = _target(rows), ratios(rows), rows[rows["side"] == "ours"]
    if "most" in target and found:
        worst, mean = _least_and_mean(found)
        measured = f"at most {number(1 / worst.value)}× as slow, mean {number(1 / mean)}×" if mean else worst.text
        yield "", f"at most {target['most']:g}× as slow", measured, worst.value * target["most"] >= 1
    elif "least" in target or (found and not target):
        wanted = ", ".join(f"{name} {target[name]:g}×" for name in ("least", "mean") if name in target)
        long = [ratio for ratio in found if ratio.peer_seconds >= target.get("from_seconds", 0)]
        if len(long) < len(found):
            yield ", all", "none", _summary(found), None
        what = f", where the peer takes {target['from_seconds']:g} s or more" if len(long) < len(found) else ""
        if long and target:
            worst, mean = _least_and_mean(long)
            yield what, wanted, _summary(long), worst.value >= target["least"] and mean >= target.get("mean", 0)
        elif long or not found:
            yield what, wanted or "none", _summary(long) if long else "no peer was given", None
    if "megabytes" in target and len(ours):
        peak, leanest = (
            ours["peak_bytes"].max(skipna=False) / 1e6,
            rows["peak_bytes"][rows["side"] == "peer"].min() / 1e6,
        )
        measured = f"at most {number(peak)} MB" + (
            f"; the leanest peer's is {number(leanest)} MB" if leanest > 0 else ""
        )
        yield (
            ", peak memory",
            f"{target['megabytes']:g} MB",
            measured if peak > 0 else "did not end",
            peak <= target["megabytes"],
        )
    if "seconds" in target and len(ours):
        slowest = ours["seconds"].max(skipna=False)
        yield (
            "",
            f"{target['seconds']:g} s",
            f"{number(slowest)} s" if slowest > 0 else "did not end",
            slowest <= target["seconds"],
        )
    if "growth" in target:
        time, memory = (
            _growth(rows)[column].max(skipna=column != "Time, times") for column in ("Time, times", "Memory, times")
        )
        measured = f"at most {number(time)}× the time, {number(memory)}× the memory" if time > 0 else "did not end"
        yield "", f"at most {target['growth']:g}×", measured, time <= target["growth"] and not memory > target["growth"]


def _least_and_mean(found: list[Ratio]) -> tuple[Ratio, float]:
    worst = min(found, key=lambda ratio: ratio.value)
    return worst, geometric_mean([ratio.value for ratio in found]) if worst.value else 0


def _summary(found: list[Ratio]) -> str:
    worst, mean = _least_and_mean(found)
    return f"least {worst.text}, mean {number(mean)}×, over {len(found)}"


def _losses(parts: dict[str, pd.DataFrame]) -> Block:
    losses = []
    for part, rows in parts.items():
        if "most" in _target(rows):  # there we are set against ourselves
            continue
        for how, found in {"": ratios(rows), " on one thread": ratios(rows, one_thread=True)}.items():
            if slower := [f"{each.workload} ({each.text} against {each.peer})" for each in found if each.value < 1]:
                losses.append(f"{_title(part, rows)}: slower{how} at {'; '.join(slower)}.")
        peaks = (
            rows[rows["side"] != ""]
            .pivot_table("peak_bytes", "workload", "side", "min")
            .reindex(columns=["ours", "peer"])
        )
        if len(more := peaks[peaks["ours"] > 1.1 * peaks["peer"] + 1e6] / 1e6):
            name = str((more["ours"] - more["peer"]).idxmax())
            losses.append(
                f"{_title(part, rows)}: more memory than the leanest peer at {len(more)} of {len(peaks)} workloads, "
                f"most at {name} ({number(more['ours'][name])} MB against {number(more['peer'][name])} MB)."
            )
    return Bullets(losses) if losses else Text("In none of these measurements.")


def _side_by_side(rows: pd.DataFrame) -> pd.DataFrame:
    table: dict[str, dict[str, Any]] = {
        ratio.workload: {
            "Workload": ratio.workload,
            "Results": _whole(ratio.size),
            "Closest peer": ratio.peer,
            "Peer s": "> " * ratio.is_lower_bound + number(ratio.peer_seconds),
            "Our s": ratio.our_seconds,
            "Times faster": ratio.text_with_interval,
        }
        for ratio in ratios(rows)
    }
    for ratio in ratios(rows, one_thread=True):
        table.setdefault(ratio.workload, {})["One thread each"] = f"{ratio.text} ({ratio.peer})"
    return pd.DataFrame(list(table.values()))


def _all_entrants(rows: pd.DataFrame) -> pd.DataFrame:
    table: dict[str, dict[str, str]] = {}
    for row in rows.to_dict("records"):
        memory = f" ({number(row['peak_bytes'] / 1e6)} MB)" if row["peak_bytes"] > 0 else ""
        cell = number(row["seconds"]) + memory if row["status"] == Status.OK else row["status"]
        table.setdefault(row["workload"], {"Workload": row["workload"]})[row["curve"].replace(":", " ")] = cell
    return pd.DataFrame(list(table.values()))


def _alone(rows: pd.DataFrame) -> pd.DataFrame:
    """For what has no peer: the times, with the tasks' own numbers."""
    rows = rows.sort_values("workload", key=lambda names: names.map(list(names).index), kind="stable")
    own = [name for name in rows if name not in (*COLUMNS, "workload") and rows[name].notna().any()]
    numbers = {name: rows[name].map(_whole if (rows[name].dropna() % 1 == 0).all() else float) for name in own}
    table = {"Workload": rows["workload"].str.removesuffix(", count 1"), "What": rows["curve"]}
    table |= {"Results": rows["size"].map(_whole)} if rows["size"].notna().any() else {}
    seconds = rows["seconds"].map(number).where(rows["status"] == Status.OK, rows["status"])
    return pd.DataFrame(table | numbers | {"Seconds": seconds, "Peak MB": rows["peak_bytes"] / 1e6})


def _growth(rows: pd.DataFrame) -> pd.DataFrame:
    small, large = (
        rows[rows["rows"] == n_rows].set_index("curve") for n_rows in (rows["rows"].min(), rows["rows"].max())
    )
    table: dict[str, Any] = {}
    for column, unit, name, scale in [("seconds", "Seconds", "Time", 1), ("peak_bytes", "MB", "Memory", 1e6)]:
        table |= {f"{unit}, {each['rows'].iloc[0]:,} rows": each[column] / scale for each in (small, large)}
        table[f"{name}, times"] = large[column] / small[column]
    return pd.DataFrame(table).rename_axis("Algorithm").reset_index()


def _title(part: str, rows: pd.DataFrame) -> str:
    return str(rows["title"].iloc[-1] or part)


def _target(rows: pd.DataFrame) -> dict[str, float]:
    return target if isinstance(target := rows["target"].iloc[-1], dict) else {}


def _whole(size: float) -> str:
    return "" if pd.isna(size) else f"{size:,.0f}"
