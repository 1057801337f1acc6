"""The engine's input: jobs, strung into the lines of figures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from miners.experiments.harness import Job


@dataclass(frozen=True)
class Curve:
    """One line of a figure for one seed, or one row of a table: jobs, each with its value on the swept axis."""

    experiment: str
    label: str
    points: Sequence[tuple[float | str, Job]]  # from the lightest to the heaviest
    swept: str = "support"
    stop_at_cap: bool = False  # leave out the points after the first that passes a cap
    foresee_cap: bool = False  # also end it at a point that, by the growth of those before, must pass the time cap
    panel: str = ""  # tells it from the experiment's other curves of this label, as the data set does
    columns: Mapping[str, Any] = field(default_factory=dict)  # for each of its rows, such as the baseline's name
