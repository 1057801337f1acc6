"""How many times faster than the peers we are, on each workload."""

import math
from typing import NamedTuple

import pandas as pd

from miners.experiments.harness.jobs import Form, Status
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
    found = []
    for workload in rows["workload"].unique():
        there, entrants = ours[ours["workload"] == workload], peers[peers["workload"] == workload]
        rivals = {start: _rival(there, start) for start in entrants["start"].unique()}
        pairs = [(peer, rivals[peer["start"].iloc[0]]) for _, peer in entrants.groupby("curve", sort=False)]
        if pairs := [pair for pair in pairs if len(pair[1])]:
            found.append(_ratio(workload, *min(pairs, key=lambda pair: _seconds(pair[0]) / _our_seconds(pair[1]))))
    return found


def _rival(ours: pd.DataFrame, start: str) -> pd.DataFrame:
    """The first of ours with that start. A peer that starts from a file is set against whatever of ours reads it."""
    alike = ours[ours["start"] == start]
    rivals = ours if alike.empty and start == Form.FILE else alike
    return rivals[rivals["curve"].isin(rivals["curve"].iloc[:1])]


def _seconds(rows: pd.DataFrame) -> float:
    return geometric_mean(rows["seconds"].fillna(rows["time_cap"]))


def _our_seconds(rows: pd.DataFrame) -> float:
    return _seconds(rows) if (rows["status"] == Status.OK).all() else math.inf


def _ratio(workload: str, peer: pd.DataFrame, ours: pd.DataFrame) -> Ratio:
    seconds, is_capped = (_seconds(peer), _our_seconds(ours)), bool((peer["status"] == Status.TIMED_OUT).any())
    interval = (math.isfinite(seconds[1]) and ratio_of_points(peer, ours)) or Interval(0, 0, 0)
    return Ratio(workload, ours["size"].mean(), peer["curve"].iloc[0], *seconds, interval, is_capped)
