"""Where transactions come from and where results go: files, public data sets and the QUEST generator."""

from typing import TYPE_CHECKING

from miners.runtime.lazy import lazy_exports

_MODULES = {
    "CATALOGUE": "miners.datasets.catalogue",
    "Plant": "miners.datasets.quest.planting",
    "Quest": "miners.datasets.quest.parameters",
    "Unreachable": "miners.datasets.fetching",
    "fetch": "miners.datasets.fetching",
    "generate": "miners.datasets.quest.generator",
    "is_quest_name": "miners.datasets.quest.parameters",
    "load": "miners.datasets.loading",
    "parse_quest": "miners.datasets.quest.parameters",
    "partitions": "miners.datasets.partitioned",
    "plant_rules": "miners.datasets.quest.planting",
    "read": "miners.datasets.reading",
    "read_itemsets": "miners.datasets.export.reading",
    "read_rules": "miners.datasets.export.reading",
    "resolve": "miners.datasets.loading",
    "vary_quest": "miners.datasets.quest.parameters",
    "write": "miners.datasets.export.writing",
}
__all__ = list(_MODULES)

if TYPE_CHECKING:
    from miners.datasets.catalogue import CATALOGUE as CATALOGUE
    from miners.datasets.export.reading import read_itemsets as read_itemsets
    from miners.datasets.export.reading import read_rules as read_rules
    from miners.datasets.export.writing import write as write
    from miners.datasets.fetching import Unreachable as Unreachable
    from miners.datasets.fetching import fetch as fetch
    from miners.datasets.loading import load as load
    from miners.datasets.loading import resolve as resolve
    from miners.datasets.partitioned import partitions as partitions
    from miners.datasets.quest.generator import generate as generate
    from miners.datasets.quest.parameters import Quest as Quest
    from miners.datasets.quest.parameters import is_quest_name as is_quest_name
    from miners.datasets.quest.parameters import parse_quest as parse_quest
    from miners.datasets.quest.parameters import vary_quest as vary_quest
    from miners.datasets.quest.planting import Plant as Plant
    from miners.datasets.quest.planting import plant_rules as plant_rules
    from miners.datasets.reading import read as read
else:
    __getattr__ = lazy_exports(__name__, _MODULES)
