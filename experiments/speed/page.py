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
from miners.experiments.report.summaries import time_text
from miners.experiments.report.tables import number
from miners.experiments.speed import chart
from miners.experiments.speed.parts import SpeedPart, parts_of
from miners.experiments.speed.ratios import ratios
from miners.experiments.speed.targets import growth, targets
from miners.experiments.study.store import COLUMNS

PAGE, CHART = "README.md", "speed"
FILES = [PAGE, f"{CHART}.png"]

_OPENING = (
    "A ratio says how many times faster we are than the closest peer on one workload, measured side by side. A mean "
    "is geometric. Each part has a section below, with its workloads and every entrant's time and memory."
)
_METHOD = [
    "Each peer is timed from its own form of input to its own complete result: a list of lists for PyFIM and "
    "Efficient-Apriori, a one-hot frame or a SciPy matrix for rusket and mlxtend, and a file for LCM. We are timed "
    "from the same object or file, and from an object to a finished DataFrame. In all of these, items are ordered by "
    "frequency.",
    "A workload's ratio is the smallest over the peers' algorithms. rusket gets as many threads as we do. PyFIM and "
    "LCM can use only one, so some tables against them also have the ratio with us on one thread. Brackets hold the "
    "95% interval over the repeats. Where a peer passed the time cap, the cap stands in for its time, and the ratio "
    "is a lower bound.",
]
_METHOD_OF_FORMAT_2 = [
    "A time is the median of three to ten runs, unless its part says otherwise, and leaves out compiling. The "
    "contenders take turns, each in a process of its own. Python's garbage collector is off on the clock, and freed "
    "memory goes back to the system before each run.",
    "Memory is what a run adds to the interpreter and its input. For a whole process, such as our command or LCM, it "
    "is the system's account of its peak, our interpreter included.",
]
_METHOD_OF_FORMAT_1 = (
    "Some of these figures were measured by an earlier release, which left Python's garbage collector on, ran a slow "
    "point once, and ran a point's repeats in a row. The collector slows the peers far more than it slows us."
)


def write_page(measurements: pd.DataFrame, folder: Path, formats: Iterable[str] = ()) -> None:
    parts, is_old = parts_of(measurements), measurements["format"] == 1
    against_peers = [part for part in parts if "most" not in part.target]  # with it, we are set against ourselves
    blocks: list[Block] = [Text(_OPENING), *[Text(_METHOD_OF_FORMAT_1)] * bool(is_old.any())]
    if charted := [group for part in against_peers for group in part.groups() if ratios(group.rows)]:
        png = plots.save(chart.draw(charted), folder / CHART, formats)
        blocks.append(Picture(png, "Our speed beside the closest peer's. The scale is logarithmic."))
    if len(judged := targets(measurements)):
        blocks += [Heading("Targets"), Table(judged)]
    losses = [loss for part in against_peers for loss in _losses(part)]
    if n_missed := (judged["Verdict"] == "missed").sum():
        losses.insert(0, f"We miss {n_missed} of the {(judged['Target'] != '').sum()} targets above.")
    blocks += [Heading("Where we lose"), Bullets(losses) if losses else Text("In none of these measurements.")]
    if len(checked := measurements[measurements["checked_by"] != "none"]):
        blocks += verdict_blocks(checked, with_remarks=False)
    method = _METHOD if is_old.all() else _METHOD + _METHOD_OF_FORMAT_2
    blocks += [Heading("Method"), *map(Text, method), *provenance(measurements)]
    Report("Speed", [*blocks, *(block for part in parts for block in _section(part))]).write_markdown(folder / PAGE)


def _section(part: SpeedPart) -> Iterator[Block]:
    rows = part.rows
    yield Heading(part.title)
    if caption := rows["caption"].iloc[-1]:
        yield Text(caption)
    if "growth" in part.target:
        yield Table(growth(rows))
    elif ratios(rows):
        yield Table(_side_by_side(rows))
        yield Table(_all_entrants(rows), "Each one's seconds, and its peak memory.")
    else:
        yield Table(_alone(rows))
    if len(failed := rows[rows["status"].isin([Status.FAILED, Status.OUT_OF_MEMORY])]):
        yield Bullets(list(failed["curve"] + " on " + failed["workload"] + ": " + failed["message"]))


def _losses(part: SpeedPart) -> Iterator[str]:
    for how, found in {"": ratios(part.rows), " on one thread": ratios(part.rows, one_thread=True)}.items():
        if slower := [f"{each.workload} ({each.text} against {each.peer})" for each in found if each.value < 1]:
            yield f"{part.title}: slower{how} at {'; '.join(slower)}."
    # Of ours, the entrant that needs the most: users do not choose their form of input to save memory.
    ours, peers = (part.side(side).groupby("workload")["peak_bytes"] for side in ("ours", "peer"))
    peaks = pd.DataFrame({"ours": ours.max(), "peer": peers.min()}).dropna() / 1e6
    if len(more := peaks[peaks["ours"] > 1.1 * peaks["peer"] + 1]):
        name = str((more["ours"] - more["peer"]).idxmax())
        yield (
            f"{part.title}: more memory than the leanest peer at {len(more)} of {len(peaks)} workloads, "
            f"most at {name} ({number(more['ours'][name])} MB against {number(more['peer'][name])} MB)."
        )


def _side_by_side(rows: pd.DataFrame) -> pd.DataFrame:
    groups = dict(zip(rows["workload"], rows["group"], strict=True))
    table: dict[str, dict[str, Any]] = {
        ratio.workload: {
            "Workload": ratio.workload,
            **({"Group": groups[ratio.workload]} if any(groups.values()) else {}),
            "Results": _whole(ratio.size),
            "Closest peer": ratio.peer,
            "Peer s": "> " * ratio.is_lower_bound + number(ratio.peer_seconds),
            "Our s": number(ratio.our_seconds) if ratio.value else "–",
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
        entrants = table.setdefault(row["workload"], {"Workload": row["workload"]})
        entrants[row["curve"].replace(":", " ")] = time_text(row) + memory
    return pd.DataFrame(list(table.values()))


def _alone(rows: pd.DataFrame) -> pd.DataFrame:
    """For what has no peer: the times, with the tasks' own numbers."""
    rows = rows.sort_values("workload", key=lambda names: names.map(list(names).index), kind="stable")
    own = [name for name in rows if name not in (*COLUMNS, "workload") and rows[name].notna().any()]
    numbers = {name: rows[name].map(_whole if (rows[name].dropna() % 1 == 0).all() else float) for name in own}
    table: dict[Any, Any] = {"Workload": rows["workload"], "What": rows["curve"]}
    table |= {"Results": rows["size"].map(_whole)} if rows["size"].notna().any() else {}
    seconds = [time_text(row) for row in rows.to_dict("records")]
    return pd.DataFrame(table | numbers | {"Seconds": seconds, "Peak MB": rows["peak_bytes"] / 1e6})


def _whole(size: float) -> str:
    return "" if pd.isna(size) else f"{size:,.0f}"
