"""Claims 3 to 11, by Coenen and Leng. Each is tested at a few supports, on the experiments of `claims.toml`."""

import math
from collections.abc import Sequence

from miners.experiments.harness.jobs import Status
from miners.experiments.papers.checks import Setup, Side, compare
from miners.experiments.papers.figures import by_paper_label
from miners.experiments.papers.part import Saved
from miners.experiments.papers.verdicts import LESS, MORE, Band, Check, Condition, Evidence, Verdict, within

HIGH, LOW = (0.2, 0.1), (0.02, 0.01)  # on the data of Figures 3 and 4
DENSE_LOW = (0.1, 0.07)  # on that of Figure 5, where the paper's curves of all frequent sets reach 7%

# Our margins for the paper's words.
LEVEL = within(1.25)
A_FEW_PERCENT = within(1.05)
LINEAR = within(1.5)  # for each record, over eight times the records: a power of 0.8 to 1.2

_FIGURE_3 = Setup(["claims/apriori"], ["figure3"], list(Condition))
_FIGURE_4 = Setup(["claims/twenty"], ["figure4"], list(Condition))
_FIGURE_5 = Setup(["claims/forty", "claims/curve4"], ["figure5"], list(Condition))
_ORDERING = Setup(["claims/ordering"], [], [Condition.PUBLISHED, Condition.TUNED])
_TREES = Setup(["claims/trees"], [], list(Condition))


def tfp_is_faster_than_apriori(saved: Saved) -> Evidence:
    checks = _at(saved, _FIGURE_3, (0.2, 0.1, 0.02), "T", "A", LESS)
    return Evidence(checks, caveat=f"It takes {shares} of Apriori's time." if (shares := _shares(checks)) else "")


def fpgrowth_falls_behind(saved: Saved) -> Evidence:
    authors = (
        "The authors' own Java programs (LUCS-KDD, in copies of 2006 to 2008, so later than the paper) put FP-growth "
        "ahead at low support. On Figure 3's data, seed 0, it took 7.6 s against Apriori-TFP's 10 s at 2%, and 12 s "
        "against 32 s at 1%; at 20% it took 0.60 s against 0.55 s. Those are CPU times on Java 17 and one thread of an "
        "AMD EPYC, taken once, apart from this run."
    )
    high, low = _at(saved, _FIGURE_4, HIGH, "F", "T", LEVEL), _at(saved, _FIGURE_4, LOW, "F", "T", MORE)
    also = " also" * (Evidence(low).verdict is Verdict.NOT_REPRODUCED)
    return Evidence([*high, *low], [authors], f"The authors' own programs{also} put FP-growth ahead at low support.")


def method_1_pays_off_at_low_support(saved: Saved) -> Evidence:
    return Evidence([*_at(saved, _FIGURE_4, HIGH, "1", "T", MORE), *_at(saved, _FIGURE_4, LOW, "1", "T", LESS)])


def method_2_is_like_method_1(saved: Saved) -> Evidence:
    checks = [
        *_at(saved, _FIGURE_4, LOW, "2", "1", A_FEW_PERCENT),
        *_at(saved, _FIGURE_5, [0.07], "2", "1", A_FEW_PERCENT),
    ]
    return Evidence(checks, ["The paper itself calls the difference slight, so we test its size and not its sign."])


def method_3_is_fastest(saved: Saved) -> Evidence:
    checks = [
        *_at(saved, _FIGURE_4, (0.2, *LOW), "3", "FT12", LESS),
        *_at(saved, _FIGURE_5, (0.2, *DENSE_LOW), "3", "T12", LESS),
    ]
    return Evidence(
        checks,
        [*_answer_sizes(saved, 4), *_answer_sizes(saved, 5)],
        "Method 3 answers a smaller question than the others.",
    )


