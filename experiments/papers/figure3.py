"""Figure 3 of Coenen and Leng: Apriori, FP-growth and Apriori-TFP."""

from miners.experiments.papers import figures
from miners.experiments.papers.part import Part, Saved
from miners.experiments.report.model import Block


def section(saved: Saved) -> list[Block]:
    caption = "Apriori with a hash tree, FP-growth and Apriori-TFP, on data with 20 very frequent items."
    return figures.show(saved, "figure3", caption, log_y=True)


PART = Part("figure3", "Figure 3", {"figure3": figures.QUICK}, section, takes=["time_cap"])
