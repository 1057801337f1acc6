"""`miners speed`: our miners side by side with the peers, against the project's targets.

speed.toml  the study: what is measured, who takes part, and the targets
tasks       what it times besides mining, such as reading and writing files
parts       the saved rows, by part and by group of workloads
ratios      how many times faster we are than the closest peer
targets     which targets are met
page        the page and its tables
chart       the page's picture
"""

import os
import shlex
from collections.abc import Callable, Sequence
from pathlib import Path

import pandas as pd

from miners.errors import InputError
from miners.experiments.harness.checking import require_agreement
from miners.experiments.harness.jobs import Row
from miners.experiments.harness.machines import require_supported_system
from miners.experiments.speed import page
from miners.experiments.study import folders, load, measure, read_study
from miners.experiments.study.data import Loader

STUDY = Path(__file__).with_name("speed.toml")
PROGRAMS = ["LCM3_ALL", "LCM3_CLOSED", "LCM5"]  # variables that hold the paths of peers which we cannot ship


def measure_speed(
    out: Path,
    parts: Sequence[str] = (),
    data: Sequence[str] = (),
    time_cap: float | None = None,
    announce: Callable[[str], None] | None = None,
) -> pd.DataFrame:
    """Measure the named parts on the named data, or all of them, and write the page from all that `out` holds."""
    require_supported_system()
    study, loader, out = read_study(STUDY, time_cap=time_cap), Loader(), out.expanduser()
    experiments = {name.removeprefix("speed/"): each for name, each in study.experiments.items()}
    if unknown := [part for part in parts if part not in experiments]:
        raise InputError(f"there is no part {unknown[0]!r}; the parts are {', '.join(experiments)}")
    folders.require_own_folder(out, study.report, page.FILES)
    curves = [curve for part in parts or experiments for curve in experiments[part].curves(loader, data or None)]
    if not curves:
        raise InputError(f"none of those parts has a workload on {' or '.join(data)}")
    places = {(curve.experiment, x if curve.swept == "data" else None) for curve in curves for x, _ in curve.points}

    def is_kept(row: Row) -> bool:
        is_measured = (row["experiment"], row["x"] if row["swept"] == "data" else None) in places
        is_outdated = any(row["experiment"].startswith(f"{experiment}/") for experiment, _ in places)  # of format 1
        return bool(parts or data) and not is_measured and not is_outdated

    words = ["miners", "speed", *parts, *(word for name in data for word in ("--data", name))]
    words += [] if time_cap is None else ["--time-cap", f"{time_cap:g}"]
    command = "".join(f"{name}=PATH " for name in PROGRAMS if name in os.environ) + shlex.join(words)
    measured = measure(curves, out, report=study.report, command=command, keeps=is_kept, announce=announce)
    with folders.publishing(out) as drafts:
        page.write_page(saved := load(out), drafts)
    require_agreement(measured)
    return saved
