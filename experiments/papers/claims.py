"""The eleven claims of the two papers, each with a verdict computed from the measurements."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from miners import datasets
from miners.core.display import counted
from miners.core.transactions import Transactions
from miners.experiments.papers import sporadic_claims, tfp_claims
from miners.experiments.papers.part import Part, Saved, listed, runs_of_a_point
from miners.experiments.papers.verdicts import Check, Condition, Evidence, Finding, Verdict, overall
from miners.experiments.report.model import Block, Bullets, Table, Text

OTHER_CONDITIONS = {Condition.TUNED: "Tuned", Condition.WEIGHTED: "IBM's weights"}


class Claim(NamedTuple):
    text: str
    weigh: Callable[[Saved], Evidence]


# fmt: off
CLAIMS = dict(enumerate([
    Claim("Apriori-Inverse finds exactly the perfectly sporadic rules that Apriori finds, and sooner",
          sporadic_claims.inverse_finds_the_same_rules_sooner),
    Claim("Fixed Threshold finds the most rules, in the fewest passes",
          sporadic_claims.fixed_finds_most_in_fewest_passes),
    Claim("Apriori-TFP is faster than Apriori on the merged data",
          tfp_claims.tfp_is_faster_than_apriori),
    Claim("FP-growth is level with Apriori-TFP at high support and behind it at low support",
          tfp_claims.fpgrowth_falls_behind),
    Claim("Method 1 is slower than Apriori-TFP at high support and faster below about 3%",
          tfp_claims.method_1_pays_off_at_low_support),
    Claim("Method 2 is within a few percent of Method 1",
          tfp_claims.method_2_is_like_method_1),
    Claim("Method 3 is the fastest throughout",
          tfp_claims.method_3_is_fastest),
    Claim("Method 3 with all 40 common items stays low down to about 3%",
          tfp_claims.curve_4_stays_low),
    Claim("Apriori-TFP saves time on Mushroom by ordering the items by falling frequency",
          tfp_claims.ordering_saves_time),
    Claim("P-trees take less memory than FP-trees, and grow linearly in size and building time",
          tfp_claims.p_tree_is_small_and_linear),
    Claim("Method 1 with 20 of the 40 common items still improves on Apriori-TFP",
          tfp_claims.method_1_helps_with_half_of_the_common_items),
], 1))
# fmt: on


def weighed(saved: Saved) -> dict[int, Evidence]:
    return {number: claim.weigh(saved) for number, claim in CLAIMS.items()}


def summary(evidence: dict[int, Evidence]) -> pd.DataFrame:
    lines = [
        {
            "No.": number,
            "Claim": f"{CLAIMS[number].text}.",
            "Verdict": str(own.verdict),
            "Deciding test": f"{deciding_test(own)} {own.caveat}".strip(),
            **{heading: _verdict_under(own, condition) for condition, heading in OTHER_CONDITIONS.items()},
        }
        for number, own in evidence.items()
    ]
    return pd.DataFrame(lines)


def deciding_test(evidence: Evidence) -> str:
    check = evidence.deciding
    if evidence.verdict is Verdict.NOT_MEASURED:
        return f"{check.name}."
    return f"{check.name}: {check.published.measured}; needs {check.needs}. {check.published.why}".strip()


def _verdict_under(evidence: Evidence, condition: Condition) -> str:
    if not any(condition in check.findings for check in evidence.checks):
        return "–"
    verdicts, n_tests = evidence.verdicts_under(condition), len(evidence.checks)
    return str(overall(verdicts)) + f" ({len(verdicts)} of {n_tests} tests run)" * (0 < len(verdicts) < n_tests)


def section(saved: Saved) -> list[Block]:
    blocks: list[Block] = [
        Text(
            "Each test is a ratio of times, unless it names something else, with its 95% interval in brackets. It is "
            "reproduced if the whole interval lies where the claim needs it, not reproduced if none of it does, and "
            'inconclusive otherwise. So we judge the direction, and report the size: words such as "far" and '
            '"much" are left to the reader. Where a test needs anything but below or above 1, that margin is ours. '
            "A claim is reproduced if all of its tests are, and not reproduced if any is not."
        ),
        *_basis(saved),
    ]
    for number, evidence in weighed(saved).items():
        blocks.append(Text(f"{CLAIMS[number].text}.", lead=f"Claim {number}: {evidence.verdict}."))
        blocks.append(Table(pd.DataFrame(map(_line, evidence.checks))))
        if reasons := list(_why_inconclusive(evidence)):
            blocks.append(Table(pd.DataFrame(reasons, columns=["Inconclusive test", "Run", "Why"])))
        if evidence.remarks:
            blocks.append(Bullets(evidence.remarks))
    return blocks


def _basis(saved: Saved) -> list[Block]:
    """What the second paper's verdicts rest on."""
    if (rows := saved.rows(*PART.experiments)).empty:
        return []
    text = (
        "For claims 3 to 11, the contenders take turns on each seed's data. A ratio is the geometric mean over the "
        "seeds, with Student's interval on its logarithms. The verdict is for the algorithms as published, on items "
        "drawn uniformly. Beside it stand the same test of our tuned algorithms, and of the published ones on data "
        'with the item weights of IBM\'s generator. "Updates" is the ratio of the work, and "In the figure" that of '
        "the times on the figure's one seed and size. To repeat them over seeds, most of these runs have fewer records "
        "than the paper's 250,000. That changes how much the trees merge, so a test is also inconclusive where the "
        "figure has the point and contradicts the seeds. With IBM's weights, Figure 5's data has far more frequent "
        "sets, so it gets fewer records and supports still."
    )
    lines = [
        {
            "Experiment": experiment,
            "Data": data,
            "Records": listed(f"{size:,.0f}" for size in sorted(set(own["rows"]))),
            "Supports": listed(
                f"{share:.0%}" for share in sorted(set((own["min_count"] / own["rows"]).round(2)), reverse=True)
            ),
            "Seeds": _seeds(own),
            "Runs of a point": runs_of_a_point(own),
        }
        for (experiment, data), own in rows.groupby(["experiment", "data"], sort=False)
    ]
    return [Text(text), Table(pd.DataFrame(lines))]


