"""Claims 1 and 2, by Koh and Rountree, judged on the measurements of their tables."""

from typing import Any

from miners.core.display import counted
from miners.experiments.harness.jobs import Status
from miners.experiments.papers.part import Saved, listed
from miners.experiments.papers.table1 import LOWEST_SUPPORTS
from miners.experiments.papers.table2 import VARIANTS
from miners.experiments.papers.tables import DATASETS, METHODS, printed_cells
from miners.experiments.papers.verdicts import LESS, UNMEASURED, Check, Condition, Evidence, Finding, exactly, judged
from miners.experiments.study.statistics import ratio_of_runs

_TIMED = ["zoo", *LOWEST_SUPPORTS]  # those that took the paper's Apriori over two hours

Runs = list[dict[Any, Any]]


def inverse_finds_the_same_rules_sooner(saved: Saved) -> Evidence:
    runs = {name: _ended(saved, "table1", name, ["inverse", "apriori"]) for name in DATASETS}
    same_rules = [
        _check(f"{title}: perfectly sporadic rules", "equal digests", _same_rules(runs[name]))
        for name, title in DATASETS.items()
        if name not in LOWEST_SUPPORTS
    ]
    sooner = [_check(f"{DATASETS[name]}: Apriori-Inverse / Apriori", str(LESS), _sooner(runs[name])) for name in _TIMED]
    remark = (
        "The rules are compared on the three small sets, since on the others the table's Apriori stops at a support "
        "above nearly all of them. Times are compared on the four sets that took the paper's Apriori over two hours. "
        "On three of those Apriori has the higher support, which favours it. They are real data, "
        "so the intervals are over interleaved repeats and not over seeds."
    )
    return Evidence([*same_rules, *sooner], [remark])


def fixed_finds_most_in_fewest_passes(saved: Saved) -> Evidence:
    needs = "no fewer rules, no more passes"
    checks = [
        _check(
            f"{title}: Fixed against Adaptive and Hill Climbing",
            needs,
            _fixed_is_best(_ended(saved, "table2", name, VARIANTS)),
        )
        for name, title in DATASETS.items()
    ]
    printed = printed_cells(2).query("measure == 'rules'").pivot(index="dataset", columns="method", values="paper")
    beaten = {name: row for name, row in printed.astype(int).iterrows() if row.max() > row["fixed"]}
    remarks = [
        f"The paper's own row for {DATASETS[str(name)]} contradicts the claim: it prints {row.max():,} rules for "
        f"{METHODS[str(row.idxmax())]}, and {row['fixed']:,} for Fixed Threshold."
        for name, row in beaten.items()
    ]
    own_step = "The paper does not define Hill Climbing's step. With another step than ours, it could find more rules."
    rows = listed(DATASETS[str(name)] for name in beaten)
    caveat = f"This rests on our own Hill Climbing step, and the paper's {rows} row contradicts it."
    return Evidence(checks, [own_step, *remarks], caveat)


def _check(name: str, needs: str, finding: Finding) -> Check:
    return Check(name, needs, {Condition.PUBLISHED: finding})


def _same_rules(runs: Runs) -> Finding:
    if not runs:
        return UNMEASURED
    return exactly(runs[0]["sporadic_digest"] == runs[1]["sporadic_digest"], _against(runs, "sporadic_rules"))


def _sooner(runs: Runs) -> Finding:
    if not runs:
        return UNMEASURED
    inverse, apriori = (run["runs"] if isinstance(run["runs"], list) else [run["seconds"]] for run in runs)
    return judged(ratio_of_runs([inverse], [apriori]), LESS, counted(min(len(inverse), len(apriori)), "repeat"))


def _fixed_is_best(runs: Runs) -> Finding:
    if not runs:
        return UNMEASURED
    fixed, *others = runs
    is_best = all(fixed["rules"] >= other["rules"] and fixed["passes"] <= other["passes"] for other in others)
    return exactly(is_best, f"rules {_against(runs, 'rules')}; passes {_against(runs, 'passes')}")


def _ended(saved: Saved, experiment: str, dataset: str, methods: list[str]) -> Runs:
    """The methods' runs on one data set, or none if any is missing."""
    rows = saved.rows(experiment)
    runs = {
        run["curve"]: run for run in rows[(rows["x"] == dataset) & (rows["status"] == Status.OK)].to_dict("records")
    }
    return [runs[method] for method in methods] if runs.keys() >= set(methods) else []


def _against(runs: Runs, column: str) -> str:
    first, *others = (f"{run[column]:,.0f}" for run in runs)
    return f"{first} against {' and '.join(others)}"
