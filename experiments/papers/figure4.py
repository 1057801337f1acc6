"""Figure 4 of Coenen and Leng: the three methods for very frequent items."""

from miners.experiments.papers import figures
from miners.experiments.papers.part import Part, Saved
from miners.experiments.report.model import Block


def section(saved: Saved) -> list[Block]:
    caption = (
        "FP-growth, Apriori-TFP and Methods 1, 2 and 3, on data with 20 very frequent items. The methods treat those "
        "20 as common. Method 3 finds only the sets that hold another item."
    )
    return figures.show(saved, "figure4", caption)


PART = Part("figure4", "Figure 4", {"figure4": figures.QUICK}, section, takes=["time_cap"])
