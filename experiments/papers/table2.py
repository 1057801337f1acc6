"""Table 2 of Koh and Rountree: the three ways in which Apriori-Inverse reaches some imperfectly sporadic rules."""

from miners.experiments.papers import tables
from miners.experiments.papers.part import Part, Saved
from miners.experiments.papers.tables import MAX_SUPPORT
from miners.experiments.report.model import Block, Text

STEP = 0.01  # the paper states 0.001 for Adaptive Threshold, but its cells come from this
VARIANTS = ["fixed", "adaptive", "hill-climbing"]


def section(saved: Saved) -> list[Block]:
    method = (
        f"The same thresholds, with items admitted above {MAX_SUPPORT:.0%}; the rules stay below it. Adaptive "
        f"Threshold and Hill Climbing search again under a rising ceiling, from a step of {STEP}, and their passes "
        "and itemsets are summed over all the searches."
    )
    return [Text(method), *tables.write_and_show(saved, 2)]


PART = Part("table2", "Table 2", {"table2": {"repeats": 1}}, section)
