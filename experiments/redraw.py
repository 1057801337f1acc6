"""`miners plot`: plots, tables and report from a folder's saved measurements, whichever command made them."""

import os
import pkgutil
from collections.abc import Iterable
from pathlib import Path

from miners.errors import InputError
from miners.experiments.report.plots import FORMATS
from miners.experiments.study import folders, load

# By the rows' `report`. Each takes (measurements, folder, formats), and is given an empty folder.
_WRITERS = {
    "compare": "miners.experiments.report.comparison:write_report",
    "speed": "miners.experiments.speed.page:write_page",
    "reproduce": "miners.experiments.papers.report:write_report",
}


def plot(folder: str | os.PathLike[str], formats: str | Iterable[str] = ("png", "pdf")) -> None:
    """Redraw everything in a folder from its measurements. Nothing is measured."""
    extensions = [name.strip().lower() for name in (formats.split(",") if isinstance(formats, str) else formats)]
    if unknown := [name for name in extensions if name not in FORMATS]:
        raise InputError(f"cannot draw as {unknown[0]!r}: the formats are {', '.join(FORMATS)}")
    measurements, place = load(folder), Path(folder).expanduser()
    drawn_before = [Path(name).suffix[1:] for name in folders.written_files(place)]  # none may be left out of date
    with folders.publishing(place) as drafts:
        for report, rows in measurements.groupby("report"):
            pkgutil.resolve_name(_WRITERS[str(report)])(rows, drafts, [*{*extensions, *drawn_before} & {*FORMATS}])
