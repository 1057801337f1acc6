"""Counters of the work that a miner did."""

from dataclasses import dataclass, field


@dataclass
class Stats:
    """The lists have one entry for each pass. A miner leaves at zero or empty what it does not have."""

    candidates: list[int] = field(default_factory=list)
    itemsets: list[int] = field(default_factory=list)
    tree_nodes: int = 0
    tree_bytes: int = 0
    tree_seconds: float = 0.0

    @property
    def passes(self) -> int:
        """The passes that found an itemset. For a depth-first miner, the length of the longest one."""
        return sum(found > 0 for found in self.itemsets)
