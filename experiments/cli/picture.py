"""Plots as files: the options of `rules` that ask for them, and how any is saved."""

import contextlib
import dataclasses
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from miners.datasets.files import atomic_write, check_writable
from miners.errors import InputError
from miners.experiments.cli.declaring import OptionGroup, under_heading
from miners.experiments.cli.terminal import note, option_name

if TYPE_CHECKING:
    from miners import Rules

_PICTURES = (".png", ".svg", ".pdf")
_GRAPH_RULES = 20
_pictures = under_heading("Pictures")


@dataclasses.dataclass
class PictureOptions(OptionGroup):
    """The scatter plot and the graph of rules."""

    plot: Annotated[Path | None, _pictures("Draw a scatter plot into a .png, .svg or .pdf file.")] = None
    plot_x: Annotated[str | None, _pictures("The measure along the plot.", show_default="support")] = None
    plot_y: Annotated[str | None, _pictures("The measure up the plot.", show_default="confidence")] = None
    plot_color: Annotated[str | None, _pictures("The measure that colours the plot.", show_default="lift")] = None
    graph: Annotated[Path | None, _pictures("Draw the best rules as a graph into such a file.")] = None
    graph_rules: Annotated[
        int | None, _pictures("How many rules the graph shows.", min=1, max=200, show_default=str(_GRAPH_RULES))
    ] = None

    @property
    def paths(self) -> list[Path]:
        return [path for path in (self.plot, self.graph) if path]

    @property
    def measures(self) -> dict[str, Any]:
        """The measures that were chosen for the scatter plot, by its keywords."""
        chosen = {"x": self.plot_x, "y": self.plot_y, "color": self.plot_color}
        return {keyword: name.replace("-", "_") for keyword, name in chosen.items() if name is not None}

    def check(self) -> None:
        """Refuse, before the search, what would be refused or ignored after it."""
        for keyword in self.keywords():
            if getattr(self, picture := keyword.partition("_")[0]) is None:
                raise InputError(f"{option_name(keyword)} needs --{picture} FILE")
        for path in self.paths:
            check_picture(path)

    @contextlib.contextmanager
    def drawn(self, found: "Rules", by: str, ascending: bool | None) -> Iterator[None]:
        """Draw the pictures. They replace older files only if the block ends without an error."""
        with contextlib.ExitStack() as drafts:
            if self.plot:
                from miners.plots import scatter

                draft = drafts.enter_context(atomic_write(self.plot))
                save(
                    lambda ax: scatter.scatter(found, by=by, ascending=ascending, ax=ax, **self.measures),
                    scatter.FIGURE_INCHES,
                    draft,
                )
            if self.graph:
                from miners.plots import graph

                top, draft = self.graph_rules or _GRAPH_RULES, drafts.enter_context(atomic_write(self.graph))
                inches = graph.figure_inches(found.top(top, by, ascending))
                save(lambda ax: graph.graph(found, top, by, ascending, ax), inches, draft)
            yield


def check_picture(path: Path | None) -> None:
    if path and check_writable(path) and path.suffix.lower() not in _PICTURES:
        raise InputError(f"{path}: a plot must end in one of {', '.join(_PICTURES)}")


def save(draw_on: Callable[[Any], object], inches: tuple[float, float], path: Path) -> None:
    """Let `draw_on` fill the axes of a new figure, and save that."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    picture = Figure(inches, dpi=150, layout="constrained")
    # An SVG keeps its text as text, which the viewer's own fonts can show in any script.
    with rc_context({"svg.fonttype": "none"}), warnings.catch_warnings(record=True) as caught:
        warnings.filterwarnings("always", "Glyph")
        draw_on(picture.subplots())
        picture.savefig(path)
    if path.suffix.lower() != ".svg" and any("Glyph" in str(warning.message) for warning in caught):
        note("The plot's font lacks some characters of the labels; an .svg plot keeps them.")
