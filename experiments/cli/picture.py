"""`rules --plot`: the scatter plot as a file."""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING

from miners.datasets.files import check_writable
from miners.errors import InputError
from miners.experiments.cli.ranking import Ranking
from miners.experiments.cli.terminal import note

if TYPE_CHECKING:
    from miners import Rules

_PICTURES = (".png", ".svg", ".pdf")


def check_picture(plot: Path | None) -> None:
    if plot and check_writable(plot) and plot.suffix.lower() not in _PICTURES:
        raise InputError(f"{plot}: a plot must end in one of {', '.join(_PICTURES)}")


def draw(found: "Rules", ranking: Ranking, path: Path) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    from miners.plots.scatter import FIGURE_INCHES

    picture = Figure(FIGURE_INCHES, dpi=150, layout="constrained")
    found.plot(by=ranking.by, ascending=ranking.ascending, ax=picture.subplots())
    # An SVG keeps its text as text, which the viewer's own fonts can show in any script.
    with rc_context({"svg.fonttype": "none"}), warnings.catch_warnings(record=True) as caught:
        warnings.filterwarnings("always", "Glyph")
        picture.savefig(path)
    if path.suffix.lower() != ".svg" and any("Glyph" in str(warning.message) for warning in caught):
        note("The plot's font lacks some characters of the labels; an .svg plot keeps them.")
