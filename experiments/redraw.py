"""`miners plot`: plots, tables and report from a folder's saved measurements, whichever command made them."""

import os
import pkgutil
from collections.abc import Iterable
from pathlib import Path

from miners.errors import InputError
from miners.experiments.harness import load
from miners.experiments.report.plots import FORMATS

# Each takes (measurements, folder, formats). An experiment that is not listed belongs to the papers.
_WRITERS = {
    "compare": "miners.experiments.comparison.report:write_report",
    "speed": "miners.experiments.speed.report:write_report",
}
_PAPERS_WRITER = "miners.experiments.papers.report:write_report"


def plot(folder: str | os.PathLike[str], formats: str | Iterable[str] = ("png", "pdf")) -> None:
    """Redraw everything in a folder from its measurements. Nothing is measured."""
    extensions = [name.strip().lower() for name in (formats.split(",") if isinstance(formats, str) else formats)]
    if unknown := [name for name in extensions if name not in FORMATS]:
        raise InputError(f"cannot draw as {unknown[0]!r}: the formats are {', '.join(FORMATS)}")
    measurements = load(folder)
    writers = measurements["experiment"].map(lambda name: _WRITERS.get(name.partition("/")[0], _PAPERS_WRITER))
    for writer, rows in measurements.groupby(writers):
        pkgutil.resolve_name(str(writer))(rows, Path(folder).expanduser(), extensions)
