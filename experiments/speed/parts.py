"""The rows of the speed study, arranged as its page has them: by part, and within a part by group of workloads."""

from typing import NamedTuple

import pandas as pd

from miners.algorithms import ALGORITHMS


class SpeedPart(NamedTuple):
    """An experiment, or one group of its workloads. Each row names its `workload`."""

    title: str
    rows: pd.DataFrame

    @property
    def target(self) -> dict[str, float]:
        return target if isinstance(target := self.rows["target"].iloc[-1], dict) else {}

    def side(self, name: str) -> pd.DataFrame:
        return self.rows[self.rows["side"] == name]

    def groups(self) -> list["SpeedPart"]:
        return [
            SpeedPart(f"{self.title}: {name!s}" if name else self.title, rows)
            for name, rows in self.rows.groupby("group", sort=False)
        ]


def parts_of(measurements: pd.DataFrame) -> list[SpeedPart]:
    counts = measurements["min_count"].map(lambda count: f", count {count:,}" * (count > 1))
    rows = measurements.assign(workload=measurements["data"] + counts)
    if (is_old := rows["format"] == 1).any():
        rows = pd.concat([rows[~is_old], _from_format_1(rows[is_old])])
    return [
        SpeedPart(own["title"].iloc[-1] or str(experiment).removeprefix("speed/"), own)
        for experiment, own in rows.groupby("experiment", sort=False)
    ]


def _from_format_1(rows: pd.DataFrame) -> pd.DataFrame:
    """Each workload was an experiment, no row said whose side it was on, and rusket alone used its threads."""
    rows = rows.sort_values("x", kind="stable")
    names, is_ours = rows["experiment"].str.split("/", n=2), rows["algorithm"].isin(list(ALGORITHMS))
    rows = rows.assign(
        experiment=names.str[1],
        workload=names.str[2].fillna(rows["workload"]),
        side=is_ours.map({True: "ours", False: "peer"}),
        threads=rows["threads"].where(is_ours | rows["algorithm"].str.startswith("rusket"), 1),
    )
    order = list(dict.fromkeys(["mine", "held-out", *rows["experiment"]]))
    return rows.sort_values("experiment", key=lambda names: names.map(order.index), kind="stable")