def curve_4_stays_low(saved: Saved) -> Evidence:
    name = "Figure 5: curve 4 at 3% / T at 10%"
    check = compare(saved, name, _FIGURE_5, Side(["4"], 0.03), Side(["T"], 0.1), LESS)
    return Evidence([check], ['We read "low" as below what Apriori-TFP takes at 10%, before its steep rise.'])


def ordering_saves_time(saved: Saved) -> Evidence:
    sides = Side(["frequency"], 0.2), Side(["label"], 0.2)
    check = compare(saved, "By frequency / by item number", _ORDERING, *sides, LESS)
    remark = (
        "The paper gives no settings. We take FIMI's Mushroom at 20%, against the order of the file's item numbers. "
        "It is real data, so a seed only shuffles its rows, and the interval shows little but the noise of the clock."
    )
    ours = f"; we measure {share}" if (share := _shares([check])) else ""
    return Evidence([check], [remark], f"In the paper it then takes about 50% of the time{ours}.")


def p_tree_is_small_and_linear(saved: Saved) -> Evidence:
    large, small, fp_tree = Side(["P-tree"], 0.01), Side(["P-tree"], 0.01, True), Side(["FP-tree"], 0.01)
    checks = [
        compare(saved, "Bytes of the P-tree's table / of the FP-tree", _TREES, large, fp_tree, LESS, "tree_bytes"),
        compare(saved, "Bytes for each record, many records / few", _TREES, large, small, LINEAR, "tree_bytes"),
        compare(saved, "Building time for each record, many / few", _TREES, large, small, LINEAR, "tree_seconds"),
    ]
    sizes = saved.rows(*_TREES.experiments)["rows"]
    remark = (
        f"On Figure 4's data at 1%, with {sizes.max():,.0f} records and with {sizes.min():,.0f}. Bytes depend on how a "
        "node is stored. The time for each record also rises as a tree outgrows the processor's caches."
    )
    return Evidence(checks, [remark] * bool(len(sizes)))


def method_1_helps_with_half_of_the_common_items(saved: Saved) -> Evidence:
    remark = (
        "The paper's text names no support. ETFP costs about the same at every support, so Method 1 can gain only "
        "where Apriori-TFP is slow. We test from 10% down to 7%, the lowest that the text gives for these curves."
    )
    return Evidence(_at(saved, _FIGURE_5, DENSE_LOW, "1", "T", LESS), [remark])


def _at(saved: Saved, setup: Setup, supports: Sequence[float], first: str, others: str, band: Band) -> list[Check]:
    """A test of one curve at each support, against another or the fastest of several, by the paper's labels."""
    figure, second = setup.figures[0].replace("figure", "Figure "), others if len(others) == 1 else "the fastest other"
    names = (f"{figure}, {support:.0%}: curve {first} / {second}" for support in supports)
    return [
        compare(saved, name, setup, Side([first], support), Side(list(others), support), band)
        for name, support in zip(names, supports, strict=True)
    ]


def _shares(checks: Sequence[Check]) -> str:
    """The range of the measured ratios, as in "12% to 40%". Empty if none was measured."""
    ratios = sorted(check.published.ratio for check in checks if math.isfinite(check.published.ratio))
    return " to ".join(dict.fromkeys(f"{ratio:.0%}" for ratio in [*ratios[:1], *ratios[-1:]]))


def _answer_sizes(saved: Saved, figure: int) -> list[str]:
    """At the lowest support where both sizes are known."""
    rows = by_paper_label(saved.rows(f"figure{figure}"))
    ended = rows[rows["status"] == Status.OK]
    third, full = ended[ended["label"] == "3"], ended[~ended["label"].isin(["3", "4"])]
    return [
        f"In Figure {figure} at {run['x']:.0%}, Method 3 finds {run['size']:,.0f} of the {run['size_full']:,.0f} "
        "frequent sets."
        for run in third.merge(full, on="x", suffixes=("", "_full")).sort_values("x").to_dict("records")[:1]
    ]
