"""The algorithms, each under its name in the literature, and the registry that lists them.

The command, the harness, the contract tests and the benchmarks all read this one list.
"""

import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Any


class Family(Enum):
    """Which of the frequent sets an algorithm returns. The harness's oracle has the filter for each."""

    ALL = "all frequent sets"
    CLOSED = "closed sets"
    MAXIMAL = "maximal sets"
    WITH_SCARCE_ITEM = "sets with a scarce item"
    RARE_ITEMS = "sets of items below max_support"
    NEARLY_RARE_ITEMS = "sets of items below max_support / min_confidence"
    GROWING_RARE_ITEMS = "sets of items below a raised max_support"
    ITEM_SUPPORTS = "sets that reach their items' least minimum support"
    RELATIVE_SUPPORT = "common sets, and rare ones of high relative support"
    SIMILAR_PAIRS = "pairs of high Jaccard similarity"
    RARE_CONSEQUENT = "rules with one rare consequent"


@dataclass(frozen=True)
class Algorithm:
    """A function of `(data, min_count=, threads=)`, and the options under which it goes by this name."""

    name: str
    summary: str
    location: str  # "module:function", imported on first use
    fixed: Mapping[str, Any] = field(default_factory=dict)  # what makes it this algorithm
    defaults: Mapping[str, Any] = field(default_factory=dict)  # what a comparison may override
    family: Family = Family.ALL
    approximate: bool = False  # it may miss sets of its family, but never adds or miscounts one

    @property
    def function(self) -> Callable[..., Any]:
        function: Callable[..., Any] = pkgutil.resolve_name(self.location)
        return function

    @property
    def makes_rules(self) -> bool:
        return self.family is Family.RARE_CONSEQUENT

    def options(self, **chosen: Any) -> dict[str, Any]:
        return {**self.defaults, **chosen, **self.fixed}

    def run(self, data: Any, **options: Any) -> Any:
        return self.function(data, **self.options(**options))


_MINE, _APRIORI, _TFP, _INVERSE = "miners:mine", "miners:apriori", "miners:apriori_tfp", "miners:apriori_inverse"
_COMMON = {"common": 20}
_RARE = {"max_support": 0.25}
_CONFIDENT = _RARE | {"min_confidence": 0.75}

# fmt: off
ALGORITHMS = {algorithm.name: algorithm for algorithm in [
    Algorithm("mine", "Depth-first search on bit sets; the default", _MINE),
    Algorithm("mine-closed", "The same, for closed sets", _MINE, {"kind": "closed"}, family=Family.CLOSED),
    Algorithm("mine-maximal", "The same, for maximal sets", _MINE, {"kind": "maximal"}, family=Family.MAXIMAL),
    Algorithm("apriori", "Apriori, counting by inverted index", _APRIORI, {"counting": "inverted-index"}),
    Algorithm("apriori-hash-tree", "Apriori, counting by hash tree", _APRIORI, {"counting": "hash-tree"}),
    Algorithm("fpgrowth", "FP-growth on an FP-tree", "miners:fpgrowth"),
    Algorithm("tfp", "Apriori-TFP on a P-tree and a T-tree", _TFP, {"method": None}),
    Algorithm("tfp-1", "Apriori-TFP, Method 1: common items counted exhaustively", _TFP, {"method": 1}, _COMMON),
    Algorithm("tfp-2", "Apriori-TFP, Method 2: and left out of the cross-check", _TFP, {"method": 2}, _COMMON),
    Algorithm("tfp-3", "Apriori-TFP, Method 3: their sets only as needed", _TFP, {"method": 3}, _COMMON,
              Family.WITH_SCARCE_ITEM),
    Algorithm("inverse", "Apriori-Inverse", _INVERSE, {"variant": None}, _RARE, Family.RARE_ITEMS),
    Algorithm("inverse-fixed", "Apriori-Inverse, Fixed Threshold", _INVERSE, {"variant": "fixed"}, _CONFIDENT,
              Family.NEARLY_RARE_ITEMS),
    Algorithm("inverse-adaptive", "Apriori-Inverse, Adaptive Threshold", _INVERSE, {"variant": "adaptive"}, _RARE,
              Family.GROWING_RARE_ITEMS),
    Algorithm("inverse-hill-climbing", "Apriori-Inverse, Hill Climbing", _INVERSE, {"variant": "hill-climbing"}, _RARE,
              Family.GROWING_RARE_ITEMS),
    Algorithm("msapriori", "MSApriori: a minimum support for each item", "miners:msapriori", {}, {"beta": 0.5},
              Family.ITEM_SUPPORTS),
    Algorithm("rsaa", "RSAA: relative support for rare items", "miners:rsaa", {},
              {"common_support": 1, "min_relative_support": 0.5}, Family.RELATIVE_SUPPORT),
    Algorithm("min-hashing", "Similar pairs by min-hashing; may miss some", "miners:similar_pairs", {},
              {"min_similarity": 0.5}, Family.SIMILAR_PAIRS, approximate=True),
    Algorithm("rare-rules", "Rare consequents with any antecedent", "miners:rare_rules", {}, _CONFIDENT,
              Family.RARE_CONSEQUENT),
]}
# fmt: on


def _as_published(tuned: str, name: str) -> Algorithm:
    algorithm = ALGORITHMS[tuned]
    summary = f"{algorithm.summary.partition(':')[0]}, as published"
    return replace(algorithm, name=f"{name}-published", summary=summary, fixed={**algorithm.fixed, "published": True})


# By the name of its tuned twin. These have one thread and none of our shortcuts, and count their work.
PUBLISHED = {
    tuned: _as_published(tuned, tuned.removesuffix("-hash-tree"))
    for tuned in ("apriori-hash-tree", "fpgrowth", "tfp", "tfp-1", "tfp-2", "tfp-3")
}
ALGORITHMS |= {algorithm.name: algorithm for algorithm in PUBLISHED.values()}
