"""The keywords that every maker and filter of rules takes, declared once for editors and notebooks to show.

They stand this low because `Itemsets.rules` takes them too. `miners.rules.criteria` gives them their meaning.
"""

import inspect
from collections.abc import Callable, Mapping
from typing import Any, TypedDict, TypeVar

from miners.core.item_names import Items
from miners.core.selection import Range
from miners.thresholds import Number

Function = TypeVar("Function", bound=Callable[..., Any])


class RuleKeywordsBesideMaxSupport(TypedDict, total=False):
    """For the functions that require `max_support`."""

    lift_above: Number | None
    significance: Number | None
    consequent: Items
    antecedents_from: Items
    consequents_from: Items
    antecedent_has: Items
    consequent_has: Items
    antecedent_lacks: Items
    consequent_lacks: Items
    exclude: Items
    rarest_item_below: Number | None
    max_antecedent_len: int | None
    max_consequent_len: int | None
    drop: str | None
    where: Mapping[str, Range] | None
    top: int | None
    by: str | None
    ascending: bool | None


class RuleKeywords(RuleKeywordsBesideMaxSupport, total=False):
    max_support: Number | None


def spells_out_criteria(function: Function) -> Function:
    """Make a function's signature list the keywords that its `**criteria` stands for.

    Any other `**` parameter, such as the ranges of `Rules.where`, is kept after them.
    """
    signature = inspect.signature(function)
    *own, rest = signature.parameters.values()
    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
        for name, annotation in RuleKeywords.__annotations__.items()
        if name not in signature.parameters
    ]
    kept = [] if rest.name == "criteria" else [rest]
    function.__dict__["__signature__"] = signature.replace(parameters=[*own, *added, *kept])
    return function
