"""Figure 5 of Coenen and Leng: more very frequent items than can be counted exhaustively."""

from miners.experiments.papers import figures
from miners.experiments.papers.part import Part, Saved
from miners.experiments.report.model import Block


def section(saved: Saved) -> list[Block]:
    caption = (
        "Apriori-TFP and Methods 1, 2 and 3, on data with 40 very frequent items. Curves 1, 2 and 3 treat 20 of them "
        "as common, and curve 4 is Method 3 with all 40."
    )
    return figures.show(saved, "figure5", caption)


PART = Part("figure5", "Figure 5", {"figure5": figures.QUICK}, section, takes=["time_cap"])
