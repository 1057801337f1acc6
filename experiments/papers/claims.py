"""The ten claims of the two papers, each with a verdict computed from the measurements."""

from collections.abc import Callable, Iterable

import pandas as pd

from miners.experiments.papers import sporadic_claims, tfp_claims
from miners.experiments.papers.part import Part, Saved
from miners.experiments.papers.verdicts import Check, overall
from miners.experiments.report.model import Block, Table, Text

# fmt: off
CLAIMS: dict[str, Callable[[Saved], Iterable[Check]]] = {
    "Apriori-Inverse finds exactly the perfectly sporadic rules that Apriori finds, and much sooner.":
        sporadic_claims.inverse_finds_the_same_rules_sooner,
    "Fixed Threshold finds the most rules, in the fewest passes.":
        sporadic_claims.fixed_finds_most_in_fewest_passes,
    "Apriori-TFP is far faster than Apriori on the merged data.":
        tfp_claims.tfp_is_far_faster_than_apriori,
    "FP-growth is level with Apriori-TFP at high support, and behind it at low support.":
        tfp_claims.fpgrowth_falls_behind,
    "Method 1 is slower than Apriori-TFP at high support, and faster below about 3%.":
        tfp_claims.method_1_pays_off_at_low_support,
    "Method 2 is no slower than Method 1, and at most a few percent faster.":
        tfp_claims.method_2_gains_little,
    "Method 3 is the fastest throughout.":
        tfp_claims.method_3_is_fastest,
    "Method 3 with all 40 common items stays low down to about 3%.":
        tfp_claims.curve_4_stays_low,
    "Ordering items by falling frequency saves about half of Apriori-TFP's time on Mushroom.":
        tfp_claims.ordering_saves_half,
    "The P-tree takes less memory than the FP-tree, and its size and building time grow linearly with the rows.":
        tfp_claims.p_tree_is_small_and_linear,
}
# fmt: on


def summary(saved: Saved) -> pd.DataFrame:
    verdicts = [overall(check.verdict for check in checks(saved)) for checks in CLAIMS.values()]
    return pd.DataFrame({"No.": range(1, len(CLAIMS) + 1), "Claim": list(CLAIMS), "Verdict": list(map(str, verdicts))})


def section(saved: Saved) -> list[Block]:
    blocks: list[Block] = [
        Text(
            "A claim holds if all of its tests do. A test is too close to call if the measurement lies within 5% of "
            "its limit, or within the spread of the repeats, which is given in brackets. Times over several supports "
            "are summed, and a curve that has ended at the time cap counts as taking at least that long."
        )
    ]
    for number, (claim, judge) in enumerate(CLAIMS.items(), 1):
        checks = list(judge(saved))
        verdict = overall(check.verdict for check in checks)
        blocks.append(Text(claim, lead=f"Claim {number}: {verdict}."))
        blocks.append(Table(pd.DataFrame(checks, columns=["Test", "Measured", "Verdict"]).astype(str)))
    return blocks


PART = Part(
    "claims",
    "The claims in detail",
    {tfp_claims.ORDERING: {}, tfp_claims.TREES: tfp_claims.QUICK_TREES},
    section,
    draws_on=["table1", "table2", "figure3", "figure4", "figure5"],
)
