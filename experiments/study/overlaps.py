"""What the answers to unlike questions share."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from miners.experiments.harness import checking
from miners.experiments.harness.jobs import Job, Row
from miners.experiments.harness.machines import Machine

_LARGEST_OVERLAPPED = 10_000_000


def add_overlaps(answered: Iterable[tuple[Job, Row]], machine: Machine) -> None:
    """Where right answers on one data set differ, give each row what it shares with the others, by their digests."""
    groups: dict[Any, list[tuple[Job, Row]]] = defaultdict(list)
    for job, row in answered:
        is_right = row["check"] == checking.AGREES or (row.get("is_reference") and row["check"] != checking.DISAGREES)
        if is_right and row.get("digest") and row["size"] <= _LARGEST_OVERLAPPED:
            groups[row["experiment"], row["panel"], row["x"], row["data_digest"], row["task"] == "rules"].append(
                (job, row)
            )
    for group in groups.values():
        distinct = {row["digest"]: (job, row) for job, row in group}
        shared = {row["digest"]: row["shared"] for _, row in group if "shared" in row}
        if any(distinct.keys() - {digest, *shared.get(digest, ())} for digest in distinct):
            shared = checking.overlaps(list(distinct.values()), machine)
        for _, row in group:
            row |= {"shared": shared[row["digest"]]} if row["digest"] in shared else {}
