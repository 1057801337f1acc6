"""Counters of the work that a miner did."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any


@dataclass
class Stats:
    """The lists have one entry for each pass. A miner leaves at zero or empty what it does not have."""

    candidates: list[int] = field(default_factory=list)
    itemsets: list[int] = field(default_factory=list)
    tree_nodes: int = 0
    tree_bytes: int = 0
    tree_seconds: float = 0.0
    # Only the algorithms as published count these two, which are the same on every machine. The building of the
    # P-tree or the first FP-tree is in neither.
    updates: int = 0  # additions to a count
    nodes_visited: int = 0

    def add_tree(self, n_nodes: int, arrays: Iterable[Any], seconds: float) -> None:
        """Note a tree that was built: the size is that of the largest, and the time that of all."""
        self.tree_nodes = max(self.tree_nodes, n_nodes)
        self.tree_bytes = max(self.tree_bytes, sum(array.nbytes for array in arrays))
        self.tree_seconds += seconds

    @property
    def passes(self) -> int:
        """The passes that found an itemset. For a depth-first miner, the length of the longest one."""
        return sum(found > 0 for found in self.itemsets)
