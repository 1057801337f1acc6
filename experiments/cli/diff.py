"""The command `diff`."""

from pathlib import Path
from typing import Annotated

from miners.core.display import counted
from miners.experiments.cli.declaring import Argument, Option
from miners.experiments.cli.measuring import print_table
from miners.experiments.cli.terminal import note


def diff(
    old: Annotated[Path, Argument(metavar="OLD", help="A folder of measurements.")],
    new: Annotated[Path, Argument(metavar="NEW", help="A later folder of the same study.")],
    slower_than: Annotated[float, Option(help="The ratio of times above which a point has become slower.")] = 1.2,
    baseline: Annotated[
        str | None, Option(help="The algorithm that cancels the machine's drift.", show_default="one that is unchanged")
    ] = None,
) -> int:
    """Compare two folders point by point. Exits with 1 if an answer changed, or a point is slower beyond doubt."""
    import pandas as pd

    from miners.experiments.report.panels import point_name
    from miners.experiments.report.summaries import ratio_text
    from miners.experiments.study import regressions
    from miners.experiments.study.regressions import Change
    from miners.experiments.study.statistics import Interval

    points = regressions.diff(old, new, slower_than, baseline)
    has_seeds = points["seed"].nunique() > 1
    lines = [
        {
            "Data": point["data"] + (f", seed {point['seed']:.0f}" if has_seeds and pd.notna(point["seed"]) else ""),
            "At": point_name(point["swept"], point["x"]),
            "Algorithm": point["curve"],
            "Change": point["change"],
            "Against": point["against"],
            "Old s": point["old"],
            "New s": point["new"],
            "Ratio": ratio_text(Interval(point["ratio"], point["low"], point["high"])) if point["ratio"] > 0 else "",
        }
        for point in points.to_dict("records")
    ]
    print_table(pd.DataFrame(lines))
    if (alone := points["ratio"].notna() & (points["against"] == "") & (points["change"] != Change.YARDSTICK)).any():
        note(f"At {counted(alone.sum(), 'point')}, no other algorithm could cancel the machine's drift.")
    if (relative := (points["change"] == Change.SLOWER) & (points["new"] <= points["old"])).any():
        note(
            f"At {counted(relative.sum(), 'slower point')}, the time has not grown: the other algorithm's has fallen. "
            "If the two are unlike, the machine may have favoured that one. Measure old and new back to back."
        )
    if (points["change"] == Change.UNDECIDED).any():
        note("More --repeats, or a quieter machine, would settle those that are perhaps slower.")
    tally = ", ".join(f"{count} {change}" for change in Change if (count := (points["change"] == change).sum()))
    is_worse = points["change"].isin(regressions.REGRESSIONS)
    print(f"{counted(is_worse.sum(), 'regression') if is_worse.any() else 'No regression'}: {tally}.")
    return int(is_worse.any())