def _seeds(rows: pd.DataFrame) -> str:
    seeds = rows["seed"].dropna()
    return f"{counted(seeds.nunique(), 'seed')}, from {seeds.min():.0f}" if len(seeds) else "–"


def _line(check: Check) -> dict[str, str]:
    published = check.published
    others = {
        heading: _in_brief(finding)
        for condition, heading in OTHER_CONDITIONS.items()
        if (finding := check.findings.get(condition))
    }
    own = {"Test": check.name, "Needs": check.needs, "Measured": published.measured, "Verdict": str(published.verdict)}
    return own | others | dict(check.beside)


def _in_brief(finding: Finding) -> str:
    if finding.verdict is Verdict.NOT_MEASURED:
        return "not run"
    return str(finding.verdict) if np.isnan(finding.ratio) else f"{finding.measured}: {finding.verdict}"


def _why_inconclusive(evidence: Evidence) -> Iterator[list[str]]:
    for check in evidence.checks:
        for condition, finding in check.findings.items():
            if finding.verdict is Verdict.INCONCLUSIVE:
                yield [check.name, str(condition), finding.why]


def shuffled(name: str, seed: int) -> Transactions:
    """Real data with its rows in a seed's order."""
    data = datasets.load(name)
    return data.take(np.random.default_rng(seed).permutation(len(data)))


_QUICK = {"quest": {"D": 2_000}, "repeats": 1}
_QUICK_AND_UNIFORM = _QUICK | {"not_data": "IBM's weights"}  # with those, even a few records have millions of sets
_QUICK_AND_DENSE = _QUICK_AND_UNIFORM | {"quest": {"D": 500}}

PART = Part(
    "claims",
    "The claims in detail",
    {
        "claims/apriori": _QUICK,
        "claims/twenty": _QUICK_AND_UNIFORM,
        "claims/forty": _QUICK_AND_DENSE,
        "claims/curve4": _QUICK_AND_DENSE,
        "claims/ordering": {"repeats": 1},
        "claims/trees": {"quest": {"D": [2_500, 20_000]}},
    },
    section,
    takes=["seeds"],
    draws_on=["table1", "table2", "figure3", "figure4", "figure5"],
)
