"""How many times faster than the peers we are, on each workload."""

import math
from typing import NamedTuple

import pandas as pd

from miners.experiments.harness.jobs import Status
from miners.experiments.report.summaries import ratio_text
from miners.experiments.report.tables import number
from miners.experiments.study.statistics import Interval, geometric_mean, ratio_of_points


class Ratio(NamedTuple):
    """Against the peer that comes closest, both starting from that peer's form of input."""

    workload: str
    size: float
    peer: str
    peer_seconds: float  # the cap, if the peer passed it
    our_seconds: float  # infinite if our run did not end
    interval: Interval
    is_lower_bound: bool

    @property
    def value(self) -> float:
        return self.interval.value

    @property
    def text(self) -> str:
        return (
            "ours did not end" if math.isinf(self.our_seconds) else f"{'> ' * self.is_lower_bound}{number(self.value)}×"
        )

    @property
    def text_with_interval(self) -> str:
        return "ours did not end" if math.isinf(self.our_seconds) else ratio_text(self.interval)


def mean_of(found: list[Ratio]) -> float:
    """The geometric mean: 0 if one of our runs did not end."""
    values = [ratio.value for ratio in found]
    return geometric_mean(values) if all(values) else 0


def ratios(rows: pd.DataFrame, one_thread: bool = False) -> list[Ratio]:
    """Ours on its most threads against all the peers, or on one thread against those that were run on one."""
    ours, peers = (rows[rows["side"] == side] for side in ("ours", "peer"))
    ours = ours[ours["threads"] == (1 if one_thread else ours["threads"].max())]
    peers = peers[peers["status"].isin([Status.OK, Status.TIMED_OUT]) & ((peers["threads"] == 1) | (not one_thread))]
    closest: dict[str, Ratio] = {}
    for (workload, _), peer in peers.groupby(["workload", "curve"], sort=False):
        there = ours[ours["workload"] == workload]
        alike = there[there["start"] == peer["start"].iloc[0]]
        # A peer that starts from a file is set against whatever of ours reads it.
        if len(rival := there if alike.empty and peer["start"].iloc[0] == "file" else alike):
            ratio = _ratio(str(workload), peer, rival[rival["curve"] == rival["curve"].iloc[0]])
            closest[ratio.workload] = min(closest.get(ratio.workload, ratio), ratio, key=lambda each: each.value)
    return [closest[workload] for workload in rows["workload"].unique() if workload in closest]


def _ratio(workload: str, peer: pd.DataFrame, ours: pd.DataFrame) -> Ratio:
    has_ended, is_capped = (ours["status"] == Status.OK).all(), (peer["status"] == Status.TIMED_OUT).any()
    interval = (has_ended and ratio_of_points(peer, ours)) or Interval(0, 0, 0)
    seconds = peer["seconds"].fillna(peer["time_cap"]).mean(), ours["seconds"].mean() if has_ended else math.inf
    return Ratio(workload, ours["size"].mean(), peer["curve"].iloc[0], *seconds, interval, bool(is_capped))
