"""Exact, fast association-rule mining."""

import pkgutil
from typing import TYPE_CHECKING

from miners.runtime.lazy import lazy_exports

# Python started inside the checkout finds this folder first; the two installed subpackages lie elsewhere.
__path__ = pkgutil.extend_path(__path__, __name__)

_MODULES = {
    "apriori": "miners.algorithms.apriori",
    "apriori_inverse": "miners.algorithms.apriori_inverse",
    "count_itemsets": "miners.algorithms.eclat.api",
    "mine": "miners.algorithms.eclat.api",
    "mine_batches": "miners.algorithms.eclat.api",
    "fpgrowth": "miners.algorithms.fpgrowth",
    "similar_pairs": "miners.algorithms.min_hashing.pairs",
    "msapriori": "miners.algorithms.msapriori",
    "mine_partitioned": "miners.algorithms.count_distribution",
    "rsaa": "miners.algorithms.rsaa",
    "apriori_tfp": "miners.algorithms.apriori_tfp",
    "AmbiguousError": "miners.inputs.questions",
    "DataWarning": "miners.inputs.notes",
    "InputError": "miners.errors",
    "MinersError": "miners.errors",
    "TooLargeError": "miners.errors",
    "Itemsets": "miners.core.itemsets",
    "explain_rule": "miners.rules.evidence",
    "Rules": "miners.rules.result",
    "find_rules": "miners.rules.search",
    "find_rule_batches": "miners.rules.search",
    "rare_rules": "miners.rules.search",
    "configure": "miners.runtime.settings",
    "Transactions": "miners.core.transactions",
    "draw_tree": "miners.plots.trees",
    "Description": "miners.core.description",
    "ItemsetDtype": "miners.core.itemset_array",
}
__all__ = list(_MODULES)

if TYPE_CHECKING:
    from miners.algorithms.apriori import apriori as apriori
    from miners.algorithms.apriori_inverse import apriori_inverse as apriori_inverse
    from miners.algorithms.apriori_tfp import apriori_tfp as apriori_tfp
    from miners.algorithms.count_distribution import mine_partitioned as mine_partitioned
    from miners.algorithms.eclat.api import count_itemsets as count_itemsets
    from miners.algorithms.eclat.api import mine as mine
    from miners.algorithms.eclat.api import mine_batches as mine_batches
    from miners.algorithms.fpgrowth import fpgrowth as fpgrowth
    from miners.algorithms.min_hashing.pairs import similar_pairs as similar_pairs
    from miners.algorithms.msapriori import msapriori as msapriori
    from miners.algorithms.rsaa import rsaa as rsaa
    from miners.core.description import Description as Description
    from miners.core.itemset_array import ItemsetDtype as ItemsetDtype
    from miners.core.itemsets import Itemsets as Itemsets
    from miners.core.transactions import Transactions as Transactions
    from miners.errors import InputError as InputError
    from miners.errors import MinersError as MinersError
    from miners.errors import TooLargeError as TooLargeError
    from miners.inputs.notes import DataWarning as DataWarning
    from miners.inputs.questions import AmbiguousError as AmbiguousError
    from miners.plots.trees import draw_tree as draw_tree
    from miners.rules.evidence import explain_rule as explain_rule
    from miners.rules.result import Rules as Rules
    from miners.rules.search import find_rule_batches as find_rule_batches
    from miners.rules.search import find_rules as find_rules
    from miners.rules.search import rare_rules as rare_rules
    from miners.runtime.settings import configure as configure
else:
    __getattr__ = lazy_exports(__name__, _MODULES)
