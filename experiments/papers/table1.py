"""Table 1 of Koh and Rountree: Apriori-Inverse against Apriori, and the three runs of Apriori that they gave up."""

import pandas as pd

import miners
from miners.core.itemsets import Itemsets
from miners.core.transactions import Transactions
from miners.experiments.harness.jobs import Status
from miners.experiments.papers import tables
from miners.experiments.papers.part import Part, Saved
from miners.experiments.papers.tables import DATASETS, MAX_SUPPORT, MIN_COUNT
from miners.experiments.report.model import Block, Heading, Table, Text
from miners.thresholds import count_limit

# The paper lowered Apriori's support until a run took 10,000 seconds. On the other sets it reached MIN_COUNT.
LOWEST_SUPPORTS = {"flags": 0.11, "mushroom": 0.15, "soybean-large": 0.43}

_ABANDONED = "count_itemsets"


def sporadic_rules(sets: Itemsets, max_support: float, min_confidence: float) -> dict[str, float]:
    """The perfectly sporadic rules among the sets' own, for claim 1. The digest is cut to what a float holds.

    As in the paper, Apriori's rules are pruned to those below the maximum support outside the clock.
    """
    items, item_counts = sets.level(1)
    rare_items = items[item_counts < count_limit(sets.n_rows, max_support)]
    rare_sets = sets.select(sets.commonest_items() >= rare_items.min(initial=len(sets.labels)))
    rules = rare_sets.rules(min_confidence, lift_above=1)
    return tables.shape(sets) | {
        "sporadic_rules": len(rules),
        "sporadic_digest": int(rules.digest()[-12:], 16),
        "rules_below_max_support": sets.count_rules(min_confidence, lift_above=1, max_support=max_support),
    }


def count_all(data: Transactions, min_count: int, threads: int) -> dict[str, int]:
    by_length = miners.count_itemsets(data, min_count=min_count, threads=threads)
    return {"all_itemsets": sum(by_length.values()), "longest": max(by_length)}


def section(saved: Saved) -> list[Block]:
    supports = ", ".join(f"{support:.0%} on {DATASETS[name]}" for name, support in LOWEST_SUPPORTS.items())
    rows = saved.rows("table1")
    abandoned = [
        [DATASETS[run["x"]], int(run["all_itemsets"]), int(run["longest"]), run["seconds"]]
        for run in rows[(rows["curve"] == _ABANDONED) & (rows["status"] == Status.OK)].to_dict("records")
    ]
    return [
        Text(
            f"Rules of confidence at least {tables.MIN_CONFIDENCE:.0%} and lift above 1, in at least {MIN_COUNT} rows. "
            f"Apriori-Inverse takes the items below {MAX_SUPPORT:.0%}. Apriori has the paper's minimum supports on "
            f"the three larger sets: {supports}. Our times cover finding the itemsets and counting their rules. "
            "The rules are not built, so these times are not like for like with the paper's."
        ),
        *tables.write_and_show(saved, 1),
        Heading("The runs that the paper gave up", 3),
        Text(
            f"At the minimum count of {MIN_COUNT}, Apriori would have had to find these. They are counted, not stored."
        ),
        Table(pd.DataFrame(abandoned, columns=["Data", "Frequent itemsets", "Longest", "Seconds to count"])),
    ]


PART = Part("table1", "Table 1", {"table1": {"repeats": 3}}, section)
