"""How many times faster than the peers we are, on each workload."""

import math
from typing import NamedTuple

import pandas as pd

from miners.algorithms import ALGORITHMS
from miners.experiments.harness.jobs import Status
from miners.experiments.report.tables import number


class Ratio(NamedTuple):
    """Against the peer that comes closest, both starting from that peer's form of input."""

    workload: str
    size: float
    peer: str
    peer_seconds: float
    our_seconds: float  # infinite if our run did not end
    is_lower_bound: bool  # the peer passed the time cap, which stands in for its time

    @property
    def value(self) -> float:
        return self.peer_seconds / self.our_seconds

    @property
    def text(self) -> str:
        if math.isinf(self.our_seconds):
            return "ours did not end"
        return f"{'> ' * self.is_lower_bound}{number(self.value)}×{' (loss)' * (self.value < 1)}"


def of_part(measurements: pd.DataFrame, part: str) -> pd.DataFrame:
    rows = measurements[measurements["experiment"].str.startswith(f"speed/{part}/")]
    return rows.assign(workload=rows["experiment"].str.removeprefix(f"speed/{part}/")).sort_values("x", kind="stable")


def pairings(rows: pd.DataFrame, threads: int) -> pd.DataFrame:
    """Each peer's run beside ours from the same form of input. Our columns end in `_ours`."""
    is_ours = rows["algorithm"].isin(list(ALGORITHMS))
    on_threads = rows["threads"] == threads
    peers = rows[~is_ours & (on_threads | ~rows["algorithm"].str.startswith("rusket"))]  # the others use one thread
    return peers.merge(rows[is_ours & on_threads], on=["workload", "start"], suffixes=("", "_ours"))


def ratios(rows: pd.DataFrame, threads: int) -> list[Ratio]:
    closest: dict[str, Ratio] = {}
    for pair in pairings(rows, threads).to_dict("records"):
        is_capped = pair["status"] == Status.TIMED_OUT
        if is_capped or pair["status"] == Status.OK:
            ours = pair["seconds_ours"] if pair["status_ours"] == Status.OK else math.inf
            theirs = pair["time_cap"] if is_capped else pair["seconds"]
            ratio = Ratio(pair["workload"], pair["size_ours"], pair["algorithm"], theirs, ours, is_capped)
            closest[ratio.workload] = min(closest.get(ratio.workload, ratio), ratio, key=lambda each: each.value)
    return list(closest.values())


def geometric_mean(found: list[Ratio]) -> float:
    return float(math.prod(ratio.value for ratio in found) ** (1 / len(found)))
