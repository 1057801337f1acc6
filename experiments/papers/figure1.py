"""Figure 1 of Coenen and Leng: the incomplete T-tree. Nothing in it is measured."""

from matplotlib.figure import Figure

from miners.experiments.papers.part import Saved
from miners.experiments.report.model import Block
from miners.plots.trees import draw_tree


def section(saved: Saved) -> list[Block]:
    figure = Figure(figsize=(8, 4.6), layout="constrained")
    draw_tree([list("ABCDE")], "t-tree", common=list("ABC"), ax=figure.subplots())
    caption = (
        "The incomplete T-tree of five items, of which A, B and C are common and so have no branches. It is mined from "
        "the one record ABCDE, so each count is 1."
    )
    return [saved.picture(figure, "figure1", caption)]
